/* The application's events. */
#include "stream/internal.h"

#include <stdlib.h>

/* This many destroyed events are kept from reuse, so that a stale handle is noticed. */
enum {
    QUARANTINED_EVENTS = 256
};

static void quarantine(tonn_event *event)
{
    tonn_device *device = event->device;
    tonn_outcome_release(event->outcome);
    event->fence = NULL;
    event->next_destroyed = NULL;
    *(device->streams->destroyed_event_count++
          ? &device->streams->last_destroyed_event->next_destroyed
          : &device->streams->destroyed_events) = event;
    device->streams->last_destroyed_event = event;
}

static tonn_event *take_vacant(tonn_device *device)
{
    tonn_event *event = device->streams->destroyed_events;
    if (device->streams->destroyed_event_count > QUARANTINED_EVENTS) {
        device->streams->destroyed_events = event->next_destroyed;
        device->streams->destroyed_event_count--;
    } else if ((event = malloc(sizeof *event))) {
        *event = (tonn_event){.device = device, .next_of_device = device->streams->events};
        device->streams->events = event;
    }
    return event;
}

static tonn_status record(tonn_stream *stream, tonn_event **out)
{
    tonn_device *device = stream->device;
    tonn_event *event = take_vacant(device);
    if (!event)
        return TONN_FAIL_HOST_MEMORY("an event");
    tonn_clock mark = tonn_observed_mark(&stream->observed);
    event->outcome = tonn_outcome_of(stream);
    tonn_status status = tonn_fence_record(&device->driver, &stream->timeline, true, &event->fence);
    if (status != TONN_OK) {
        free(mark.entries);
        quarantine(event);
        return tonn_device_explain(device, status, "record an event");
    }
    event->fence->checked_mark = mark;
    tonn_timeline_on_event(&device->driver, &stream->timeline);
    *out = event;
    return TONN_OK;
}

tonn_status tonn_event_record(tonn_stream *stream, tonn_event **out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    *out = NULL;
    tonn_status status = tonn_stream_lock(stream, __func__);
    if (status != TONN_OK)
        return status;
    status = record(stream, out);
    tonn_device_unlock(stream->device);
    return status;
}

/* Takes the device's lock, unless the event is NULL or destroyed. */
static tonn_status lock_event(tonn_event *event, const char *caller)
{
    if (!event)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: the event is NULL", caller);
    tonn_status status = tonn_device_check(event->device, caller);
    if (status != TONN_OK)
        return status;
    tonn_device_lock(event->device);
    if (event->fence)
        return TONN_OK;
    tonn_device_unlock(event->device);
    return TONN_FAIL(TONN_STALE_HANDLE, "%s: the event was destroyed", caller);
}

tonn_status tonn_event_hold(tonn_event *event, const char *caller, tonn_point *out)
{
    tonn_status status = lock_event(event, caller);
    if (status != TONN_OK)
        return status;
    *out = (tonn_point){event->device, event->fence, tonn_outcome_retain(event->outcome)};
    event->fence->references++;
    tonn_device_unlock(event->device);
    return TONN_OK;
}

tonn_status tonn_event_destroy(tonn_event *event)
{
    tonn_status status = event ? lock_event(event, __func__) : TONN_OK;
    if (!event || status != TONN_OK)
        return status;
    tonn_device *device = event->device;
    tonn_fence_release(&device->driver, event->fence);
    quarantine(event);
    tonn_device_unlock(device);
    return TONN_OK;
}

/* Call it once the host has seen the event done. It reports failed work, and tells the pools and
 * the observers. */
static tonn_status conclude(const tonn_point *point, bool blocks, const char *caller,
                            tonn_site site)
{
    tonn_native_waits_settle(point->device->context, point->outcome);
    tonn_status status = tonn_report_misuse(point->device, tonn_outcome_report(point->outcome));
    status = tonn_device_explain(point->device, status, "finish the work before an event");
    const tonn_fence *fence = point->fence;
    tonn_device_lock(point->device);
    tonn_timeline_pass_joins(&point->device->driver, fence->timeline, fence->epoch,
                             status == TONN_OK);
    tonn_device_after_sync(point->device, fence->timeline,
                           blocks ? TONN_SYNC_OF_EVENT : TONN_SYNC_BY_QUERY);
    tonn_device_unlock(point->device);
    return tonn_on_sync(point->device->context, &fence->checked_mark, caller, site, status);
}

tonn_status tonn_event_query(tonn_event *event, bool *done)
{
    if (!done)
        return TONN_FAIL_NULL("done");
    *done = false;
    TONN_SCOPED_POINT point = {0};
    tonn_status status = tonn_event_hold(event, __func__, &point);
    if (status != TONN_OK)
        return status;
    status = tonn_point_query(&point, done);
    if (!*done)
        return tonn_device_explain(point.device, status, "query an event");
    status = conclude(&point, false, __func__, TONN_SITE);
    /* Failed work counts as done. Its failure is returned every time, so a loop that looks only at
     * `done` would otherwise never end. */
    *done = status != TONN_RACE;
    return status;
}

static tonn_status await(const tonn_point *point, const char *caller, tonn_site site)
{
    tonn_status status = tonn_point_await(point);
    if (status == TONN_OK)
        return conclude(point, true, caller, site);
    return tonn_on_sync(point->device->context, &point->fence->checked_mark, caller, site,
                        tonn_device_explain(point->device, status, "wait for an event"));
}

tonn_status tonn_event_sync(tonn_event *event)
{
    TONN_SCOPED_POINT point = {0};
    tonn_status status = tonn_event_hold(event, __func__, &point);
    return status == TONN_OK ? await(&point, __func__, TONN_SITE) : status;
}

static tonn_status measure(const tonn_point *start, const tonn_point *end, tonn_site site,
                           double *out)
{
    const tonn_device *device = start->device;
    double milliseconds = 0;
    tonn_status status = await(start, "tonn_event_elapsed_ms", site);
    if (status != TONN_OK || (status = await(end, "tonn_event_elapsed_ms", site)) != TONN_OK)
        return status;
    if (!device->driver.backend->event_elapsed_ms)
        return TONN_FAIL(TONN_UNSUPPORTED, "cannot time two events on %s: its backend has no clock",
                         device->name);
    status = device->driver.backend->event_elapsed_ms(start->fence->event, end->fence->event,
                                                      &milliseconds);
    if (status == TONN_OK)
        *out = milliseconds;
    return tonn_device_explain(device, status, "time two events");
}

tonn_status tonn_event_elapsed_ms(tonn_event *start, tonn_event *end, double *out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    *out = 0;
    if (start && end && start->device != end->device)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "cannot time an event of %s against one of %s: they share no clock",
                         start->device->name, end->device->name);
    TONN_SCOPED_POINT first = {0};
    TONN_SCOPED_POINT second = {0};
    tonn_status status = tonn_event_hold(start, __func__, &first);
    if (status == TONN_OK)
        status = tonn_event_hold(end, __func__, &second);
    return status == TONN_OK ? measure(&first, &second, TONN_SITE, out) : status;
}
