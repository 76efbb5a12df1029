/* The rules by which cached memory goes back without a trim: at the sync after a peak that is the
 * first of its size, and once it has been idle for the decay time. Memory that the pool then has to
 * get again is kept longer. */
#include <string.h>

#include "pool/fit/fit.h"
#include "pool/footprint/footprint.h"
#include "pool/pages/pages.h"
#include "pool/release/release.h"
#include "pool/slabs/slabs.h"

/* A sync leaves this much cached, and so does the decay of a pool that is in use. */
#define SLACK_BYTES (32 * TONN_MIB)

enum {
    MOST_PROBES = 64,
    OVERSIZED = 8,
    SLACK_OF_RESERVED = 12, /* a divisor; growth never maps this much ahead of need */
    /* Demand that does not come back within this long is forgotten. */
    MEMORY_TICKS = 64 * TONN_TICKS_PER_DECAY
};

/* Passes the recent peak of the live bytes on to each rule that keeps a peak of its own. */
static void fold_peak(tonn_pool *pool)
{
    uint64_t *peaks[] = {&pool->footprint.peak_bytes, &pool->decay.syncs.peak_bytes,
                         &pool->decay.tick_peak_bytes};
    for (size_t i = 0; i < TONN_COUNT_OF(peaks); i++)
        *peaks[i] = tonn_max(*peaks[i], pool->recent_peak_bytes);
    pool->recent_peak_bytes = pool->live_bytes;
}

void tonn_pool_forget_demand(tonn_pool *pool)
{
    tonn_pool_check(pool);
    tonn_decay *decay = &pool->decay;
    fold_peak(pool);
    memset(&pool->footprint, 0, sizeof pool->footprint);
    pool->slabs.were_replaced = pool->slabs.wants_merge = false;
    pool->slabs.merged_bytes = 0;
    memset(&decay->syncs, 0, sizeof decay->syncs);
    decay->syncs.trough_bytes = pool->live_bytes;
    decay->released_bytes = decay->regrown_bytes = decay->later_peak_bytes = 0;
    decay->regrown_ticks = 0;
    decay->demand_tick = decay->tick;
}

static void sample_growth(tonn_decay *decay, uint64_t id, uint64_t bytes)
{
    tonn_growth_sample *samples = decay->syncs.samples;
    if (decay->syncs.sample_count < TONN_SAMPLED_GROWTHS) {
        samples[decay->syncs.sample_count++] = (tonn_growth_sample){id, bytes, 0};
        return;
    }
    /* The table is full, so this is added to the smallest sample since the last sync. */
    tonn_growth_sample *least = &samples[TONN_SAMPLED_GROWTHS - 1];
    for (size_t i = decay->syncs.earlier_sample_count; i < TONN_SAMPLED_GROWTHS; i++)
        least = samples[i].bytes < least->bytes ? &samples[i] : least;
    least->id = bytes > least->bytes ? id : least->id;
    least->bytes += bytes;
}

void tonn_decay_on_growth(tonn_pool *pool, uint64_t id, uint64_t bytes, bool is_behind_work)
{
    tonn_decay *decay = &pool->decay;
    /* Later syncs must remember a peak until most of its memory has gone back. */
    if (!decay->syncs.surplus_above || tonn_pool_held(pool) < decay->syncs.surplus_above + bytes)
        decay->syncs.crest_bytes = decay->syncs.surplus_above = 0;
    decay->syncs.pending_bytes += is_behind_work ? bytes : 0;
    decay->idle_by = 0;
    sample_growth(decay, id, bytes);
    if (!decay->released_bytes)
        return;
    uint32_t gap = decay->tick - decay->released_tick + 1;
    decay->regrown_ticks = (uint32_t)tonn_min(
        tonn_max(decay->regrown_ticks, 2 * tonn_max(gap, TONN_TICKS_PER_DECAY)), MEMORY_TICKS);
    decay->regrown_bytes = pool->reserved_bytes;
    /* Only half counts, since the work may need more this time than was given back. */
    decay->released_bytes = tonn_sub_or_zero(decay->released_bytes, bytes / 2);
}

void tonn_decay_on_release(tonn_pool *pool, uint64_t bytes, uint32_t last_used_tick)
{
    tonn_decay *decay = &pool->decay;
    /* If the pool has regrown since the last release, start a new count. */
    if (!decay->released_bytes || decay->regrown_bytes > pool->reserved_bytes) {
        decay->released_tick = last_used_tick;
        decay->released_bytes = 0;
    }
    decay->released_bytes += bytes;
    decay->regrown_bytes = tonn_min(decay->regrown_bytes, pool->reserved_bytes);
}

/* How much of the growth before the last sync was for buffers that outlived the sync and have since
 * been replaced. That is typical of a loop that keeps each iteration's result until the next. */
static uint64_t take_turnover(tonn_pool *pool)
{
    tonn_decay *decay = &pool->decay;
    uint64_t freed = 0, unreplaced = 0;
    size_t kept = 0;
    for (size_t i = 0; i < decay->syncs.sample_count; i++) {
        tonn_growth_sample sample = decay->syncs.samples[i];
        bool is_live = tonn_blocks_lookup(&pool->blocks, sample.id) != 0;
        if (i >= decay->syncs.earlier_sample_count) {
            sample.live_bytes = pool->live_bytes;
        } else if (!is_live) {
            freed += sample.bytes;
            unreplaced =
                tonn_max(unreplaced, tonn_sub_or_zero(sample.live_bytes, pool->live_bytes));
        }
        if (is_live && (i >= decay->syncs.earlier_sample_count ||
                        decay->syncs.sample_count < TONN_SAMPLED_GROWTHS / 2))
            decay->syncs.samples[kept++] = sample;
    }
    decay->syncs.sample_count = decay->syncs.earlier_sample_count = kept;
    return tonn_sub_or_zero(freed, unreplaced);
}

/* The peak since the last sync. Frees pending on many streams make a peak too, though little was
 * live. Half of what the pool grew for them counts, as some of it is only fragmentation. */
static uint64_t take_peak(tonn_pool *pool)
{
    tonn_decay *decay = &pool->decay;
    fold_peak(pool);
    uint64_t peak = tonn_max(decay->syncs.peak_bytes,
                             tonn_min(decay->syncs.pending_bytes, tonn_pool_held(pool)) / 2);
    decay->syncs.peak_bytes = decay->syncs.pending_bytes = 0;
    return peak;
}

void tonn_decay_on_sync(tonn_pool *pool)
{
    tonn_decay *decay = &pool->decay;
    uint64_t live = pool->live_bytes, peak = take_peak(pool);
    uint64_t highest = tonn_max(tonn_footprint_peak(pool, 0), peak);
    uint64_t *recurring = &decay->syncs.recurring_bytes;
    *recurring = tonn_max(*recurring, tonn_min(tonn_sub_or_zero(peak, decay->syncs.trough_bytes),
                                               decay->syncs.fall_bytes + take_turnover(pool)));
    decay->syncs.trough_bytes = tonn_min(decay->syncs.trough_bytes, live);
    decay->syncs.crest_bytes = tonn_max(decay->syncs.crest_bytes, peak);
    bool is_new_fall = highest - live > decay->syncs.fall_bytes;
    if (is_new_fall) {
        decay->syncs.fall_bytes = highest - live;
        decay->syncs.trough_bytes = live;
    }
    uint64_t fall = decay->syncs.crest_bytes - live, held = tonn_pool_held(pool);
    if (fall <= *recurring + *recurring / 4 + SLACK_BYTES) {
        if (!pool->releaser.is_eviction)
            pool->releaser.surplus_bytes = 0;
        decay->syncs.surplus_above = 0;
        if (fall >= *recurring / 2)
            decay->syncs.cache_bytes = tonn_min(tonn_sub_or_zero(held, live), 2 * *recurring);
        return;
    }
    uint64_t keep = live + tonn_max(decay->syncs.cache_bytes, *recurring) + SLACK_BYTES;
    keep = tonn_max(keep, pool->floor_bytes);
    decay->syncs.surplus_above = held > keep ? keep + (held - keep) / 2 : 0;
    /* The peak may lie on a stream that nobody will sync, such as a destroyed one. */
    if (is_new_fall && held > keep)
        tonn_caches_probe(pool, MOST_PROBES);
    pool->releaser.surplus_bytes = tonn_sub_or_zero(held, keep);
    pool->releaser.is_eviction = false;
    if (pool->releaser.surplus_bytes && !pool->settings.page_bytes)
        tonn_slabs_remember_layout(pool);
}

/* These two record which cached memory is idle now, and return how much of it has been idle for
 * `least_age` ticks. */
static uint64_t age_pages(tonn_pool *pool, uint32_t least_age)
{
    const tonn_heap *heaps = pool->common->heaps;
    uint64_t page = pool->settings.page_bytes, aged = 0;
    for (const tonn_heap *heap = heaps; heap < heaps + TONN_CLASSES; heap++)
        for (tonn_ref ref = tonn_heap_first(heap, page); ref;
             ref = tonn_heap_next(heap, &pool->blocks, ref))
            aged += tonn_pages_mark_idle(pool->pages,
                                         tonn_pages_inside(pool, tonn_pool_block(pool, ref)),
                                         pool->decay.tick, least_age);
    return aged * page;
}

/* Any use of an empty slab leaves it with another block, or the same one with a later id. A slab
 * that is many times what was used of it counts as unused, so that a smaller one replaces it. */
static uint64_t age_slabs(tonn_pool *pool, uint64_t rise_bytes, uint32_t least_age)
{
    uint32_t tick = pool->decay.tick;
    uint64_t aged = 0;
    for (tonn_ref ref = 0; (ref = tonn_cache_next_empty_slab(pool, ref));) {
        tonn_region *slab = tonn_pool_region(pool, ref);
        uint64_t id = tonn_pool_block(pool, ref)->id;
        bool is_oversized = slab->is_merged && slab->bytes / OVERSIZED > rise_bytes;
        if (!slab->idle_since || (slab->idle_id != id && !is_oversized))
            slab->idle_since = tick;
        slab->idle_id = id;
        aged += tick - slab->idle_since >= least_age ? slab->bytes : 0;
    }
    return aged;
}

/* Frees on a stream that nobody syncs would otherwise never be seen to finish. */
static void probe_unsynced(tonn_pool *pool, bool is_active)
{
    const tonn_decay *decay = &pool->decay;
    uint64_t patience = tonn_max(decay->regrown_ticks, TONN_TICKS_PER_DECAY);
    if (is_active && decay->tick % TONN_TICKS_PER_DECAY)
        return;
    for (tonn_stream_cache *cache = pool->common->next, *next; cache != pool->common;
         cache = next) {
        next = cache->next;
        if (decay->tick - cache->synced_tick > patience ||
            (!is_active && !tonn_cache_expects_sync(pool, cache)))
            tonn_cache_probe(pool, cache);
    }
}

static void forget_old_demand(tonn_pool *pool, uint64_t peak)
{
    tonn_decay *decay = &pool->decay;
    decay->later_peak_bytes = tonn_max(decay->later_peak_bytes, peak);
    if (peak >= tonn_footprint_peak(pool, 0) / 2) {
        decay->demand_tick = decay->tick;
        decay->later_peak_bytes = 0;
    } else if (decay->tick - decay->demand_tick > MEMORY_TICKS) {
        /* Keep what has been learned since the old peak. */
        uint64_t later = decay->later_peak_bytes;
        uint64_t fall = tonn_min(decay->syncs.fall_bytes, later - pool->live_bytes);
        tonn_pool_forget_demand(pool);
        pool->footprint.peak_bytes = later;
        decay->syncs.fall_bytes = decay->syncs.recurring_bytes = fall;
    }
    if (decay->tick - decay->released_tick > MEMORY_TICKS)
        decay->released_bytes = 0;
}

void tonn_decay_tick(tonn_pool *pool)
{
    tonn_decay *decay = &pool->decay;
    fold_peak(pool);
    uint64_t peak = decay->tick_peak_bytes;
    bool is_active = decay->allocation_count != pool->allocation_count;
    decay->tick++;
    decay->tick_peak_bytes = 0;
    decay->allocation_count = pool->allocation_count;
    decay->active_tick = is_active ? decay->tick : decay->active_tick;
    decay->idle_by = 0;
    forget_old_demand(pool, peak);
    tonn_caches_collect(pool);
    if (pool->reserved_bytes > tonn_max(pool->floor_bytes, pool->live_block_bytes) ||
        pool->freed_import_count)
        probe_unsynced(pool, is_active);
    tonn_cache_flush(pool, pool->common);
    if (pool->reserved_bytes > pool->floor_bytes && !is_active)
        tonn_fit_return_borrowed(pool);
    if (pool->pages)
        tonn_pages_start_tick(pool->pages);

    const uint32_t ages[] = {(uint32_t)tonn_max(decay->regrown_ticks, TONN_TICKS_PER_DECAY),
                             TONN_TICKS_PER_DECAY};
    const uint64_t keeps[] = {pool->floor_bytes, tonn_max(pool->floor_bytes, decay->regrown_bytes)};
    for (size_t i = 0; i < TONN_COUNT_OF(ages) && !decay->idle_by; i++) {
        uint64_t aged = pool->pages ? age_pages(pool, ages[i])
                                    : age_slabs(pool, peak - pool->live_bytes, ages[i]);
        uint64_t due = tonn_min(aged, tonn_sub_or_zero(tonn_pool_held(pool), keeps[i]));
        bool is_in_use = decay->tick - decay->active_tick < ages[i];
        if (due >
            (is_in_use ? tonn_max(pool->reserved_bytes / SLACK_OF_RESERVED, SLACK_BYTES) : 0)) {
            decay->idle_by = decay->tick - ages[i];
            decay->keep_bytes = keeps[i];
        }
    }
    if (decay->idle_by && !pool->settings.page_bytes)
        tonn_slabs_remember_layout(pool);
}
