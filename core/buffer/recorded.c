/* tonn_record_stream: streams that count as using a buffer until it is freed. */
#include "buffer/internal.h"

#define CALLER "tonn_record_stream"

/* Needs the lock of the buffer's device, and may release it. `user` is of that device. */
static tonn_status stamp(tonn_stream *user, const tonn_capture *capture, tonn_pool *pool,
                         tonn_buffer buffer, const char *caller)
{
    tonn_ref ref;
    tonn_status status = tonn_buffer_await(pool, buffer, caller, &ref);
    /* Nothing can be using a paused or offered arena. */
    if (status != TONN_OK || tonn_pool_phase_of(pool) >= TONN_POOL_IDLE)
        return status;
    if (!capture->id)
        return tonn_fence_use(user, pool, ref, "record a stream's use of a buffer");
    return tonn_capture_use(capture, pool, ref)
               ? TONN_OK
               : TONN_FAIL_HOST_MEMORY("a graph's use of a buffer");
}

/* Counts all the work that the stream has now as a use of the buffer. Hold no lock. */
static tonn_status cover(tonn_stream *stream, tonn_pool *pool, tonn_buffer buffer,
                         const char *caller)
{
    TONN_SCOPED_PIN pin = {0};
    tonn_capture capture = {0};
    tonn_device *home = tonn_pool_device(pool);
    tonn_stream *user = stream;
    tonn_status status = tonn_stream_pin_capturable(stream, caller, &capture, &pin);
    if (status == TONN_OK && stream->device != home) {
        status =
            capture.id ? tonn_loan_refuse_capture(caller) : tonn_stream_proxy(stream, home, &user);
        if (status == TONN_OK)
            status = tonn_stream_follow(user, stream);
    }
    if (status != TONN_OK)
        return status;
    tonn_device_lock(home);
    status = stamp(user, &capture, pool, buffer, caller);
    tonn_device_unlock(home);
    return status;
}

/* Needs the lock of the pool's device. */
static bool add(tonn_pool *pool, tonn_ref ref, tonn_recorded_stream user)
{
    const tonn_recorded_stream *each;
    for (size_t i = 0; (each = tonn_pool_recorded_stream(pool, ref, i)); i++)
        if (each->stream == user.stream && each->generation == user.generation)
            return true;
    return tonn_pool_record_stream(pool, ref, user);
}

tonn_status tonn_record_stream(tonn_stream *stream, const void *pointer)
{
    tonn_status status = tonn_stream_lock_if_open(stream, CALLER);
    if (status != TONN_OK)
        return status;
    tonn_context *context = stream->device->context;
    const tonn_recorded_stream user = {stream, stream->generation};
    stream->is_recorded |= pointer != NULL;
    tonn_device_unlock(stream->device);
    tonn_buffer buffer;
    size_t offset;
    if (!pointer ||
        (status = tonn_find_allocated(stream, pointer, CALLER, &buffer, &offset)) != TONN_OK)
        return status;
    /* Now as well as at the free, since the stream may be capturing now, or be destroyed by then.
     */
    tonn_pool *pool = tonn_buffer_pool(context, buffer);
    if ((status = cover(stream, pool, buffer, CALLER)) != TONN_OK)
        return status;
    tonn_device *home = tonn_pool_device(pool);
    tonn_device_lock(home);
    tonn_ref ref = tonn_pool_lookup(pool, buffer.id);
    if (!ref)
        status = tonn_refuse_stale_buffer(context, buffer, CALLER);
    else if (!add(pool, ref, user))
        status = TONN_FAIL_HOST_MEMORY("the record of a buffer's use");
    tonn_device_unlock(home);
    return status;
}

/* A destroyed stream's timeline lives on, and its open epoch follows all the work that it had. On
 * another device there is no timeline to stamp, so the host waits for that work. */
static tonn_status cover_destroyed(tonn_stream *stream, tonn_pool *pool, tonn_buffer buffer)
{
    tonn_device *device = stream->device;
    tonn_timeline *timeline = &stream->timeline;
    tonn_status status = TONN_OK;
    tonn_device_lock(device);
    if (device != tonn_pool_device(pool)) {
        status = tonn_device_explain(
            device, tonn_timeline_wait(&device->driver, timeline, timeline->last_work),
            "wait for a destroyed stream");
    } else {
        tonn_ref ref = tonn_pool_lookup(pool, buffer.id);
        if (ref)
            tonn_pool_stamp_use(pool, ref, timeline);
    }
    tonn_device_unlock(device);
    return status;
}

static tonn_status cover_recorded(tonn_recorded_stream user, tonn_pool *pool, tonn_buffer buffer)
{
    tonn_stream *stream = user.stream;
    tonn_device_lock(stream->device);
    bool has_drained = stream->generation != user.generation, is_open = stream->is_open;
    tonn_device_unlock(stream->device);
    if (has_drained)
        return TONN_OK;
    tonn_status status = is_open ? cover(stream, pool, buffer, "tonn_free") : TONN_STALE_HANDLE;
    return tonn_unless_unloaded(status == TONN_STALE_HANDLE ? cover_destroyed(stream, pool, buffer)
                                                            : status);
}

tonn_status tonn_cover_recorded_streams(const tonn_stream *freeing, tonn_pool *pool,
                                        tonn_buffer buffer)
{
    tonn_device *home = tonn_pool_device(pool);
    for (size_t i = 0;; i++) {
        tonn_ref ref = tonn_pool_lookup(pool, buffer.id);
        const tonn_recorded_stream *next = ref ? tonn_pool_recorded_stream(pool, ref, i) : NULL;
        if (!next)
            return TONN_OK;
        const tonn_recorded_stream user = *next;
        if (user.stream == freeing)
            continue;
        tonn_device_unlock(home);
        tonn_status status = cover_recorded(user, pool, buffer);
        tonn_device_lock(home);
        if (status != TONN_OK)
            return status;
    }
}
