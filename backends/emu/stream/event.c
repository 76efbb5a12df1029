/* An event is a ticket of its stream, so recording one queues a task only if it is timed and the
 * stream is busy. */
#include "emu/stream/event.h"

#include "emu/device/faults.h"
#include "emu/device/state.h"
#include "emu/host/clock.h"
#include "emu/stream/schedule.h"
#include "emu/stream/stream.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* The caller and each queued task hold a reference. time_ns is set before the ticket is reached. */
struct tonn_driver_event {
    atomic_size_t references;
    tonn_driver_stream *stream;
    uint64_t ticket;
    int64_t time_ns;
    tonn_emu_polls polls; /* counted only where work is delayed */
};

typedef struct {
    tonn_emu_task task;
    tonn_driver_event *event;
} event_task;

/* The gate is itself the task that waits for it; `open` changes under `lock`. */
struct tonn_driver_gate {
    tonn_emu_task task;
    tonn_driver_stream *stream;
    pthread_mutex_t lock;
    pthread_cond_t opened;
    atomic_bool open;
};

void tonn_emu_event_release(tonn_driver_event *event)
{
    if (atomic_fetch_sub(&event->references, 1) > 1)
        return;
    tonn_emu_stream_release(event->stream);
    free(event);
}

static void run_timestamp(tonn_emu_task *task)
{
    tonn_driver_event *event = ((event_task *)task)->event;
    event->time_ns = tonn_plugin_now_ns();
    tonn_emu_event_release(event);
}

static void run_wait(tonn_emu_task *task)
{
    tonn_driver_event *event = ((event_task *)task)->event;
    tonn_emu_stream_await(event->stream, event->ticket);
    tonn_emu_event_release(event);
}

static bool is_wait_over(const tonn_emu_task *task)
{
    const tonn_driver_event *event = ((const event_task *)task)->event;
    return tonn_emu_stream_reached(event->stream, event->ticket);
}

static tonn_status check_alive(const tonn_driver_stream *stream)
{
    return tonn_emu_check_alive(tonn_emu_stream_device(stream));
}

static tonn_status queue_for_event(tonn_driver_stream *stream, tonn_emu_task task,
                                   tonn_driver_event *event, uint64_t *ticket)
{
    event_task *queued = malloc(sizeof *queued);
    if (!queued)
        return tonn_emu_stream_no_memory(stream, "more queued work");
    *queued = (event_task){task, event};
    atomic_fetch_add(&event->references, 1);
    tonn_status status = tonn_emu_stream_submit(stream, &queued->task, ticket);
    if (status != TONN_OK) {
        atomic_fetch_sub(&event->references, 1);
        free(queued);
    }
    return status;
}

tonn_status tonn_emu_event_record(tonn_driver_stream *stream, bool timed, tonn_driver_event **out)
{
    tonn_status status = check_alive(stream);
    if (status != TONN_OK)
        return status;
    tonn_driver_event *event = malloc(sizeof *event);
    if (!event)
        return tonn_emu_stream_no_memory(stream, "an event");
    *event = (tonn_driver_event){
        .references = 1, .stream = stream, .ticket = tonn_emu_stream_last_ticket(stream)};
    tonn_emu_stream_retain(stream);

    if (timed && tonn_emu_stream_reached(stream, event->ticket)) {
        event->time_ns = tonn_plugin_now_ns();
    } else if (timed) {
        status =
            queue_for_event(stream, (tonn_emu_task){.run = run_timestamp}, event, &event->ticket);
        if (status != TONN_OK) {
            tonn_emu_event_release(event);
            return status;
        }
    }
    *out = event;
    return TONN_OK;
}

tonn_status tonn_emu_event_query(tonn_driver_event *event, bool *done)
{
    *done = tonn_emu_stream_reached(event->stream, event->ticket);
    if (!*done && tonn_emu_stream_device(event->stream)->driver->schedule &&
        tonn_emu_polls_add(&event->polls))
        tonn_emu_stream_hurry(event->stream, event->ticket);
    return check_alive(event->stream);
}

tonn_status tonn_emu_event_sync(tonn_driver_event *event)
{
    tonn_emu_stream_await(event->stream, event->ticket);
    return check_alive(event->stream);
}

tonn_status tonn_emu_event_elapsed_ms(tonn_driver_event *start, tonn_driver_event *end, double *out)
{
    *out = (double)(end->time_ns - start->time_ns) / 1e6;
    return check_alive(end->stream);
}

tonn_status tonn_emu_stream_wait_event(tonn_driver_stream *stream, tonn_driver_event *event)
{
    tonn_status status = check_alive(stream);
    if (status != TONN_OK || event->stream == stream ||
        tonn_emu_stream_reached(event->stream, event->ticket))
        return status;
    const tonn_emu_task wait = {.run = run_wait, .is_ready = is_wait_over, .may_stall = true};
    return queue_for_event(stream, wait, event, NULL);
}

static bool is_gate_open(const tonn_emu_task *task)
{
    return ((const tonn_driver_gate *)task)->open;
}

static void run_gate(tonn_emu_task *task)
{
    tonn_driver_gate *gate = (tonn_driver_gate *)task;
    pthread_mutex_lock(&gate->lock);
    while (!gate->open)
        pthread_cond_wait(&gate->opened, &gate->lock);
    pthread_mutex_unlock(&gate->lock);
    pthread_cond_destroy(&gate->opened);
    pthread_mutex_destroy(&gate->lock);
}

tonn_status tonn_emu_gate_create(tonn_driver_stream *stream, tonn_driver_gate **out)
{
    tonn_status status = check_alive(stream);
    if (status != TONN_OK)
        return status;
    tonn_driver_gate *gate = malloc(sizeof *gate);
    if (!gate)
        return tonn_emu_stream_no_memory(stream, "a gate");
    *gate =
        (tonn_driver_gate){.task = {.run = run_gate, .is_ready = is_gate_open, .may_stall = true},
                           .stream = stream,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .opened = PTHREAD_COND_INITIALIZER};
    status = tonn_emu_stream_submit(stream, &gate->task, NULL);
    if (status != TONN_OK) {
        free(gate);
        return status;
    }
    *out = gate;
    return TONN_OK;
}

/* Signals under the lock: once that is released, the worker may free the gate. */
void tonn_emu_gate_open(tonn_driver_gate *gate)
{
    pthread_mutex_lock(&gate->lock);
    gate->open = true;
    pthread_cond_signal(&gate->opened);
    tonn_emu_stream_hurry(gate->stream, 0);
    pthread_mutex_unlock(&gate->lock);
}
