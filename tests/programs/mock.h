/* The backend "mock": the emulator, with a compiler that takes no time and counts its calls. Every
 * program has the kernel `store(__global uint *to, __global const uint *from, uint add)`, which
 * sets to[0] = from[0] + add. */
#ifndef TESTS_PROGRAMS_MOCK_H
#define TESTS_PROGRAMS_MOCK_H

#include <stdatomic.h>
#include <tonnage/backend.h>

#define MOCK_OPTIONS "backend=mock; environment=off; emu.devices=2x64MiB"

typedef struct mock_state {
    atomic_int build_count;
    atomic_int loaded_count;
    atomic_bool is_stalled; /* a build waits while this is set */
    _Atomic tonn_status build_status;
    atomic_size_t extra_count; /* parameters added to the kernel, each a value of `extra_bytes` */
    atomic_uint extra_bytes;
    char source[256]; /* the start of the last one built */
} mock_state;

extern mock_state mock;

/* Registers the backend, and zeroes its state. */
tonn_status mock_reset(void);

tonn_status mock_store(tonn_stream *stream, tonn_program *program, tonn_buffer to, tonn_buffer from,
                       uint32_t add);

#endif
