/* Creating and destroying streams, and their proxies. */
#include "stream/internal.h"

tonn_status tonn_stream_create(tonn_device *device, tonn_stream **out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    *out = NULL;
    tonn_status status = device ? tonn_device_open(device) : TONN_FAIL_NULL("device");
    return status == TONN_OK
               ? tonn_stream_open(device, &(tonn_stream_origin){.site = TONN_SITE}, out)
               : status;
}

tonn_status tonn_device_stream(tonn_device *device, tonn_stream **out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    tonn_status status = device ? tonn_device_open(device) : TONN_FAIL_NULL("device");
    *out = status == TONN_OK ? device->default_stream : NULL;
    return status;
}

tonn_status tonn_stream_proxy(tonn_stream *stream, tonn_device *device, tonn_stream **out)
{
    tonn_device_lock(stream->device);
    tonn_stream *proxy = stream->internal->first_proxy;
    while (proxy && proxy->device != device)
        proxy = proxy->internal->next_proxy;
    tonn_device_unlock(stream->device);
    *out = proxy;
    if (proxy)
        return TONN_OK;
    tonn_status status = tonn_device_open(device);
    if (status != TONN_OK || (status = tonn_stream_open(device, NULL, out)) != TONN_OK)
        return status;
    (*out)->internal->principal = stream;
    tonn_device_lock(stream->device);
    (*out)->internal->next_proxy = stream->internal->first_proxy;
    stream->internal->first_proxy = *out;
    tonn_device_unlock(stream->device);
    return TONN_OK;
}

/* Waits for the calls that may still use the lender's stream. After this, nothing touches that.
 * Needs the lock, and releases it meanwhile. */
static void end_loan(tonn_stream *stream)
{
    tonn_driver_link *driver = &stream->device->driver;
    tonn_pin pin = tonn_stream_pin_locked(stream);
    tonn_pin_drop_native_locked(&pin);
    while (stream->internal->native_pin_count)
        tonn_signal_wait(&driver->changed, &driver->lock, 0);
    /* Those calls may have queued more work. If it cannot be fenced now, stop the pool from trying
     * later, when the stream may be gone. */
    if (tonn_timeline_seal(driver, &stream->timeline) != TONN_OK)
        stream->timeline.fences_every_call = true;
    tonn_pin_release_locked(&pin);
}

/* Needs the lock, and releases it meanwhile. A failure sets the driver's message. */
static tonn_status close_stream(tonn_stream *stream)
{
    tonn_device *device = stream->device;
    tonn_status status =
        tonn_unless_unloaded(tonn_timeline_seal(&device->driver, &stream->timeline));
    if (status != TONN_OK)
        return status;
    /* Taken out, since the slot may pass to another stream while the lock is released. */
    tonn_stream_graphs graphs = {.unwatched = stream->graphs.unwatched};
    stream->graphs.unwatched = NULL;
    stream->graphs.branch = 0;
    tonn_stream_start_draining(stream);
    tonn_waiters_wake_stream(stream->waiters);
    if (stream->kind != TONN_STREAM_OWN && stream->internal->native_pin_count)
        end_loan(stream);
    if (!stream->internal->pin_count)
        tonn_on_stream_close(&stream->observed);
    tonn_graphs_after_loan(&graphs);
    tonn_streams_reap(device);
    return TONN_OK;
}

tonn_status tonn_stream_destroy(tonn_stream *stream)
{
    if (!stream)
        return TONN_OK;
    tonn_device *device = stream->device;
    if (stream == device->default_stream)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "cannot destroy the default stream of %s: it lives as long as the context",
                         device->name);
    tonn_status status = tonn_stream_lock_if_open(stream, __func__);
    if (status != TONN_OK)
        return status;
    if (stream->graphs.unfenced)
        status = tonn_unless_unloaded(tonn_loan_check(stream, __func__));
    if (status == TONN_OK)
        status = tonn_device_explain(device, close_stream(stream), "destroy a stream");
    tonn_device_unlock(device);
    return status;
}

tonn_device *tonn_stream_device(const tonn_stream *stream)
{
    return stream ? stream->device : NULL;
}

tonn_status tonn_stream_native(tonn_stream *stream, void **out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    *out = NULL;
    tonn_status status = tonn_stream_lock_if_open(stream, __func__);
    if (status != TONN_OK)
        return status;
    if (!stream->timeline.fences_every_call)
        tonn_timeline_expose(&stream->timeline);
    *out = tonn_native_stream(&stream->device->driver, stream->timeline.stream);
    if (*out) {
        tonn_stream_set_native(stream, true);
        tonn_on_stream_exposed(&stream->observed);
    }
    tonn_device_unlock(stream->device);
    tonn_report_unchecked(stream->device->context);
    return TONN_OK;
}
