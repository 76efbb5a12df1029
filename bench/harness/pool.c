/* Drives tonn_alloc and tonn_free, through the shared library. */
#include "pool.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "support.h"

tonn_context *pool_open_context(size_t device_count, uint64_t budget_bytes, bool remap)
{
    /* The device is the larger, so that the budget is the limit in force. */
    char options[256];
    snprintf(options, sizeof options,
             "environment=off;backend=emu;emu.check=off;emu.devices=%zux%" PRIu64
             "GiB;budget=%" PRIu64 "%s",
             device_count, (budget_bytes >> 30) + 2, budget_bytes, remap ? "" : ";pool.remap=off");
    tonn_context *context;
    must(tonn_open(options, &context));
    return context;
}

pool_state *pool_open(const char *options)
{
    pool_state *pool = zeroed(1, sizeof *pool);
    must(tonn_open(options, &pool->context));
    must(tonn_stream_create(tonn_device_at(pool->context, 0), &pool->stream));
    return pool;
}

static void *open_pool(uint64_t capacity_bytes, bool remap)
{
    pool_state *pool = zeroed(1, sizeof *pool);
    pool->context = pool_open_context(1, capacity_bytes, remap);
    must(tonn_stream_create(tonn_device_at(pool->context, 0), &pool->stream));
    return pool;
}

static void *open_remapping(uint64_t capacity_bytes)
{
    return open_pool(capacity_bytes, true);
}

static void *open_slabs(uint64_t capacity_bytes)
{
    return open_pool(capacity_bytes, false);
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
