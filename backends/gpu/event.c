#include "event.h"

#include "common/clock.h"
#include "common/unwind.h"
#include "stream.h"

#include <sched.h>
#include <stdlib.h>
#include <time.h>

enum {
    MOST_SPARES = 256,
    /* Polling spins at first. After that, each sleep is a small fraction of the time waited so far,
     * which limits how late the wait can end. */
    SPIN_NS = 1000000,
    SLEEPS_PER_WAIT = 64,
    LONGEST_SLEEP_NS = 1000000
};

struct tonn_driver_event {
    tonn_driver_device *device;
    GPU(Event_t) native;
    bool timed;
    tonn_driver_event *next_spare;
};

static tonn_driver_event *take_spare(tonn_driver_device *device, bool timed)
{
    pthread_mutex_lock(&device->spares_lock);
    tonn_driver_event *event = device->spare_events[timed];
    if (event) {
        device->spare_events[timed] = event->next_spare;
        device->spare_event_count--;
    }
    pthread_mutex_unlock(&device->spares_lock);
    return event;
}

static bool keep_as_spare(tonn_driver_event *event)
{
    tonn_driver_device *device = event->device;
    pthread_mutex_lock(&device->spares_lock);
    bool has_room = GPU_EVENTS_OUTLIVE_STREAMS && device->spare_event_count < MOST_SPARES;
    if (has_room) {
        event->next_spare = device->spare_events[event->timed];
        device->spare_events[event->timed] = event;
        device->spare_event_count++;
    }
    pthread_mutex_unlock(&device->spares_lock);
    return has_room;
}

static void destroy(tonn_driver_event *event)
{
    if (event->native)
        GPU_CLEAN_UP(event->device, GPU_QUIET(EventDestroy, event->native));
    free(event);
}

/* Makes the event stream wait for all that the lent stream holds now. */
static tonn_status order_event_stream(const tonn_driver_stream *stream)
{
    const tonn_backend_host *host = stream->device->host;
    GPU(Event_t) marker = NULL;
    tonn_status status = GPU_CALL(host, EventCreateWithFlags, &marker, GPU(EventDisableTiming));
    if (status != TONN_OK)
        return status;
    status = GPU_CALL(host, EventRecord, marker, stream->native);
    if (status == TONN_OK)
        status = GPU_CALL(host, StreamWaitEvent, stream->event_stream->native, marker, 0);
    GPU_QUIET(EventDestroy, marker);
    return status;
}

static tonn_status record(const tonn_driver_stream *stream, tonn_driver_event *event)
{
    const tonn_backend_host *host = stream->device->host;
    if (stream->event_stream) {
        tonn_status status = order_event_stream(stream);
        if (status != TONN_OK)
            return status;
        stream = stream->event_stream;
    }
    if (!event->native) {
        GPU(Event_t) native = NULL;
        tonn_status status = GPU_CALL(host, EventCreateWithFlags, &native,
                                      event->timed ? GPU(EventDefault) : GPU(EventDisableTiming));
        if (status != TONN_OK)
            return status;
        event->native = native;
    }
    return GPU_CALL(host, EventRecord, event->native, stream->native);
}

tonn_status tonn_gpu_event_record(tonn_driver_stream *stream, bool timed, tonn_driver_event **out)
{
    tonn_driver_device *device = stream->device;
    tonn_driver_event *event = take_spare(device, timed);
    if (!event) {
        if (!(event = malloc(sizeof *event)))
            return tonn_gpu_no_host_memory(device->host, "an event");
        *event = (tonn_driver_event){.device = device, .timed = timed};
    }
    tonn_status status = GPU_ON(device, record(stream, event));
    if (status == TONN_OK)
        *out = event;
    else
        destroy(event);
    return status;
}

void tonn_gpu_event_release(tonn_driver_event *event)
{
    if (!keep_as_spare(event))
        destroy(event);
}

void tonn_gpu_events_drop_spares(tonn_driver_device *device)
{
    for (int timed = 0; timed < 2; timed++)
        for (tonn_driver_event *event; (event = take_spare(device, timed));)
            destroy(event);
}

static tonn_status query(const tonn_driver_event *event, bool *done)
{
    GPU(Error_t) error = GPU(EventQuery)(event->native);
    *done = tonn_gpu_clear_error(error);
    if (*done || error == GPU(ErrorNotReady))
        return TONN_OK;
    return tonn_gpu_check(event->device->host, GPU_PREFIX "EventQuery", error);
}

tonn_status tonn_gpu_event_query(tonn_driver_event *event, bool *done)
{
    return GPU_ON(event->device, query(event, done));
}

static void pause_after(int64_t waited_ns)
{
    int64_t sleep_ns = waited_ns / SLEEPS_PER_WAIT;
    struct timespec pause = {.tv_nsec = sleep_ns < LONGEST_SLEEP_NS ? sleep_ns : LONGEST_SLEEP_NS};
    if (waited_ns < SPIN_NS)
        sched_yield();
    else
        nanosleep(&pause, NULL);
}

static tonn_status poll_until_done(tonn_driver_event *event)
{
    int cancel_state = tonn_plugin_disable_cancel();
    int64_t start_ns = tonn_plugin_now_ns();
    tonn_status status;
    for (bool done = false; (status = tonn_gpu_event_query(event, &done)) == TONN_OK && !done;)
        pause_after(tonn_plugin_now_ns() - start_ns);
    tonn_plugin_restore_cancel(cancel_state);
    return status;
}

tonn_status tonn_gpu_event_sync(tonn_driver_event *event)
{
    if (GPU_SYNC_LOCKS_EVENT)
        return poll_until_done(event);
    return GPU_ON(event->device, GPU_CALL(event->device->host, EventSynchronize, event->native));
}

tonn_status tonn_gpu_event_elapsed_ms(tonn_driver_event *start, tonn_driver_event *end, double *out)
{
    const tonn_driver_device *device = start->device;
    float milliseconds = 0;
    tonn_status status = GPU_ON(device, GPU_CALL(device->host, EventElapsedTime, &milliseconds,
                                                 start->native, end->native));
    *out = milliseconds;
    return status;
}

tonn_status tonn_gpu_stream_wait_event(tonn_driver_stream *stream, tonn_driver_event *event)
{
    const tonn_driver_device *device = stream->device;
    return GPU_ON(device,
                  GPU_CALL(device->host, StreamWaitEvent, stream->native, event->native, 0));
}
