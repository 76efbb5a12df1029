/* Backends with Vulkan's memory model, made of host memory. A handle is never an address, the bytes
 * move by handle and offset alone, and every location from the core is checked. Work runs as late
 * as the contract allows: when something waits for it or asks about it. */
#ifndef TONN_TESTS_BACKENDS_FAKE_H
#define TONN_TESTS_BACKENDS_FAKE_H

#include <tonnage/backend.h>

/* Registers three backends, each with two devices of 1 GiB:
 *
 *   minimal   only the required operations, and no addresses
 *   handles   addresses beside its handles; it remaps pages, copies rows and wraps launches
 *   opaque    the same with no addresses at all */
void fake_register(void);

typedef struct fake_transfer {
    const char *operation;
    tonn_driver_location dst;
    tonn_driver_location src;
} fake_transfer;

/* The transfers that the core has queued since the last call, up to the first 64. The array is
 * valid until the next transfer. */
const fake_transfer *fake_take_transfers(size_t *count);

/* The first byte of the memory with that handle. */
char *fake_bytes_of(void *handle);

/* What stream_launch gives a launch callback in place of the native stream. */
typedef struct fake_command_buffer {
    void *native_stream;
    const uint64_t *accesses;
} fake_command_buffer;

#endif
