/* An event is an OpenCL marker. A gate is a user event that a barrier waits for. */
#include "event.h"

#include "clock.h"
#include "stream.h"

#include <stdlib.h>

struct tonn_driver_event {
    tonn_driver_stream *stream;
    cl_event marker;
    uint64_t command_count; /* how many of the journal's commands came before it */
};

/* Queues a marker and flushes. Without the flush, the marker might never complete. */
static tonn_status mark(tonn_driver_stream *stream, tonn_driver_event *event)
{
    *event = (tonn_driver_event){.stream = stream,
                                 .command_count = tonn_cl_journal_count(&stream->journal)};
    tonn_status status = TONN_CL_CHECK(stream->api, clEnqueueMarkerWithWaitList, stream->queue, 0,
                                       NULL, &event->marker);
    if (status != TONN_OK)
        return status;
    status = TONN_CL_CHECK(stream->api, clFlush, stream->queue);
    if (status != TONN_OK)
        TONN_CL_CALL(stream->api, clReleaseEvent, event->marker);
    return status;
}

/* The journal is checked first, because it can name the command that failed. The marker's own error
 * covers the application's native work. */
static tonn_status status_of_work(const tonn_driver_event *event, cl_int marker_error)
{
    tonn_status status = tonn_cl_journal_check(&event->stream->journal, event->command_count);
    if (status != TONN_OK)
        return status;
    return tonn_cl_check(event->stream->api, "queued work", marker_error);
}

tonn_status tonn_cl_event_record(tonn_driver_stream *stream, bool timed, tonn_driver_event **out)
{
    (void)timed; /* every stream profiles */
    tonn_driver_event *event = malloc(sizeof *event);
    if (!event)
        return tonn_cl_no_host_memory(stream->api, "an event");
    tonn_status status = mark(stream, event);
    if (status != TONN_OK) {
        free(event);
        return status;
    }
    tonn_cl_stream_retain(stream);
    *out = event;
    return TONN_OK;
}

void tonn_cl_event_release(tonn_driver_event *event)
{
    TONN_CL_CALL(event->stream->api, clReleaseEvent, event->marker);
    tonn_cl_stream_release(event->stream);
    free(event);
}

tonn_status tonn_cl_event_query(tonn_driver_event *event, bool *done)
{
    cl_int state = tonn_cl_state_of(event->stream->api, event->marker);
    *done = state <= CL_COMPLETE;
    return *done ? status_of_work(event, state) : TONN_OK;
}

tonn_status tonn_cl_event_sync(tonn_driver_event *event)
{
    return status_of_work(event, tonn_cl_await(event->stream->api, event->marker));
}

/* This waits for a marker, because clFinish on PoCL also waits for work that other threads queue
 * meanwhile. */
tonn_status tonn_cl_stream_sync(tonn_driver_stream *stream)
{
    tonn_driver_event event;
    tonn_status status = mark(stream, &event);
    if (status != TONN_OK) {
        /* The caller may free memory that queued work uses, whatever this returns. */
        TONN_CL_CALL(stream->api, clFinish, stream->queue);
        return status;
    }
    status = tonn_cl_event_sync(&event);
    TONN_CL_CALL(stream->api, clReleaseEvent, event.marker);
    return status;
}

tonn_status tonn_cl_event_elapsed_ms(tonn_driver_event *start, tonn_driver_event *end, double *out)
{
    return tonn_cl_clock_elapsed_ms(start->stream->device, start->marker, end->marker, out);
}

static tonn_status queue_barrier(tonn_driver_stream *stream, cl_event awaited)
{
    tonn_status status =
        TONN_CL_CHECK(stream->api, clEnqueueBarrierWithWaitList, stream->queue, 1, &awaited, NULL);
    if (status == TONN_OK)
        tonn_cl_stream_flush(stream);
    return status;
}

/* No barrier is queued for an event that has completed: on PoCL, a barrier behind a failed event
 * never completes. */
tonn_status tonn_cl_stream_wait_event(tonn_driver_stream *stream, tonn_driver_event *event)
{
    if (event->stream == stream)
        return TONN_OK;
    bool done = false;
    tonn_status status = tonn_cl_event_query(event, &done);
    return done ? status : queue_barrier(stream, event->marker);
}

/* Serial drivers have no gates, so these two need no lock. */
tonn_status tonn_cl_gate_create(tonn_driver_stream *stream, tonn_driver_gate **out)
{
    if (stream->api->serial)
        return stream->api->host->fail(TONN_UNSUPPORTED, "this OpenCL driver cannot hold a queue");
    cl_int error = CL_SUCCESS;
    cl_event opened = clCreateUserEvent(stream->device->context, &error);
    if (error != CL_SUCCESS)
        return tonn_cl_check(stream->api, "clCreateUserEvent", error);
    tonn_driver_gate *gate = (tonn_driver_gate *)opened;
    tonn_status status = queue_barrier(stream, opened);
    if (status != TONN_OK) {
        tonn_cl_gate_open(gate);
        return status;
    }
    *out = gate;
    return TONN_OK;
}

void tonn_cl_gate_open(tonn_driver_gate *gate)
{
    tonn_cl_signal((cl_event)gate);
}
