/* Drives tonn_alloc and tonn_free, through the shared library. */
#include "pool.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "support.h"

enum {
    LEAST_DEVICE_GIB = 80
};

void pool_options(char out[POOL_OPTIONS_BYTES], size_t device_count, uint64_t capacity_bytes,
                  const char *further)
{
    /* As in a replay, the device is so large that its size does not affect the pool's choices. */
    uint64_t device_gib = 2 * capacity_bytes >> 30;
    snprintf(out, POOL_OPTIONS_BYTES,
             "environment=off;backend=emu;emu.check=off;emu.devices=%zux%" PRIu64 "GiB;%.400s",
             device_count, device_gib < LEAST_DEVICE_GIB ? LEAST_DEVICE_GIB : device_gib, further);
}

tonn_context *pool_open_context(size_t device_count, uint64_t capacity_bytes, const char *format,
                                ...)
{
    char further[POOL_OPTIONS_BYTES], options[POOL_OPTIONS_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(further, sizeof further, format, arguments);
    va_end(arguments);
    pool_options(options, device_count, capacity_bytes, further);
    tonn_context *context;
    must(tonn_open(options, &context));
    return context;
}

pool_state *pool_with_stream(tonn_context *context)
{
    pool_state *pool = zeroed(1, sizeof *pool);
    pool->context = context;
    must(tonn_stream_create(tonn_device_at(context, 0), &pool->stream));
    return pool;
}

static void *open_remapping(uint64_t capacity_bytes)
{
    return pool_with_stream(pool_open_context(1, capacity_bytes, POOL_DEFAULTS));
}

static void *open_slabs(uint64_t capacity_bytes)
{
    return pool_with_stream(pool_open_context(1, capacity_bytes, POOL_SLABS));
}

void pool_close(void *state)
{
    must(tonn_close(((pool_state *)state)->context));
    free(state);
}

static bool allocate(void *stream, uint64_t bytes, uint64_t *handle)
{
    return tonn_alloc(stream, bytes, (tonn_buffer *)handle) == TONN_OK;
}

bool pool_play(void *state, const step *first, const step *end, uint64_t *handles)
{
    if (!play_steps(((pool_state *)state)->stream, first, end, handles, allocate, pool_release))
        die("%s", tonn_last_error());
    return true;
}

uint64_t pool_address(void *state, uint64_t handle)
{
    tonn_buffer_info info = {.struct_size = sizeof info};
    must(tonn_buffer_describe(((pool_state *)state)->context, (tonn_buffer){handle}, &info));
    return (uintptr_t)info.pointer;
}

const allocator bench_tonnage = {"tonnage", open_remapping, pool_close, pool_play, pool_address};
const allocator bench_tonnage_slabs = {"tonnage-slabs", open_slabs, pool_close, pool_play,
                                       pool_address};
