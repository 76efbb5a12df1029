/* Blocks that are shared with another library, as through DLPack, or that a graph holds. */
#include "base/unwind.h"
#include "lifetime/internal.h"
#include "pressure/pressure.h"

#include <stdlib.h>

/* Keeps the end of an export, which may come on any thread, apart from the context's close. */
typedef struct tonn_exports {
    tonn_lock lock; /* guards the rest */
    tonn_signal changed;
    size_t ending_count;
    enum {
        TONN_EXPORTS_OPEN,
        TONN_EXPORTS_PAUSED,
        TONN_EXPORTS_CLOSED
    } phase;
} tonn_exports;

tonn_exports *tonn_exports_create(void)
{
    return calloc(1, sizeof(tonn_exports));
}

static tonn_share *attach(tonn_pool *pool, tonn_ref ref)
{
    tonn_device *device = tonn_pool_device(pool);
    tonn_share *share = malloc(sizeof *share);
    if (!share || !tonn_pool_set_share(pool, ref, share)) {
        free(share);
        return NULL;
    }
    *share = (tonn_share){.device = device,
                          .pool = pool,
                          .ref = ref,
                          .next = device->shares,
                          .link = &device->shares};
    if (share->next)
        share->next->link = &share->next;
    device->shares = share;
    return share;
}

static void detach(tonn_share *share)
{
    (void)tonn_pool_set_share(share->pool, share->ref, NULL);
    *share->link = share->next;
    if (share->next)
        share->next->link = share->link;
}

tonn_share *tonn_share_of(tonn_pool *pool, tonn_ref ref)
{
    tonn_share *share = tonn_pool_share(pool, ref);
    return share ? share : attach(pool, ref);
}

void tonn_share_destroy(tonn_share *share)
{
    detach(share);
    free(share);
}

bool tonn_block_is_exported(const tonn_pool *pool, tonn_ref ref)
{
    const tonn_share *share = tonn_pool_share(pool, ref);
    return (share && share->export_count) || tonn_pool_describe(pool, ref).is_shared;
}

bool tonn_block_is_in_graph(const tonn_pool *pool, tonn_ref ref)
{
    const tonn_share *share = tonn_pool_share(pool, ref);
    return share && share->hold_count;
}

/* Returns an import to its producer, and discards any exception, since the caller has more to do.
 * Hold no lock: the producer may be tonnage itself. */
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

void tonn_share_set_freed(tonn_share *share, bool is_freed)
{
    tonn_pool_set_has_handle(share->pool, share->ref, !is_freed);
    share->is_freed = is_freed;
}

/* After a late free. If that failed, the block stays until the close, and nobody is told. */
static void keep_unless_freed(tonn_pool *pool, tonn_ref ref, tonn_status status,
                              const tonn_error_message *earlier)
{
    if (status == TONN_OK)
        return;
    tonn_pool_set_has_handle(pool, ref, false);
    tonn_error_restore(earlier);
}

/* Frees the block of a share that has no handle, export or hold. Needs the lock, and releases
 * it meanwhile. A failure changes nothing. */
static tonn_status finish(tonn_share *share, tonn_producer *owed)
{
    tonn_device *device = share->device;
    tonn_pool *pool = share->pool;
    tonn_ref ref = share->ref;
    tonn_status status = share->producer.release ? tonn_pool_await_uses(pool, ref) : TONN_OK;
    if (tonn_unless_unloaded(status) != TONN_OK)
        return tonn_device_explain(device, status, "finish the work on an imported buffer");
    tonn_share_set_freed(share, false);
    detach(share);
    tonn_error_message earlier = tonn_error_save();
    keep_unless_freed(pool, ref, tonn_return_block(pool, NULL, ref), &earlier);
    *owed = share->producer;
    free(share);
    return TONN_OK;
}

tonn_status tonn_free_block(tonn_pool *pool, tonn_timeline *timeline, tonn_ref ref,
                            tonn_producer *owed)
{
    tonn_share *share = tonn_pool_share(pool, ref);
    if (!share)
        return tonn_return_block(pool, timeline, ref);
    if (tonn_timeline_free_is_a_use(timeline)) {
        if (!tonn_pool_prepare_use(pool, ref, timeline))
            return TONN_FAIL_HOST_MEMORY("the record of a free");
        tonn_pool_stamp_use(pool, ref, timeline);
    }
    tonn_share_set_freed(share, true);
    tonn_status status = share->export_count || share->hold_count ? TONN_OK : finish(share, owed);
    if (status != TONN_OK)
        tonn_share_set_freed(share, false);
    return status;
}

/* After an export or a hold has ended. There is nobody to tell of a failure, so the block then
 * stays until the close. Needs the lock, and releases it meanwhile. */
static void settle(tonn_share *share)
{
    tonn_device *device = share->device;
    if (share->export_count || share->hold_count)
        return;
    if (share->is_freed) {
        tonn_error_message earlier = tonn_error_save();
        tonn_producer owed = {0};
        (void)finish(share, &owed);
        give_back_unlocked(device, owed);
        tonn_error_restore(&earlier);
    } else if (!share->producer.release) {
        tonn_share_destroy(share);
    }
}

void tonn_share_end_hold(tonn_share *share)
{
    tonn_pool_await_thaw(share->pool);
    share->hold_count--;
    settle(share);
}

bool tonn_share_import(tonn_pool *pool, tonn_ref ref, tonn_producer producer)
{
    tonn_share *share = attach(pool, ref);
    if (share)
        share->producer = producer;
    return share != NULL;
}

tonn_status tonn_share_export(tonn_pool *pool, tonn_ref ref, tonn_timeline *timeline,
                              tonn_export *out)
{
    tonn_share *share = tonn_pool_share(pool, ref), *fresh = NULL;
    if (!share)
        share = fresh = attach(pool, ref);
    /* The use is prepared now, since the end of an export has no way to fail. */
    if (!share || (timeline && !tonn_pool_prepare_use(pool, ref, timeline))) {
        if (fresh)
            tonn_share_destroy(fresh);
        return TONN_FAIL_HOST_MEMORY("the record of an export");
    }
    share->export_count++;
    share->device->context->reference_count++;
    *out =
        (tonn_export){share, timeline,
                      share->producer.is_read_only || tonn_pool_describe(pool, ref).is_read_only};
    return TONN_OK;
}

static void end_while_open(const tonn_export *export)
{
    tonn_share *share = export->share;
    tonn_device *device = share->device;
    tonn_device_lock(device);
    /* This is safe even if the stream was destroyed: its timeline lives on, and still covers its
     * work. */
    if (export->timeline)
        tonn_pool_stamp_use(share->pool, share->ref, export->timeline);
    share->export_count--;
    settle(share);
    tonn_device_unlock(device);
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
    tonn_exports *exports = context->exports;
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
    tonn_context_unreference(context);
}

void tonn_exports_pause(tonn_context *context)
{
    tonn_exports *exports = context->exports;
    tonn_lock_acquire(&exports->lock);
    while (exports->ending_count)
        tonn_signal_wait(&exports->changed, &exports->lock, 0);
    exports->phase = TONN_EXPORTS_PAUSED;
    tonn_lock_release(&exports->lock);
}

void tonn_exports_close(tonn_context *context)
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

    tonn_exports *exports = context->exports;
    tonn_lock_acquire(&exports->lock);
    exports->phase = TONN_EXPORTS_CLOSED;
    tonn_signal_raise(&exports->changed);
    tonn_lock_release(&exports->lock);

    for (tonn_share *next; unexported; unexported = next) {
        next = unexported->next;
        dispose(unexported);
    }
}
