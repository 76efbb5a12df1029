/* Returning a block to its pool, outside the fast path. */
#include "observe/observe.h"
#include "pressure/pressure.h"

_Thread_local tonn_reclaim_tally *tonn_tally_of_thread;

static TONN_NOINLINE tonn_status free_under_pressure(tonn_pool *pool, tonn_timeline *timeline,
                                                     tonn_ref ref)
{
    tonn_device *device = tonn_pool_device(pool);
    tonn_block_info block = tonn_pool_describe(pool, ref);
    tonn_reclaim_tally *tally = tonn_tally_for(device);
    uint64_t bytes = block.bytes, allocation_count = device->limits.allocation_count;
    uint64_t load = tally ? tonn_load_of(device, tally->budget) : 0;
    if (block.budget)
        block.budget->holds++;
    tonn_status status = tonn_pool_free(pool, timeline, ref);
    if (block.budget)
        block.budget->holds--;
    /* If the pool released the lock, other threads' allocations may hide the fall in the load. */
    if (tally && device->limits.allocation_count == allocation_count)
        bytes = tonn_min(bytes, tonn_sub_or_zero(load, tonn_load_of(device, tally->budget)));
    if (tally)
        tally->freed_bytes += (int64_t)bytes;
    tonn_waiters_update(device, block.budget);
    return status;
}

static bool is_allocated(const tonn_pool *pool, tonn_ref ref)
{
    const tonn_block_info block = tonn_pool_describe(pool, ref);
    return !block.wrapped && !block.is_received;
}

tonn_status tonn_return_block(tonn_pool *pool, tonn_timeline *timeline, tonn_ref ref)
{
    tonn_device *device = tonn_pool_device(pool);
    tonn_status status = tonn_pool_prepare_free(pool, timeline, ref);
    if (status != TONN_OK)
        return status;
    /* First, since the pool may release the lock, and then the ref can name a new block. */
    if (device->is_observed && is_allocated(pool, ref))
        tonn_on_block_return(device, timeline, tonn_pool_id_of(pool, ref));
    if (device->pressure_count)
        return free_under_pressure(pool, timeline, ref);
    status = tonn_pool_free(pool, timeline, ref);
    tonn_device_wake_waiters(device); /* a waiter may have come while the pool released the lock */
    return status;
}
