/* Allocation and free. The fast paths serve a stream from the cache; those for the latest free make
 * no call but as their last step, so they need no stack frame. */
#include "runtime/allocate.h"

#include "runtime/free.h"
#include "runtime/reuse.h"
#include "util/numbers.h"

/* The inlined fast paths are given no site, and take their public function's only if they need it.
 */
#define SITE_OR_OWN(site) ((site) ? (site) : TONN_SITE)

static TONN_NOINLINE tonn_status wake_sleeper(tonn_device *device)
{
    tonn_lock_wake(&device->driver.lock);
    return TONN_OK;
}

TONN_INLINE tonn_status unlock_and_succeed(tonn_device *device)
{
    return TONN_UNLIKELY(tonn_lock_open(&device->driver.lock)) ? wake_sleeper(device) : TONN_OK;
}

TONN_INLINE tonn_stream_cache *nearest_cache(const tonn_stream *stream)
{
    return tonn_cache_nearest(&stream->device->pool, stream->cache, &stream->timeline);
}

static TONN_NOINLINE tonn_status allocate_slowly(tonn_stream *stream, size_t bytes,
                                                 tonn_buffer *out, tonn_budget *budget,
                                                 tonn_site site)
{
    return tonn_alloc_slowly(stream, &(tonn_pool_request){.bytes = bytes, .budget = budget}, 0,
                             "tonn_alloc", site, out);
}

/* For a device that only keeps sites, or records. */
static TONN_NOINLINE tonn_status allocate_watched(tonn_stream *stream, size_t bytes,
                                                  tonn_buffer *out, tonn_site site)
{
    tonn_device *device = stream->device;
    tonn_pool *pool = &device->pool;
    tonn_trace_ring *ring = pool->ring;
    tonn_ref ref = !ring || tonn_trace_ring_has_room(ring)
                       ? tonn_pool_take(pool, stream->cache,
                                        tonn_round_up(bytes, pool->settings.alignment_bytes))
                       : 0;
    if (TONN_UNLIKELY(!ref))
        return allocate_slowly(stream, bytes, out, NULL, site);
    out->id = tonn_pool_issue(pool, tonn_block_at(&pool->blocks, ref), stream->watched_owner,
                              stream->timeline.epoch, bytes);
    if (ring)
        tonn_trace_ring_put_quickly(
            ring, tonn_frame_of(TONN_FRAME_ALLOC, stream->timeline.slot, ref, bytes));
    if (device->keeps_sites)
        (void)tonn_slots_set(&device->sites, ref, site);
    return unlock_and_succeed(device);
}

static TONN_NOINLINE tonn_status allocate_otherwise(tonn_stream *stream, size_t bytes,
                                                    tonn_buffer *out, tonn_site site)
{
    return bytes - 1 < stream->watched_limit_bytes
               ? allocate_watched(stream, bytes, out, site)
               : allocate_slowly(stream, bytes, out, stream->budget, site);
}

static TONN_NOINLINE tonn_status allocate_from_heap(tonn_stream *stream, size_t bytes,
                                                    tonn_buffer *out, tonn_stream_cache *near,
                                                    uint64_t size)
{
    tonn_device *device = stream->device;
    tonn_blocks *blocks = &device->pool.blocks;
    tonn_ref ref = tonn_pool_take_from_heap(&device->pool, stream->cache, near, size);
    if (TONN_UNLIKELY(!ref))
        return allocate_slowly(stream, bytes, out, NULL, NULL);
    out->id = tonn_pool_issue(&device->pool, tonn_block_at(blocks, ref), stream->live_owner,
                              stream->timeline.epoch, bytes);
    return unlock_and_succeed(device);
}

TONN_INLINE tonn_status issue_counted(tonn_stream *stream, size_t bytes, tonn_buffer *out,
                                      tonn_budget *budget, tonn_block *block)
{
    tonn_device *device = stream->device;
    tonn_block_count_in(block, budget, bytes);
    out->id =
        tonn_pool_issue(&device->pool, block, stream->counted_owner, stream->timeline.epoch, bytes);
    return unlock_and_succeed(device);
}

static TONN_NOINLINE tonn_status count_from_heap(tonn_stream *stream, size_t bytes,
                                                 tonn_buffer *out, tonn_budget *budget,
                                                 tonn_stream_cache *near, uint64_t size)
{
    tonn_blocks *blocks = &stream->device->pool.blocks;
    tonn_ref ref = tonn_pool_take_from_heap(&stream->device->pool, stream->cache, near, size);
    if (TONN_UNLIKELY(!ref))
        return allocate_slowly(stream, bytes, out, budget, NULL);
    return issue_counted(stream, bytes, out, budget, tonn_block_at(blocks, ref));
}

static TONN_NOINLINE tonn_status allocate_counted(tonn_stream *stream, size_t bytes,
                                                  tonn_buffer *out, tonn_budget *budget)
{
    if (TONN_UNLIKELY(!tonn_stream_is_calm(stream, budget, bytes)))
        return allocate_slowly(stream, bytes, out, budget, NULL);
    tonn_pool *pool = &stream->device->pool;
    uint64_t size = tonn_round_up(bytes, pool->settings.alignment_bytes);
    tonn_stream_cache *near = nearest_cache(stream);
    tonn_block *latest = tonn_block_at(&pool->blocks, near->latest);
    if (latest->size != size)
        return count_from_heap(stream, bytes, out, budget, near, size);
    near->latest = 0;
    return issue_counted(stream, bytes, out, budget, latest);
}

TONN_INLINE tonn_status allocate_locked(tonn_stream *stream, size_t bytes, tonn_buffer *out,
                                        tonn_site site)
{
    tonn_device *device = stream->device;
    if (TONN_UNLIKELY(bytes - 1 >= stream->fast_limit_bytes))
        return stream->fast_budget ? allocate_counted(stream, bytes, out, stream->fast_budget)
                                   : allocate_otherwise(stream, bytes, out, SITE_OR_OWN(site));
    uint64_t size = tonn_round_up(bytes, device->pool.settings.alignment_bytes);
    tonn_stream_cache *near = nearest_cache(stream);
    tonn_block *latest = tonn_block_at(&device->pool.blocks, near->latest);
    if (latest->size != size)
        return allocate_from_heap(stream, bytes, out, near, size);
    near->latest = 0;
    out->id =
        tonn_pool_issue(&device->pool, latest, stream->live_owner, stream->timeline.epoch, bytes);
    return unlock_and_succeed(device);
}

static TONN_NOINLINE tonn_status queue_to_allocate(tonn_stream *stream, size_t bytes,
                                                   tonn_buffer *out, tonn_site site)
{
    if (out)
        out->id = 0;
    if (!stream || !out)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "tonn_alloc: %s is NULL", out ? "stream" : "out");
    tonn_status status = tonn_device_admit(stream->device, "tonn_alloc");
    if (status != TONN_OK)
        return status;
    tonn_device_lock(stream->device);
    return allocate_locked(stream, bytes, out, site);
}

tonn_status tonn_alloc(tonn_stream *stream, size_t bytes, tonn_buffer *out)
{
    if (TONN_UNLIKELY(!stream || !out || !tonn_lock_try(&stream->device->driver.lock)))
        return queue_to_allocate(stream, bytes, out, TONN_SITE);
    return allocate_locked(stream, bytes, out, NULL);
}

tonn_status tonn_alloc_plainly(tonn_stream *stream, size_t bytes, tonn_buffer *out,
                               tonn_budget *budget, tonn_site site)
{
    if (!budget)
        return allocate_locked(stream, bytes, out, site);
    return stream->device->is_watched ? allocate_slowly(stream, bytes, out, budget, site)
                                      : allocate_counted(stream, bytes, out, budget);
}

static TONN_NOINLINE tonn_status merge_and_unlock(tonn_device *device, tonn_stream_cache *cache,
                                                  tonn_ref ref)
{
    tonn_cache_merge(&device->pool, cache, ref);
    return unlock_and_succeed(device);
}

static TONN_NOINLINE tonn_status enlist_and_unlock(tonn_device *device, tonn_stream_cache *cache)
{
    tonn_cache_enlist(&device->pool, cache);
    return unlock_and_succeed(device);
}

TONN_INLINE tonn_status put_back(tonn_stream *stream, tonn_block *block, tonn_ref ref)
{
    tonn_device *device = stream->device;
    tonn_stream_cache *near = nearest_cache(stream);
    tonn_ref earlier = tonn_pool_put_latest(&device->pool, near, &stream->timeline, block, ref);
    if (earlier)
        return merge_and_unlock(device, near, earlier);
    return TONN_LIKELY(near->next) ? unlock_and_succeed(device) : enlist_and_unlock(device, near);
}

TONN_INLINE void count_out(const tonn_block *block)
{
    tonn_budget *budget = block->budget;
    uint64_t bytes = block->requested;
    do
        budget->live_bytes -= bytes;
    while ((budget = budget->parent));
}

/* As a fast path, whatever watches the device. */
static TONN_NOINLINE tonn_status free_watched(tonn_stream *stream, tonn_buffer buffer,
                                              tonn_block *block, tonn_site site)
{
    tonn_device *device = stream->device;
    tonn_ref ref = tonn_id_ref(buffer.id);
    if (!tonn_block_is_plainly(block, stream->watched_owner | (block->owner & TONN_OWNER_BUDGETED)))
        return tonn_free_slowly(stream, buffer, site);
    if (block->owner & TONN_OWNER_BUDGETED)
        count_out(block);
    tonn_reuse_mark_free(stream, ref, site);
    if (device->pool.ring)
        tonn_trace_ring_put(device->pool.ring,
                            tonn_frame_of(TONN_FRAME_FREE, stream->timeline.slot, ref, 0), NULL);
    if (device->context->checker)
        tonn_checker_drop_buffer(device->context->checker, buffer, site);
    return put_back(stream, block, ref);
}

static TONN_NOINLINE tonn_status free_counted(tonn_stream *stream, tonn_ref ref, tonn_block *block)
{
    count_out(block);
    return put_back(stream, block, ref);
}

/* The id is the block's, and not its last. */
static TONN_NOINLINE tonn_status free_otherwise(tonn_stream *stream, tonn_buffer buffer,
                                                tonn_block *block, tonn_site site)
{
    tonn_ref ref = tonn_id_ref(buffer.id);
    tonn_trace_ring *ring = stream->device->pool.ring;
    if (!tonn_block_is_plainly(block, stream->watched_owner) || !stream->watched_limit_bytes ||
        (ring && !tonn_trace_ring_has_room(ring)))
        return free_watched(stream, buffer, block, site);
    if (ring)
        tonn_trace_ring_put_quickly(ring,
                                    tonn_frame_of(TONN_FRAME_FREE, stream->timeline.slot, ref, 0));
    return put_back(stream, block, ref);
}

TONN_INLINE tonn_status free_locked(tonn_stream *stream, tonn_buffer buffer, tonn_site site)
{
    const tonn_pool *pool = &stream->device->pool;
    tonn_ref ref = tonn_id_ref(buffer.id);
    if (TONN_UNLIKELY(ref >= pool->blocks.used_bytes))
        return tonn_free_slowly(stream, buffer, SITE_OR_OWN(site));
    tonn_block *block = tonn_block_at(&pool->blocks, ref);
    if (TONN_UNLIKELY(block->id != buffer.id || buffer.id >= TONN_LAST_GENERATION))
        return tonn_free_slowly(stream, buffer, SITE_OR_OWN(site));
    if (TONN_UNLIKELY(!tonn_block_is_plainly(block, stream->live_owner)))
        return tonn_block_is_plainly(block, stream->counted_owner)
                   ? free_counted(stream, ref, block)
                   : free_otherwise(stream, buffer, block, SITE_OR_OWN(site));
    return put_back(stream, block, ref);
}

static TONN_NOINLINE tonn_status queue_to_free(tonn_stream *stream, tonn_buffer buffer,
                                               tonn_site site)
{
    if (!stream)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "tonn_free: the stream is NULL");
    tonn_status status = tonn_device_admit(stream->device, "tonn_free");
    if (status != TONN_OK)
        return status;
    tonn_device_lock(stream->device);
    return free_locked(stream, buffer, site);
}

tonn_status tonn_free(tonn_stream *stream, tonn_buffer buffer)
{
    if (TONN_UNLIKELY(!stream || !tonn_lock_try(&stream->device->driver.lock)))
        return queue_to_free(stream, buffer, TONN_SITE);
    return free_locked(stream, buffer, NULL);
}
