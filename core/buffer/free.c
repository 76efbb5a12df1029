/* A free that the fast path has left: of a buffer that other streams used or that another device
 * holds, on a lent stream, or observed. */
#include "buffer/internal.h"
#include "pause/pause.h"
#include "pool/fast.h"

#define CALLER "tonn_free"

/* Other processes see how much a paused arena has. */
static tonn_status free_block(tonn_pool *pool, tonn_timeline *timeline, tonn_ref ref,
                              tonn_producer *owed)
{
    tonn_status status = tonn_free_block(pool, timeline, ref, owed);
    const tonn_arena *arena = tonn_pool_owner_of(pool)->arena;
    if (arena && arena->state == TONN_ARENA_PAUSED)
        tonn_arenas_publish(arena->device);
    return status;
}

static tonn_status free_locally(tonn_stream *stream, const tonn_capture *capture, tonn_pool *pool,
                                tonn_buffer buffer, tonn_site site, tonn_producer *owed)
{
    tonn_ref ref;
    uint64_t generation = stream->generation;
    tonn_status status = tonn_cover_recorded_streams(stream, pool, buffer);
    if (status != TONN_OK || (status = tonn_buffer_await(pool, buffer, CALLER, &ref)) != TONN_OK ||
        (status = tonn_stream_recheck(stream, generation, CALLER)) != TONN_OK)
        return status;
    if (capture->id) {
        status = tonn_capture_free(capture, pool, ref);
        tonn_device_wake_waiters(stream->device); /* a waiter must now poll for the graph's end */
        return status;
    }
    tonn_on_free(&stream->observed, pool, ref, site);
    if (stream->timeline.fences_every_call)
        status = tonn_fence_use(stream, pool, ref, "free on a lent stream");
    return status == TONN_OK ? free_block(pool, &stream->timeline, ref, owed) : status;
}

static bool is_shared(tonn_device *device, tonn_pool *pool, tonn_buffer buffer)
{
    tonn_device_lock(device);
    bool shared = tonn_pool_share(pool, tonn_pool_lookup(pool, buffer.id));
    tonn_device_unlock(device);
    return shared;
}

/* The stream's proxy on the buffer's device waits for the stream, and frees in its place. Needs the
 * lock of the stream's device, and releases it. `pool` is NULL for a handle of no pool here. */
static tonn_status free_remotely(tonn_stream *stream, bool capturing, tonn_pool *pool,
                                 tonn_buffer buffer, tonn_site site, tonn_producer *owed)
{
    TONN_SCOPED_PIN pin = tonn_stream_pin_locked(stream);
    bool may_be_busy = tonn_timeline_may_be_busy(&stream->timeline);
    tonn_device_unlock(stream->device);
    tonn_buffer_info info;
    tonn_status status = tonn_buffer_inspect(stream->device->context, buffer, CALLER, &info);
    tonn_stream *proxy = NULL;
    if (status == TONN_OK && may_be_busy &&
        (!info.wrapped || is_shared(info.device, pool, buffer))) {
        status = capturing ? tonn_loan_refuse_capture(CALLER)
                           : tonn_stream_proxy(stream, info.device, &proxy);
        if (status == TONN_OK)
            status = tonn_stream_follow(proxy, stream);
        status = tonn_unless_unloaded(status);
    }
    if (status != TONN_OK)
        return status;
    tonn_pin_drop_native(&pin);
    tonn_ref ref;
    tonn_device_lock(info.device);
    if ((status = tonn_cover_recorded_streams(stream, pool, buffer)) == TONN_OK)
        status = tonn_buffer_await(pool, buffer, CALLER, &ref);
    if (status == TONN_OK && proxy)
        tonn_on_free(&proxy->observed, pool, ref, site);
    if (status == TONN_OK)
        status = free_block(pool, proxy ? &proxy->timeline : NULL, ref, owed);
    tonn_device_unlock(info.device);
    return status;
}

/* The same steps as in fast.c, so that observing does not change where blocks go. */
static tonn_status free_to_cache(tonn_stream *stream, tonn_buffer buffer, tonn_site site)
{
    tonn_device *device = stream->device;
    tonn_on_free(&stream->observed, stream->fast.pool, tonn_id_ref(buffer.id), site);
    tonn_on_handle_end(device->context, buffer, site);
    tonn_on_block_return(device, &stream->timeline, buffer.id);
    tonn_fast_rest rest = tonn_fast_free(&stream->fast, &stream->timeline, buffer.id);
    if (rest.cache)
        tonn_fast_finish_free(stream->fast.pool, rest);
    tonn_device_unlock(device);
    return TONN_OK;
}

tonn_status tonn_free_slowly(tonn_stream *stream, tonn_buffer buffer, tonn_site site)
{
    tonn_device *device = stream->device;
    if (device->poisons && buffer.id) {
        tonn_device_unlock(device);
        device->poison(stream, buffer, 0, TONN_POISON_FREED);
        tonn_device_lock(device);
    }
    if (device->is_observed && tonn_fast_can_free(&stream->fast, buffer.id))
        return free_to_cache(stream, buffer, site);
    tonn_pool *pool = tonn_buffer_pool(device->context, buffer);
    tonn_capture capture = {0};
    tonn_producer owed = {0};
    tonn_status status = stream->is_open ? TONN_OK : tonn_stream_refuse_stale(CALLER);
    if (status == TONN_OK && buffer.id && stream->timeline.fences_every_call)
        status = tonn_loan_check_free(stream, &capture);
    if (status == TONN_OK && buffer.id && (!pool || tonn_pool_device(pool) != device)) {
        status = free_remotely(stream, capture.id != 0, pool, buffer, site, &owed);
    } else {
        if (status == TONN_OK && buffer.id)
            status = free_locally(stream, &capture, pool, buffer, site, &owed);
        tonn_stream_update_fast_path(stream);
        tonn_device_unlock(device);
    }
    if (status == TONN_OK)
        tonn_on_handle_end(device->context, buffer, site);
    /* Last, since it may throw. */
    if (owed.release)
        owed.release(owed.argument);
    return status;
}
