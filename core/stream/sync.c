/* The host waiting for a stream, and the failures of queued work that it then learns of. */
#include "stream/internal.h"

#define WHAT "finish a stream's work"

/* Needs the lock, and releases it meanwhile. A failure sets the driver's message. */
static tonn_status wait_until_run(tonn_stream *stream)
{
    tonn_device *device = stream->device;
    tonn_driver_stream *native = stream->timeline.stream;
    uint64_t epoch = tonn_timeline_close_epoch(&stream->timeline);
    tonn_clock mark = tonn_order_mark(device->driver.order, stream->timeline.actor);
    tonn_device_unlock(device);
    tonn_status status = device->driver.backend->stream_sync(native);
    tonn_device_lock(device);
    if (status == TONN_OK) {
        tonn_order_host_wait(device->driver.order, &mark);
        tonn_timeline_reach(&device->driver, &stream->timeline, epoch);
    }
    free(mark.entries);
    return status;
}

/* The same. A lent stream is waited for through an event, so that its loan can end meanwhile. */
static tonn_status wait_and_drop_native(tonn_pin *pin)
{
    tonn_stream *stream = pin->stream;
    tonn_driver_link *driver = &stream->device->driver;
    tonn_fence *fence = NULL;
    if (stream->kind != TONN_STREAM_OWN)
        (void)tonn_fence_record(driver, &stream->timeline, false, &fence);
    tonn_status status = fence ? TONN_OK : wait_until_run(stream);
    tonn_pin_drop_native_locked(pin);
    if (fence)
        status = tonn_fence_wait(driver, fence);
    tonn_fence_release(driver, fence);
    return status;
}

tonn_status tonn_stream_drain(tonn_stream *stream)
{
    tonn_device_lock(stream->device);
    tonn_status status = wait_until_run(stream);
    tonn_device_unlock(stream->device);
    return tonn_device_explain(stream->device, status, WHAT);
}

tonn_status tonn_stream_finish(tonn_pin *pin)
{
    tonn_device *device = pin->stream->device;
    tonn_outcome *outcome = tonn_outcome_of(pin->stream);
    tonn_device_lock(device);
    uint64_t epoch = pin->stream->timeline.epoch;
    tonn_status status = wait_and_drop_native(pin);
    if (status == TONN_OK && outcome) {
        tonn_device_unlock(device);
        tonn_native_waits_settle(device->context, outcome);
        status = tonn_outcome_report_once(outcome);
        tonn_device_lock(device);
    }
    tonn_outcome_release(outcome);
    status = tonn_device_explain(device, tonn_report_misuse(device, status), WHAT);
    tonn_timeline_pass_joins(&device->driver, &pin->stream->timeline, epoch, status == TONN_OK);
    tonn_graphs_collect(device);
    tonn_device_after_sync(device, &pin->stream->timeline, TONN_SYNC_OF_STREAM);
    tonn_device_unlock(device);
    return status;
}

tonn_status tonn_stream_sync_pinned(tonn_pin *pin, const char *caller, tonn_site site)
{
    tonn_context *context = pin->stream->device->context;
    tonn_clock mark = tonn_observed_mark(&pin->stream->observed);
    TONN_UNWIND_GUARD guard = {free, mark.entries};
    return tonn_on_sync(context, &mark, caller, site, tonn_stream_finish(pin));
}

tonn_status tonn_stream_sync_at(tonn_stream *stream, const char *caller, tonn_site site)
{
    TONN_SCOPED_PIN pin = {0};
    tonn_status status = tonn_stream_pin(stream, caller, &pin);
    return status == TONN_OK ? tonn_stream_sync_pinned(&pin, caller, site) : status;
}

tonn_status tonn_stream_sync(tonn_stream *stream)
{
    return tonn_stream_sync_at(stream, __func__, TONN_SITE);
}

tonn_status tonn_device_finish_streams(tonn_device *device, tonn_status earlier)
{
    tonn_device_lock(device);
    for (size_t i = 0; i < device->streams->count; i++) {
        tonn_stream *stream = device->streams->slots[i];
        tonn_timeline *timeline = &stream->timeline;
        if (!timeline->stream)
            continue;
        /* A lent stream may have been destroyed by now, so wait for its last fence instead. */
        tonn_status status = stream->kind == TONN_STREAM_OWN
                                 ? wait_until_run(stream)
                                 : tonn_timeline_wait(&device->driver, timeline, timeline->epoch);
        if (earlier == TONN_OK)
            earlier = tonn_device_explain(device, tonn_unless_unloaded(status), WHAT);
    }
    tonn_device_unlock(device);
    if (earlier != TONN_OK || !device->streams->count)
        return earlier;
    return tonn_device_explain(device,
                               tonn_report_misuse(device, tonn_outcomes_report_rest(device)), WHAT);
}

tonn_status tonn_streams_await_peer_work(tonn_device *device)
{
    tonn_status status = TONN_OK;
    tonn_device_lock(device);
    for (size_t i = 0; status == TONN_OK && i < device->streams->count; i++) {
        tonn_stream *stream = device->streams->slots[i];
        status = tonn_timeline_wait(&device->driver, &stream->timeline, stream->peer_epoch);
    }
    tonn_device_unlock(device);
    return status;
}
