/* Getting a request its memory from the driver, by pages or by a slab. */
#include "pool/alloc/alloc.h"
#include "pool/fit/fit.h"
#include "pool/footprint/footprint.h"
#include "pool/pages/pages.h"
#include "pool/release/release.h"
#include "pool/slabs/slabs.h"

enum {
    MOST_DRIVER_REFUSALS = 2,
    /* To save calls, a zone grows by at least its size divided by one of these. */
    STEP_OF_ZONE = 32,
    FRAGMENTED_STEP_OF_ZONE = 16, /* if the pool holds a tenth more than its peak */
    SMALL_STEP_OF_ZONE = 4
};
#define MOST_SMALL_STEP_BYTES (32 * TONN_MIB)

tonn_status tonn_attempt_take(tonn_attempt *attempt, tonn_fit fit)
{
    if (!tonn_blocks_ensure(&attempt->pool->blocks, 2))
        return tonn_pool_out_of_records();
    attempt->taken = tonn_fit_take(attempt->pool, &attempt->need, fit);
    return TONN_OK;
}

/* After the driver or a shared budget refuses, the request goes round again: first to ask for no
 * more than it needs, and then to make do with what the pool holds. */
static tonn_status after_driver(tonn_attempt *attempt, tonn_status status, bool was_exact)
{
    if (status != TONN_OUT_OF_MEMORY &&
        !(status == TONN_OVER_BUDGET && attempt->pool->limits->quota))
        return status;
    attempt->was_quota_refused = status == TONN_OVER_BUDGET;
    attempt->driver_refusals += was_exact;
    attempt->is_exact = attempt->again = true;
    return TONN_OK;
}

/* Has the releaser give back as much as growth would add past the cap. False if nothing goes. */
static bool evict(tonn_attempt *attempt, uint64_t growth_bytes)
{
    tonn_pool *pool = attempt->pool;
    if (attempt->need.has_evicted || attempt->request->is_captured)
        return false;
    pool->releaser.surplus_bytes = 0;
    tonn_footprint_allow_repeat(pool, &attempt->need, growth_bytes);
    uint64_t calls = pool->driver->pool_call_count;
    bool is_new_peak = tonn_footprint_is_new_peak(pool, attempt->need.size);
    if (!pool->settings.page_bytes) {
        tonn_slabs_evict(pool, &attempt->need);
    } else {
        uint64_t excess = tonn_footprint_excess(pool, &attempt->need, growth_bytes);
        if (excess && tonn_pages_idle_bytes(pool, 1))
            pool->releaser.surplus_bytes = excess;
    }
    if (!pool->releaser.surplus_bytes && !pool->releaser.retired)
        return false;
    pool->releaser.is_eviction = true;
    pool->limits->unlocked_call_count++;
    tonn_releaser_evict(pool);
    pool->limits->unlocked_call_count--;
    tonn_signal_raise(&pool->driver->changed);
    if (!is_new_peak && !tonn_attempt_is_alone(attempt))
        tonn_footprint_on_eviction(pool, &attempt->need, pool->driver->pool_call_count - calls);
    return attempt->need.has_evicted = attempt->again = true;
}

/* Gives back idle memory, if that would make room for `least` bytes. */
static tonn_status release_for(tonn_attempt *attempt, uint64_t least, uint64_t wanted)
{
    tonn_pool *pool = attempt->pool;
    uint64_t room = tonn_pool_room(pool);
    uint64_t idle = pool->settings.page_bytes ? tonn_pages_idle_bytes(pool, least)
                                              : tonn_slabs_idle_bytes(pool);
    if (!idle || room + idle < least || attempt->request->is_captured)
        return TONN_OK;
    tonn_attempt_retry(attempt);
    return tonn_release_idle(pool, least > room ? wanted - room : least);
}

static tonn_status take_private(tonn_attempt *attempt, tonn_ref ref)
{
    if (tonn_fit_in(attempt->pool, &attempt->need, ref).start == 0) {
        attempt->taken = ref;
        return TONN_OK;
    }
    tonn_cache_retire_slab(attempt->pool, ref);
    tonn_slabs_return_one(attempt->pool);
    attempt->alone_failed = attempt->again = true;
    return TONN_OK;
}

static tonn_status meet_supply(tonn_attempt *attempt)
{
    tonn_supply *supply = attempt->supply;
    tonn_status status = supply->get(attempt->pool, supply);
    supply->is_met = status == TONN_OK;
    return supply->is_final ? status : after_driver(attempt, status, true);
}

/* Makes a slab a range of its own, with one group of pages. `least` is whole pages. Returns whether
 * the slab has grown. */
static bool put_in_range(tonn_region *slab, tonn_mapping *mapping, uint64_t page, uint64_t least)
{
    bool grows = slab->bytes < least;
    slab->bytes = tonn_max(tonn_round_down(slab->bytes, page), least);
    *mapping = (tonn_mapping){.range_bytes = slab->bytes, .page_bytes = page, .is_one_group = true};
    slab->mapping = mapping;
    return grows;
}

static tonn_status grow_by_slab(tonn_attempt *attempt, bool alone, bool under_pressure)
{
    tonn_pool *pool = attempt->pool;
    const tonn_need *need = &attempt->need;
    uint64_t room = tonn_pool_room(pool), least = alone ? need->size : need->padded;
    uint64_t page = alone ? 0 : pool->settings.slab_page_bytes;
    least = page ? tonn_round_up(least, page) : least;
    bool is_one_allocation = !attempt->supply && !attempt->mapping.page_bytes;
    if ((is_one_allocation && least > pool->settings.largest_allocation_bytes) ||
        (alone && attempt->alone_failed))
        return TONN_OK;
    bool is_small = !alone && need->size_class != TONN_CLASS_LARGE;
    if (!alone && !is_small)
        attempt->need.has_outgrown |= tonn_slabs_are_outgrown(pool, need);
    if (least > room || attempt->driver_refusals >= MOST_DRIVER_REFUSALS)
        return under_pressure
                   ? release_for(attempt, least,
                                 is_small ? tonn_max(least, pool->slabs.small_bytes) : least)
                   : TONN_OK;
    if (!under_pressure && evict(attempt, least))
        return TONN_OK;
    if (attempt->supply)
        return meet_supply(attempt);
    tonn_region model = {.kind = TONN_REGION_PRIVATE,
                         .bytes = least,
                         .memory_kind = attempt->request->kind,
                         .mapping = attempt->mapping.page_bytes ? &attempt->mapping : NULL};
    bool fills_slab = false;
    uint64_t *most_small = &pool->slabs.most_small_bytes;
    if (is_small && *most_small)
        room = tonn_min(room, tonn_max(*most_small, least));
    if (!alone)
        model = tonn_slabs_plan(pool, need, attempt->is_exact ? least : room, &fills_slab);
    else if (!tonn_attempt_make_extra(attempt))
        return tonn_pool_out_of_records();
    tonn_mapping mapping;
    if (page && put_in_range(&model, &mapping, page, least))
        fills_slab = false;
    model.is_staging = attempt->request->is_staging;
    tonn_ref ref;
    tonn_status status = tonn_slab_create(pool, &model, &ref);
    /* Without this, a nearly full device would be taken in one slab for each small request. */
    if (is_small && !attempt->is_exact && status == TONN_OUT_OF_MEMORY)
        *most_small = model.bytes / 2;
    else if (is_small && !attempt->is_exact)
        *most_small = tonn_min(2 * *most_small, pool->limits->limit_bytes);
    if (status != TONN_OK)
        return after_driver(attempt, status, model.bytes == least);
    attempt->grown_bytes += model.bytes;
    tonn_fit fit = tonn_fit_in(pool, need, ref);
    fit.fills_slab = fills_slab;
    return alone ? take_private(attempt, ref) : tonn_attempt_take(attempt, fit);
}

/* Extends a run over the unmapped pages after it that are worth mapping in the same call. */
static tonn_page_run extend_ahead(const tonn_attempt *attempt, tonn_page_run run, uint64_t missing)
{
    const tonn_pool *pool = attempt->pool;
    tonn_page_table *table = pool->pages;
    const tonn_page_zone *zone = tonn_page_zone_of(table, run.first);
    uint64_t page = pool->settings.page_bytes, held = tonn_pool_held(pool);
    bool is_fragmented = held > tonn_footprint_peak(pool, attempt->need.size) / 10 * 11;
    uint64_t step =
        tonn_max(zone->mapped_count / (is_fragmented ? FRAGMENTED_STEP_OF_ZONE : STEP_OF_ZONE),
                 tonn_min(zone->mapped_count / SMALL_STEP_OF_ZONE, MOST_SMALL_STEP_BYTES / page));
    step = tonn_min(step, table->most_ahead);
    uint64_t end = run.end + tonn_sub_or_zero(step, missing);
    if (step >= table->group_count)
        end = tonn_round_up(end, table->group_count);
    uint64_t most = tonn_pool_room(pool) / page, cap = tonn_footprint_cap(pool, attempt->need.size);
    if (held + missing * page <= cap + table->group_count * page)
        most = tonn_min(most, tonn_sub_or_zero(cap, held) / page);
    end = tonn_min(tonn_min(end, run.end + tonn_sub_or_zero(most, missing)), zone->pages.end);
    tonn_page_run longer = {run.first, tonn_pages_next(table, (tonn_page_run){run.end, end}, true)};
    return tonn_pages_are_moving(pool, longer) ? run : longer;
}

static tonn_status map_taken(tonn_attempt *attempt, tonn_page_run run, uint64_t missing,
                             uint64_t least, uint64_t most, bool *is_filled)
{
    tonn_pool *pool = attempt->pool;
    tonn_page_run whole = most || attempt->is_exact || pool->limits->quota
                              ? run
                              : extend_ahead(attempt, run, missing);
    tonn_status status = tonn_pages_fill(pool, whole, least, most, is_filled);
    if (*is_filled) {
        tonn_pages_try_use(pool->pages, run);
        attempt->grown_bytes += (missing - least + whole.end - run.end) * pool->settings.page_bytes;
    } else if (status == TONN_OUT_OF_MEMORY && whole.end != run.end) {
        pool->pages->most_ahead = (whole.end - run.end) / 2;
    }
    return after_driver(attempt, status, whole.end == run.end);
}

static tonn_status grow_by_pages(tonn_attempt *attempt, bool under_pressure)
{
    tonn_pool *pool = attempt->pool;
    const tonn_need *need = &attempt->need;
    if (attempt->driver_refusals && !under_pressure)
        return TONN_OK;
    if (!pool->pages && attempt->driver_refusals < MOST_DRIVER_REFUSALS) {
        attempt->again = true;
        return after_driver(attempt, tonn_pages_open(pool), true);
    }
    tonn_fit fit = attempt->fit;
    if (!fit.first)
        return TONN_OK;
    uint64_t page = pool->settings.page_bytes, room = tonn_pool_room(pool) / page;
    tonn_page_run run = tonn_pages_under(pool, fit.start, need->size);
    uint64_t missing = tonn_pages_count_missing(pool->pages, run);
    /* Before moving pages, or growing past the cap or the floor, look for a place that lacks fewer
     * pages. */
    if (under_pressure || missing > room || pool->reserved_bytes <= pool->floor_bytes ||
        tonn_footprint_excess(pool, need, missing * page)) {
        fit = tonn_fit_cheapest(pool, need, &pool->common->heaps[need->size_class], fit);
        if (tonn_fit_try_use(pool, need, fit))
            return tonn_attempt_take(attempt, fit);
        run = tonn_pages_under(pool, fit.start, need->size);
        missing = tonn_pages_count_missing(pool->pages, run);
    }
    if (tonn_pages_are_moving(pool, run)) {
        tonn_pool_wait(pool);
        attempt->again = true;
        return TONN_OK;
    }
    /* How many idle pages must be moved there, and how many may. */
    uint64_t least = attempt->driver_refusals >= MOST_DRIVER_REFUSALS
                         ? missing
                         : tonn_sub_or_zero(missing, room);
    uint64_t most = attempt->driver_refusals ? missing : least;
    if (most && !under_pressure)
        return TONN_OK;
    tonn_status status = tonn_attempt_take(attempt, fit);
    if (status != TONN_OK)
        return status;
    bool is_filled = false;
    if (under_pressure || !evict(attempt, missing * page))
        status = map_taken(attempt, run, missing, least, most, &is_filled);
    if (!is_filled) {
        tonn_fit_put_back(pool, need, attempt->taken);
        attempt->taken = 0;
    }
    return status;
}

tonn_status tonn_attempt_grow(tonn_attempt *attempt, bool under_pressure)
{
    if (attempt->pool->settings.page_bytes && !tonn_attempt_is_alone(attempt))
        return grow_by_pages(attempt, under_pressure);
    return grow_by_slab(attempt, tonn_attempt_is_alone(attempt), under_pressure);
}

tonn_status tonn_attempt_grow_alone(tonn_attempt *attempt)
{
    /* A driver with no page to give may still have room for less than one. */
    if (attempt->pool->settings.page_bytes && !attempt->tried_alone && attempt->driver_refusals)
        attempt->driver_refusals = 1;
    attempt->tried_alone = true;
    return grow_by_slab(attempt, true, true);
}
