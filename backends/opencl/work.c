#include "work.h"

#include "command.h"
#include "common/unwind.h"
#include "event.h"

#include <stdlib.h>

/* Every clEnqueue call starts with the queue, and ends with a wait list and an event. */
#define ENQUEUE(stream, command, function, ...)                                                    \
    TONN_CL_CHECK((stream)->api, function, (stream)->queue, __VA_ARGS__, 0, NULL, &(command)->event)

/* The same for one that touches host memory, whose wait list must not be empty. */
#define ENQUEUE_TRANSFER(stream, command, function, ...)                                           \
    TONN_CL_CHECK((stream)->api, function, (stream)->queue, __VA_ARGS__, 1,                        \
                  &(stream)->device->completed, &(command)->event)

tonn_status tonn_cl_write(tonn_driver_stream *stream, const tonn_driver_location *dst,
                          const tonn_driver_location *src, uint64_t bytes)
{
    tonn_cl_command *command =
        tonn_cl_command_begin(stream, "a queued write (clEnqueueWriteBuffer)");
    if (!command)
        return tonn_cl_no_room_for_work(stream);
    tonn_status status =
        ENQUEUE_TRANSFER(stream, command, clEnqueueWriteBuffer, dst->handle, CL_FALSE,
                         (size_t)dst->offset, (size_t)bytes, src->address);
    return tonn_cl_command_end(stream, command, status);
}

tonn_status tonn_cl_read(tonn_driver_stream *stream, const tonn_driver_location *dst,
                         const tonn_driver_location *src, uint64_t bytes)
{
    tonn_cl_command *command = tonn_cl_command_begin(stream, "a queued read (clEnqueueReadBuffer)");
    if (!command)
        return tonn_cl_no_room_for_work(stream);
    tonn_status status =
        ENQUEUE_TRANSFER(stream, command, clEnqueueReadBuffer, src->handle, CL_FALSE,
                         (size_t)src->offset, (size_t)bytes, dst->address);
    return tonn_cl_command_end(stream, command, status);
}

tonn_status tonn_cl_copy(tonn_driver_stream *stream, const tonn_driver_location *dst,
                         const tonn_driver_location *src, uint64_t bytes)
{
    tonn_cl_command *command = tonn_cl_command_begin(stream, "a queued copy (clEnqueueCopyBuffer)");
    if (!command)
        return tonn_cl_no_room_for_work(stream);
    tonn_status status = ENQUEUE(stream, command, clEnqueueCopyBuffer, src->handle, dst->handle,
                                 (size_t)src->offset, (size_t)dst->offset, (size_t)bytes);
    return tonn_cl_command_end(stream, command, status);
}

static cl_int enqueue_rows(tonn_driver_stream *stream, const tonn_driver_location *dst,
                           const tonn_driver_location *src, const size_t *region, cl_event *event)
{
    const size_t to[] = {dst->offset % dst->pitch, dst->offset / dst->pitch, 0};
    const size_t from[] = {src->offset % src->pitch, src->offset / src->pitch, 0};
    const size_t origin[] = {0, 0, 0}; /* a host address includes its offset */
    if (dst->on_host)
        return TONN_CL_CALL(stream->api, clEnqueueReadBufferRect, stream->queue, src->handle,
                            CL_FALSE, from, origin, region, src->pitch, 0, dst->pitch, 0,
                            dst->address, 1, &stream->device->completed, event);
    if (src->on_host)
        return TONN_CL_CALL(stream->api, clEnqueueWriteBufferRect, stream->queue, dst->handle,
                            CL_FALSE, to, origin, region, dst->pitch, 0, src->pitch, 0,
                            src->address, 1, &stream->device->completed, event);
    /* Within one cl_mem, OpenCL allows only one pitch. */
    if (dst->handle == src->handle && dst->pitch != src->pitch)
        return CL_INVALID_VALUE;
    return TONN_CL_CALL(stream->api, clEnqueueCopyBufferRect, stream->queue, src->handle,
                        dst->handle, from, to, region, src->pitch, 0, dst->pitch, 0, 0, NULL,
                        event);
}

tonn_status tonn_cl_copy_rows(tonn_driver_stream *stream, const tonn_driver_location *dst,
                              const tonn_driver_location *src, uint64_t row_bytes,
                              uint64_t row_count)
{
    tonn_cl_command *command =
        tonn_cl_command_begin(stream, "a queued copy of rows (clEnqueue*BufferRect)");
    if (!command)
        return tonn_cl_no_room_for_work(stream);
    cl_int error =
        enqueue_rows(stream, dst, src, (const size_t[]){row_bytes, row_count, 1}, &command->event);
    /* Drivers differ in which shapes they accept, and some report overlap for rows that only
     * interleave. */
    bool is_declined = error == CL_INVALID_VALUE || error == CL_MEM_COPY_OVERLAP;
    return tonn_cl_command_end(
        stream, command,
        is_declined ? TONN_UNSUPPORTED : tonn_cl_check(stream->api, "clEnqueue*BufferRect", error));
}

static void end_launch(tonn_driver_stream *const *launching)
{
    tonn_driver_stream *stream = *launching;
    tonn_cl_unlock(stream->api);
    tonn_cl_stream_flush(stream);
    pthread_mutex_unlock(&stream->submit_lock);
}

tonn_status tonn_cl_stream_launch(tonn_driver_stream *stream, const tonn_driver_launch *launch)
{
    pthread_mutex_lock(&stream->submit_lock);
    tonn_cl_lock(stream->api);
    TONN_PLUGIN_CLEANUP(end_launch) tonn_driver_stream *launching = stream;
    launch->run(launch->user_data);
    return TONN_OK;
}

tonn_status tonn_cl_fill(tonn_driver_stream *stream, const tonn_driver_location *dst,
                         const void *pattern, size_t pattern_bytes, uint64_t bytes)
{
    tonn_cl_command *command = tonn_cl_command_begin(stream, "a queued fill (clEnqueueFillBuffer)");
    if (!command)
        return tonn_cl_no_room_for_work(stream);
    tonn_status status = ENQUEUE(stream, command, clEnqueueFillBuffer, dst->handle, pattern,
                                 pattern_bytes, (size_t)dst->offset, (size_t)bytes);
    return tonn_cl_command_end(stream, command, status);
}

/* A serial driver would hang on a gate, so the calling thread runs the function. It does not hold
 * the serial lock meanwhile. */
static tonn_status call_here(tonn_driver_stream *stream, tonn_host_function function,
                             void *user_data)
{
    pthread_mutex_lock(&stream->submit_lock);
    tonn_status status = TONN_CL_CHECK(stream->api, clFinish, stream->queue);
    if (status == TONN_OK)
        function(user_data);
    pthread_mutex_unlock(&stream->submit_lock);
    return status;
}

/* Queues the marker that a host function waits for, and the gate that waits for the function. The
 * marker has two references: the journal's and the job's. */
static tonn_status queue_marker_and_gate(tonn_driver_stream *stream, cl_event *marker,
                                         tonn_driver_gate **gate)
{
    const tonn_cl_api *api = stream->api;
    tonn_status status =
        TONN_CL_CHECK(api, clEnqueueMarkerWithWaitList, stream->queue, 0, NULL, marker);
    if (status != TONN_OK)
        return status;
    status = TONN_CL_CHECK(api, clRetainEvent, *marker);
    if (status == TONN_OK) {
        status = tonn_cl_gate_create(stream, gate);
        if (status == TONN_OK)
            return TONN_OK;
        TONN_CL_CALL(api, clReleaseEvent, *marker);
    }
    TONN_CL_CALL(api, clReleaseEvent, *marker);
    return status;
}

static tonn_status queue_job(tonn_driver_stream *stream, tonn_cl_command *command,
                             tonn_host_function function, void *user_data)
{
    if (!stream->runner)
        stream->runner = tonn_cl_runner_start(stream->api);
    if (!stream->runner)
        return tonn_cl_no_host_memory(stream->api, "a stream's thread, or allows no more threads");
    tonn_cl_job *job = malloc(sizeof *job);
    if (!job)
        return tonn_cl_no_room_for_work(stream);
    *job = (tonn_cl_job){.function = function, .user_data = user_data};
    tonn_status status = queue_marker_and_gate(stream, &command->event, &job->gate);
    if (status != TONN_OK) {
        free(job);
        return status;
    }
    job->after = command->event;
    tonn_cl_runner_add(stream->runner, job);
    return TONN_OK;
}

tonn_status tonn_cl_call(tonn_driver_stream *stream, tonn_host_function function, void *user_data)
{
    if (stream->api->serial)
        return call_here(stream, function, user_data);
    tonn_cl_command *command = tonn_cl_command_begin(stream, "the work before a host function");
    if (!command)
        return tonn_cl_no_room_for_work(stream);
    return tonn_cl_command_end(stream, command, queue_job(stream, command, function, user_data));
}
