/* The cap: how much a pool may hold for what is live. Below its cap a pool only grows, so repeated
 * work soon needs no driver call. At the cap, growth first evicts cached memory that does not suit
 * the request. */
#ifndef TONN_POOL_FOOTPRINT_FOOTPRINT_H
#define TONN_POOL_FOOTPRINT_FOOTPRINT_H

#include "pool/cache/cache.h"

/* The recent peak of the live bytes, if `size` more were live now. */
static inline uint64_t tonn_footprint_peak(const tonn_pool *pool, uint64_t size)
{
    return tonn_max(tonn_max(pool->footprint.peak_bytes, pool->recent_peak_bytes),
                    pool->live_bytes + size);
}

/* Whether memory is so short that saving bytes matters more than saving driver calls. */
static inline bool tonn_footprint_is_short(const tonn_pool *pool)
{
    return pool->footprint.short_at_bytes || pool->limits->quota;
}

/* The memory that the pool plans with: the limit less its siblings' peaks, or less if the driver
 * has refused earlier. It is 0 in a shared budget, where the other processes also lose whatever a
 * slab wastes. */
static inline uint64_t tonn_footprint_ceiling(const tonn_pool *pool, uint64_t peak)
{
    if (pool->limits->quota)
        return 0;
    uint64_t short_at = pool->footprint.short_at_bytes, limit = pool->limits->limit_bytes;
    for (const tonn_pool *each = pool->limits->first_pool; each; each = each->next)
        if (TONN_UNLIKELY(each != pool))
            limit = tonn_sub_or_zero(limit, tonn_footprint_peak(each, 0));
    return short_at ? tonn_min(tonn_max(short_at, peak), limit) : limit;
}

/* Whether the peak is so far from the limit that a few more slabs can do no harm. */
static inline bool tonn_footprint_has_ample_room(const tonn_pool *pool, uint64_t peak)
{
    return peak <= tonn_footprint_ceiling(pool, peak) / 4;
}

/* Whether memory is short, or the peak is near a budget. A pool may be neither near nor far. */
static inline bool tonn_footprint_is_near_limit(const tonn_pool *pool, uint64_t peak)
{
    return tonn_footprint_is_short(pool) ||
           (pool->limits->has_budget && !tonn_footprint_has_ample_room(pool, peak));
}

enum {
    TONN_MOST_TIGHT_RAISES = 4 /* of an eighth each; one more would pass the usual cap */
};

/* Whether the pool gives empty slabs back to keep to its cap, even if that takes driver calls for
 * ever. Near a limit, the rules for that limit apply instead. */
static inline bool tonn_footprint_is_strict(const tonn_pool *pool, uint64_t peak)
{
    return pool->settings.frees_promptly && !pool->settings.page_bytes &&
           !tonn_footprint_is_near_limit(pool, peak);
}

/* Whether that cap is still close to its peak. */
static inline bool tonn_footprint_is_tight(const tonn_pool *pool, uint64_t peak)
{
    return tonn_footprint_is_strict(pool, peak) &&
           pool->footprint.tight_raise_count <= TONN_MOST_TIGHT_RAISES;
}

/* Whether a good part of the peak was in buffers that grow by pages. Their pages come from the
 * driver every time, so a large cache would save the pool few of its calls. */
static inline bool tonn_footprint_is_of_growing_buffers(const tonn_pool *pool)
{
    uint64_t bytes = tonn_max(pool->footprint.growing_peak_bytes, pool->growing_bytes);
    return TONN_UNLIKELY(bytes) && bytes >= tonn_footprint_peak(pool, 0) / 4;
}

/* Call it whenever a block of the region gains or loses live bytes. */
static inline void tonn_footprint_count(tonn_pool *pool, const tonn_region *region, int64_t bytes)
{
    if (!region->max_bytes || !region->mapping)
        return;
    pool->growing_bytes += (uint64_t)bytes;
    pool->footprint.growing_peak_bytes =
        tonn_max(pool->footprint.growing_peak_bytes, pool->growing_bytes);
}

bool tonn_footprint_is_new_peak(const tonn_pool *pool, uint64_t size);
/* The cap for a given peak, and for the peak that counts pending frees and `size` as live. */
uint64_t tonn_footprint_cap_at(const tonn_pool *pool, uint64_t peak);
uint64_t tonn_footprint_cap(const tonn_pool *pool, uint64_t size);
/* How far growth would take the pool past its cap, with the pending frees counted as live. */
uint64_t tonn_footprint_excess(tonn_pool *pool, const tonn_need *need, uint64_t growth_bytes);
/* A buffer has grown by pages. Evictions that are rare beside that do not raise the cap. */
static inline void tonn_footprint_on_growth(tonn_pool *pool)
{
    pool->footprint.call_debt = tonn_sub_or_zero(pool->footprint.call_debt, 1);
}
void tonn_footprint_on_eviction(tonn_pool *pool, const tonn_need *need, uint64_t call_count);
/* Raises the cap if the same request caused an eviction in an earlier iteration of a loop. */
void tonn_footprint_allow_repeat(tonn_pool *pool, const tonn_need *need, uint64_t growth_bytes);

#endif
