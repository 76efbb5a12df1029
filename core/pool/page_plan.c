/* Remapping's choices: where a request should go, and whose pages it should get. */
#include "pool/parts.h"

static uint64_t end_of(const tonn_block *block)
{
    return block->offset + block->size;
}

static uint64_t pages_between(uint64_t start, uint64_t end, uint64_t page)
{
    start = tonn_round_up(start, page);
    end = tonn_round_down(end, page);
    return end > start ? end - start : 0;
}

uint64_t tonn_pages_inside(const tonn_pool *pool, const tonn_block *block)
{
    return pages_between(block->offset, end_of(block), pool->settings.page_bytes);
}

/* Prices the site of `size` that starts with block `from`, or with `backward` ends with it, and
 * keeps it if it beats `best`. */
static void consider(const tonn_pool *pool, uint32_t free_owner, tonn_ref from, bool backward,
                     uint64_t size, tonn_site *best)
{
    uint64_t page = pool->settings.page_bytes;
    const tonn_block *block = tonn_pool_block(pool, from);
    if (backward && end_of(block) < size)
        return;
    tonn_site site = {.first = from, .start = backward ? end_of(block) - size : block->offset};
    site.end = site.start + size;
    for (tonn_ref ref = from;; ref = backward ? block->prev : block->next) {
        block = tonn_pool_block(pool, ref);
        if (block->owner != free_owner && block->owner != TONN_OWNER_HOLE)
            return;
        uint64_t start = tonn_max(tonn_round_down(site.start, page), block->offset);
        uint64_t end = tonn_min(tonn_round_up(site.end, page), end_of(block));
        *(block->owner == TONN_OWNER_HOLE ? &site.missing_bytes : &site.idle_bytes) +=
            pages_between(start, end, page);
        if (site.missing_bytes > best->missing_bytes)
            return;
        if (backward)
            site.first = ref;
        if (backward ? block->offset <= site.start : end_of(block) >= site.end)
            break;
    }
    if (site.missing_bytes < best->missing_bytes || site.start < best->start)
        *best = site;
}

bool tonn_pages_choose_site(const tonn_pool *pool, const tonn_lane *lane, uint64_t size,
                            tonn_site *out)
{
    *out = (tonn_site){.missing_bytes = UINT64_MAX};
    uint32_t free_owner = lane->heaps[TONN_HEAP_MAIN].owner;
    const tonn_heap *holes = pool->pages.holes;
    for (tonn_ref ref = holes ? tonn_heap_first(holes, 0) : 0; ref;
         ref = tonn_heap_next(holes, &pool->blocks, ref)) {
        const tonn_block *hole = tonn_pool_block(pool, ref);
        bool free_before = tonn_pool_block(pool, hole->prev)->owner == free_owner;
        consider(pool, free_owner, free_before ? hole->prev : ref, false, size, out);
        if (tonn_pool_block(pool, hole->next)->owner == free_owner)
            consider(pool, free_owner, hole->next, true, size, out);
    }
    return out->first != 0;
}

uint64_t tonn_pages_idle_bytes(const tonn_pool *pool, const tonn_lane *lane, uint64_t enough)
{
    const tonn_heap *heap = &lane->heaps[TONN_HEAP_MAIN];
    uint64_t idle = 0;
    for (tonn_ref ref = pool->pages.range ? tonn_heap_first(heap, pool->settings.page_bytes) : 0;
         ref && idle < enough; ref = tonn_heap_next(heap, &pool->blocks, ref))
        idle += tonn_pages_inside(pool, tonn_pool_block(pool, ref));
    return idle;
}

static bool is_victim(const tonn_pool *pool, const tonn_lane *lane, tonn_ref ref,
                      bool finished_only)
{
    const tonn_block *block = tonn_pool_block(pool, ref);
    return tonn_pages_inside(pool, block) &&
           (!finished_only || tonn_timeline_passed(lane->timeline, block->epoch));
}

tonn_ref tonn_pages_choose_victim(const tonn_pool *pool, const tonn_lane *lane, uint64_t bytes,
                                  bool finished_only)
{
    const tonn_heap *heap = &lane->heaps[TONN_HEAP_MAIN];
    (void)bytes;
    tonn_ref ref = tonn_heap_first(heap, pool->settings.page_bytes);
    while (ref && !is_victim(pool, lane, ref, finished_only))
        ref = tonn_heap_next(heap, &pool->blocks, ref);
    return ref;
}
