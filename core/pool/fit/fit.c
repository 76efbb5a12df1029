/* The order of choice is the stream's own free blocks, the common ones, and then an empty slab. A
 * remapping pool chooses by address alone, whichever pages are mapped. So repeated work lands where
 * it did before, and finds its pages there. */
#include "pool/fit/fit.h"
#include "pool/pages/pages.h"
#include "pool/slabs/slabs.h"

enum {
    MOST_LOOKS = 48,
    REQUESTS_PER_LOAN = 4
};

tonn_need tonn_need_of(const tonn_pool *pool, tonn_stream_cache *cache, uint64_t size,
                       uint64_t alignment)
{
    uint64_t unit = pool->settings.alignment_bytes;
    tonn_need need = {.cache = cache, .size = size, .alignment = tonn_max(alignment, unit)};
    need.padded = size + need.alignment - unit;
    need.size_class = tonn_pool_class_of(pool, tonn_min(need.padded, TONN_MOST_LIMIT_BYTES));
    return need;
}

static bool is_usable(const tonn_pool *pool, const tonn_need *need, tonn_ref ref)
{
    uint32_t owner = tonn_pool_block(pool, ref)->owner;
    return owner == need->cache->heaps[need->size_class].owner ||
           owner == pool->common->heaps[need->size_class].owner;
}

/* A stream's blocks do not merge with common ones, but adjacent ones can serve a request together.
 * Returns the first block of the shortest such run that is large enough. */
static tonn_ref find_run(const tonn_pool *pool, const tonn_need *need, bool thoroughly)
{
    const tonn_heap *own = &need->cache->heaps[need->size_class];
    tonn_ref best = 0;
    uint64_t best_bytes = UINT64_MAX;
    size_t looks = 0;
    for (tonn_ref ref = tonn_heap_last(own); ref && (thoroughly ? !best : looks < MOST_LOOKS);
         ref = tonn_heap_previous(own, &pool->blocks, ref)) {
        tonn_ref first = ref;
        for (size_t back = 0; back < MOST_LOOKS; back++, looks++) {
            if (!is_usable(pool, need, tonn_pool_block(pool, first)->prev))
                break;
            first = tonn_pool_block(pool, first)->prev;
        }
        /* A longer run is measured from one of its earlier blocks. */
        if (is_usable(pool, need, tonn_pool_block(pool, first)->prev))
            continue;
        uint64_t bytes = 0;
        for (tonn_ref each = first; bytes < need->padded && is_usable(pool, need, each); looks++) {
            bytes += tonn_pool_block(pool, each)->size;
            each = tonn_pool_block(pool, each)->next;
        }
        if (bytes >= need->padded && bytes < best_bytes) {
            best = first;
            best_bytes = bytes;
        }
    }
    return best;
}

static tonn_ref find_in(const tonn_pool *pool, const tonn_stream_cache *cache,
                        const tonn_need *need, bool thoroughly)
{
    const tonn_heap *heap = &cache->heaps[need->size_class];
    return thoroughly ? tonn_heap_search(heap, &pool->blocks, need->padded)
                      : tonn_heap_find(heap, &pool->blocks, need->padded);
}

static bool ends_zone(const tonn_pool *pool, tonn_ref ref)
{
    return pool->pages && tonn_pool_block(pool, ref)->next == tonn_pool_region(pool, ref)->anchor;
}

tonn_fit tonn_fit_find(tonn_pool *pool, const tonn_need *need, bool thoroughly)
{
    tonn_stream_cache *cache = need->cache;
    tonn_cache_flush(pool, cache);
    tonn_cache_flush(pool, pool->common);
    bool has_own = cache != pool->common && cache->heaps[need->size_class].summary;
    tonn_ref ref = has_own ? find_in(pool, cache, need, thoroughly) : 0;
    if (ref)
        return tonn_fit_in(pool, need, ref);
    ref = find_in(pool, pool->common, need, thoroughly);
    if (ref && has_own) {
        tonn_ref run = ends_zone(pool, ref) ? find_run(pool, need, thoroughly) : 0;
        tonn_ref prev = tonn_pool_block(pool, ref)->prev;
        ref = run ? run : is_usable(pool, need, prev) ? prev : ref;
    }
    if (!ref && has_own)
        ref = find_run(pool, need, thoroughly);
    if (!ref && !pool->settings.page_bytes && need->size_class == TONN_CLASS_LARGE)
        return tonn_slabs_choose(pool, need);
    return tonn_fit_in(pool, need, ref);
}

bool tonn_fit_try_use(tonn_pool *pool, const tonn_need *need, tonn_fit fit)
{
    return fit.first &&
           (!pool->pages ||
            tonn_pages_try_use(pool->pages, tonn_pages_under(pool, fit.start, need->size)));
}

/* Finds any block with memory behind it that holds the request, even one smaller than `padded`. */
static tonn_fit find_backed(tonn_pool *pool, const tonn_need *need, const tonn_heap *heap)
{
    if (pool->pages) {
        tonn_fit fit = tonn_fit_cheapest(pool, need, heap, (tonn_fit){0});
        return tonn_fit_try_use(pool, need, fit) ? fit : (tonn_fit){0};
    }
    for (tonn_ref ref = tonn_heap_first(heap, need->size); ref;
         ref = tonn_heap_next(heap, &pool->blocks, ref)) {
        tonn_fit fit = tonn_fit_in(pool, need, ref);
        if (fit.start + need->size <= tonn_block_end(tonn_pool_block(pool, ref)))
            return fit;
    }
    return (tonn_fit){0};
}

tonn_fit tonn_fit_find_anywhere(tonn_pool *pool, const tonn_need *need)
{
    tonn_fit fit = {0};
    tonn_cache_flush(pool, need->cache);
    tonn_cache_flush(pool, pool->common);
    for (unsigned kind = 0; !fit.first && kind < TONN_CLASSES; kind++) {
        fit = find_backed(pool, need, &pool->common->heaps[kind]);
        if (!fit.first && need->cache != pool->common)
            fit = find_backed(pool, need, &need->cache->heaps[kind]);
    }
    return fit;
}

static tonn_ref take(tonn_pool *pool, const tonn_need *need, tonn_fit fit)
{
    tonn_ref ref = fit.first, taken = 0;
    uint64_t end =
        fit.fills_slab ? tonn_block_end(tonn_pool_block(pool, ref)) : fit.start + need->size;
    if (tonn_owner_heap(tonn_pool_block(pool, ref)->owner) == TONN_HEAP_WHOLE)
        return tonn_slab_open(pool, ref, need->size_class, fit.start, end);
    uint64_t epoch = 0;
    for (uint64_t at = fit.start; at < end;) {
        const tonn_block *block = tonn_pool_block(pool, ref);
        uint64_t piece_end = tonn_min(tonn_block_end(block), end);
        if (piece_end <= at) {
            ref = block->next;
            continue;
        }
        if (tonn_owner_cache(block->owner))
            epoch = tonn_max(epoch, block->epoch);
        tonn_ref piece =
            tonn_heap_extract(tonn_pool_heap_of(pool, ref), &pool->blocks, ref, at, piece_end - at);
        if (taken)
            tonn_block_absorb_next(&pool->blocks, taken);
        else
            taken = piece;
        ref = tonn_pool_block(pool, taken)->next;
        at = piece_end;
    }
    tonn_pool_block(pool, taken)->epoch = epoch;
    return taken;
}

tonn_ref tonn_fit_take(tonn_pool *pool, const tonn_need *need, tonn_fit fit)
{
    tonn_ref taken = take(pool, need, fit);
    if (need->growth_room)
        tonn_growth_room_keep(pool, need, taken);
    return taken;
}

void tonn_fit_put_back(tonn_pool *pool, const tonn_need *need, tonn_ref ref)
{
    bool has_finished =
        tonn_timeline_passed(need->cache->timeline, tonn_pool_block(pool, ref)->epoch);
    tonn_cache_put(pool, has_finished ? pool->common : need->cache, ref);
}

tonn_ref tonn_fit_take_cached(tonn_pool *pool, tonn_stream_cache *cache, uint64_t size)
{
    tonn_need need = tonn_need_of(pool, cache, size, 0);
    tonn_growth_room_add(pool, &need);
    tonn_fit fit = tonn_fit_find(pool, &need, false);
    return fit.first && tonn_blocks_ensure(&pool->blocks, 2) && tonn_fit_try_use(pool, &need, fit)
               ? tonn_fit_take(pool, &need, fit)
               : 0;
}

void tonn_fit_borrow(tonn_pool *pool, const tonn_need *need)
{
    uint64_t unit = pool->pages ? pool->settings.page_bytes : pool->slabs.small_bytes;
    uint64_t bytes = tonn_round_up(REQUESTS_PER_LOAN * need->padded, unit);
    /* In a slab, a multiple of the request lets more such requests fill it with no remainder. */
    bytes -= pool->pages ? 0 : bytes % need->padded;
    tonn_need loan = tonn_need_of(pool, need->cache, bytes, pool->settings.page_bytes);
    tonn_stream_cache *lender = pool->common;
    tonn_fit fit = find_backed(pool, &loan, &lender->heaps[TONN_CLASS_LARGE]);
    if (!fit.first)
        fit = find_backed(pool, &loan, &(lender = need->cache)->heaps[TONN_CLASS_LARGE]);
    if (!fit.first || !tonn_blocks_ensure(&pool->blocks, 2))
        return;
    tonn_ref ref = tonn_fit_take(pool, &loan, fit);
    tonn_pool_block(pool, ref)->owner = need->size_class;
    pool->has_borrowed = true;
    tonn_cache_put(pool, lender, ref);
}

void tonn_fit_return_borrowed(tonn_pool *pool)
{
    tonn_cache_flush(pool, pool->common);
    for (unsigned kind = 0; pool->has_borrowed && kind < TONN_CLASS_LARGE; kind++) {
        tonn_heap *heap = &pool->common->heaps[kind];
        for (tonn_ref ref = tonn_heap_first(heap, 0), next; ref; ref = next) {
            next = tonn_heap_next(heap, &pool->blocks, ref);
            if (tonn_pool_region(pool, ref)->size_class != TONN_CLASS_LARGE)
                continue;
            tonn_heap_remove(heap, &pool->blocks, ref);
            tonn_pool_block(pool, ref)->owner = TONN_CLASS_LARGE;
            tonn_cache_put(pool, pool->common, ref);
        }
    }
}
