/* Room for a buffer to grow. A buffer that is replaced by ever larger ones leaves pending blocks
 * that are each a little too small. Those of different streams lie between one another and never
 * merge, so a host that runs ahead would fill the device. A request that has just outgrown its
 * stream's blocks therefore takes extra room after its own block, which the stream keeps. */
#include "pool/fit/fit.h"
#include "pool/footprint/footprint.h"

/* Divisors of the request. */
enum {
    OUTGROWN_BY = 8,
    ROOM_OF_REQUEST = 2
};

static uint64_t largest_in(const tonn_pool *pool, const tonn_heap *heap)
{
    return heap->summary ? tonn_pool_block(pool, tonn_heap_last(heap))->size : 0;
}

static bool has_outgrown_own(tonn_pool *pool, const tonn_need *need)
{
    const tonn_heap *heaps = need->cache->heaps;
    tonn_cache_flush(pool, need->cache);
    uint64_t size = need->padded, largest = largest_in(pool, &heaps[need->size_class]);
    if (need->size_class == TONN_CLASS_LARGE)
        largest = tonn_max(largest, largest_in(pool, &heaps[TONN_HEAP_WHOLE]));
    return largest < size && largest >= size - size / OUTGROWN_BY;
}

void tonn_growth_room_add(tonn_pool *pool, tonn_need *need)
{
    bool has_several_pending = pool->common->next != pool->common->prev;
    if (!has_several_pending || need->cache == pool->common || !has_outgrown_own(pool, need))
        return;
    uint64_t size = need->padded;
    uint64_t growth_room = tonn_round_down(size / ROOM_OF_REQUEST, pool->settings.alignment_bytes);
    if (size + growth_room > tonn_pool_room(pool) ||
        (!pool->pages && size + growth_room > pool->settings.largest_allocation_bytes) ||
        tonn_footprint_is_near_limit(pool, tonn_footprint_peak(pool, size)))
        return;
    need->growth_room = growth_room;
    need->padded += growth_room;
}

void tonn_growth_room_keep(tonn_pool *pool, const tonn_need *need, tonn_ref taken)
{
    tonn_heap *common = &pool->common->heaps[need->size_class];
    tonn_ref next = tonn_pool_block(pool, taken)->next;
    if (tonn_pool_block(pool, next)->owner != common->owner ||
        !tonn_blocks_ensure(&pool->blocks, 2))
        return;
    const tonn_block *block = tonn_pool_block(pool, next);
    tonn_ref growth_room = tonn_heap_extract(common, &pool->blocks, next, block->offset,
                                             tonn_min(block->size, need->growth_room));
    tonn_pool_block(pool, growth_room)->epoch = need->cache->timeline->epoch;
    tonn_cache_put(pool, need->cache, growth_room);
}
