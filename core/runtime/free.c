#include "runtime/free.h"

#include "runtime/buffer.h"
#include "runtime/deferred.h"
#include "runtime/lending.h"
#include "runtime/pressure.h"
#include "runtime/reuse.h"
#include "runtime/share.h"
#include "runtime/stream.h"
#include "runtime/wait.h"

#define CALLER "tonn_free"

/* Needs the lock. A buffer that another thread is queueing work on is freed after that work. */
static tonn_status await_block(tonn_device *device, tonn_buffer buffer, tonn_ref *out)
{
    const tonn_blocks *blocks = &device->pool.blocks;
    while ((*out = tonn_blocks_lookup(blocks, buffer.id))) {
        if (!(tonn_block_at(blocks, *out)->owner & TONN_OWNER_HELD))
            return TONN_OK;
        tonn_signal_wait(&device->driver.changed, &device->driver.lock, 0);
    }
    return tonn_buffer_refuse_stale(device->context, buffer, CALLER);
}

static tonn_status free_at_home(tonn_stream *stream, bool capturing, tonn_buffer buffer,
                                tonn_site site, tonn_producer *owed)
{
    tonn_ref ref;
    uint64_t generation = stream->generation;
    tonn_status status = await_block(stream->device, buffer, &ref);
    if (status == TONN_OK)
        status = tonn_stream_recheck(stream, generation, CALLER);
    if (status == TONN_OK && capturing) {
        status = tonn_deferred_add(stream, ref);
        tonn_device_wake_waiters(stream->device); /* a waiter must now poll for the graph's end */
        return status;
    }
    if (status == TONN_OK)
        tonn_reuse_mark_free(stream, ref, site);
    if (status == TONN_OK && stream->timeline.fences_every_call)
        status = tonn_loan_fence_free(stream, ref);
    return status == TONN_OK ? tonn_share_free_block(stream->device, stream->cache, ref, owed)
                             : status;
}

static bool is_shared(tonn_device *device, tonn_buffer buffer)
{
    tonn_device_lock(device);
    bool shared =
        tonn_pool_share(&device->pool, tonn_blocks_lookup(&device->pool.blocks, buffer.id));
    tonn_device_unlock(device);
    return shared;
}

/* The stream's proxy on the buffer's device waits for it, and frees in its place. Needs the lock of
 * the stream's device, and releases it. */
static tonn_status free_remote(tonn_stream *stream, bool capturing, tonn_buffer buffer,
                               tonn_site site, tonn_producer *owed)
{
    TONN_SCOPED_PIN pin = tonn_stream_pin_locked(stream);
    bool may_be_busy = tonn_timeline_may_be_busy(&stream->timeline);
    tonn_device_unlock(stream->device);
    tonn_buffer_info info;
    tonn_status status = tonn_buffer_inspect(stream->device->context, buffer, CALLER, &info);
    tonn_stream *proxy = NULL;
    if (status == TONN_OK && may_be_busy && (!info.wrapped || is_shared(info.device, buffer))) {
        status = capturing ? tonn_loan_refuse_capture(CALLER)
                           : tonn_stream_proxy(stream, info.device, &proxy);
        if (status == TONN_OK)
            status = tonn_stream_follow(proxy, stream);
        status = tonn_unless_unloaded(status);
    }
    if (status != TONN_OK)
        return status;
    tonn_pin_drop_native(&pin);
    tonn_pool *pool = &info.device->pool;
    tonn_ref ref;
    tonn_device_lock(info.device);
    status = await_block(info.device, buffer, &ref);
    if (status == TONN_OK && proxy)
        tonn_reuse_mark_free(proxy, ref, site);
    if (status == TONN_OK)
        status =
            tonn_share_free_block(info.device, proxy ? proxy->cache : pool->caches[0], ref, owed);
    tonn_device_unlock(info.device);
    return status;
}

tonn_status tonn_free_slowly(tonn_stream *stream, tonn_buffer buffer, tonn_site site)
{
    tonn_device *device = stream->device;
    bool capturing = false;
    tonn_producer owed = {0};
    tonn_status status = stream->is_open ? TONN_OK : tonn_stream_refuse_stale(CALLER);
    if (status == TONN_OK && buffer.id && stream->timeline.fences_every_call)
        status = tonn_loan_admit_free(stream, &capturing);
    if (status == TONN_OK && buffer.id && tonn_id_tag(buffer.id) != device->pool.settings.tag) {
        status = free_remote(stream, capturing, buffer, site, &owed);
    } else {
        if (status == TONN_OK && buffer.id)
            status = free_at_home(stream, capturing, buffer, site, &owed);
        tonn_stream_update_fast_path(stream);
        tonn_device_unlock(device);
    }
    if (status == TONN_OK && device->context->checker)
        tonn_checker_drop_buffer(device->context->checker, buffer, site);
    /* Last, since it may throw. */
    if (owed.release)
        owed.release(owed.argument);
    return status;
}
