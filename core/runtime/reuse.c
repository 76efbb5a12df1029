#include "runtime/reuse.h"

#include "runtime/buffer.h"

void tonn_reuse_destroy(tonn_context *context)
{
    tonn_history *reuse = context->reuse;
    if (!reuse)
        return;
    while (reuse->shadows)
        tonn_shadow_clear(reuse, reuse->shadows);
    tonn_order_destroy(&reuse->order);
    free(reuse);
    context->reuse = NULL;
}

bool tonn_reuse_add_timeline(tonn_context *context, tonn_timeline *timeline)
{
    if (!context->reuse)
        return true;
    tonn_order *order = &context->reuse->order;
    tonn_lock_acquire(&order->lock);
    timeline->actor = tonn_actor_create(order);
    tonn_lock_release(&order->lock);
    return timeline->actor != NULL;
}

tonn_touch tonn_reuse_extent(const tonn_device *device, tonn_ref ref)
{
    const tonn_block *block = tonn_block_at(&device->pool.blocks, ref);
    const tonn_region *region = tonn_pool_region(&device->pool, ref);
    if (!device->driver.order || !tonn_device_is_emulated(device) || !region->base ||
        region->kind == TONN_REGION_WRAPPED)
        return (tonn_touch){0};
    return tonn_touch_of((uintptr_t)region->base + block->offset, block->requested, true);
}

void tonn_reuse_note(const tonn_operation *operation)
{
    tonn_context *context = operation->stream->device->context;
    tonn_history *reuse = context->reuse;
    if (!reuse || !operation->access_count)
        return;
    tonn_actor *actor = operation->stream->timeline.actor;
    tonn_lock_acquire(&reuse->order.lock);
    tonn_access_record *record =
        tonn_access_record_create(tonn_actor_tick(&reuse->order, actor), operation->caller,
                                  operation->site, operation->label);
    for (size_t i = 0; i < operation->access_count; i++) {
        const tonn_access *access = &operation->accesses[i];
        if (access->extent.row_bytes)
            tonn_shadow_add(reuse, &tonn_buffer_home(context, access->buffer)->touched, actor,
                            access->extent, record);
    }
    tonn_access_record_release(record);
    tonn_lock_release(&reuse->order.lock);
}

static bool is_in_use(const tonn_stream *stream, tonn_touch extent, tonn_finding *out)
{
    tonn_history *reuse = stream->device->context->reuse;
    tonn_conflict conflict;
    tonn_lock_acquire(&reuse->order.lock);
    bool found =
        tonn_shadow_conflicts(&stream->device->touched, stream->timeline.actor, extent, &conflict);
    if (found && out) {
        *out = (tonn_finding){.is_on_host = true};
        tonn_finding_take_conflict(out, TONN_FOUND_UNSAFE_REUSE, &conflict);
    }
    tonn_lock_release(&reuse->order.lock);
    return found;
}

/* A mark is work like any other, but the buffer does without one that cannot be queued. */
static void mark(tonn_stream *stream, tonn_ref ref, bool is_live, const char *caller,
                 tonn_site site)
{
    tonn_device *device = stream->device;
    tonn_pool *pool = &device->pool;
    const tonn_driver_location start = tonn_pool_location(pool, ref);
    const tonn_block *block = tonn_block_at(&pool->blocks, ref);
    if (!tonn_pool_prepare_use(pool, ref, &stream->timeline) ||
        device->driver.backend->memory_mark(stream->timeline.stream, &start, block->requested,
                                            is_live) != TONN_OK)
        return;
    tonn_timeline_add_work(&stream->timeline);
    tonn_pool_stamp_use(pool, ref, &stream->timeline);
    tonn_reuse_note(&(tonn_operation){
        .caller = caller,
        .site = site,
        .stream = stream,
        .accesses = &(tonn_access){.buffer = {block->id}, .extent = tonn_reuse_extent(device, ref)},
        .access_count = 1});
    (void)tonn_timeline_cap(&device->driver, &stream->timeline);
}

tonn_status tonn_reuse_admit(tonn_stream *stream, tonn_ref ref, const char *caller, tonn_site site)
{
    tonn_device *device = stream->device;
    tonn_touch extent = tonn_reuse_extent(device, ref);
    tonn_finding finding;
    if (!extent.row_bytes)
        return TONN_OK;
    if (!device->context->checker || !is_in_use(stream, extent, &finding)) {
        if (tonn_device_wants_marks(device))
            mark(stream, ref, true, caller, site);
        return TONN_OK;
    }
    (void)tonn_pool_free(&device->pool, stream->cache, ref);
    tonn_device_unlock(device);
    finding.later = (tonn_party){.call = caller, .site = site};
    tonn_status status = tonn_finding_report(&finding, &device->context->log);
    tonn_device_lock(device);
    return status;
}

void tonn_reuse_mark_free(tonn_stream *stream, tonn_ref ref, tonn_site site)
{
    tonn_device *device = stream->device;
    if (!tonn_device_wants_marks(device) || tonn_pool_share(&device->pool, ref))
        return;
    tonn_touch extent = tonn_reuse_extent(device, ref);
    if (extent.row_bytes && !is_in_use(stream, extent, NULL))
        mark(stream, ref, false, "tonn_free", site);
}
