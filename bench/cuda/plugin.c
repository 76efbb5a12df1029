/* tonnage on CUDA's device 0, with no budget. */
#include "allocators.h"
#include "card.h"
#include "pool.h"
#include "support.h"

static pool_state *open_device(bool remap)
{
    pool_state *pool = zeroed(1, sizeof *pool);
    tonn_status status =
        tonn_open(remap ? CARD_OPTIONS POOL_DEFAULTS : CARD_OPTIONS POOL_SLABS, &pool->context);
    if (remap && status == TONN_UNSUPPORTED)
        card_skip("the card has no virtual memory");
    must(status);
    tonn_device_info info = {.struct_size = sizeof info};
    must(tonn_device_describe(tonn_device_at(pool->context, 0), &info));
    if (remap && !info.page_bytes)
        card_skip("the card has no virtual memory");
    return pool;
}

/* Takes the native stream, like any program that launches kernels. Otherwise the pool would know
 * that the stream is idle, and would never need an event. */
static void *with_own_stream(pool_state *pool)
{
    void *native;
    must(tonn_stream_create(tonn_device_at(pool->context, 0), &pool->stream));
    must(tonn_stream_native(pool->stream, &native));
    return pool;
}

static void *with_lent_stream(pool_state *pool, uint32_t flags)
{
    must(tonn_stream_lend(tonn_device_at(pool->context, 0), card_new_stream(), flags,
                          &pool->stream));
    return pool;
}

static void *open_own(uint64_t capacity_bytes)
{
    (void)capacity_bytes;
    return with_own_stream(open_device(true));
}

static void *open_own_slabs(uint64_t capacity_bytes)
{
    (void)capacity_bytes;
    return with_own_stream(open_device(false));
}

static void *open_steady(uint64_t capacity_bytes)
{
    (void)capacity_bytes;
    return with_lent_stream(open_device(true), TONN_LEND_STEADY);
}

static void *open_lent(uint64_t capacity_bytes)
{
    (void)capacity_bytes;
    return with_lent_stream(open_device(true), 0);
}

static uint64_t peak_reserved(void *state)
{
    tonn_stats stats = {.struct_size = sizeof stats};
    must(tonn_device_stats(tonn_stream_device(((pool_state *)state)->stream), &stats));
    return stats.peak_reserved_bytes;
}

#define CUDA_ALLOCATOR(name, open)                                                                 \
    {                                                                                              \
        {name, open, pool_close, pool_play, pool_address}, peak_reserved                           \
    }

const cuda_allocator bench_own = CUDA_ALLOCATOR("tonnage", open_own);
const cuda_allocator bench_own_slabs = CUDA_ALLOCATOR("tonnage-slabs", open_own_slabs);
const cuda_allocator bench_steady = CUDA_ALLOCATOR("tonnage-steady", open_steady);
const cuda_allocator bench_lent = CUDA_ALLOCATOR("tonnage-lent", open_lent);
