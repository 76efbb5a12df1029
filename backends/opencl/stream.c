#include "stream.h"

#include <stdlib.h>

/* Takes ownership of a reference to the queue. */
static tonn_status make(tonn_driver_device *device, cl_command_queue queue,
                        tonn_driver_stream **out)
{
    tonn_driver_stream *stream = malloc(sizeof *stream);
    if (!stream) {
        TONN_CL_CALL(&device->api, clReleaseCommandQueue, queue);
        return tonn_cl_no_host_memory(&device->api, "a stream");
    }
    *stream = (tonn_driver_stream){.device = device,
                                   .api = &device->api,
                                   .queue = queue,
                                   .references = 1,
                                   .submit_lock = PTHREAD_MUTEX_INITIALIZER};
    tonn_cl_journal_init(&stream->journal, stream->api);
    *out = stream;
    return TONN_OK;
}

tonn_status tonn_cl_stream_create(tonn_driver_device *device, tonn_driver_stream **out)
{
    cl_command_queue queue = NULL;
    /* Any event may be timed, and profiling cannot be turned on later. */
    tonn_status status = tonn_cl_queue_create(device, CL_QUEUE_PROFILING_ENABLE, &queue);
    return status == TONN_OK ? make(device, queue, out) : status;
}

static const char *why_unusable(const tonn_driver_device *device, cl_command_queue queue)
{
    cl_context context = NULL;
    cl_device_id id = NULL;
    cl_command_queue_properties properties = 0;
#define ASK(name, type, out)                                                                       \
    (TONN_CL_CALL(&device->api, clGetCommandQueueInfo, queue, name, sizeof(type), out, NULL) ==    \
     CL_SUCCESS)
    if (!queue || !ASK(CL_QUEUE_CONTEXT, cl_context, &context) ||
        !ASK(CL_QUEUE_DEVICE, cl_device_id, &id) ||
        !ASK(CL_QUEUE_PROPERTIES, cl_command_queue_properties, &properties))
        return "it is not a cl_command_queue";
#undef ASK
    if (id != device->properties->id)
        return "the queue is of another device";
    if (context != device->context)
        return "the queue is of another context; lend that first, with tonn_device_lend_context";
    return properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
               ? "the queue runs its commands out of order"
               : NULL;
}

tonn_status tonn_cl_stream_borrow(tonn_driver_device *device, void *native_stream, uint32_t flags,
                                  tonn_driver_stream **out)
{
    (void)flags;
    const char *reason = why_unusable(device, native_stream);
    if (reason)
        return device->api.host->fail(TONN_INVALID_ARGUMENT, "%s", reason);
    tonn_status status = TONN_CL_CHECK(&device->api, clRetainCommandQueue, native_stream);
    return status == TONN_OK ? make(device, native_stream, out) : status;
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

/* The queue is released only here, because not every driver's events keep their queue alive. */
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
