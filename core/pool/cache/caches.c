/* Making a stream's cache, and putting free blocks in it. */
#include "pool/cache/cache.h"

static tonn_stream_cache *add_cache(tonn_pool *pool, tonn_timeline *timeline)
{
    while (pool->cache_count <= timeline->slot) {
        tonn_stream_cache **caches = tonn_array_grow(
            pool->caches, pool->cache_count, &pool->cache_capacity, sizeof(tonn_stream_cache *));
        if (!caches)
            return NULL;
        pool->caches = caches;
        caches[pool->cache_count++] = NULL;
    }
    tonn_stream_cache *cache = calloc(1, sizeof *cache);
    if (!cache)
        return NULL;
    uint32_t slot_bits = timeline->slot << TONN_OWNER_CACHE_SHIFT;
    cache->timeline = timeline;
    cache->live_owner = TONN_OWNER_LIVE | slot_bits;
    for (uint32_t kind = 0; kind < TONN_HEAP_KINDS; kind++)
        cache->heaps[kind].owner = TONN_OWNER_FREE | slot_bits | kind;
    pool->caches[timeline->slot] = cache;
    cache->synced_at = pool->allocation_count;
    cache->drained_count = pool->drained_count;
    if (!timeline->slot)
        pool->common = cache->next = cache->prev = cache;
    return cache;
}

tonn_stream_cache *tonn_pool_cache(tonn_pool *pool, tonn_timeline *timeline)
{
    tonn_stream_cache *cache = tonn_cache_of(pool, timeline);
    if (cache)
        return cache;
    /* The common cache exists whenever any other does. */
    if (timeline->slot && !pool->common && !add_cache(pool, &pool->no_work))
        return NULL;
    return add_cache(pool, timeline);
}

bool tonn_fast_path_init(tonn_fast_path *path, tonn_pool *pool, tonn_timeline *timeline)
{
    *path = (tonn_fast_path){
        .pool = pool, .cache = tonn_pool_cache(pool, timeline), .owner = UINT32_MAX};
    if (path->cache)
        path->cache->is_user = true;
    return path->cache != NULL;
}

void tonn_fast_path_set_open(tonn_fast_path *path, bool is_open)
{
    path->most_bytes = is_open ? path->pool->limits->limit_bytes : 0;
    path->owner = is_open ? path->cache->live_owner : UINT32_MAX;
}

void tonn_cache_enlist(tonn_pool *pool, tonn_stream_cache *cache)
{
    if (cache->next)
        return;
    cache->next = pool->common;
    cache->prev = pool->common->prev;
    cache->prev->next = cache->next->prev = cache;
}

void tonn_cache_put(tonn_pool *pool, tonn_stream_cache *cache, tonn_ref ref)
{
    const tonn_block *block = tonn_pool_block(pool, ref);
    assert(block->owner < TONN_HEAP_KINDS);
    /* Merging the last freed block assumes that it is the newest in its heap, so it goes first. */
    tonn_cache_flush(pool, cache);
    tonn_cache_enlist(pool, cache);
    tonn_heap_add(&cache->heaps[block->owner], &pool->blocks, ref);
    if (tonn_block_is_alone(block))
        tonn_cache_on_empty_slab(pool, cache, ref);
}
