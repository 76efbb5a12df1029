/* The host waiting for a stream, and the failures of queued work that it then learns of. */
#include <stdarg.h>
#include <stdio.h>

#include "runtime/checking.h"
#include "runtime/deferred.h"

/* Needs the lock, and releases it meanwhile. Failures leave their words with the driver's. */
static tonn_status wait_until_run(tonn_stream *stream)
{
    tonn_device *device = stream->device;
    tonn_driver_stream *native = stream->timeline.stream;
    uint64_t epoch = tonn_timeline_close_epoch(&stream->timeline);
    tonn_clock mark = tonn_order_mark(device->port.order, stream->timeline.actor);
    tonn_device_unlock(device);
    tonn_status status = device->port.backend->stream_sync(native);
    tonn_device_lock(device);
    if (status == TONN_OK)
        tonn_order_see(device->port.order, &mark);
    free(mark.entries);
    if (status != TONN_OK)
        return status;
    tonn_timeline_reach(&device->port, &stream->timeline, epoch);
    status = stream->late_failure;
    stream->late_failure = TONN_OK;
    return status == TONN_OK ? TONN_OK : TONN_DRIVER_FAIL(status, "%s", stream->late_failure_words);
}

void tonn_stream_note_failure(tonn_stream *stream, tonn_status status, const char *format, ...)
{
    /* Nobody syncs a proxy. */
    stream = stream->principal ? stream->principal : stream;
    va_list arguments;
    va_start(arguments, format);
    tonn_device_lock(stream->device);
    if (stream->late_failure == TONN_OK) {
        stream->late_failure = status;
        /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it was just started */
        vsnprintf(stream->late_failure_words, sizeof stream->late_failure_words, format, arguments);
    }
    tonn_device_unlock(stream->device);
    va_end(arguments);
}

/* Needs the lock, and releases it. */
static tonn_status finish_and_tidy(tonn_stream *stream)
{
    tonn_device *device = stream->device;
    tonn_status status =
        tonn_device_explain(device, wait_until_run(stream), "finish a stream's work");
    tonn_deferred_collect(device);
    tonn_pool_tidy(&device->pool);
    tonn_pool_tidy(&device->host_pool);
    tonn_device_unlock(device);
    return status;
}

tonn_status tonn_stream_finish(tonn_stream *stream)
{
    tonn_status status = tonn_stream_lock(stream, "tonn_stream_sync");
    return status == TONN_OK ? finish_and_tidy(stream) : status;
}

tonn_status tonn_stream_sync_at(tonn_stream *stream, const char *caller, tonn_site site)
{
    tonn_status status = tonn_stream_lock(stream, caller);
    if (status != TONN_OK)
        return status;
    tonn_context *context = stream->device->context;
    tonn_clock mark = tonn_check_mark(stream);
    status = tonn_check_sync(context, &mark, caller, site, finish_and_tidy(stream));
    free(mark.entries);
    return status;
}

tonn_status tonn_stream_sync(tonn_stream *stream)
{
    return tonn_stream_sync_at(stream, __func__, TONN_SITE);
}

tonn_status tonn_streams_finish(tonn_device *device, tonn_status earlier)
{
    tonn_device_lock(device);
    for (size_t i = 0; i < device->stream_count; i++) {
        tonn_stream *stream = device->streams[i];
        tonn_timeline *timeline = &stream->timeline;
        if (!timeline->stream)
            continue;
        /* A lent stream may be gone, and then its last fence is all that is left of it. */
        tonn_status status = stream->kind == TONN_STREAM_OWN
                                 ? wait_until_run(stream)
                                 : tonn_timeline_wait(&device->port, timeline, timeline->epoch);
        if (earlier == TONN_OK)
            earlier =
                tonn_device_explain(device, tonn_unless_unloaded(status), "finish a stream's work");
    }
    tonn_device_unlock(device);
    return earlier;
}
