/* The public calls that read and trim a device's pools. */
#include "base/structs.h"
#include "budget/internal.h"

tonn_status tonn_device_stats(tonn_device *device, tonn_stats *out)
{
    tonn_status status = tonn_struct_clear(out, __func__);
    if (status == TONN_OK)
        status = tonn_device_check(device, __func__);
    if (status != TONN_OK)
        return status;
    const tonn_limits *limits = &device->limits;
    tonn_device_lock(device);
    /* Like an allocation, a resume shows only once it has succeeded. */
    uint64_t used_bytes = tonn_limits_used_bytes(limits) - limits->resuming_bytes;
    tonn_stats stats = {.live_bytes = limits->live_bytes,
                        .peak_live_bytes = limits->peak_live_bytes,
                        .reserved_bytes = limits->reserved_bytes,
                        .peak_reserved_bytes = limits->peak_reserved_bytes,
                        .budget_bytes = limits->limit_bytes,
                        .allocation_count = limits->allocation_count,
                        .remaining_bytes = tonn_sub_or_zero(limits->limit_bytes, used_bytes),
                        .driver_call_count = device->driver.pool_call_count,
                        .host_live_bytes = device->host_limits.live_bytes,
                        .host_reserved_bytes = device->host_limits.reserved_bytes,
                        .charged_bytes = limits->budgets.charged_bytes,
                        .set_aside_bytes = limits->budgets.aside_bytes,
                        .waiting_count = tonn_waiters_count(device)};
    for (const tonn_pool *pool = limits->first_pool; pool; pool = tonn_pool_next(pool))
        stats.mapped_page_count += tonn_pool_usage_of(pool).mapped_page_count;
    tonn_device_unlock(device);
    tonn_struct_store(out, &stats, sizeof stats);
    return TONN_OK;
}

tonn_status tonn_device_reset_peaks(tonn_device *device)
{
    tonn_status status = tonn_device_check(device, __func__);
    if (status != TONN_OK)
        return status;
    tonn_device_lock(device);
    tonn_limits_reset_peaks(&device->limits);
    tonn_device_unlock(device);
    return TONN_OK;
}

tonn_status tonn_device_trim(tonn_device *device, size_t keep_bytes)
{
    tonn_status status = tonn_device_check(device, __func__);
    if (status != TONN_OK)
        return status;
    tonn_device_lock(device);
    tonn_graphs_collect(device);
    tonn_on_change(device, "trim", tonn_min(keep_bytes, TONN_MOST_LIMIT_BYTES), NULL);
    status = tonn_pools_trim(device->pool, keep_bytes);
    if (status == TONN_OK)
        status = tonn_pool_trim(device->host_pool, 0);
    for (tonn_pool *pool = NULL; (pool = tonn_device_next_pool(device, pool));)
        tonn_pool_forget_demand(pool);
    tonn_streams_reap(device);
    tonn_device_unlock(device);
    return status;
}
