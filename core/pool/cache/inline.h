/* The operations on stream caches that are inlined into the fast path. */
#ifndef TONN_POOL_CACHE_INLINE_H
#define TONN_POOL_CACHE_INLINE_H

#include "pool/state.h"

/* Adds a cache to the ring of those that have pending frees. */
void tonn_cache_enlist(tonn_pool *pool, tonn_stream_cache *cache);
/* Call it when a free block has become the only block of its region. */
void tonn_cache_on_empty_slab(tonn_pool *pool, tonn_stream_cache *cache, tonn_ref ref);
/* In fit/fit.c. It searches all the cached memory that the stream may use now. 0 if none fits. */
tonn_ref tonn_fit_take_cached(tonn_pool *pool, tonn_stream_cache *cache, uint64_t size);

/* `size` is a multiple of the pool's alignment, and not much more than its limit. */
TONN_INLINE unsigned tonn_pool_class_of(const tonn_pool *pool, uint64_t size)
{
    return pool->classes[tonn_highest_bit(size - 1)];
}

/* The cache that a stream uses first. What an idle stream frees is safe for every other, so it uses
 * the common cache, and any number of idle streams fit as well as one. */
TONN_INLINE tonn_stream_cache *tonn_cache_preferred(tonn_pool *pool, tonn_stream_cache *cache,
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

/* Moves a block that was the cache's last freed one into its heap. */
TONN_INLINE void tonn_cache_merge(tonn_pool *pool, tonn_stream_cache *cache, tonn_ref ref)
{
    const tonn_block *block = tonn_pool_block(pool, ref);
    assert(block->owner < TONN_CLASSES);
    tonn_heap_add_newest(tonn_cache_heap(cache, block->owner), &pool->blocks, ref);
    if (TONN_UNLIKELY(tonn_block_is_alone(block)))
        tonn_cache_on_empty_slab(pool, cache, ref);
}

TONN_INLINE void tonn_cache_flush(tonn_pool *pool, tonn_stream_cache *cache)
{
    tonn_ref last_freed = cache->last_freed;
    if (last_freed) {
        cache->last_freed = 0;
        tonn_cache_merge(pool, cache, last_freed);
    }
}

/* Takes a detached block of `size` bytes for the stream of `cache`; 0 if none is cached. */
TONN_INLINE tonn_ref tonn_pool_take_from_heap(tonn_pool *pool, tonn_stream_cache *cache,
                                              tonn_stream_cache *preferred, uint64_t size)
{
    tonn_blocks *blocks = &pool->blocks;
    tonn_cache_flush(pool, preferred);
    unsigned size_class = tonn_pool_class_of(pool, size);
    tonn_heap *heap = tonn_cache_heap(preferred, size_class);
    tonn_ref ref = tonn_heap_find(heap, blocks, size);
    if (TONN_UNLIKELY(
            !ref || !blocks->first_unused ||
            !tonn_page_marks_try_use(&pool->marks, tonn_block_at(blocks, ref)->offset, size)))
        return tonn_fit_take_cached(pool, cache, size);
    ref = tonn_heap_carve(heap, blocks, ref, size);
    tonn_block_at(blocks, ref)->owner = size_class;
    return ref;
}

/* Makes a detached block live, and returns its new id. */
TONN_INLINE uint64_t tonn_pool_issue(tonn_pool *pool, tonn_block *block, uint32_t owner,
                                     uint64_t epoch, uint64_t bytes)
{
    assert(!tonn_block_state(block) && bytes <= block->size);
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
    tonn_limits *limits = pool->limits;
    limits->live_bytes += bytes;
    if (TONN_UNLIKELY(limits->live_bytes > limits->peak_live_bytes))
        limits->peak_live_bytes = limits->live_bytes;
    limits->allocation_count++;
    return id;
}

#endif
