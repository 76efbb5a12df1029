/* Drives tonn_malloc and tonn_free_pointer. */
#include "pool.h"
#include "support.h"

static void *open_remapping(uint64_t capacity_bytes)
{
    return bench_tonnage.open(capacity_bytes);
}

static bool allocate(void *stream, uint64_t bytes, uint64_t *handle)
{
    return tonn_malloc(stream, bytes, (void **)handle) == TONN_OK;
}

static bool release(void *stream, uint64_t bytes, uint64_t handle)
{
    (void)bytes;
    return tonn_free_pointer(stream, (void *)(uintptr_t)handle) == TONN_OK;
}

static bool play(void *state, const step *first, const step *end, uint64_t *handles)
{
    if (!play_steps(((pool_state *)state)->stream, first, end, handles, allocate, release))
        die("%s", tonn_last_error());
    return true;
}

static uint64_t address(void *state, uint64_t handle)
{
    (void)state;
    return handle;
}

const allocator bench_by_pointer = {"tonnage-pointers", open_remapping, pool_close, play, address};
