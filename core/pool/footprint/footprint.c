
#include "pool/footprint/footprint.h"

#define LEAST_SLACK_BYTES (64 * TONN_MIB)

/* In hundredths of the peak. */
enum {
    PAGES_CAP = 135, /* plus twice LEAST_SLACK_BYTES */
    SMALL_PAGES_CAP = 146,
    GROWING_CAP = 106, /* plus the unused ends of pages */
    SLABS_CAP = 158,
    TIGHT_SLABS_CAP = 101,
    NEAR_LIMIT_SLABS_CAP = 400, /* slabs cannot be shared there, so more of them must be kept */
    RAISED_CAP = 210,
    LOOP_CAP = 300
};

bool tonn_footprint_is_new_peak(const tonn_pool *pool, uint64_t size)
{
    /* `size` is rounded up, and live bytes are not. */
    return pool->live_bytes + size >= tonn_footprint_peak(pool, 0) + pool->settings.alignment_bytes;
}

uint64_t tonn_footprint_cap_at(const tonn_pool *pool, uint64_t peak)
{
    uint64_t hundredth = peak / 100, cap;
    if (tonn_footprint_is_tight(pool, peak))
        return tonn_max(tonn_max(hundredth * TIGHT_SLABS_CAP, peak + LEAST_SLACK_BYTES) +
                            peak / 8 * pool->footprint.tight_raise_count,
                        pool->floor_bytes);
    if (pool->settings.page_bytes)
        cap = tonn_min(hundredth * PAGES_CAP + 2 * LEAST_SLACK_BYTES, hundredth * SMALL_PAGES_CAP);
    else
        cap = hundredth *
              (tonn_footprint_is_near_limit(pool, peak) ? NEAR_LIMIT_SLABS_CAP : SLABS_CAP);
    cap = tonn_max(cap, peak + LEAST_SLACK_BYTES);
    if (tonn_footprint_is_of_growing_buffers(pool))
        cap = tonn_max(hundredth * GROWING_CAP, peak + LEAST_SLACK_BYTES / 2) +
              (pool->live_block_bytes - pool->live_bytes);
    if (tonn_footprint_is_strict(pool, peak))
        return tonn_max(cap, pool->floor_bytes);
    cap = tonn_max(cap, tonn_min(cap + pool->footprint.extra_bytes, hundredth * RAISED_CAP));
    cap = tonn_max(cap, tonn_min(pool->footprint.loop_bytes, hundredth * LOOP_CAP));
    return tonn_max(cap, pool->floor_bytes);
}

uint64_t tonn_footprint_cap(const tonn_pool *pool, uint64_t size)
{
    uint64_t pending_peak =
        tonn_footprint_is_of_growing_buffers(pool) ? 0 : pool->footprint.pending_peak_bytes;
    return tonn_footprint_cap_at(pool, tonn_max(tonn_footprint_peak(pool, size), pending_peak));
}

uint64_t tonn_footprint_excess(tonn_pool *pool, const tonn_need *need, uint64_t growth_bytes)
{
    uint64_t size = need->size;
    uint64_t grown = tonn_pool_held(pool) + growth_bytes;
    /* A pool that is no longer tight shares its large slabs, which some work fragments badly. */
    if (pool->footprint.tight_raise_count > TONN_MOST_TIGHT_RAISES &&
        grown > pool->slabs.empty_bytes + tonn_footprint_cap(pool, size)) {
        pool->footprint.tight_raise_count = 0;
        pool->footprint.must_stay_tight = true;
    }
    if (grown > tonn_footprint_cap(pool, size) && tonn_pool_has_pending(pool))
        pool->footprint.pending_peak_bytes =
            tonn_max(pool->footprint.pending_peak_bytes,
                     pool->live_bytes + tonn_caches_pending_bytes(pool, need->cache) + size);
    return tonn_sub_or_zero(grown, tonn_footprint_cap(pool, size));
}

/* Some work fragments memory so badly that keeping to the cap would take driver calls for ever. */
static void count_calls(tonn_pool *pool, uint64_t call_count)
{
    /* The cap costs a remapping pool little, so it tolerates more calls before raising it. A tight
     * pool raises it only if it would otherwise save few calls at all. */
    uint64_t peak = tonn_footprint_peak(pool, 0);
    bool is_tight = tonn_footprint_is_tight(pool, peak);
    uint64_t allocations_per_call = is_tight ? 10 : pool->settings.page_bytes ? 100 : 2000;
    uint64_t most_debt = is_tight || pool->settings.page_bytes ? 256 : 96;
    uint64_t repaid =
        (pool->allocation_count - pool->footprint.call_debt_at) / allocations_per_call;
    pool->footprint.call_debt_at += repaid * allocations_per_call;
    pool->footprint.call_debt = tonn_sub_or_zero(pool->footprint.call_debt, repaid) + call_count;
    if (pool->footprint.call_debt > most_debt) {
        if (is_tight)
            pool->footprint.tight_raise_count += !pool->footprint.must_stay_tight;
        else
            pool->footprint.extra_bytes += peak / 8;
        pool->footprint.call_debt = most_debt * 3 / 4;
    }
}

void tonn_footprint_on_eviction(tonn_pool *pool, const tonn_need *need, uint64_t call_count)
{
    count_calls(pool, call_count);
    size_t slot = pool->footprint.eviction_count++ % TONN_COUNT_OF(pool->footprint.evictions);
    pool->footprint.evictions[slot].live_bytes = pool->live_bytes + need->size;
    pool->footprint.evictions[slot].drained_count = pool->drained_count;
}

/* Equal live bytes mark the same point of a loop. The first iteration does not count, as the pool's
 * layout changes after it. */
void tonn_footprint_allow_repeat(tonn_pool *pool, const tonn_need *need, uint64_t growth_bytes)
{
    for (size_t i = 0; i < TONN_COUNT_OF(pool->footprint.evictions); i++) {
        uint64_t drained_count = pool->footprint.evictions[i].drained_count;
        if (pool->footprint.evictions[i].live_bytes == pool->live_bytes + need->size &&
            drained_count && drained_count != pool->drained_count)
            pool->footprint.loop_bytes =
                tonn_max(pool->footprint.loop_bytes,
                         tonn_pool_held(pool) + growth_bytes + LEAST_SLACK_BYTES);
    }
}
