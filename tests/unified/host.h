/* A made-up host, which the core reads in place of this machine, and scripted devices on it. */
#ifndef UNIFIED_HOST_H
#define UNIFIED_HOST_H

#include "base/os_memory.h"
#include "support/fixture.h"
#include "support/shim.h"

/* The default host.headroom, which is 2% of HOST_BYTES. */
#define HEADROOM_BYTES (32 * MIB)
#define HOST_BYTES (50 * HEADROOM_BYTES)

typedef struct made_up_host {
    uint64_t total_bytes;
    uint64_t limit_bytes;             /* of its control group */
    _Atomic uint64_t available_bytes; /* with none of the devices' memory taken */
    uint64_t resident_bytes;
    bool sees_devices;             /* their memory lowers available_bytes */
    bool driver_caches;            /* it keeps what is freed, for its next allocation */
    _Atomic uint64_t driver_bytes; /* that cache, plus what the devices hold */
    uint64_t others_bytes;         /* that the driver holds for other programs */
    tonn_os_gpu_memory gpu;        /* zero if sysfs does not tell */
    _Atomic uint64_t read_count;
} made_up_host;

extern made_up_host host;

/* A host of HOST_BYTES, with no device yet. It can spare `spare_bytes`, and sees what devices hold.
 */
void new_host(uint64_t spare_bytes);
void set_spare(uint64_t spare_bytes);

typedef enum device_kind {
    DISCRETE,
    INTEGRATED, /* its driver's free figure counts the page cache as used */
    APU,        /* its driver's figure is a limit */
    CPU
} device_kind;

/* Adds a backend with one device. */
shim *add_device(device_kind kind, uint64_t total_bytes);
/* For a context with every device that has been added. */
const char *machine_options(const char *options);
tonn_context *open_machine(const char *options);
tonn_device *open_device(device_kind kind, uint64_t total_bytes, const char *options);

uint64_t free_bytes(tonn_device *device);
/* Allocates buffers of that size until one is TONN_OUT_OF_MEMORY, and returns their bytes. */
uint64_t fill(tonn_device *device, size_t buffer_bytes);

#endif
