/* Remapping's sums: where a request needs the fewest pages, and how many lie idle. */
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

typedef struct site_search {
    const tonn_pool *pool;
    uint32_t free_owner;
    uint64_t size;
    uint64_t alignment;
    tonn_place best;
} site_search;

/* Prices the first site from the start of block `from` on, or with `backward` the last up to its
 * end, and keeps it if it is the best so far. */
static void consider(site_search *search, tonn_ref from, bool backward)
{
    const tonn_pool *pool = search->pool;
    tonn_place *best = &search->best;
    uint64_t page = pool->settings.page_bytes;
    uint64_t base = (uintptr_t)pool->pages.range->base;
    const tonn_block *block = tonn_pool_block(pool, from);
    if (backward && end_of(block) < search->size + search->alignment)
        return;
    uint64_t address = backward
                           ? tonn_round_down(base + end_of(block) - search->size, search->alignment)
                           : tonn_round_up(base + block->offset, search->alignment);
    tonn_place site = {.start = address - base, .end = address - base + search->size};
    for (tonn_ref ref = from;; ref = backward ? block->prev : block->next) {
        block = tonn_pool_block(pool, ref);
        if (block->owner != search->free_owner && block->owner != TONN_OWNER_HOLE)
            return;
        uint64_t start = tonn_max(tonn_round_down(site.start, page), block->offset);
        uint64_t end = tonn_min(tonn_round_up(site.end, page), end_of(block));
        *(block->owner == TONN_OWNER_HOLE ? &site.missing_bytes : &site.idle_bytes) +=
            pages_between(start, end, page);
        if (site.missing_bytes > best->missing_bytes)
            return;
        if (block->offset <= site.start)
            site.first = ref;
        if (backward ? block->offset <= site.start : end_of(block) >= site.end)
            break;
    }
    if (site.missing_bytes < best->missing_bytes || site.start < best->start)
        *best = site;
}

static void consider_hole(site_search *search, tonn_ref ref)
{
    const tonn_block *hole = tonn_pool_block(search->pool, ref);
    bool free_before = tonn_pool_block(search->pool, hole->prev)->owner == search->free_owner;
    consider(search, free_before ? hole->prev : ref, false);
    if (tonn_pool_block(search->pool, hole->next)->owner == search->free_owner)
        consider(search, hole->next, true);
}

/* Among very many holes, it settles for the best of those first seen. */
static void consider_holes(site_search *search, uint64_t least_bytes)
{
    enum {
        ENOUGH_HOLES = 128
    };
    const tonn_pool *pool = search->pool;
    size_t seen = 0;
    for (tonn_ref ref = tonn_heap_first(pool->pages.holes, least_bytes);
         ref && (seen++ < ENOUGH_HOLES || !search->best.first);
         ref = tonn_heap_next(pool->pages.holes, &pool->blocks, ref))
        consider_hole(search, ref);
}

bool tonn_pages_choose_site(const tonn_pool *pool, const tonn_lane *lane, uint64_t size,
                            uint64_t alignment, tonn_place *out)
{
    uint32_t free_owner = lane->heaps[TONN_HEAP_MAIN].owner;
    site_search search = {pool, free_owner, size, alignment, {.missing_bytes = UINT64_MAX}};
    if (pool->pages.holes) {
        if (pool->blocks.wilderness != TONN_NO_WILDERNESS)
            consider_hole(&search, pool->blocks.wilderness);
        consider_holes(&search, size);
        consider_holes(&search, 0);
    }
    *out = search.best;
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
