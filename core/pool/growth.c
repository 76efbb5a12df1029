/* Getting a request its memory from the driver, by pages or by a slab. */
#include "pool/attempt.h"

enum {
    MOST_DRIVER_REFUSALS = 2, /* in a row, with nothing given back in between */
    /* For fewer calls, a zone grows by at least a share of itself. Each is a divisor. */
    STEP_OF_ZONE = 32,
    FRAGMENTED_STEP_OF_ZONE = 16, /* where it holds a tenth more than the peak */
    SMALL_STEP_OF_ZONE = 4
};
#define MOST_SMALL_STEP_BYTES (32 * TONN_MIB)

tonn_status tonn_attempt_take(tonn_attempt *job, tonn_fit fit)
{
    if (!tonn_blocks_ensure(&job->pool->blocks, 2))
        return tonn_pool_out_of_bookkeeping();
    job->taken = tonn_fit_take(job->pool, &job->need, fit);
    return TONN_OK;
}

/* A driver that is out of memory sends the request round again: to ask for no more than it needs,
 * and then to try with what the pool holds. So does a shared budget that others have filled. */
static tonn_status after_driver(tonn_attempt *job, tonn_status status, bool was_exact)
{
    if (status != TONN_OUT_OF_MEMORY && !(status == TONN_OVER_BUDGET && job->pool->limits->quota))
        return status;
    job->others_hold_it = status == TONN_OVER_BUDGET;
    job->driver_refusals += was_exact;
    job->is_exact = job->again = true;
    return TONN_OK;
}

/* Has the releaser give back what growth would add past the cap. True if it was asked to. */
static bool make_way(tonn_attempt *job, uint64_t growth_bytes)
{
    tonn_pool *pool = job->pool;
    if (job->need.has_made_way)
        return false;
    pool->releaser.surplus_bytes = 0;
    tonn_footprint_allow_repeat(pool, &job->need, growth_bytes);
    uint64_t calls = pool->driver->pool_call_count;
    bool is_new_peak = tonn_footprint_is_new_peak(pool, job->need.size);
    if (!pool->settings.page_bytes) {
        tonn_slabs_make_way(pool, &job->need);
    } else {
        uint64_t excess = tonn_footprint_excess(pool, &job->need, growth_bytes);
        if (excess && tonn_pages_idle_bytes(pool, 1))
            pool->releaser.surplus_bytes = excess;
    }
    if (!pool->releaser.surplus_bytes && !pool->releaser.retired)
        return false;
    pool->releaser.makes_way = true;
    pool->unlocked_call_count++;
    tonn_releaser_run(pool, NULL);
    pool->unlocked_call_count--;
    tonn_signal_raise(&pool->driver->changed);
    if (!is_new_peak && !job->request->dedicated)
        tonn_footprint_note_way(pool, &job->need, pool->driver->pool_call_count - calls);
    return job->need.has_made_way = job->again = true;
}

/* Gives back finished cache, if that would make room for `least`. */
static tonn_status shed_for(tonn_attempt *job, uint64_t least, uint64_t wanted)
{
    tonn_pool *pool = job->pool;
    uint64_t room = tonn_pool_room(pool), released;
    uint64_t idle = pool->settings.page_bytes ? tonn_pages_idle_bytes(pool, least)
                                              : tonn_slabs_idle_bytes(pool);
    if (!idle || room + idle < least)
        return TONN_OK;
    uint64_t bytes = least > room ? wanted - room : least;
    job->again = true;
    job->driver_refusals = job->driver_refusals != 0;
    if (pool->settings.page_bytes)
        return tonn_pages_release(pool, (tonn_release){bytes, UINT64_MAX, UINT32_MAX}, &released);
    tonn_status status = tonn_slabs_retire_idle(pool, bytes, UINT64_MAX);
    while (tonn_slabs_return_one(pool))
        continue;
    return status;
}

static tonn_status take_private(tonn_attempt *job, tonn_ref ref)
{
    if (tonn_fit_in(job->pool, &job->need, ref).start == 0) {
        job->taken = ref;
        return TONN_OK;
    }
    tonn_slab_retire(job->pool, ref);
    tonn_slabs_return_one(job->pool);
    job->alone_failed = job->again = true;
    return TONN_OK;
}

static tonn_status grow_by_slab(tonn_attempt *job, bool alone, bool under_pressure)
{
    tonn_pool *pool = job->pool;
    const tonn_need *need = &job->need;
    uint64_t room = tonn_pool_room(pool), least = alone ? need->size : need->padded;
    if (least > pool->settings.largest_allocation_bytes || (alone && job->alone_failed))
        return TONN_OK;
    bool is_small = !alone && need->size_class != TONN_CLASS_LARGE;
    if (!alone && !is_small)
        job->need.has_outgrown |= tonn_slabs_are_outgrown(pool, need);
    if (least > room || job->driver_refusals >= MOST_DRIVER_REFUSALS)
        return under_pressure
                   ? shed_for(job, least,
                              is_small ? tonn_max(least, pool->slabs.small_bytes) : least)
                   : TONN_OK;
    if (!under_pressure && make_way(job, least))
        return TONN_OK;
    tonn_region model = {
        .kind = TONN_REGION_PRIVATE, .bytes = least, .memory_kind = job->request->kind};
    bool fills_slab = false;
    uint64_t *most_small = &pool->slabs.most_small_bytes;
    if (is_small && *most_small)
        room = tonn_min(room, tonn_max(*most_small, least));
    if (!alone)
        model = tonn_slabs_plan(pool, need, job->is_exact ? least : room, &fills_slab);
    else if (!tonn_attempt_make_note(job))
        return tonn_pool_out_of_bookkeeping();
    model.is_staging = job->request->is_staging;
    tonn_ref ref;
    tonn_status status = tonn_slab_create(pool, &model, &ref);
    /* Or the last of the device would be taken in a slab for each request. */
    if (is_small && !job->is_exact && status == TONN_OUT_OF_MEMORY)
        *most_small = model.bytes / 2;
    else if (is_small && !job->is_exact)
        *most_small = tonn_min(2 * *most_small, pool->limits->limit_bytes);
    if (status != TONN_OK)
        return after_driver(job, status, model.bytes == least);
    job->grown_bytes += model.bytes;
    tonn_fit fit = tonn_fit_in(pool, need, ref);
    fit.fills_slab = fills_slab;
    return alone ? take_private(job, ref) : tonn_attempt_take(job, fit);
}

/* The run with the unmapped pages after it that are worth mapping in the same trip. */
static tonn_page_run extend_ahead(const tonn_attempt *job, tonn_page_run run, uint64_t missing)
{
    const tonn_pool *pool = job->pool;
    tonn_page_table *table = pool->pages;
    const tonn_page_zone *zone = tonn_page_zone_of(table, run.first);
    uint64_t page = pool->settings.page_bytes, held = tonn_pool_held(pool);
    bool is_fragmented = held > tonn_footprint_peak(pool, job->need.size) / 10 * 11;
    uint64_t step =
        tonn_max(zone->mapped_count / (is_fragmented ? FRAGMENTED_STEP_OF_ZONE : STEP_OF_ZONE),
                 tonn_min(zone->mapped_count / SMALL_STEP_OF_ZONE, MOST_SMALL_STEP_BYTES / page));
    step = tonn_min(step, table->most_ahead);
    uint64_t end = run.end + tonn_less(step, missing);
    if (step >= table->group_count)
        end = tonn_round_up(end, table->group_count);
    uint64_t most = tonn_pool_room(pool) / page, cap = tonn_footprint_cap(pool, job->need.size);
    if (held + missing * page <= cap + table->group_count * page)
        most = tonn_min(most, tonn_less(cap, held) / page);
    end = tonn_min(tonn_min(end, run.end + tonn_less(most, missing)), zone->pages.end);
    tonn_page_run longer = {run.first, tonn_pages_next(table, (tonn_page_run){run.end, end}, true)};
    return tonn_pages_are_moving(pool, longer) ? run : longer;
}

static tonn_status map_taken(tonn_attempt *job, tonn_page_run run, uint64_t missing, uint64_t least,
                             uint64_t most)
{
    tonn_pool *pool = job->pool;
    tonn_page_run whole =
        most || job->is_exact || pool->limits->quota ? run : extend_ahead(job, run, missing);
    bool is_filled;
    tonn_status status = tonn_pages_fill(pool, whole, least, most, &is_filled);
    if (is_filled) {
        tonn_pages_try_use(pool->pages, run);
        job->grown_bytes += (missing - least + whole.end - run.end) * pool->settings.page_bytes;
    } else if (status == TONN_OUT_OF_MEMORY && whole.end != run.end) {
        pool->pages->most_ahead = (whole.end - run.end) / 2;
    }
    job->is_backed = is_filled;
    return after_driver(job, status, whole.end == run.end);
}

static tonn_status grow_by_pages(tonn_attempt *job, bool under_pressure)
{
    tonn_pool *pool = job->pool;
    const tonn_need *need = &job->need;
    if (job->driver_refusals && !under_pressure)
        return TONN_OK;
    if (!pool->pages && job->driver_refusals < MOST_DRIVER_REFUSALS) {
        job->again = true;
        return after_driver(job, tonn_pages_open(pool), true);
    }
    tonn_fit fit = job->fit;
    if (!fit.first)
        return TONN_OK;
    uint64_t page = pool->settings.page_bytes, room = tonn_pool_room(pool) / page;
    tonn_page_run run = tonn_pages_under(pool, fit.start, need->size);
    uint64_t missing = tonn_pages_count_missing(pool->pages, run);
    /* Memory that is there already comes before a move, and before the reserved is exceeded. */
    if (under_pressure || missing > room || pool->reserved_bytes <= pool->floor_bytes ||
        tonn_footprint_excess(pool, need, missing * page)) {
        fit = tonn_pages_cheapest_fit(pool, need, &pool->common->heaps[need->size_class], fit);
        if (tonn_fit_try_use(pool, need, fit))
            return tonn_attempt_take(job, fit);
        run = tonn_pages_under(pool, fit.start, need->size);
        missing = tonn_pages_count_missing(pool->pages, run);
    }
    if (tonn_pages_are_moving(pool, run)) {
        tonn_signal_wait(&pool->driver->changed, &pool->driver->lock, 0);
        job->again = true;
        return TONN_OK;
    }
    /* How many idle pages must be moved there, and how many may. */
    uint64_t least =
        job->driver_refusals >= MOST_DRIVER_REFUSALS ? missing : tonn_less(missing, room);
    uint64_t most = job->driver_refusals ? missing : least;
    if (most && !under_pressure)
        return TONN_OK;
    tonn_status status = tonn_attempt_take(job, fit);
    if (status != TONN_OK)
        return status;
    job->is_backed = false;
    if (under_pressure || !make_way(job, missing * page))
        status = map_taken(job, run, missing, least, most);
    if (!job->is_backed) {
        tonn_fit_put_back(pool, need, job->taken);
        job->taken = 0;
    }
    return status;
}

tonn_status tonn_attempt_grow(tonn_attempt *job, bool under_pressure)
{
    if (job->pool->settings.page_bytes && !job->request->dedicated)
        return grow_by_pages(job, under_pressure);
    return grow_by_slab(job, job->request->dedicated, under_pressure);
}

tonn_status tonn_attempt_grow_alone(tonn_attempt *job)
{
    /* A driver with no page to give may still have room for less than one. */
    if (job->pool->settings.page_bytes && !job->tried_alone && job->driver_refusals)
        job->driver_refusals = 1;
    job->tried_alone = true;
    return grow_by_slab(job, true, true);
}
