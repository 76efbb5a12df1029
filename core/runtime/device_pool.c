/* The public calls on a device's pool. */
#include "base/structs.h"
#include "runtime/buffer.h"
#include "runtime/deferred.h"
#include "runtime/device.h"
#include "runtime/pressure.h"
#include "runtime/recording.h"
#include "runtime/stream.h"

tonn_status tonn_device_stats(tonn_device *device, tonn_stats *out)
{
    tonn_status status = tonn_struct_clear(out, __func__);
    if (status == TONN_OK)
        status = tonn_device_admit(device, __func__);
    if (status != TONN_OK)
        return status;
    const tonn_pool *pool = &device->pool;
    tonn_device_lock(device);
    tonn_stats stats = {.live_bytes = pool->live_bytes,
                        .peak_live_bytes = tonn_pool_peak_live_bytes(pool),
                        .reserved_bytes = pool->reserved_bytes,
                        .peak_reserved_bytes = pool->peak_reserved_bytes,
                        .budget_bytes = pool->settings.limit_bytes,
                        .allocation_count = pool->allocation_count,
                        .remaining_bytes = tonn_pool_remaining(pool),
                        .driver_call_count = device->driver.pool_call_count,
                        .mapped_page_count = pool->mapped_page_count,
                        .host_live_bytes = device->host_pool.live_bytes,
                        .host_reserved_bytes = device->host_pool.reserved_bytes,
                        .charged_bytes = pool->budgets.charged_bytes,
                        .set_aside_bytes = pool->budgets.aside_bytes,
                        .waiting_count = tonn_pressure_waiting_count(device)};
    tonn_device_unlock(device);
    tonn_struct_store(out, &stats, sizeof stats);
    return TONN_OK;
}

tonn_status tonn_device_reset_peaks(tonn_device *device)
{
    tonn_status status = tonn_device_admit(device, __func__);
    if (status != TONN_OK)
        return status;
    tonn_device_lock(device);
    tonn_pool_reset_peaks(&device->pool);
    tonn_device_unlock(device);
    return TONN_OK;
}

tonn_status tonn_device_reserve(tonn_device *device, size_t bytes)
{
    if (!device)
        return TONN_FAIL_NULL("device");
    tonn_status status = tonn_check_size(bytes, __func__);
    if (status == TONN_OK)
        status = tonn_device_open(device);
    return status == TONN_OK ? tonn_device_grow(device, bytes) : status;
}

tonn_status tonn_device_trim(tonn_device *device, size_t keep_bytes)
{
    tonn_status status = tonn_device_admit(device, __func__);
    if (status != TONN_OK)
        return status;
    tonn_device_lock(device);
    tonn_deferred_collect(device);
    tonn_record_change(device, "trim", tonn_min(keep_bytes, TONN_POOL_MOST_BYTES), NULL);
    status = tonn_pool_trim(&device->pool, keep_bytes);
    if (status == TONN_OK)
        status = tonn_pool_trim(&device->host_pool, 0);
    tonn_pool_forget_demand(&device->pool);
    tonn_pool_forget_demand(&device->host_pool);
    tonn_streams_reap(device);
    tonn_device_unlock(device);
    return status;
}
