#include "runtime/share.h"

#include <stdlib.h>

#include "runtime/buffer.h"
#include "runtime/context.h"
#include "runtime/pressure.h"
#include "runtime/stream.h"

/* Guarded by its device's lock. Its block's note points to it. */
typedef struct tonn_share {
    tonn_device *device; /* never changes */
    tonn_ref ref;
    size_t export_count;
    bool is_freed;          /* the handle has ended */
    tonn_producer producer; /* zero unless it is an import */
    struct tonn_share *next;
    struct tonn_share **link; /* what points to it in the device's list */
} tonn_share;

static tonn_share *attach(tonn_device *device, tonn_ref ref)
{
    tonn_share *share = malloc(sizeof *share);
    if (!share || !tonn_pool_set_share(&device->pool, ref, share)) {
        free(share);
        return NULL;
    }
    *share =
        (tonn_share){.device = device, .ref = ref, .next = device->shares, .link = &device->shares};
    if (share->next)
        share->next->link = &share->next;
    device->shares = share;
    return share;
}

static void detach(tonn_share *share)
{
    (void)tonn_pool_set_share(&share->device->pool, share->ref, NULL);
    *share->link = share->next;
    if (share->next)
        share->next->link = share->link;
}

/* Needs no lock to be held: the producer may well be tonnage itself. This is for calls that did not
 * free the buffer, and have more to do than an exception would let them. */
static void give_back(tonn_producer producer)
{
    if (producer.release)
        (void)tonn_call_catching(producer.release, producer.argument);
}

/* Needs the lock, and releases it meanwhile. */
static void give_back_unlocked(tonn_device *device, tonn_producer producer)
{
    if (!producer.release)
        return;
    tonn_device_unlock(device);
    give_back(producer);
    tonn_device_lock(device);
}

static void dispose(tonn_share *share)
{
    give_back(share->producer);
    free(share);
}

static void set_freed(tonn_share *share, bool is_freed)
{
    uint32_t *owner = &tonn_block_at(&share->device->pool.blocks, share->ref)->owner;
    *owner = is_freed ? *owner | TONN_OWNER_DEFERRED : *owner & ~(uint32_t)TONN_OWNER_DEFERRED;
    share->is_freed = is_freed;
}

void tonn_share_keep_unless_freed(tonn_device *device, tonn_ref ref, tonn_status status,
                                  const tonn_error_message *earlier)
{
    if (status == TONN_OK)
        return;
    tonn_block_at(&device->pool.blocks, ref)->owner |= TONN_OWNER_DEFERRED;
    tonn_error_restore(earlier);
}

/* For a share with neither handle nor export. Needs the lock, and releases it meanwhile. A failure
 * changes nothing. */
static tonn_status finish(tonn_share *share, tonn_producer *owed)
{
    tonn_device *device = share->device;
    tonn_pool *pool = &device->pool;
    tonn_ref ref = share->ref;
    tonn_status status = share->producer.release ? tonn_pool_await_uses(pool, ref) : TONN_OK;
    if (tonn_unless_unloaded(status) != TONN_OK)
        return tonn_device_explain(device, status, "finish the work on an imported buffer");
    set_freed(share, false);
    detach(share);
    tonn_error_message earlier = tonn_error_save();
    tonn_share_keep_unless_freed(device, ref, tonn_pressure_free(device, pool->caches[0], ref),
                                 &earlier);
    *owed = share->producer;
    free(share);
    return TONN_OK;
}

tonn_status tonn_share_free_block(tonn_device *device, tonn_stream_cache *cache, tonn_ref ref,
                                  tonn_producer *owed)
{
    tonn_pool *pool = &device->pool;
    tonn_share *share = tonn_pool_share(pool, ref);
    if (!share)
        return tonn_pressure_free(device, cache, ref);
    /* On an eager timeline, the caller has stamped the free. */
    if (!cache->timeline->fences_every_call && !tonn_timeline_is_idle(cache->timeline)) {
        if (!tonn_pool_prepare_use(pool, ref, cache->timeline))
            return TONN_FAIL_HOST_MEMORY("the record of a free");
        tonn_pool_stamp_use(pool, ref, cache->timeline);
    }
    set_freed(share, true);
    tonn_status status = share->export_count ? TONN_OK : finish(share, owed);
    if (status != TONN_OK)
        set_freed(share, false);
    return status;
}

tonn_status tonn_share_free(tonn_device *device, tonn_stream_cache *cache, tonn_ref ref)
{
    tonn_producer owed = {0};
    tonn_status status = tonn_share_free_block(device, cache, ref, &owed);
    give_back_unlocked(device, owed);
    return status;
}

tonn_status tonn_share_import(tonn_device *device, void *memory, size_t offset, size_t bytes,
                              tonn_producer producer, tonn_site site, tonn_buffer *out)
{
    tonn_status status = tonn_buffer_wrap_at(device, memory, offset, bytes, site, out);
    if (status != TONN_OK)
        return status;
    tonn_ref ref = tonn_id_ref(out->id);
    tonn_device_lock(device);
    tonn_share *share = attach(device, ref);
    if (share)
        share->producer = producer;
    else
        (void)tonn_pool_free(&device->pool, device->pool.caches[0], ref);
    tonn_device_unlock(device);
    return share ? TONN_OK : TONN_FAIL_HOST_MEMORY("an imported buffer");
}

static tonn_status export_locked(tonn_stream *stream, tonn_ref ref, bool on_stream,
                                 tonn_export *out)
{
    tonn_device *device = stream->device;
    tonn_share *share = tonn_pool_share(&device->pool, ref), *fresh = NULL;
    if (!share)
        share = fresh = attach(device, ref);
    /* Now, since the end of an export has no way to fail. */
    if (!share || (on_stream && !tonn_pool_prepare_use(&device->pool, ref, &stream->timeline))) {
        if (fresh)
            detach(fresh);
        free(fresh);
        return TONN_FAIL_HOST_MEMORY("the record of an export");
    }
    share->export_count++;
    atomic_fetch_add(&device->context->exports.export_count, 1);
    *out = (tonn_export){share, on_stream ? stream : NULL, share->producer.is_read_only};
    return TONN_OK;
}

tonn_status tonn_share_export(tonn_stream *stream, tonn_buffer buffer, bool on_stream,
                              const char *caller, tonn_export *out)
{
    tonn_status status = tonn_stream_lock(stream, caller);
    if (status != TONN_OK)
        return status;
    tonn_ref ref = tonn_blocks_lookup(&stream->device->pool.blocks, buffer.id);
    status = ref ? export_locked(stream, ref, on_stream, out)
                 : tonn_buffer_refuse_stale(stream->device->context, buffer, caller);
    tonn_device_unlock(stream->device);
    return status;
}

static void end_while_open(const tonn_export *export)
{
    tonn_share *share = export->share;
    tonn_device *device = share->device;
    tonn_error_message earlier = tonn_error_save();
    tonn_device_lock(device);
    /* A timeline outlives its stream, and still stands for what that held. */
    if (export->stream)
        tonn_pool_stamp_use(&device->pool, share->ref, &export->stream->timeline);
    bool is_last = --share->export_count == 0;
    if (is_last && share->is_freed) {
        tonn_producer owed = {0};
        (void)finish(share, &owed); /* else the close does */
        give_back_unlocked(device, owed);
    } else if (is_last && !share->producer.release) {
        detach(share);
        free(share);
    }
    tonn_device_unlock(device);
    tonn_error_restore(&earlier);
}

static void end_after_close(tonn_share *share)
{
    tonn_device *device = share->device;
    tonn_device_lock(device);
    bool is_last = --share->export_count == 0;
    tonn_device_unlock(device);
    if (is_last)
        dispose(share);
}

void tonn_share_end_export(const tonn_export *export)
{
    tonn_context *context = export->share->device->context;
    tonn_exports *exports = &context->exports;
    if (context->is_inherited)
        return;
    tonn_lock_acquire(&exports->lock);
    while (exports->phase == TONN_EXPORTS_PAUSED)
        tonn_signal_wait(&exports->changed, &exports->lock, 0);
    bool is_open = exports->phase == TONN_EXPORTS_OPEN;
    exports->ending_count++;
    tonn_lock_release(&exports->lock);

    if (is_open)
        end_while_open(export);
    else
        end_after_close(export->share);

    tonn_lock_acquire(&exports->lock);
    exports->ending_count--;
    tonn_signal_raise(&exports->changed);
    tonn_lock_release(&exports->lock);
    tonn_context_release(context);
}

void tonn_shares_pause(tonn_context *context)
{
    tonn_exports *exports = &context->exports;
    tonn_lock_acquire(&exports->lock);
    while (exports->ending_count)
        tonn_signal_wait(&exports->changed, &exports->lock, 0);
    exports->phase = TONN_EXPORTS_PAUSED;
    tonn_lock_release(&exports->lock);
}

void tonn_shares_close(tonn_context *context)
{
    tonn_share *unexported = NULL;
    for (size_t i = 0; i < context->device_count; i++)
        for (tonn_share *share = context->devices[i].shares, *next; share; share = next) {
            next = share->next;
            if (!share->export_count) {
                share->next = unexported;
                unexported = share;
            }
        }

    tonn_exports *exports = &context->exports;
    tonn_lock_acquire(&exports->lock);
    exports->phase = TONN_EXPORTS_CLOSED;
    tonn_signal_raise(&exports->changed);
    tonn_lock_release(&exports->lock);

    for (tonn_share *next; unexported; unexported = next) {
        next = unexported->next;
        dispose(unexported);
    }
}
