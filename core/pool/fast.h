/* Taking and returning a block with no driver call, and with the lock held throughout. A block
 * that is in a caller's hands has only its size class for an owner. */
#ifndef TONN_POOL_FAST_H
#define TONN_POOL_FAST_H

#include "pool/pool.h"

/* `size` is a multiple of the pool's alignment, and about its limit at most. */
TONN_INLINE unsigned tonn_pool_class_of(const tonn_pool *pool, uint64_t size)
{
    return pool->classes[tonn_highest_bit(size - 1)];
}

/* Where a stream looks first. What an idle stream frees is safe for every other, so it works in the
 * common stream cache, and any number of them fit as well as one. */
TONN_INLINE tonn_stream_cache *tonn_cache_nearest(tonn_pool *pool, tonn_stream_cache *cache,
                                                  const tonn_timeline *timeline)
{
    return tonn_timeline_is_idle(timeline) ? pool->common : cache;
}

TONN_INLINE tonn_heap *tonn_cache_heap(tonn_stream_cache *cache, unsigned kind)
{
    tonn_heap *heap = &cache->heaps[kind];
    TONN_KEEP_IN_REGISTER(heap);
    return heap;
}

/* stream_cache.c */
void tonn_cache_enlist(tonn_pool *pool, tonn_stream_cache *cache);
/* slabs.c. For a free block that has become the only one of its region. */
void tonn_slab_note_empty(tonn_pool *pool, tonn_stream_cache *cache, tonn_ref ref);
/* fit.c. Where the nearest stream cache's heap has no block, or none with memory behind it; else 0.
 */
tonn_ref tonn_pool_take_elsewhere(tonn_pool *pool, tonn_stream_cache *cache, uint64_t size);

/* Moves what was the stream cache's latest free into its heap. */
TONN_INLINE void tonn_cache_merge(tonn_pool *pool, tonn_stream_cache *cache, tonn_ref ref)
{
    const tonn_block *block = tonn_block_at(&pool->blocks, ref);
    tonn_heap_add_newest(tonn_cache_heap(cache, block->owner), &pool->blocks, ref);
    if (TONN_UNLIKELY(tonn_block_is_alone(block)))
        tonn_slab_note_empty(pool, cache, ref);
}

TONN_INLINE void tonn_cache_flush(tonn_pool *pool, tonn_stream_cache *cache)
{
    tonn_ref latest = cache->latest;
    if (latest) {
        cache->latest = 0;
        tonn_cache_merge(pool, cache, latest);
    }
}

/* `size` bytes for the stream of `cache`, whose nearest stream cache is `near`; 0 if the cache has
 * none. */
TONN_INLINE tonn_ref tonn_pool_take_from_heap(tonn_pool *pool, tonn_stream_cache *cache,
                                              tonn_stream_cache *near, uint64_t size)
{
    tonn_blocks *blocks = &pool->blocks;
    tonn_cache_flush(pool, near);
    unsigned size_class = tonn_pool_class_of(pool, size);
    tonn_heap *heap = tonn_cache_heap(near, size_class);
    tonn_ref ref = tonn_heap_find(heap, blocks, size);
    if (TONN_UNLIKELY(!ref || !blocks->spare ||
                      !tonn_marks_try_use(&pool->marks, tonn_block_at(blocks, ref)->offset, size)))
        return tonn_pool_take_elsewhere(pool, cache, size);
    ref = tonn_heap_carve(heap, blocks, ref, size);
    tonn_block_at(blocks, ref)->owner = size_class;
    return ref;
}

/* The same, or the nearest stream cache's latest free if that has just this size. */
TONN_INLINE tonn_ref tonn_pool_take(tonn_pool *pool, tonn_stream_cache *cache, uint64_t size)
{
    tonn_stream_cache *near = tonn_cache_nearest(pool, cache, cache->timeline);
    tonn_ref latest = near->latest;
    if (tonn_block_at(&pool->blocks, latest)->size != size)
        return tonn_pool_take_from_heap(pool, cache, near, size);
    near->latest = 0;
    return latest;
}

/* Makes a block that is in hand live, and returns its new id. */
TONN_INLINE uint64_t tonn_pool_issue(tonn_pool *pool, tonn_block *block, uint32_t owner,
                                     uint64_t epoch, uint64_t bytes)
{
    uint64_t id = block->id + TONN_GENERATION_STEP;
    uint64_t live_bytes = pool->live_bytes + bytes;
    block->id = id;
    block->owner |= owner;
    block->epoch = epoch;
    block->requested = bytes;
    pool->live_bytes = live_bytes;
    pool->live_block_bytes += block->size;
    if (TONN_UNLIKELY(live_bytes > pool->recent_peak_bytes))
        pool->recent_peak_bytes = live_bytes;
    pool->allocation_count++;
    return id;
}

/* Whether a block is live with just this owner, and returns to the heap of a size class. */
TONN_INLINE bool tonn_block_is_plainly(const tonn_block *block, uint32_t owner)
{
    return (block->owner ^ owner) < TONN_CLASSES;
}

/* Ends the life of a block that only this timeline has used, and makes it the latest free of
 * `near`. The caller merges the one before, which this returns. */
TONN_INLINE tonn_ref tonn_pool_put_latest(tonn_pool *pool, tonn_stream_cache *near,
                                          const tonn_timeline *timeline, tonn_block *block,
                                          tonn_ref ref)
{
    tonn_ref earlier = near->latest;
    pool->live_bytes -= block->requested;
    pool->live_block_bytes -= block->size;
    block->owner = tonn_owner_heap(block->owner);
    block->epoch = timeline->epoch;
    near->latest = ref;
    return earlier;
}

#endif
