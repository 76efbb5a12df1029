/* Checks that a pool reuses emulated memory safely. It goes by address, and by the order that the
 * drivers were really given, which includes the pool's own waits. It also marks where buffers begin
 * and end, for a backend that wants to know. */
#include "observe/internal.h"

void tonn_on_driver_work(tonn_observed_stream *stream, const tonn_observed_work *work)
{
    tonn_history *reuse = stream->device->context->observers->reuse;
    if (!reuse || !work->access_count)
        return;
    tonn_actor *actor = stream->timeline->actor;
    tonn_lock_acquire(&reuse->order.lock);
    tonn_access_record *record = tonn_access_record_create(tonn_actor_tick(&reuse->order, actor),
                                                           work->call, work->site, work->label);
    for (size_t i = 0; i < work->access_count; i++) {
        const tonn_access *access = &work->accesses[i];
        const tonn_device *home = access->extent.row_bytes ? tonn_pool_device(access->pool) : NULL;
        if (home && tonn_device_is_emulated(home))
            tonn_shadow_add(reuse, &tonn_observers_of(home)->touched, actor, access->extent,
                            record);
    }
    tonn_access_record_release(record);
    tonn_lock_release(&reuse->order.lock);
}

/* Whether the addresses have a use that the stream is not ordered after. `out` may be NULL. */
static bool is_in_use(const tonn_observed_stream *stream, tonn_byte_access extent,
                      tonn_finding *out)
{
    tonn_history *reuse = stream->device->context->observers->reuse;
    tonn_conflict conflict;
    tonn_lock_acquire(&reuse->order.lock);
    bool found = tonn_shadow_conflicts(&tonn_observers_of(stream->device)->touched,
                                       stream->timeline->actor, extent, &conflict);
    if (found && out) {
        *out = (tonn_finding){.is_on_host = true};
        tonn_finding_take_conflict(out, TONN_FOUND_UNSAFE_REUSE, &conflict);
    }
    tonn_lock_release(&reuse->order.lock);
    return found;
}

/* All of a block. Its extent is empty unless the block is one that is checked here. */
static tonn_access whole_block(tonn_pool *pool, tonn_ref ref)
{
    tonn_block_info block = tonn_pool_describe(pool, ref);
    bool is_checked = tonn_device_is_emulated(tonn_pool_device(pool));
    return (tonn_access){.pool = pool,
                         .ref = ref,
                         .start = block.start,
                         .extent = is_checked ? tonn_extent_of(&block) : (tonn_byte_access){0}};
}

/* A mark is work like any other, but a buffer can do without one that cannot be queued. */
static void mark(tonn_observed_stream *stream, const tonn_access *block, bool is_live,
                 const char *caller, tonn_site site)
{
    tonn_driver_link *driver = &stream->device->driver;
    tonn_timeline *timeline = stream->timeline;
    if (!tonn_pool_prepare_use(block->pool, block->ref, timeline) ||
        driver->backend->memory_mark(timeline->stream, &block->start, block->extent.row_bytes,
                                     is_live) != TONN_OK)
        return;
    tonn_timeline_add_work(timeline);
    tonn_pool_stamp_use(block->pool, block->ref, timeline);
    tonn_on_driver_work(
        stream,
        &(tonn_observed_work){.call = caller, .site = site, .accesses = block, .access_count = 1});
    (void)tonn_timeline_fence_call(driver, timeline);
}

tonn_status tonn_reuse_check(tonn_observed_stream *stream, tonn_pool *pool, tonn_ref ref,
                             const char *caller, tonn_site site)
{
    tonn_device *device = stream->device;
    const tonn_access block = whole_block(pool, ref);
    tonn_finding finding;
    if (!block.extent.row_bytes)
        return TONN_OK;
    if (!device->context->observers->checker || !is_in_use(stream, block.extent, &finding)) {
        if (tonn_device_wants_marks(device))
            mark(stream, &block, true, caller, site);
        return TONN_OK;
    }
    tonn_on_block_return(device, stream->timeline, tonn_pool_id_of(pool, ref));
    (void)tonn_pool_free(pool, stream->timeline, ref);
    tonn_device_unlock(device);
    finding.later = (tonn_race_side){.call = caller, .site = site};
    tonn_status status = tonn_report_finding(device->context, &finding);
    tonn_device_lock(device);
    return status;
}

/* A block's bytes from `offset` on, if the backend wants marks for them; else no bytes. */
static tonn_access rest_to_mark(tonn_pool *pool, tonn_ref ref, uint64_t offset)
{
    if (!tonn_device_wants_marks(tonn_pool_device(pool)))
        return (tonn_access){0};
    tonn_access rest = whole_block(pool, ref);
    rest.start = tonn_location_after(rest.start, offset);
    rest.extent = tonn_byte_access_of(rest.extent.start + offset,
                                      tonn_sub_or_zero(rest.extent.row_bytes, offset), true);
    return rest;
}

static void mark_freed(tonn_observed_stream *stream, tonn_pool *pool, tonn_ref ref, uint64_t offset,
                       const char *caller, tonn_site site)
{
    const tonn_access rest = rest_to_mark(pool, ref, offset);
    if (rest.extent.row_bytes && !tonn_pool_share(pool, ref) &&
        !tonn_pool_describe(pool, ref).is_shared && tonn_pool_phase_of(pool) == TONN_POOL_AWAKE &&
        !is_in_use(stream, rest.extent, NULL))
        mark(stream, &rest, false, caller, site);
}

void tonn_on_free(tonn_observed_stream *stream, tonn_pool *pool, tonn_ref ref, tonn_site site)
{
    tonn_checker *checker = stream->device->context->observers->checker;
    if (checker)
        tonn_checker_end_uploads(checker, (tonn_buffer){tonn_pool_id_of(pool, ref)});
    if (tonn_device_wants_marks(stream->device))
        mark_freed(stream, pool, ref, 0, "tonn_free", site);
}

void tonn_on_shrink_request(tonn_observed_stream *stream, tonn_pool *pool, tonn_ref ref,
                            uint64_t bytes, tonn_site site)
{
    mark_freed(stream, pool, ref, bytes, "tonn_buffer_resize", site);
}

void tonn_mark_growth(tonn_observed_stream *stream, tonn_pool *pool, tonn_ref ref,
                      uint64_t old_bytes, tonn_site site)
{
    const tonn_access rest = rest_to_mark(pool, ref, old_bytes);
    if (rest.extent.row_bytes)
        mark(stream, &rest, true, "tonn_buffer_resize", site);
}
