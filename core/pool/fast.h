/* Taking and returning a block with no driver call, and with the lock held throughout. A block
 * that is in a caller's hands has only its size class for an owner. */
#ifndef TONN_POOL_FAST_H
#define TONN_POOL_FAST_H

#include "pool/state.h"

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
    tonn_limits *limits = pool->limits;
    limits->live_bytes += bytes;
    if (TONN_UNLIKELY(limits->live_bytes > limits->peak_live_bytes))
        limits->peak_live_bytes = limits->live_bytes;
    limits->allocation_count++;
    return id;
}

/* The rest is for the pool's callers. Allocating and freeing each have two steps, so that a caller
 * can keep the rarer second one out of line, and needs no stack frame for the first. */

/* Whether the path is open to the request, and only counters will change in its budgets. */
TONN_INLINE bool tonn_fast_admits(const tonn_fast_path *path, uint64_t bytes,
                                  const tonn_budget *budget)
{
    if (TONN_UNLIKELY(bytes - 1 >= path->most_bytes))
        return false;
    for (; TONN_UNLIKELY(budget != NULL); budget = budget->parent)
        if (budget->live_bytes + bytes > budget->calm_bytes)
            return false;
    return true;
}

TONN_INLINE uint64_t tonn_fast_issue(const tonn_fast_path *path, const tonn_timeline *timeline,
                                     tonn_block *block, uint64_t bytes, tonn_budget *budget)
{
    if (TONN_UNLIKELY(budget != NULL)) {
        block->owner |= TONN_OWNER_BUDGETED;
        block->budget = budget;
        budget->allocation_count++;
        for (; budget; budget = budget->parent)
            budget->live_bytes += bytes;
    }
    return tonn_pool_issue(path->pool, block, path->owner, timeline->epoch, bytes);
}

/* For a request that is admitted, these store the id of a new block and return true. The first
 * takes the latest free if that has just this size, and the second searches the cache. */
TONN_INLINE bool tonn_fast_alloc_latest(const tonn_fast_path *path, const tonn_timeline *timeline,
                                        uint64_t bytes, tonn_budget *budget, uint64_t *id)
{
    tonn_pool *pool = path->pool;
    tonn_stream_cache *near = tonn_cache_nearest(pool, path->cache, timeline);
    tonn_block *latest = tonn_block_at(&pool->blocks, near->latest);
    if (latest->size != tonn_round_up(bytes, pool->settings.alignment_bytes))
        return false;
    near->latest = 0;
    *id = tonn_fast_issue(path, timeline, latest, bytes, budget);
    return true;
}

TONN_INLINE bool tonn_fast_alloc_from_heap(const tonn_fast_path *path,
                                           const tonn_timeline *timeline, uint64_t bytes,
                                           tonn_budget *budget, uint64_t *id)
{
    tonn_pool *pool = path->pool;
    tonn_ref ref =
        tonn_pool_take_from_heap(pool, path->cache, tonn_cache_nearest(pool, path->cache, timeline),
                                 tonn_round_up(bytes, pool->settings.alignment_bytes));
    if (TONN_UNLIKELY(!ref))
        return false;
    *id = tonn_fast_issue(path, timeline, tonn_block_at(&pool->blocks, ref), bytes, budget);
    return true;
}

/* Whether the id names a live block that only this stream has used, that has no label or other
 * note, and whose slot has generations left. */
TONN_INLINE bool tonn_fast_can_free(const tonn_fast_path *path, uint64_t id)
{
    const tonn_blocks *blocks = &path->pool->blocks;
    if (TONN_UNLIKELY(tonn_id_ref(id) >= blocks->used_bytes))
        return false;
    const tonn_block *block = tonn_block_at(blocks, tonn_id_ref(id));
    return TONN_LIKELY(block->id == id && id < TONN_LAST_GENERATION &&
                       ((block->owner & ~(uint32_t)TONN_OWNER_BUDGETED) ^ path->owner) <
                           TONN_CLASSES);
}

/* What a free has left for tonn_fast_finish_free to do. Nothing, if `cache` is NULL. */
typedef struct tonn_fast_rest {
    tonn_stream_cache *cache;
    tonn_ref earlier;
} tonn_fast_rest;

/* Frees such a block. It stays unmerged, as the latest free of the nearest cache. */
TONN_INLINE tonn_fast_rest tonn_fast_free(const tonn_fast_path *path, const tonn_timeline *timeline,
                                          uint64_t id)
{
    tonn_pool *pool = path->pool;
    tonn_block *block = tonn_block_at(&pool->blocks, tonn_id_ref(id));
    uint64_t bytes = block->requested;
    if (TONN_UNLIKELY(block->owner & TONN_OWNER_BUDGETED))
        for (tonn_budget *budget = block->budget; budget; budget = budget->parent)
            budget->live_bytes -= bytes;
    tonn_stream_cache *near = tonn_cache_nearest(pool, path->cache, timeline);
    tonn_ref earlier = near->latest;
    pool->limits->live_bytes -= bytes;
    pool->live_bytes -= bytes;
    pool->live_block_bytes -= block->size;
    block->owner = tonn_owner_heap(block->owner);
    block->epoch = timeline->epoch;
    near->latest = tonn_id_ref(id);
    return (tonn_fast_rest){earlier || !near->next ? near : NULL, earlier};
}

TONN_INLINE void tonn_fast_finish_free(tonn_pool *pool, tonn_fast_rest rest)
{
    if (rest.earlier)
        tonn_cache_merge(pool, rest.cache, rest.earlier);
    else
        tonn_cache_enlist(pool, rest.cache);
}

#endif
