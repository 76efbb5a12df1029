/* Allocating and freeing with no driver call, and with the lock held throughout. Each has two
 * steps, so that a caller can keep the rarer second one out of line, and needs no stack frame for
 * the first. */
#ifndef TONN_POOL_FAST_H
#define TONN_POOL_FAST_H

#include "pool/cache/inline.h"

/* Whether the path is open to the request, and only counters will change in its budgets. */
TONN_INLINE bool tonn_fast_admits(const tonn_fast_path *path, uint64_t bytes,
                                  const tonn_budget *budget)
{
    tonn_pool_check(path->pool);
    if (TONN_UNLIKELY(bytes - 1 >= path->most_bytes))
        return false;
    for (; TONN_UNLIKELY(budget != NULL); budget = budget->parent)
        if (budget->live_bytes + bytes > budget->fast_limit_bytes)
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

/* Where the two steps of an allocation look, and for what. */
typedef struct tonn_fast_search {
    tonn_stream_cache *cache;
    uint64_t size;
} tonn_fast_search;

TONN_INLINE tonn_fast_search tonn_fast_search_for(const tonn_fast_path *path,
                                                  const tonn_timeline *timeline, uint64_t bytes)
{
    return (tonn_fast_search){tonn_cache_preferred(path->pool, path->cache, timeline),
                              tonn_round_up(bytes, path->pool->settings.alignment_bytes)};
}

/* For a request that is admitted, these store the id of a new block and return true. The first
 * takes the last freed block if that has exactly this size, and the second searches the cache. */
TONN_INLINE bool tonn_fast_alloc_last_freed(const tonn_fast_path *path,
                                            const tonn_timeline *timeline, tonn_fast_search search,
                                            uint64_t bytes, tonn_budget *budget, uint64_t *id)
{
    tonn_block *last_freed = tonn_pool_block(path->pool, search.cache->last_freed);
    if (last_freed->size != search.size)
        return false;
    search.cache->last_freed = 0;
    *id = tonn_fast_issue(path, timeline, last_freed, bytes, budget);
    return true;
}

TONN_INLINE bool tonn_fast_alloc_from_heap(const tonn_fast_path *path,
                                           const tonn_timeline *timeline, tonn_fast_search search,
                                           uint64_t bytes, tonn_budget *budget, uint64_t *id)
{
    tonn_ref ref = tonn_pool_take_from_heap(path->pool, path->cache, search.cache, search.size);
    if (TONN_UNLIKELY(!ref))
        return false;
    *id = tonn_fast_issue(path, timeline, tonn_pool_block(path->pool, ref), bytes, budget);
    return true;
}

/* Whether it is a live block that only this stream has used, that has no extra record, and whose
 * slot has generations left. `id` is its own. */
TONN_INLINE bool tonn_fast_owns(const tonn_fast_path *path, const tonn_block *block, uint64_t id)
{
    return id < TONN_LAST_GENERATION &&
           ((block->owner & ~(uint32_t)TONN_OWNER_BUDGETED) ^ path->owner) < TONN_CLASSES;
}

/* Whether the id names such a block. */
TONN_INLINE bool tonn_fast_can_free(const tonn_fast_path *path, uint64_t id)
{
    tonn_pool_check(path->pool);
    const tonn_blocks *blocks = &path->pool->blocks;
    if (TONN_UNLIKELY(tonn_id_ref(id) >= blocks->used_bytes))
        return false;
    const tonn_block *block = tonn_block_at(blocks, tonn_id_ref(id));
    return TONN_LIKELY(block->id == id && tonn_fast_owns(path, block, id));
}

/* Whether the pool's hints know of such a block that starts at the address. If so, stores its id.
 */
TONN_INLINE bool tonn_fast_find(const tonn_fast_path *path, const void *pointer, uint64_t *id)
{
    tonn_pool_check(path->pool);
    const tonn_block *block = tonn_pool_block(path->pool, *tonn_pool_hint(path->pool, pointer));
    *id = block->id;
    return TONN_LIKELY(tonn_fast_owns(path, block, *id) &&
                       tonn_block_address(path->pool, block) == pointer);
}

/* What a free has left for tonn_fast_finish_free to do. Nothing, if `cache` is NULL. */
typedef struct tonn_fast_rest {
    tonn_stream_cache *cache;
    tonn_ref earlier;
} tonn_fast_rest;

/* Frees such a block. It stays unmerged, as the last freed block of the preferred cache. */
TONN_INLINE tonn_fast_rest tonn_fast_free(const tonn_fast_path *path, const tonn_timeline *timeline,
                                          uint64_t id)
{
    tonn_pool *pool = path->pool;
    tonn_block *block = tonn_pool_block(pool, tonn_id_ref(id));
    assert(tonn_fast_can_free(path, id));
    uint64_t bytes = block->requested;
    if (TONN_UNLIKELY(block->owner & TONN_OWNER_BUDGETED))
        for (tonn_budget *budget = block->budget; budget; budget = budget->parent)
            budget->live_bytes -= bytes;
    tonn_stream_cache *preferred = tonn_cache_preferred(pool, path->cache, timeline);
    tonn_ref earlier = preferred->last_freed;
    pool->limits->live_bytes -= bytes;
    pool->live_bytes -= bytes;
    pool->live_block_bytes -= block->size;
    block->owner = tonn_owner_heap(block->owner);
    block->epoch = timeline->epoch;
    preferred->last_freed = tonn_id_ref(id);
    return (tonn_fast_rest){earlier || !preferred->next ? preferred : NULL, earlier};
}

TONN_INLINE void tonn_fast_finish_free(tonn_pool *pool, tonn_fast_rest rest)
{
    if (rest.earlier)
        tonn_cache_merge(pool, rest.cache, rest.earlier);
    else
        tonn_cache_enlist(pool, rest.cache);
}

#endif
