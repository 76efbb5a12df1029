/* A device's pools, taken together. */
#include "device/device.h"

bool tonn_device_keeps_addresses(const tonn_device *device)
{
    return device->may_remap && !device->are_pages_unsupported &&
           !tonn_pool_usage_of(device->pool).were_pages_refused;
}

void tonn_device_try_pages(tonn_device *device)
{
    const tonn_driver_link *driver = &device->driver;
    const tonn_driver_device_info *info = &device->entry->info;
    if (device->has_tried_pages || !device->may_remap || !info->remap_on_request)
        return;
    const tonn_driver_memory_request request = tonn_memory_request_of(info->page_bytes, 0);
    const tonn_error_message earlier = tonn_error_save();
    tonn_driver_memory range;
    tonn_device_unlock(device);
    tonn_status status = driver->backend->range_reserve(driver->device, &request, &range);
    if (status == TONN_OK)
        driver->backend->range_release(driver->device, range, request.bytes);
    tonn_device_lock(device);
    tonn_error_restore(&earlier);
    device->has_tried_pages |= status == TONN_OK || status == TONN_UNSUPPORTED;
    device->are_pages_unsupported |= status == TONN_UNSUPPORTED;
}

tonn_status tonn_device_add_pool(tonn_device *device, tonn_pool_settings settings, tonn_pool **out)
{
    if (!(settings.tag = tonn_tag_claim()))
        return TONN_FAIL(TONN_UNAVAILABLE,
                         "cannot make a pool for %s: a process's contexts may have %d in all",
                         device->name, (1 << TONN_TAG_BITS) - 1);
    tonn_device_lock(device);
    *out = tonn_pool_create(&device->driver, &device->limits, &settings);
    tonn_device_unlock(device);
    if (!*out) {
        tonn_tag_release(settings.tag);
        return TONN_FAIL_HOST_MEMORY("a device's pool");
    }
    tonn_tag_assign(settings.tag, device->context, *out);
    return TONN_OK;
}

tonn_pool *tonn_device_next_pool(const tonn_device *device, const tonn_pool *pool)
{
    tonn_pool *next = pool ? tonn_pool_next(pool) : device->limits.first_pool;
    return next || pool == device->host_pool ? next : device->host_pool;
}

void tonn_device_after_sync(tonn_device *device, const tonn_timeline *timeline, tonn_sync_kind kind)
{
    for (tonn_pool *pool = NULL; (pool = tonn_device_next_pool(device, pool));)
        tonn_pool_after_sync(pool, timeline, kind);
}

static void close_accounts(tonn_host_account *accounts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (accounts[i].held_bytes)
            tonn_host_account_release(&accounts[i], accounts[i].held_bytes);
}

void tonn_device_destroy_pools(tonn_device *device)
{
    if (device->host_pool)
        tonn_pool_destroy(device->host_pool);
    for (tonn_pool *pool; (pool = device->limits.first_pool);) {
        tonn_tag_release(tonn_pool_settings_of(pool)->tag);
        tonn_pool_destroy(pool);
    }
    tonn_limits_destroy(&device->limits);
    close_accounts(device->pinned_accounts, TONN_COUNT_OF(device->pinned_accounts));
    close_accounts(device->accounts, TONN_COUNT_OF(device->accounts));
}
