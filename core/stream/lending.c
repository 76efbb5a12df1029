/* Taking the application's own streams and driver contexts on loan. */
#include "stream/internal.h"

tonn_status tonn_stream_lend_at(tonn_device *device, void *native_stream, uint32_t flags,
                                tonn_site site, tonn_stream **out)
{
    if (flags & ~(uint32_t)(TONN_LEND_STEADY | TONN_LEND_CHECKED))
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "cannot lend a stream: the flags %#x are not all known", flags);
    tonn_status status = device ? tonn_device_open(device) : TONN_FAIL_NULL("device");
    if (status != TONN_OK)
        return status;
    const tonn_driver_link *driver = &device->driver;
    if (!driver->backend->stream_borrow || !driver->backend->stream_return)
        return TONN_FAIL(TONN_UNSUPPORTED, "cannot lend a stream to %s: its backend takes none",
                         device->name);
    tonn_driver_stream *native = NULL;
    status = driver->backend->stream_borrow(driver->device, native_stream, flags & TONN_LEND_STEADY,
                                            &native);
    if (status != TONN_OK)
        return tonn_device_explain(device, status, "take a lent stream");
    const tonn_stream_origin origin = {site, native_stream, flags & TONN_LEND_CHECKED};
    status = tonn_stream_adopt(device, native,
                               flags & TONN_LEND_STEADY ? TONN_STREAM_STEADY : TONN_STREAM_LENT,
                               &origin, out);
    tonn_report_unchecked(device->context);
    return status;
}

tonn_status tonn_stream_lend(tonn_device *device, void *native_stream, uint32_t flags,
                             tonn_stream **out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    *out = NULL;
    return tonn_stream_lend_at(device, native_stream, flags, TONN_SITE, out);
}

/* Needs open_lock. */
static tonn_status open_in(tonn_device *device, void *native_context)
{
    const tonn_plugin *plugin = device->entry->plugin;
    if (!plugin->table.device_borrow)
        return TONN_FAIL(TONN_UNSUPPORTED, "cannot lend a context to %s: its backend takes none",
                         device->name);
    if (!device->driver.device) {
        tonn_driver_device *opened = NULL;
        tonn_status status = plugin->table.device_borrow(plugin->driver, device->entry->ordinal,
                                                         native_context, &opened);
        if (status == TONN_OK)
            device->driver.device = opened;
        return tonn_device_explain(device, status, "take a lent context");
    }
    if (tonn_device_driver_context(device) == native_context)
        return TONN_OK;
    return TONN_FAIL(
        TONN_INVALID_ARGUMENT,
        "cannot lend a context to %s: it is open in another; lend before its first use",
        device->name);
}

tonn_status tonn_device_lend_context(tonn_device *device, void *native_context)
{
    tonn_status status = tonn_device_check(device, __func__);
    if (status != TONN_OK)
        return status;
    if (!native_context)
        return TONN_FAIL_NULL("native_context");
    tonn_lock_acquire(&device->open_lock);
    status = open_in(device, native_context);
    tonn_lock_release(&device->open_lock);
    return status;
}
