/* Choosing a slab for a request, and the size of a new one. A few large slabs fit changing sizes
 * best and need no driver call, but one live block pins its whole slab. So blocks share a large
 * slab only while the most that this could waste leaves enough of the limit. Otherwise a block
 * fills its slab. */
#include "pool/footprint/footprint.h"
#include "pool/slabs/slabs.h"

enum {
    MOST_LOOKS = 8,
    MANY_REQUESTS = 32,
    PILE_PER_REQUEST = 2
};

/* Divisors: A_OF_B means that A is B divided by this. */
enum {
    CLOSE_FIT_OF_REQUEST = 100,
    TAIL_OF_REQUEST = 8,
    TAILS_OF_LIMIT = 25,
    TIGHT_TAILS_OF_PEAK = 200, /* half of what its cap allows */
    AT_RISK_OF_LIMIT = 29,

    SHARED_SLAB_OF_LIMIT = 8,

    STRANDED_OF_HEADROOM = 3,
    LEAST_REQUEST_OF_SLAB = 32,
    GROWTH_OF_RESERVED = 8,
    EARLY_GROWTH_OF_CLASS = 4,
    SMALL_GROWTH_OF_CLASS = 16
};

enum {
    MOST_REQUESTS_PER_SLAB = 16
};
#define MOST_SMALL_SLAB_BYTES (128 * TONN_MIB)
#define MOST_TIGHT_SLAB_BYTES (128 * TONN_MIB)

/* How much memory the next block may make unusable. */
typedef struct allowance {
    uint64_t tail_bytes;   /* the unused end of a slab that it fills */
    uint64_t shared_bytes; /* the size of a slab that it opens for sharing */
    uint64_t unused_bytes; /* how much of that slab it leaves unused */
} allowance;

/* In a budget, the tails and the shared slabs together stay within 7.5% of the limit, so any work
 * that needs 91% of it fits. More is shared only if the limit is over one and a half times the
 * peak.
 *
 * With no budget, that rule would cost driver calls to save memory that is seldom needed. So until
 * memory has run short, the pool counts only what is wasted now, and not what could be. */
static allowance allowance_for(const tonn_pool *pool, const tonn_need *need)
{
    uint64_t peak = tonn_footprint_peak(pool, need->size),
             ceiling = tonn_footprint_ceiling(pool, peak);
    uint64_t limit = pool->limits->limit_bytes;
    bool is_tight = tonn_footprint_is_tight(pool, peak);
    uint64_t tails =
        tonn_sub_or_zero(is_tight ? peak / TIGHT_TAILS_OF_PEAK : ceiling / TAILS_OF_LIMIT,
                         pool->live_block_bytes - pool->live_bytes);
    uint64_t at_risk =
        ceiling / AT_RISK_OF_LIMIT + tonn_sub_or_zero(ceiling, peak + peak / 2) * 3 / 2;
    allowance allowed = {
        .tail_bytes = tonn_max(need->size / CLOSE_FIT_OF_REQUEST,
                               tonn_min(need->size / TAIL_OF_REQUEST, tails)),
        .shared_bytes = tonn_max(tonn_sub_or_zero(at_risk, pool->slabs.at_risk_bytes),
                                 limit / TONN_HARMLESS_SLAB_OF_LIMIT),
        .unused_bytes = tonn_max(limit / TAILS_OF_LIMIT,
                                 tonn_sub_or_zero(ceiling, peak) / STRANDED_OF_HEADROOM)};
    if (!tonn_footprint_is_near_limit(pool, peak) && !tonn_footprint_has_ample_room(pool, peak)) {
        uint64_t stranded = tonn_sub_or_zero(tonn_pool_held(pool),
                                             pool->slabs.empty_bytes + pool->live_block_bytes);
        allowed.shared_bytes = tonn_max(allowed.shared_bytes, limit / SHARED_SLAB_OF_LIMIT);
        allowed.unused_bytes = tonn_sub_or_zero(allowed.unused_bytes, stranded);
    }
    /* A tight pool must be able to give its large slabs back, so no small block may pin one. */
    if (is_tight)
        allowed.shared_bytes = tonn_min(allowed.shared_bytes, MOST_TIGHT_SLAB_BYTES);
    return allowed;
}

static bool may_fill(const tonn_region *slab, const tonn_need *need, const allowance *allowed)
{
    return slab->bytes - need->padded <= allowed->tail_bytes;
}

static bool may_share(const tonn_region *slab, const tonn_need *need, const allowance *allowed)
{
    return slab->bytes <= allowed->shared_bytes && need->padded >= slab->least_request &&
           (slab->is_merged || slab->bytes - need->padded <= allowed->unused_bytes);
}

/* The tightest of the first few that are large enough. */
static tonn_ref tightest_in(const tonn_pool *pool, const tonn_heap *heap, uint64_t size,
                            tonn_ref best)
{
    uint64_t least = best ? tonn_pool_block(pool, best)->size : UINT64_MAX;
    tonn_ref ref = heap->summary ? tonn_heap_search(heap, &pool->blocks, size) : 0;
    for (unsigned looks = 0; ref && looks < MOST_LOOKS && least != size; looks++) {
        const tonn_block *block = tonn_pool_block(pool, ref);
        if (block->size >= size && block->size < least) {
            best = ref;
            least = block->size;
        }
        ref = block->next_free;
    }
    return best;
}

/* The oldest slab is preferred to the tightest, so that newer slabs never change a choice. Repeated
 * work then finds each slab where it made it, and needs no new one. */
static tonn_ref oldest_in(const tonn_pool *pool, const tonn_heap *heap, const tonn_need *need,
                          const allowance *allowed, tonn_ref best)
{
    uint64_t oldest = best ? tonn_pool_region(pool, best)->number : UINT64_MAX;
    uint64_t most = tonn_max(need->padded + allowed->tail_bytes, allowed->shared_bytes);
    for (tonn_ref ref = heap->summary ? tonn_heap_first(heap, need->padded) : 0;
         ref && tonn_pool_block(pool, ref)->bin <= tonn_heap_bin(most);
         ref = tonn_heap_next(heap, &pool->blocks, ref)) {
        const tonn_region *slab = tonn_pool_region(pool, ref);
        if (slab->number < oldest && need->padded <= slab->bytes &&
            (may_fill(slab, need, allowed) || may_share(slab, need, allowed))) {
            oldest = slab->number;
            best = ref;
        }
    }
    return best;
}

tonn_fit tonn_slabs_choose(tonn_pool *pool, const tonn_need *need)
{
    if (TONN_UNLIKELY(pool->slabs.wants_merge) && tonn_slabs_merge_is_due(pool, need))
        return (tonn_fit){0};
    const allowance allowed = allowance_for(pool, need);
    const tonn_heap *own = &need->cache->heaps[TONN_HEAP_WHOLE];
    const tonn_heap *common = &pool->common->heaps[TONN_HEAP_WHOLE];
    tonn_ref ref =
        tonn_footprint_is_short(pool)
            ? tightest_in(pool, common, need->padded, tightest_in(pool, own, need->padded, 0))
            : oldest_in(pool, common, need, &allowed, oldest_in(pool, own, need, &allowed, 0));
    if (!ref)
        return (tonn_fit){0};
    const tonn_region *slab = tonn_pool_region(pool, ref);
    tonn_fit fit = tonn_fit_in(pool, need, ref);
    fit.fills_slab = may_fill(slab, need, &allowed);
    return fit.fills_slab || may_share(slab, need, &allowed) ? fit : (tonn_fit){0};
}

bool tonn_slabs_are_outgrown(const tonn_pool *pool, const tonn_need *need)
{
    uint64_t size = need->padded, least = size - size / TAIL_OF_REQUEST;
    const tonn_stream_cache *caches[] = {pool->common, need->cache};
    for (size_t i = 0; i < TONN_COUNT_OF(caches); i++) {
        tonn_ref ref = tonn_heap_search(&caches[i]->heaps[TONN_HEAP_WHOLE], &pool->blocks, least);
        if (ref && tonn_pool_block(pool, ref)->size < size)
            return true;
    }
    return false;
}

static uint64_t plan_small(const tonn_pool *pool, const tonn_need *need, uint64_t most)
{
    uint64_t size = need->padded, class_bytes = pool->slabs.class_bytes[need->size_class];
    uint64_t bytes = tonn_min(
        class_bytes / SMALL_GROWTH_OF_CLASS,
        tonn_min(pool->limits->limit_bytes / TONN_HARMLESS_SLAB_OF_LIMIT, MOST_SMALL_SLAB_BYTES));
    /* A class starts with one small slab, since many programs never need a second. */
    uint64_t least = tonn_max(tonn_round_up(size, 2 * TONN_MIB),
                              tonn_round_down(class_bytes / EARLY_GROWTH_OF_CLASS, 2 * TONN_MIB));
    bytes =
        tonn_max(tonn_round_down(bytes, 2 * TONN_MIB), tonn_min(pool->slabs.small_bytes, least));
    /* A slab smaller than an earlier one would take that one's place when the work repeats. */
    if (!tonn_footprint_is_near_limit(pool, tonn_footprint_peak(pool, size)))
        return tonn_min(tonn_max(bytes, class_bytes ? pool->slabs.last_bytes[need->size_class] : 0),
                        most);
    bytes = tonn_min(bytes, most);
    return bytes / size < MANY_REQUESTS ? bytes / size * size : bytes;
}

static uint64_t plan_large(const tonn_pool *pool, const tonn_need *need, uint64_t most,
                           const allowance *allowed)
{
    uint64_t size = need->padded, limit = pool->limits->limit_bytes;
    uint64_t harmless = tonn_min(limit / TONN_HARMLESS_SLAB_OF_LIMIT, size * LEAST_REQUEST_OF_SLAB);
    uint64_t most_for_size = tonn_max(size * MOST_REQUESTS_PER_SLAB, harmless);
    uint64_t most_shared = tonn_min(tonn_min(most, allowed->shared_bytes),
                                    tonn_min(most_for_size, size + allowed->unused_bytes));
    uint64_t usual =
        tonn_footprint_is_short(pool)
            ? limit / TONN_HARMLESS_SLAB_OF_LIMIT
            : tonn_min(tonn_pool_held(pool) / GROWTH_OF_RESERVED, limit / TAILS_OF_LIMIT);
    /* A multiple of the request, since more of the same size are likely to follow. */
    uint64_t bytes = tonn_max(tonn_min(usual, most_shared) / size, 1) * size;
    if (tonn_footprint_has_ample_room(pool, tonn_footprint_peak(pool, need->size))) {
        uint64_t padded = need->has_outgrown ? bytes + size / 2 : 0;
        bytes = tonn_max(bytes, tonn_min(tonn_max(padded, need->replaced_bytes), most_shared));
    }
    return need->has_outgrown && bytes == size ? tonn_min(size + allowed->tail_bytes, most) : bytes;
}

/* Whether the stream's empty slabs, still pending, add up to several times the request. */
static bool has_piled_up(const tonn_pool *pool, const tonn_need *need)
{
    const tonn_heap *heap = &need->cache->heaps[TONN_HEAP_WHOLE];
    uint64_t bytes = 0;
    tonn_ref ref = need->cache != pool->common ? tonn_heap_last(heap) : 0;
    for (unsigned looks = 0; ref && looks < MOST_LOOKS; looks++) {
        bytes += tonn_pool_block(pool, ref)->size;
        ref = tonn_heap_previous(heap, &pool->blocks, ref);
    }
    return bytes / PILE_PER_REQUEST > need->size;
}

tonn_region tonn_slabs_plan(tonn_pool *pool, const tonn_need *need, uint64_t room, bool *fills_slab)
{
    const tonn_pool_settings *settings = &pool->settings;
    uint64_t size = need->padded, most = tonn_min(room, settings->largest_allocation_bytes);
    tonn_region model = {.kind = TONN_REGION_SHARED, .size_class = need->size_class};
    *fills_slab = false;
    if (need->size_class != TONN_CLASS_LARGE) {
        model.bytes = tonn_max(
            tonn_round_down(plan_small(pool, need, most), settings->alignment_bytes), size);
        return model;
    }
    const allowance allowed = allowance_for(pool, need);
    uint64_t below_cap =
        tonn_sub_or_zero(tonn_footprint_cap(pool, need->size), tonn_pool_held(pool));
    /* Outgrown slabs that are pending cannot go back, so this one gets room despite the cap. */
    bool must_last = need->has_outgrown && has_piled_up(pool, need);
    most = tonn_min(most, tonn_max(below_cap, must_last ? size + size / 2 : 0));
    uint64_t merged = tonn_slabs_take_merged(pool, need);
    model.kind = TONN_REGION_LARGE;
    model.is_merged = merged > size && merged <= tonn_min(most, allowed.shared_bytes);
    model.bytes = model.is_merged ? merged : plan_large(pool, need, most, &allowed);
    model.bytes = tonn_max(tonn_round_down(model.bytes, settings->alignment_bytes), size);
    model.least_request = tonn_min(model.bytes / LEAST_REQUEST_OF_SLAB, size);
    *fills_slab = may_fill(&model, need, &allowed);
    return model;
}
