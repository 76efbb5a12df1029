/* One stream waiting for another's work: natively where they share events, behind a gate where the
 * waiter has one, and otherwise by making the caller wait. */
#include "runtime/checking.h"
#include "runtime/event.h"
#include "runtime/relay.h"

static bool share_events(const tonn_device *waiter, const tonn_device *source)
{
    return waiter == source || (waiter->listing->plugin == source->listing->plugin &&
                                tonn_device_can(waiter, TONN_CAN_SHARE_EVENTS) &&
                                tonn_device_can(source, TONN_CAN_SHARE_EVENTS));
}

static tonn_status check_waiter(tonn_stream *waiter, const tonn_device *source, const char *caller)
{
    tonn_status status = tonn_stream_lock(waiter, caller);
    if (status != TONN_OK)
        return status;
    tonn_device_unlock(waiter->device);
    if (source && source->context != waiter->device->context)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "%s: a stream cannot wait for another context's work", caller);
    return TONN_OK;
}

static tonn_status wait_natively(tonn_stream *waiter, const tonn_fence *fence)
{
    tonn_device *device = waiter->device;
    tonn_device_lock(device);
    tonn_status status = tonn_fence_precede(&device->port, fence, &waiter->timeline);
    if (status == TONN_OK)
        tonn_timeline_add_capped(&device->port, &waiter->timeline);
    tonn_device_unlock(device);
    return status;
}

/* Takes over the caller's reference to the fence. */
static tonn_status wait_for_fence(tonn_stream *waiter, tonn_device *source, tonn_fence *fence)
{
    tonn_device *device = waiter->device;
    tonn_status status;
    if (share_events(device, source))
        status = wait_natively(waiter, fence);
    else if (!tonn_device_can(device, TONN_CAN_GATE))
        status = tonn_device_await_fence(source, fence);
    else if ((status = tonn_relay_add(&device->context->relay, waiter, source, fence)) == TONN_OK)
        return TONN_OK;
    tonn_device_release_fence(source, fence);
    return tonn_device_explain(device, status, "make a stream wait");
}

tonn_status tonn_stream_wait(tonn_stream *waiter, tonn_stream *other)
{
    tonn_status status = check_waiter(waiter, tonn_stream_device(other), __func__);
    if (status == TONN_OK)
        status = tonn_stream_lock(other, __func__);
    if (status != TONN_OK)
        return status;
    tonn_device *source = other->device;
    tonn_fence *fence = NULL;
    tonn_clock mark = tonn_check_mark(other);
    if (waiter != other && tonn_timeline_may_be_busy(&other->timeline))
        status = tonn_fence_record(&source->port, &other->timeline, false, &fence);
    if (fence)
        tonn_timeline_note_event(&source->port, &other->timeline);
    tonn_device_unlock(source);
    status = fence ? wait_for_fence(waiter, source, fence)
                   : tonn_device_explain(source, status, "record an event to wait for");
    status = tonn_check_wait(waiter, &mark, status);
    free(mark.entries);
    return status;
}

tonn_status tonn_stream_wait_event(tonn_stream *waiter, tonn_event *event)
{
    tonn_fence *fence = NULL;
    tonn_status status = check_waiter(waiter, event ? event->device : NULL, __func__);
    if (status == TONN_OK)
        status = tonn_event_hold(event, __func__, &fence);
    if (!event || status != TONN_OK)
        return status;
    tonn_device *source = event->device;
    if (!fence->checked_mark.count)
        return wait_for_fence(waiter, source, fence);
    /* The wait takes one reference, and the mark is needed after it. */
    tonn_device_lock(source);
    fence->references++;
    tonn_device_unlock(source);
    status = tonn_check_wait(waiter, &fence->checked_mark, wait_for_fence(waiter, source, fence));
    tonn_device_release_fence(source, fence);
    return status;
}
