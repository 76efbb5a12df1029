/* How much memory live blocks keep from going back to the driver. It visits every block. */
#include "pool/pages/pages.h"

static uint64_t pinned_in_zone(const tonn_pool *pool, const tonn_region *zone)
{
    uint64_t pinned = 0, counted_until = 0;
    for (tonn_ref ref = tonn_region_first(zone, &pool->blocks); ref != zone->anchor;) {
        const tonn_block *block = tonn_pool_block(pool, ref);
        ref = block->next;
        if (!tonn_block_pins_memory(block))
            continue;
        tonn_page_run pages = tonn_pages_under(pool, block->offset, block->size);
        uint64_t end = tonn_pages_group_of(pool->pages, pages.end - 1).end;
        pinned +=
            end - tonn_max(tonn_pages_group_of(pool->pages, pages.first).first, counted_until);
        counted_until = end;
    }
    return pinned * pool->settings.page_bytes;
}

static void survey_slab(const tonn_pool *pool, const tonn_region *slab, tonn_pool_occupancy *sum)
{
    uint64_t live_end = 0, gap = 0;
    for (tonn_ref ref = tonn_region_first(slab, &pool->blocks); ref != slab->anchor;) {
        const tonn_block *block = tonn_pool_block(pool, ref);
        ref = block->next;
        if (tonn_block_pins_memory(block)) {
            gap = tonn_max(gap, block->offset - live_end);
            live_end = tonn_block_end(block);
        }
    }
    if (!live_end)
        return;
    if (slab->mapping && slab->kind == TONN_REGION_PRIVATE) {
        sum->pinned_bytes += live_end;
        return;
    }
    sum->pinned_bytes += slab->bytes;
    sum->largest_gap_bytes =
        tonn_max(sum->largest_gap_bytes, tonn_max(gap, slab->bytes - live_end));
}

tonn_pool_occupancy tonn_pool_survey(const tonn_pool *pool)
{
    tonn_pool_check(pool);
    tonn_pool_occupancy sum = {0};
    for (size_t i = 0; pool->phase != TONN_POOL_PAUSED && i < pool->regions.count; i++) {
        const tonn_region *region = pool->regions.items[i];
        if (region && region->kind == TONN_REGION_RANGE)
            sum.pinned_bytes += pinned_in_zone(pool, region);
        else if (region && region->kind != TONN_REGION_WRAPPED)
            survey_slab(pool, region, &sum);
    }
    return sum;
}
