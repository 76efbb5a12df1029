#include "stream.h"

#include <stdlib.h>
#include <tonnage/lending.h>

/* A number for this thread. pthread_self will not do, because a later thread can get the same
 * value. */
static uint64_t this_thread(void)
{
    static _Atomic uint64_t last_number;
    static _Thread_local uint64_t number;
    if (!number)
        number = ++last_number;
    return number;
}

static tonn_status make(tonn_driver_stream model, tonn_driver_stream **out)
{
    *out = malloc(sizeof **out);
    if (!*out) {
        (void)tonn_gpu_no_host_memory(model.device->host, "a stream");
        return TONN_OUT_OF_HOST_MEMORY;
    }
    **out = model;
    return TONN_OK;
}

static tonn_driver_stream *take_spare(tonn_driver_device *device)
{
    pthread_mutex_lock(&device->spares_lock);
    tonn_driver_stream *stream = device->spare_streams;
    if (stream)
        device->spare_streams = stream->next_spare;
    pthread_mutex_unlock(&device->spares_lock);
    return stream;
}

/* The stream is non-blocking, so it does not synchronize with the legacy default stream. */
tonn_status tonn_gpu_stream_create(tonn_driver_device *device, tonn_driver_stream **out)
{
    if ((*out = take_spare(device)))
        return TONN_OK;
    GPU(Stream_t) native = NULL;
    tonn_status status = GPU_ON(
        device, GPU_CALL(device->host, StreamCreateWithFlags, &native, GPU(StreamNonBlocking)));
    if (status != TONN_OK)
        return status;
    status = make((tonn_driver_stream){.device = device, .native = native}, out);
    if (status != TONN_OK)
        GPU_CLEAN_UP(device, GPU_QUIET(StreamDestroy, native));
    return status;
}

static void destroy(tonn_driver_stream *stream)
{
    GPU_CLEAN_UP(stream->device, GPU_QUIET(StreamDestroy, stream->native));
    free(stream);
}

/* On HIP an event needs its stream to exist, so the stream is kept for reuse until the device
 * closes. */
void tonn_gpu_stream_destroy(tonn_driver_stream *stream)
{
    if (GPU_EVENTS_OUTLIVE_STREAMS) {
        destroy(stream);
        return;
    }
    tonn_driver_device *device = stream->device;
    pthread_mutex_lock(&device->spares_lock);
    stream->next_spare = device->spare_streams;
    device->spare_streams = stream;
    pthread_mutex_unlock(&device->spares_lock);
}

void tonn_gpu_streams_drop_spares(tonn_driver_device *device)
{
    for (tonn_driver_stream *stream; (stream = take_spare(device));)
        destroy(stream);
}

tonn_status tonn_gpu_stream_sync(tonn_driver_stream *stream)
{
    const tonn_driver_device *device = stream->device;
    tonn_status status = GPU_ON(device, GPU_CALL(device->host, StreamSynchronize, stream->native));
    return status == TONN_OK && stream->event_stream ? tonn_gpu_stream_sync(stream->event_stream)
                                                     : status;
}

void *tonn_gpu_stream_native(tonn_driver_stream *stream)
{
    return stream->native;
}

static bool is_default(GPU(Stream_t) native)
{
    return (uintptr_t)native <= (uintptr_t)GPU(StreamPerThread);
}

/* A default stream's handle is valid on every device. */
static tonn_status check_stream_device(const tonn_driver_device *device, GPU(Stream_t) native)
{
    if (is_default(native) || tonn_vendor_stream_is_in(native, device->context))
        return TONN_OK;
    return device->host->fail(TONN_INVALID_ARGUMENT, "the stream is of another device or context");
}

/* Only a default stream's handle is never reused. */
tonn_status tonn_gpu_stream_identify(tonn_driver_device *device, void *native_stream, uint64_t *id)
{
    GPU(Stream_t) native = native_stream;
    *id = native == GPU(StreamPerThread) ? this_thread() : is_default(native);
    return *id ? TONN_OK : GPU_ON(device, check_stream_device(device, native));
}

tonn_status tonn_gpu_stream_borrow(tonn_driver_device *device, void *native_stream, uint32_t flags,
                                   tonn_driver_stream **out)
{
    GPU(Stream_t) native = native_stream;
    bool is_per_thread = native == GPU(StreamPerThread);
    if (is_per_thread && (flags & TONN_LEND_STEADY))
        return device->host->fail(TONN_INVALID_ARGUMENT,
                                  "the per-thread default stream is not TONN_LEND_STEADY");
    tonn_status status = GPU_ON(device, check_stream_device(device, native));
    if (status == TONN_OK)
        status = make((tonn_driver_stream){.device = device,
                                           .native = native,
                                           .thread = is_per_thread ? this_thread() : 0},
                      out);
    if (status != TONN_OK || GPU_EVENTS_OUTLIVE_STREAMS)
        return status;
    tonn_driver_stream *event_stream = NULL;
    status = tonn_gpu_stream_create(device, &event_stream);
    (*out)->event_stream = event_stream;
    if (status != TONN_OK)
        free(*out);
    return status;
}

void tonn_gpu_stream_return(tonn_driver_stream *stream)
{
    if (stream->event_stream) {
        GPU_CLEAN_UP(stream->device, GPU_QUIET(StreamSynchronize, stream->event_stream->native));
        tonn_gpu_stream_destroy(stream->event_stream);
    }
    free(stream);
}

/* Stands for a capture that the driver gives no id for: one that has been invalidated, or one that
 * only blocks this stream. */
#define UNKNOWN_CAPTURE_ID UINT64_MAX

static uint64_t capture_id_of(GPU(Stream_t) native)
{
    enum GPU(StreamCaptureStatus) state = GPU(StreamCaptureStatusNone);
    unsigned long long id = 0;
    bool has_id = GPU_CAPTURE_INFO(native, &state, &id, NULL) &&
                  state == GPU(StreamCaptureStatusActive) && id != 0;
    return has_id ? id : UNKNOWN_CAPTURE_ID;
}

/* StreamGetCaptureInfo alone will not do: older ROCm fails it for the null stream. */
static tonn_status find_capture(const tonn_driver_stream *stream, uint64_t *capture_id)
{
    enum GPU(StreamCaptureStatus) state = GPU(StreamCaptureStatusNone);
    GPU(Error_t) error = GPU(StreamIsCapturing)(stream->native, &state);
    /* The legacy default stream cannot be used while any blocking stream is capturing. */
    if (error == GPU(ErrorStreamCaptureImplicit)) {
        tonn_gpu_clear_error(error);
        *capture_id = UNKNOWN_CAPTURE_ID;
        return TONN_OK;
    }
    *capture_id = state == GPU(StreamCaptureStatusNone) ? 0 : capture_id_of(stream->native);
    return tonn_gpu_check(stream->device->host, GPU_PREFIX "StreamIsCapturing", error);
}

tonn_status tonn_gpu_stream_check(tonn_driver_stream *stream, uint64_t *capture_id)
{
    if (stream->thread && stream->thread != this_thread())
        return stream->device->host->fail(TONN_INVALID_ARGUMENT,
                                          "it is another thread's per-thread default stream; each "
                                          "thread must lend its own");
    return GPU_ON(stream->device, find_capture(stream, capture_id));
}

#if GPU_HAS_USER_OBJECTS

/* The driver destroys a user object even if no graph took it, and `gone` must not run then. */
typedef struct watch {
    _Atomic tonn_host_function gone;
    void *user_data;
} watch;

static void end_watch(void *argument)
{
    watch *ended = argument;
    tonn_host_function gone = ended->gone;
    if (gone)
        gone(ended->user_data);
    free(ended);
}

static tonn_status start_watch(const tonn_driver_stream *stream, tonn_host_function gone,
                               void *user_data)
{
    const tonn_backend_host *host = stream->device->host;
    if (!tonn_vendor_executables_hold_user_objects())
        return host->fail(TONN_UNSUPPORTED, "the runtime does not tell when an executable is gone");
    enum GPU(StreamCaptureStatus) state = GPU(StreamCaptureStatusNone);
    GPU(Graph_t) graph = NULL;
    if (!GPU_CAPTURE_INFO(stream->native, &state, NULL, &graph) ||
        state != GPU(StreamCaptureStatusActive))
        return host->fail(TONN_UNSUPPORTED, "the stream has no graph of its own");
    watch *started = calloc(1, sizeof *started);
    if (!started)
        return tonn_gpu_no_host_memory(host, "a watch on a graph");
    started->user_data = user_data;
    GPU(UserObject_t) object = NULL;
    GPU(Error_t)
    error = GPU(UserObjectCreate)(&object, started, end_watch, 1, GPU(UserObjectNoDestructorSync));
    if (error != GPU(Success)) {
        free(started);
        return tonn_gpu_check(host, GPU_PREFIX "UserObjectCreate", error);
    }
    tonn_status status = GPU_CALL(host, GraphRetainUserObject, graph, object, 1, 0);
    if (status == TONN_OK)
        started->gone = gone;
    GPU_QUIET(UserObjectRelease, object, 1);
    return status;
}

tonn_status tonn_gpu_graph_watch(tonn_driver_stream *stream, tonn_host_function gone,
                                 void *user_data)
{
    return GPU_ON(stream->device, start_watch(stream, gone, user_data));
}

#endif
