/* A free block that covers its whole slab: filing it, finding it, and retiring it. */
#include "pool/cache/cache.h"

void tonn_cache_on_empty_slab(tonn_pool *pool, tonn_stream_cache *cache, tonn_ref ref)
{
    tonn_region *region = tonn_pool_region(pool, ref);
    tonn_block *block = tonn_pool_block(pool, ref);
    unsigned kind = tonn_owner_heap(block->owner);
    region->last_use = pool->allocation_count;
    if (region->kind != TONN_REGION_LARGE || kind == TONN_HEAP_WHOLE)
        return;
    pool->slabs.at_risk_bytes -= region->is_at_risk ? region->bytes : 0;
    region->is_at_risk = false;
    pool->slabs.empty_bytes += region->bytes;
    tonn_heap *whole = &cache->heaps[TONN_HEAP_WHOLE];
    tonn_heap_unlink(&cache->heaps[kind], pool->blocks.table, block);
    block->owner = whole->owner;
    tonn_heap_link(whole, pool->blocks.table, ref, block->bin);
}

tonn_ref tonn_cache_next_empty_slab(const tonn_pool *pool, tonn_ref ref)
{
    const tonn_heap *heaps = pool->common->heaps;
    /* Of the classes' heaps it looks only at blocks that are as large as a slab. */
    uint64_t least = pool->slabs.least_shared_bytes;
    unsigned kind = ref ? tonn_owner_heap(tonn_pool_block(pool, ref)->owner) : TONN_HEAP_WHOLE;
    ref = ref ? tonn_heap_next(&heaps[kind], &pool->blocks, ref) : tonn_heap_first(&heaps[kind], 0);
    for (;;) {
        while (ref && !tonn_block_is_alone(tonn_pool_block(pool, ref)))
            ref = tonn_heap_next(&heaps[kind], &pool->blocks, ref);
        if (ref || !least || kind-- == 0)
            return ref;
        ref = tonn_heap_first(&heaps[kind], least);
    }
}

void tonn_cache_retire_slab(tonn_pool *pool, tonn_ref ref)
{
    tonn_region *region = tonn_pool_region(pool, ref);
    if (tonn_pool_block(pool, ref)->owner & TONN_OWNER_FREE)
        tonn_cache_remove(pool, ref);
    assert(!tonn_block_state(tonn_pool_block(pool, ref)) &&
           tonn_block_is_alone(tonn_pool_block(pool, ref)));
    if (region->kind != TONN_REGION_PRIVATE)
        pool->slabs.class_bytes[region->size_class] -= region->bytes;
    pool->slabs.empty_bytes -= region->kind == TONN_REGION_LARGE ? region->bytes : 0;
    tonn_region_remove(&pool->regions, &pool->blocks, region);
    if (!region->memory.handle && !region->mapping) {
        free(region);
        return;
    }
    if (region->mapping && !region->is_tail)
        region->bytes = region->mapping->count * region->mapping->page_bytes;
    region->next_retired = pool->releaser.retired;
    pool->releaser.retired = region;
    pool->releaser.retired_bytes += region->bytes;
}
