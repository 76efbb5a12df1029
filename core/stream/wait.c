/* One stream waiting for another's work: through the driver where they share events, behind a gate
 * where the waiter has gates, and otherwise by making the caller wait. */
#include "stream/internal.h"

static bool share_events(const tonn_device *waiter, const tonn_device *source)
{
    return waiter == source || (waiter->entry->plugin == source->entry->plugin &&
                                tonn_device_can(waiter, TONN_CAN_SHARE_EVENTS) &&
                                tonn_device_can(source, TONN_CAN_SHARE_EVENTS));
}

static bool blocks_caller(const tonn_device *waiter, const tonn_device *source)
{
    return !share_events(waiter, source) && !tonn_device_can(waiter, TONN_CAN_GATE);
}

static tonn_status wait_natively(tonn_stream *waiter, const tonn_point *point)
{
    tonn_device *device = waiter->device;
    tonn_device_lock(device);
    tonn_status status = tonn_fence_precede(&device->driver, point->fence, &waiter->timeline);
    if (status == TONN_OK) {
        tonn_timeline_add_work(&waiter->timeline);
        if (point->device == device)
            tonn_timeline_join(&waiter->timeline, point->fence);
        (void)tonn_timeline_fence_call(&device->driver, &waiter->timeline);
    }
    tonn_device_unlock(device);
    return status;
}

static tonn_status wait_for_fence(tonn_stream *waiter, const tonn_point *point)
{
    tonn_device *device = waiter->device;
    if (blocks_caller(device, point->device))
        return tonn_point_await(point);
    return share_events(device, point->device)
               ? wait_natively(waiter, point)
               : tonn_relay_add(&device->context->streams->relay, waiter, point);
}

/* Makes the waiter inherit any failure of the work that it waits for. False if memory ran out.
 *
 * A proxy needs none: it waits only for the stream that it stands for, which has those failures. An
 * emulated device needs no event kept: only its kernels can fail, and they have outcomes. */
static bool pass_failures_on(tonn_stream *waiter, const tonn_point *point)
{
    if (waiter->internal->principal)
        return true;
    bool may_fail_unseen = point->fence && share_events(waiter->device, point->device) &&
                           !tonn_device_is_emulated(point->device);
    return tonn_outcome_inherit(waiter, point->outcome) &&
           (!may_fail_unseen || tonn_native_waits_add(waiter, point));
}

tonn_status tonn_stream_follow_point(tonn_stream *waiter, const tonn_point *point)
{
    tonn_status status = point->fence ? wait_for_fence(waiter, point) : TONN_OK;
    if (status == TONN_OK && !pass_failures_on(waiter, point))
        return TONN_FAIL_HOST_MEMORY("the record of a wait");
    return tonn_device_explain(waiter->device, status, "make a stream wait");
}

tonn_status tonn_stream_follow(tonn_stream *waiter, tonn_stream *other)
{
    TONN_SCOPED_POINT point = {0};
    tonn_status status = tonn_point_record(other, &point);
    return status == TONN_OK ? tonn_stream_follow_point(waiter, &point) : status;
}

static tonn_status pin_waiter(tonn_stream *waiter, const tonn_device *source, const char *caller,
                              tonn_pin *out)
{
    tonn_status status = tonn_stream_pin(waiter, caller, out);
    if (status != TONN_OK || !source)
        return status;
    if (source->context != waiter->device->context)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "%s: a stream cannot wait for another context's work", caller);
    if (blocks_caller(waiter->device, source))
        tonn_pin_drop_native(out);
    return TONN_OK;
}

tonn_status tonn_stream_wait(tonn_stream *waiter, tonn_stream *other)
{
    TONN_SCOPED_PIN waiter_pin = {0};
    TONN_SCOPED_PIN other_pin = {0};
    TONN_SCOPED_POINT point = {0};
    tonn_status status = pin_waiter(waiter, tonn_stream_device(other), __func__, &waiter_pin);
    if (status != TONN_OK || waiter == other ||
        (status = tonn_stream_pin(other, __func__, &other_pin)) != TONN_OK)
        return status;
    tonn_clock mark = tonn_observed_mark(&other->observed);
    status = tonn_point_record(other, &point);
    tonn_pin_release(&other_pin);
    if (status == TONN_OK)
        status = tonn_on_wait(&waiter->observed, &mark, tonn_stream_follow_point(waiter, &point));
    free(mark.entries);
    return status;
}

tonn_status tonn_stream_wait_event(tonn_stream *waiter, tonn_event *event)
{
    TONN_SCOPED_PIN pin = {0};
    TONN_SCOPED_POINT point = {0};
    tonn_status status = pin_waiter(waiter, event ? event->device : NULL, __func__, &pin);
    if (status != TONN_OK || (status = tonn_event_hold(event, __func__, &point)) != TONN_OK)
        return status;
    return tonn_on_wait(&waiter->observed, &point.fence->checked_mark,
                        tonn_stream_follow_point(waiter, &point));
}
