/* How much more a device can hold. */
#include "plan/internal.h"
#include "trim/trim.h"

#include "util/numbers.h"

/* The most that the pool could hold, as far as the driver and the host go. */
static uint64_t driver_limit(const tonn_device *device, uint64_t reserved_bytes)
{
    uint64_t bytes;
    bool is_known = tonn_device_free_bytes(device, &bytes);
    return is_known ? bytes + reserved_bytes : bytes;
}

tonn_tier tonn_device_tier(const tonn_device *device)
{
    const tonn_driver_device_info *info = &device->entry->info;
    if (info->type == TONN_DEVICE_CPU)
        return TONN_TIER_CPU;
    return info->unified_memory ? TONN_TIER_INTEGRATED : TONN_TIER_DISCRETE;
}

uint64_t tonn_device_available_bytes(tonn_device *device)
{
    tonn_device_lock(device);
    uint64_t live = device->limits.limit_bytes - tonn_limits_remaining_bytes(&device->limits);
    uint64_t reserved = device->limits.reserved_bytes;
    uint64_t of_budget =
        tonn_min(device->limits.limit_bytes, tonn_other_processes_room(device, false));
    tonn_device_unlock(device);
    uint64_t limit = tonn_min(of_budget, driver_limit(device, reserved));
    return limit - tonn_min(limit, live);
}

tonn_status tonn_device_measure(tonn_device *device, uint64_t buffer_count, tonn_bin *bin)
{
    const tonn_limits *limits = &device->limits;
    const tonn_pool_settings *settings = tonn_pool_settings_of(device->pool);
    tonn_device_lock(device);
    *bin = (tonn_bin){.name = device->name,
                      .total_bytes = device->entry->info.total_bytes,
                      .alignment_bytes = settings->alignment_bytes,
                      .largest_bytes = settings->largest_allocation_bytes < limits->limit_bytes
                                           ? settings->largest_allocation_bytes
                                           : UINT64_MAX,
                      .tier = tonn_device_tier(device)};
    tonn_device_unlock(device);
    /* A driver's context takes memory too, so what is free is known only once there is one. */
    tonn_error_message earlier = tonn_error_save();
    tonn_status status = tonn_device_open(device);
    if (status == TONN_OUT_OF_MEMORY) {
        tonn_error_restore(&earlier);
        return TONN_OK;
    }
    if (status != TONN_OK)
        return status;

    tonn_other_pools_trim(device->pool, 0);
    tonn_device_lock(device);
    uint64_t of_budget = tonn_min(limits->limit_bytes, tonn_other_processes_room(device, true));
    tonn_pool_occupancy held = tonn_pool_survey(device->pool);
    for (const tonn_pool *pool = device->pool; (pool = tonn_pool_next(pool));)
        held.pinned_bytes += tonn_pool_survey(pool).pinned_bytes;
    uint64_t reserved = limits->reserved_bytes;
    /* Only as much of a gap can be used as reservations and charges leave. */
    held.largest_gap_bytes = tonn_min(held.largest_gap_bytes, tonn_limits_remaining_bytes(limits));
    of_budget -= tonn_min(of_budget, limits->budgets.aside_bytes + limits->budgets.charged_bytes);
    tonn_device_unlock(device);

    uint64_t of_driver = driver_limit(device, reserved);
    uint64_t limit = tonn_min(of_budget, of_driver);
    bin->capacity_bytes =
        tonn_max(limit - tonn_min(limit, held.pinned_bytes), held.largest_gap_bytes);
    /* A real driver may round each allocation up to its page. No budget sees that, so it matters
     * only where the driver could run out first. */
    const tonn_driver_device_info *info = &device->entry->info;
    if (!info->is_exact && of_driver - limit < buffer_count * info->page_bytes)
        bin->alignment_bytes = tonn_max(bin->alignment_bytes, info->page_bytes);
    return TONN_OK;
}
