/* In a remapping pool, the search for the place that lacks the fewest pages. */
#include "pool/fit/fit.h"
#include "pool/pages/pages.h"

typedef struct fit_search {
    const tonn_pool *pool;
    const tonn_need *need;
    tonn_fit best;
    uint64_t missing_count;
} fit_search;

static void consider(fit_search *search, tonn_fit fit)
{
    const tonn_pool *pool = search->pool;
    uint64_t missing = tonn_pages_count_missing(
        pool->pages, tonn_pages_under(pool, fit.start, search->need->size));
    if (missing < search->missing_count) {
        search->best = fit;
        search->missing_count = missing;
    }
}

/* Tries the request at `start`, or as near to there as the block and the alignment allow. */
static void consider_at(fit_search *search, tonn_ref ref, uint64_t start)
{
    const tonn_need *need = search->need;
    const tonn_block *block = tonn_pool_block(search->pool, ref);
    uint64_t base = (uintptr_t)search->pool->pages->range.address;
    uint64_t last = tonn_round_down(base + tonn_block_end(block) - need->size, need->alignment);
    uint64_t address = tonn_min(tonn_round_up(base + start, need->alignment), last);
    if (address >= base + block->offset)
        consider(search, (tonn_fit){.first = ref, .start = address - base});
}

tonn_fit tonn_fit_cheapest(const tonn_pool *pool, const tonn_need *need, const tonn_heap *heap,
                           tonn_fit known)
{
    enum {
        MOST_PLACES = 128
    };
    fit_search search = {pool, need, known, UINT64_MAX};
    if (known.first)
        consider(&search, known);
    unsigned places = 0;
    for (tonn_ref ref = tonn_heap_first(heap, need->size);
         ref && search.missing_count && places < MOST_PLACES;
         ref = tonn_heap_next(heap, &pool->blocks, ref)) {
        const tonn_block *block = tonn_pool_block(pool, ref);
        if (block->size < need->size)
            continue;
        places++;
        consider_at(&search, ref, block->offset);
        tonn_page_run rest = tonn_pages_under(pool, block->offset, block->size);
        rest.end = tonn_min(rest.end, tonn_page_zone_of(pool->pages, rest.first)->top);
        /* Try the start of each later run of mapped pages too. */
        for (; search.missing_count && places < MOST_PLACES && rest.first < rest.end; places++) {
            rest.first = tonn_pages_next(pool->pages, rest, false);
            if ((rest.first = tonn_pages_next(pool->pages, rest, true)) < rest.end)
                consider_at(&search, ref, rest.first * pool->settings.page_bytes);
        }
    }
    return search.best;
}
