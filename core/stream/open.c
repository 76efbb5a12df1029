/* Opening a device on its first use: its driver context, its default stream and its first memory.
 */
#include "stream/internal.h"
#include "trim/trim.h"

static tonn_status grow(tonn_device *device, uint64_t bytes)
{
    tonn_trim_request trim_request = {0};
    tonn_status status;
    tonn_device_lock(device);
    do
        status = tonn_pool_reserve(device->pool, bytes, tonn_max(bytes, device->upfront_bytes));
    while (tonn_should_retry_after_trim(device, &trim_request, status));
    if (status == TONN_OK)
        tonn_on_change(device, "reserve", bytes, NULL);
    tonn_device_unlock(device);
    return status;
}

/* After a failure, the next use takes up where this one stopped. */
static tonn_status open_in_steps(tonn_device *device)
{
    const tonn_plugin *plugin = device->entry->plugin;
    tonn_status status = TONN_OK;
    if (!device->driver.device) {
        tonn_driver_device *opened = NULL;
        status = plugin->table.device_open(plugin->driver, device->entry->ordinal, &opened);
        if (status != TONN_OK)
            return TONN_FAIL(status, "cannot open %s: %s", device->name, tonn_driver_message());
        device->driver.device = opened;
    }
    if (!tonn_pools_prepare_for_exit(&plugin->table))
        return TONN_FAIL_HOST_MEMORY("an exit handler");
    status = tonn_headroom_settle(device);
    if (status == TONN_OK) {
        tonn_device_lock(device);
        status = tonn_on_device_open(device);
        tonn_device_unlock(device);
    }
    if (status == TONN_OK && !device->default_stream)
        status = tonn_stream_open(device, &(tonn_stream_origin){0}, &device->default_stream);
    if (status == TONN_OK && device->upfront_bytes)
        status = grow(device, device->upfront_bytes);
    return status;
}

tonn_status tonn_device_open(tonn_device *device)
{
    tonn_status status = tonn_device_check(device, device->name);
    if (status != TONN_OK || atomic_load_explicit(&device->is_open, memory_order_acquire))
        return status;
    tonn_lock_acquire(&device->open_lock);
    status = atomic_load(&device->is_open) ? TONN_OK : open_in_steps(device);
    atomic_store(&device->is_open, status == TONN_OK);
    tonn_lock_release(&device->open_lock);
    return status;
}

tonn_status tonn_device_reserve(tonn_device *device, size_t bytes)
{
    if (!device)
        return TONN_FAIL_NULL("device");
    tonn_status status = tonn_check_size(bytes, __func__);
    if (status == TONN_OK)
        status = tonn_device_open(device);
    return status == TONN_OK ? grow(device, bytes) : status;
}

tonn_status tonn_device_native(tonn_device *device, void **native_device, void **native_context)
{
    tonn_status status = tonn_device_check(device, __func__);
    if (status == TONN_OK && native_context)
        status = tonn_device_open(device);
    if (native_device)
        *native_device = status == TONN_OK ? tonn_device_handle(device) : NULL;
    if (native_context)
        *native_context = status == TONN_OK ? tonn_device_driver_context(device) : NULL;
    return status;
}
