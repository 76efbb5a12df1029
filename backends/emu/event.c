/* Order between streams, and with the host: events and gates. An event is a ticket of its stream,
 * so only a timed one on a busy stream gives the worker anything to do. */
#include "event.h"

#include "stream.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

/* The caller and each queued task hold a reference. time_ns is set before the ticket is reached. */
struct tonn_driver_event {
    atomic_size_t references;
    tonn_driver_stream *stream;
    uint64_t ticket;
    int64_t time_ns;
};

typedef struct {
    tonn_emu_task task;
    tonn_driver_event *event;
} event_task;

/* The gate is itself the task that waits for it; `lock` guards `open`. */
struct tonn_driver_gate {
    tonn_emu_task task;
    pthread_mutex_t lock;
    pthread_cond_t opened;
    bool open;
};

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

void tonn_emu_event_release(tonn_driver_event *event)
{
    if (atomic_fetch_sub(&event->references, 1) > 1)
        return;
    tonn_emu_stream_release(event->stream);
    free(event);
}

static void run_stamp(tonn_emu_task *task)
{
    tonn_driver_event *event = ((event_task *)task)->event;
    event->time_ns = now_ns();
    tonn_emu_event_release(event);
}

static void run_wait(tonn_emu_task *task)
{
    tonn_driver_event *event = ((event_task *)task)->event;
    tonn_emu_stream_await(event->stream, event->ticket);
    tonn_emu_event_release(event);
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
    tonn_driver_event *event = malloc(sizeof *event);
    if (!event)
        return tonn_emu_stream_no_memory(stream, "an event");
    *event = (tonn_driver_event){
        .references = 1, .stream = stream, .ticket = tonn_emu_stream_last_ticket(stream)};
    tonn_emu_stream_retain(stream);

    if (timed && tonn_emu_stream_reached(stream, event->ticket)) {
        event->time_ns = now_ns();
    } else if (timed) {
        tonn_status status =
            queue_for_event(stream, (tonn_emu_task){.run = run_stamp}, event, &event->ticket);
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
    return TONN_OK;
}

tonn_status tonn_emu_event_sync(tonn_driver_event *event)
{
    tonn_emu_stream_await(event->stream, event->ticket);
    return TONN_OK;
}

tonn_status tonn_emu_event_elapsed_ms(tonn_driver_event *start, tonn_driver_event *end, double *out)
{
    *out = (double)(end->time_ns - start->time_ns) / 1e6;
    return TONN_OK;
}

tonn_status tonn_emu_stream_wait_event(tonn_driver_stream *stream, tonn_driver_event *event)
{
    if (event->stream == stream || tonn_emu_stream_reached(event->stream, event->ticket))
        return TONN_OK;
    return queue_for_event(stream, (tonn_emu_task){.run = run_wait, .may_stall = true}, event,
                           NULL);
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
    tonn_driver_gate *gate = malloc(sizeof *gate);
    if (!gate)
        return tonn_emu_stream_no_memory(stream, "a gate");
    *gate = (tonn_driver_gate){.task = {.run = run_gate, .may_stall = true},
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .opened = PTHREAD_COND_INITIALIZER};
    tonn_status status = tonn_emu_stream_submit(stream, &gate->task, NULL);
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
    pthread_mutex_unlock(&gate->lock);
}
