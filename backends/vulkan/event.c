#include "event.h"

#include "steps.h"

#include <stdlib.h>

struct tonn_driver_event {
    tonn_vk_point point;
    tonn_vk_timestamp *timestamp; /* NULL if it is not timed, or the device has no clock */
};

static const tonn_backend_host *host_of(const tonn_driver_event *event)
{
    return event->point.stream->device->api.host;
}

static tonn_vk_error record(tonn_driver_stream *stream, tonn_driver_event *event)
{
    pthread_mutex_lock(&stream->lock);
    /* An event after failed work reports that failure, and so has no time. */
    bool is_timed = event->timestamp && !stream->failure.result;
    tonn_vk_error error =
        is_timed ? tonn_vk_steps_open_batch(stream) : tonn_vk_check_alive(&stream->device->api);
    if (!error.result && is_timed) {
        stream->newest->timestamp = event->timestamp;
        tonn_vk_timestamp_record(event->timestamp, stream->newest->batch.commands);
    }
    if (!error.result)
        event->point = tonn_vk_steps_end(stream);
    pthread_mutex_unlock(&stream->lock);
    return error;
}

tonn_status tonn_vk_event_record(tonn_driver_stream *stream, bool timed, tonn_driver_event **out)
{
    tonn_driver_device *device = stream->device;
    tonn_driver_event *event = calloc(1, sizeof *event);
    if (!event)
        return tonn_vk_report(device->api.host, TONN_VK_NO_HOST_MEMORY);
    tonn_status status =
        timed && device->clock ? tonn_vk_timestamp_create(device, &event->timestamp) : TONN_OK;
    if (status == TONN_OK)
        status = tonn_vk_report(device->api.host, record(stream, event));
    if (status == TONN_OK)
        *out = event;
    else
        tonn_vk_event_release(event);
    return status;
}

tonn_status tonn_vk_event_query(tonn_driver_event *event, bool *done)
{
    tonn_vk_error error = tonn_vk_point_query(&event->point, done);
    *done &= !error.result;
    return tonn_vk_report(host_of(event), error);
}

tonn_status tonn_vk_event_sync(tonn_driver_event *event)
{
    return tonn_vk_report(host_of(event), tonn_vk_point_sync(&event->point));
}

tonn_status tonn_vk_event_elapsed_ms(tonn_driver_event *start, tonn_driver_event *end, double *out)
{
    if (!start->timestamp || !end->timestamp)
        return host_of(start)->fail(TONN_UNSUPPORTED, "its Vulkan queue has no timestamps");
    *out = tonn_vk_timestamp_elapsed_ms(start->timestamp, end->timestamp);
    return TONN_OK;
}

void tonn_vk_event_release(tonn_driver_event *event)
{
    tonn_vk_timestamp_release(event->timestamp);
    tonn_vk_point_release(&event->point);
    free(event);
}

/* The step stays open, so that the stream's next commands go to the queue together with it. */
tonn_status tonn_vk_stream_wait_event(tonn_driver_stream *stream, tonn_driver_event *event)
{
    bool is_done = event->point.stream == stream;
    if (!is_done)
        (void)tonn_vk_point_query(&event->point, &is_done);
    tonn_vk_error error = tonn_vk_check_alive(&stream->device->api);
    if (is_done || error.result)
        return tonn_vk_report(stream->device->api.host, error);
    pthread_mutex_lock(&stream->lock);
    tonn_vk_step *step =
        tonn_vk_steps_add(stream, &(tonn_vk_step){.kind = TONN_VK_SUBMIT, .is_open = true});
    if (step)
        step->after = tonn_vk_point_copy(&event->point);
    pthread_mutex_unlock(&stream->lock);
    return step ? TONN_OK : tonn_vk_report(stream->device->api.host, TONN_VK_NO_HOST_MEMORY);
}
