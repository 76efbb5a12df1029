/* A device's life. Listing it touches no driver; it opens on first use. */
#ifndef TONN_RUNTIME_DEVICE_H
#define TONN_RUNTIME_DEVICE_H

#include "runtime/objects.h"

/* Makes the context's devices from its device list and options. */
tonn_status tonn_devices_create(tonn_context *context);
/* Waits for all queued work and reports its first failure, then ends the streams and events. */
tonn_status tonn_devices_stop(tonn_context *context);
/* Frees the memory of stopped devices, and closes them. */
void tonn_devices_destroy(tonn_context *context);

/* NULL where the backend has none. The second needs the driver's device to be open. */
static inline void *tonn_device_handle(const tonn_device *device)
{
    const tonn_plugin *plugin = device->entry->plugin;
    return plugin->table.device_native
               ? plugin->table.device_native(plugin->driver, device->entry->ordinal)
               : NULL;
}

static inline void *tonn_device_driver_context(const tonn_device *device)
{
    const tonn_driver_link *driver = &device->driver;
    return driver->backend->device_context ? driver->backend->device_context(driver->device) : NULL;
}

/* As tonn_pool_after_sync, for both its pools. */
static inline void tonn_device_after_sync(tonn_device *device, const tonn_timeline *timeline,
                                          tonn_sync_kind kind)
{
    tonn_pool_after_sync(&device->pool, timeline, kind);
    tonn_pool_after_sync(&device->host_pool, timeline, kind);
}

/* Needs no lock to be held. */
tonn_status tonn_device_open(tonn_device *device);
/* As tonn_pool_reserve, and takes the lock. */
tonn_status tonn_device_grow(tonn_device *device, uint64_t bytes);

#endif
