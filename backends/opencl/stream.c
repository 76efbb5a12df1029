/* Streams: an in-order queue, and what the plugin keeps beside it. */
#include "stream.h"

#include <stdlib.h>

tonn_status tonn_cl_stream_create(tonn_driver_device *device, tonn_driver_stream **out)
{
    tonn_driver_stream *stream = malloc(sizeof *stream);
    if (!stream)
        return tonn_cl_no_host_memory(&device->api, "a stream");
    *stream = (tonn_driver_stream){.device = device,
                                   .api = &device->api,
                                   .references = 1,
                                   .submit_lock = PTHREAD_MUTEX_INITIALIZER};
    /* Any event may be timed, and profiling cannot be turned on later. */
    tonn_status status = tonn_cl_queue_create(device, CL_QUEUE_PROFILING_ENABLE, &stream->queue);
    if (status != TONN_OK) {
        free(stream);
        return status;
    }
    tonn_cl_journal_init(&stream->journal, stream->api);
    *out = stream;
    return TONN_OK;
}

void tonn_cl_stream_destroy(tonn_driver_stream *stream)
{
    if (stream->runner)
        tonn_cl_runner_stop(stream->runner);
    tonn_cl_stream_release(stream);
}

void *tonn_cl_stream_native(tonn_driver_stream *stream)
{
    return stream->queue;
}

void tonn_cl_stream_retain(tonn_driver_stream *stream)
{
    atomic_fetch_add(&stream->references, 1);
}

/* The queue goes last too, because not every driver's events keep theirs alive. */
void tonn_cl_stream_release(tonn_driver_stream *stream)
{
    if (atomic_fetch_sub(&stream->references, 1) > 1)
        return;
    tonn_cl_journal_destroy(&stream->journal);
    TONN_CL_CALL(stream->api, clReleaseCommandQueue, stream->queue);
    pthread_mutex_destroy(&stream->submit_lock);
    free(stream);
}

void tonn_cl_stream_flush(tonn_driver_stream *stream)
{
    cl_int error = TONN_CL_CALL(stream->api, clFlush, stream->queue);
    if (error != CL_SUCCESS)
        tonn_cl_journal_fail(&stream->journal, "clFlush", error);
}
