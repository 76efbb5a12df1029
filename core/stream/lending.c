/* Taking the application's own streams and driver contexts on loan. */
#include "stream/internal.h"

static tonn_status lend_at(tonn_device *device, void *native_stream, uint32_t flags, tonn_site site,
                           tonn_stream **out)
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
    return lend_at(device, native_stream, flags, TONN_SITE, out);
}

/* The lock is released while the stream is lent, so another thread may get there first. */
static tonn_status lend_and_keep(tonn_device *device, tonn_native_key key, tonn_site site,
                                 tonn_stream **out)
{
    tonn_stream *made = NULL;
    tonn_status status = lend_at(device, key.handle, key.flags, site, &made);
    if (status != TONN_OK)
        return status;
    tonn_stream *unwanted = made;
    tonn_device_lock(device);
    if (!(*out = tonn_kept_find(device->streams, key)) &&
        tonn_kept_add(device->streams, key, made)) {
        *out = made;
        unwanted = tonn_kept_take_oldest(device->streams);
    }
    tonn_device_unlock(device);
    (void)tonn_stream_destroy(unwanted);
    return *out ? TONN_OK : TONN_FAIL_HOST_MEMORY("the table of lent streams");
}

/* The handle may now be a new stream's, while the old one still has work on memory that it freed.
 * Waiting for the last fence keeps the timeline in order, and delays nothing if the stream is the
 * same. A capture cannot wait, but nor does it take pending memory. Needs the lock. */
static tonn_status follow_predecessor(tonn_stream *stream)
{
    tonn_device *device = stream->device;
    tonn_timeline *timeline = &stream->timeline;
    uint64_t capture_id = 0;
    if (!timeline->fences_every_call || !timeline->fence)
        return TONN_OK;
    tonn_status status = tonn_loan_ask_driver(stream, &capture_id);
    if (status == TONN_OK && !capture_id)
        status = tonn_fence_precede(&device->driver, timeline->fence, timeline);
    return tonn_device_explain(device, tonn_unless_unloaded(status), "use a lent stream");
}

tonn_status tonn_stream_from_native(tonn_device *device, void *native_stream, uint32_t flags,
                                    tonn_stream **out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    *out = NULL;
    tonn_status status = device ? tonn_device_open(device) : TONN_FAIL_NULL("device");
    if (status != TONN_OK)
        return status;
    const tonn_driver_link *driver = &device->driver;
    tonn_native_key key = {.handle = native_stream, .id = 1, .flags = flags};
    if (driver->backend->stream_identify && !(flags & TONN_LEND_STEADY))
        status = driver->backend->stream_identify(driver->device, native_stream, &key.id);
    /* At exit, a free must still find its stream. */
    if (tonn_unless_unloaded(status) != TONN_OK)
        return tonn_device_explain(device, status, "take a lent stream");
    tonn_device_lock(device);
    tonn_stream *stream = tonn_kept_find(device->streams, key);
    status = stream && !key.id ? follow_predecessor(stream) : TONN_OK;
    tonn_device_unlock(device);
    if (!stream)
        return lend_and_keep(device, key, TONN_SITE, out);
    *out = status == TONN_OK ? stream : NULL;
    return status;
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
