/* Waits between streams that share no events. The waiter gets a gate, and one thread of the
 * context, started on demand, opens it when the other stream's fence is done. */
#include "stream/internal.h"

#include "util/numbers.h"

/* The thread polls, since blocking on one fence would hold up the gates of unrelated streams. */
enum {
    SHORTEST_PAUSE_US = 10,
    LONGEST_PAUSE_US = 500
};

/* A gate that has yet to open. A waiter's gates are listed in stream order, so only the first can
 * be holding it up. */
typedef struct tonn_relay_item {
    tonn_stream *waiter;
    tonn_driver_gate *gate;
    tonn_point awaited;
    tonn_outcome *outcome; /* of the wait itself */
    tonn_pin principal;    /* if the waiter is a proxy */
    struct tonn_relay_item *next;
} item;

/* Takes each waiter's first gate if the work that it waits for has ended. A gate opens even if that
 * work failed, or its stream would hang for ever. */
static item *take_due(tonn_relay *relay)
{
    item *due = NULL;
    for (tonn_stream **link = &relay->gated; *link;) {
        tonn_stream *waiter = *link;
        item *gate = waiter->internal->first_gate;
        if (tonn_point_has_ended(&gate->awaited, gate->outcome)) {
            waiter->internal->first_gate = gate->next;
            gate->next = due;
            due = gate;
        }
        if (waiter->internal->first_gate)
            link = &waiter->internal->next_gated;
        else
            *link = waiter->internal->next_gated;
    }
    return due;
}

static void discard(item *gate)
{
    tonn_point_release(&gate->awaited);
    tonn_pin_release(&gate->principal);
    free(gate);
}

static void open_gate(item *gate)
{
    const tonn_backend *backend = gate->waiter->device->driver.backend;
    tonn_driver_gate *native = gate->gate;
    tonn_outcome_end(gate->outcome);
    /* Nobody syncs a proxy, so its failures go to the stream that it stands for. */
    if (gate->principal.stream)
        (void)tonn_outcome_inherit(gate->principal.stream, gate->outcome);
    tonn_outcome_release(gate->outcome);
    discard(gate);
    backend->gate_open(native);
}

static void run(void *argument)
{
    tonn_relay *relay = argument;
    unsigned pause_us = SHORTEST_PAUSE_US;
    tonn_lock_acquire(&relay->lock);
    while (relay->gated || !relay->stopping) {
        item *due = take_due(relay);
        if (!due) {
            tonn_signal_wait(&relay->changed, &relay->lock, relay->gated ? pause_us : 0);
            pause_us = (unsigned)tonn_min(2 * pause_us, LONGEST_PAUSE_US);
            continue;
        }
        pause_us = SHORTEST_PAUSE_US;
        tonn_lock_release(&relay->lock);
        for (item *next; due; due = next) {
            next = due->next;
            open_gate(due);
        }
        tonn_lock_acquire(&relay->lock);
    }
    tonn_lock_release(&relay->lock);
}

static tonn_status add_gate(tonn_relay *relay, item *gate)
{
    tonn_stream *waiter = gate->waiter;
    tonn_device *device = waiter->device;
    if (!relay->thread && !(relay->thread = tonn_os_thread_start(run, relay)))
        return TONN_DRIVER_FAIL(TONN_OUT_OF_HOST_MEMORY, "the host cannot start another thread");
    tonn_status status = device->driver.backend->gate_create(waiter->timeline.stream, &gate->gate);
    if (status != TONN_OK)
        return status;
    tonn_device_lock(device);
    tonn_order_stream_wait(device->driver.order, waiter->timeline.actor,
                           &gate->awaited.fence->mark);
    tonn_timeline_add_fenced_work(&device->driver, &waiter->timeline);
    tonn_device_unlock(device);
    tonn_outcome_append(tonn_outcome_retain(gate->outcome));
    if (waiter->internal->first_gate) {
        waiter->internal->last_gate->next = gate;
    } else {
        waiter->internal->first_gate = gate;
        waiter->internal->next_gated = relay->gated;
        relay->gated = waiter;
        tonn_signal_raise(&relay->changed);
    }
    waiter->internal->last_gate = gate;
    return TONN_OK;
}

static tonn_pin pin_principal(const tonn_stream *waiter)
{
    tonn_stream *principal = waiter->internal->principal;
    if (!principal)
        return (tonn_pin){0};
    tonn_device_lock(principal->device);
    tonn_pin pin = tonn_stream_pin_locked(principal);
    tonn_pin_drop_native_locked(&pin);
    tonn_device_unlock(principal->device);
    return pin;
}

tonn_status tonn_relay_add(tonn_relay *relay, tonn_stream *waiter, const tonn_point *point)
{
    item *gate = malloc(sizeof *gate);
    tonn_outcome *outcome = gate ? tonn_outcome_create(waiter) : NULL;
    if (!outcome) {
        free(gate);
        return TONN_DRIVER_FAIL(TONN_OUT_OF_HOST_MEMORY, "the host has no memory left for a gate");
    }
    *gate = (item){.waiter = waiter,
                   .awaited = tonn_point_copy_fence(point),
                   .outcome = outcome,
                   .principal = pin_principal(waiter)};
    tonn_lock_acquire(&relay->lock);
    tonn_status status = add_gate(relay, gate);
    tonn_lock_release(&relay->lock);
    if (status != TONN_OK) {
        tonn_outcome_cancel(outcome);
        discard(gate);
    }
    return status;
}

void tonn_relay_stop(tonn_relay *relay)
{
    if (!relay->thread)
        return;
    tonn_lock_acquire(&relay->lock);
    relay->stopping = true;
    tonn_signal_raise(&relay->changed);
    tonn_lock_release(&relay->lock);
    tonn_os_thread_join(relay->thread);
}
