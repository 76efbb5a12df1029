/* Points in a stream, for the host or another stream to wait for. */
#include "stream/internal.h"

tonn_status tonn_point_record(tonn_stream *stream, tonn_point *out)
{
    tonn_device *device = stream->device;
    tonn_status status = TONN_OK;
    *out = (tonn_point){.device = device, .outcome = tonn_outcome_of(stream)};
    tonn_device_lock(device);
    if (tonn_timeline_may_be_busy(&stream->timeline))
        status = tonn_fence_record(&device->driver, &stream->timeline, false, &out->fence);
    if (out->fence)
        tonn_timeline_on_event(&device->driver, &stream->timeline);
    tonn_device_unlock(device);
    return tonn_device_explain(device, status, "record an event to wait for");
}

void tonn_point_release(tonn_point *point)
{
    if (point->fence) {
        tonn_device_lock(point->device);
        tonn_fence_release(&point->device->driver, point->fence);
        tonn_device_unlock(point->device);
    }
    tonn_outcome_release(point->outcome);
    *point = (tonn_point){0};
}

tonn_point tonn_point_copy_fence(const tonn_point *point)
{
    tonn_device_lock(point->device);
    point->fence->references++;
    tonn_device_unlock(point->device);
    return (tonn_point){.device = point->device, .fence = point->fence};
}

tonn_status tonn_point_query(const tonn_point *point, bool *done)
{
    tonn_device_lock(point->device);
    tonn_status status = tonn_fence_query(&point->device->driver, point->fence, done);
    tonn_device_unlock(point->device);
    return status;
}

tonn_status tonn_point_await(const tonn_point *point)
{
    tonn_device_lock(point->device);
    tonn_status status = tonn_fence_wait(&point->device->driver, point->fence);
    tonn_device_unlock(point->device);
    return status;
}

bool tonn_point_has_ended(const tonn_point *point, tonn_outcome *wait)
{
    enum {
        MOST_FAILED_QUERIES = 32 /* after this many, the work is taken to have failed */
    };
    bool done;
    tonn_status status;
    unsigned query_count = 0;
    do
        status = tonn_point_query(point, &done);
    while (status != TONN_OK && status != TONN_DEVICE_LOST && ++query_count < MOST_FAILED_QUERIES);
    if (status == TONN_OK)
        return done;
    if (status != TONN_CLOSED)
        tonn_outcome_fail(wait, status, "work that it waited for has failed, on %s: %s",
                          point->device->name, tonn_driver_message());
    return true;
}
