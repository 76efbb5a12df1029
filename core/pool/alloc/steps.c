/* Where a request's block comes from. In order of preference: cached memory that the stream may use
 * at once, growth, moving or giving back idle memory, and waiting for another stream. */
#include "pool/alloc/alloc.h"
#include "pool/driver/driver.h"
#include "pool/fit/fit.h"
#include "pool/footprint/footprint.h"
#include "pool/release/release.h"
#include "pool/slabs/slabs.h"

#define RUN_AHEAD_BYTES (32 * TONN_MIB)

enum {
    MOST_LOOKS = 16,
    PROBES_AT_A_TIME = 8,
    /* Divisors of the limit. */
    RUN_AHEAD_OF_LIMIT = 8,
    HOST_WAIT_OF_LIMIT = 16,
    UNPROBED_OF_LIMIT = 8
};

/* A step that returns TONN_OK may have found nothing. The round then goes on to the next. */
static bool ends_round(const tonn_attempt *attempt, tonn_status status)
{
    return status != TONN_OK || tonn_attempt_is_met(attempt) || attempt->again;
}

static bool is_on_stream(const tonn_attempt *attempt)
{
    return attempt->need.cache != attempt->pool->common;
}

/* Takes a free block if one fits. If the best place lacks pages, it is left in `attempt->fit` for
 * growth to map. */
static tonn_status find_cached(tonn_attempt *attempt, bool thoroughly)
{
    if (tonn_attempt_is_alone(attempt))
        return TONN_OK;
    attempt->need.padded -= attempt->need.growth_room;
    attempt->need.growth_room = 0;
    if (!thoroughly && !attempt->is_exact)
        tonn_growth_room_add(attempt->pool, &attempt->need);
    attempt->fit = tonn_fit_find(attempt->pool, &attempt->need, thoroughly);
    /* A class whose zone has no addresses left goes on in that of the large class. */
    if (!attempt->fit.first && attempt->pool->pages &&
        attempt->need.size_class != TONN_CLASS_LARGE) {
        attempt->need.size_class = TONN_CLASS_LARGE;
        attempt->fit = tonn_fit_find(attempt->pool, &attempt->need, thoroughly);
    }
    return tonn_fit_try_use(attempt->pool, &attempt->need, attempt->fit)
               ? tonn_attempt_take(attempt, attempt->fit)
               : TONN_OK;
}

static tonn_status find_in_any_class(tonn_attempt *attempt)
{
    if (tonn_attempt_is_alone(attempt))
        return TONN_OK;
    tonn_fit fit = tonn_fit_find_anywhere(attempt->pool, &attempt->need);
    return fit.first ? tonn_attempt_take(attempt, fit) : TONN_OK;
}

/* Searches again after taking back each parked block that the stream may reuse at once. */
static tonn_status take_back(tonn_attempt *attempt)
{
    const tonn_need *need = &attempt->need;
    tonn_status status = TONN_OK;
    while (!ends_round(attempt, status) && !tonn_attempt_is_alone(attempt) &&
           (tonn_parked_take_back(attempt->pool, need->cache, need->size_class, need->padded) ||
            (need->size_class == TONN_CLASS_LARGE &&
             tonn_parked_take_back(attempt->pool, need->cache, TONN_HEAP_WHOLE, need->padded))))
        status = find_cached(attempt, false);
    return status;
}

/* What the application reserved serves requests of any size before the pool grows. */
static tonn_status use_reserved(tonn_attempt *attempt)
{
    tonn_pool *pool = attempt->pool;
    if (tonn_attempt_is_alone(attempt) || !pool->floor_bytes ||
        pool->reserved_bytes > pool->floor_bytes + pool->settings.page_bytes)
        return TONN_OK;
    if (attempt->need.size_class == TONN_CLASS_LARGE)
        tonn_fit_return_borrowed(pool);
    else
        tonn_fit_borrow(pool, &attempt->need);
    tonn_status status = find_cached(attempt, true);
    return ends_round(attempt, status) ? status : find_in_any_class(attempt);
}

/* Finds a parked dedicated buffer of this stream with the same size, which only the device need
 * wait for. The host may touch managed memory at once, so that is never reused this way. */
static tonn_ref find_private(const tonn_attempt *attempt)
{
    const tonn_pool *pool = attempt->pool;
    const tonn_parked_list *list = &attempt->need.cache->allocated[TONN_HEAP_WHOLE];
    bool is_plain = attempt->request->kind == TONN_MEMORY_DEVICE && !attempt->supply &&
                    !attempt->mapping.page_bytes;
    tonn_ref ref = is_plain ? tonn_parked_first(list) : 0;
    for (unsigned looks = 0; ref && looks < MOST_LOOKS; looks++) {
        const tonn_region *region = tonn_pool_region(pool, ref);
        if (region->bytes == attempt->need.size && region->memory_kind == TONN_MEMORY_DEVICE &&
            !region->mapping && tonn_fit_in(pool, &attempt->need, ref).start == 0)
            return ref;
        ref = tonn_parked_next(pool, list, ref);
    }
    return 0;
}

static tonn_status adopt_private(tonn_attempt *attempt)
{
    tonn_ref ref = find_private(attempt);
    if (ref && !tonn_attempt_make_extra(attempt))
        return tonn_pool_out_of_records();
    tonn_status status = ref ? tonn_parked_adopt(attempt->pool, attempt->need.cache, ref) : TONN_OK;
    if (status == TONN_OK)
        attempt->taken = ref;
    return status;
}

/* A request with no stream, as for pinned memory, counts as from the stream of the last free. */
static tonn_status throttle_host(tonn_attempt *attempt, const tonn_parked_list *all,
                                 uint64_t allowance)
{
    const tonn_parked_list *same_stream = all->last->links[TONN_LINK_WAITING].list;
    if (same_stream->bytes + attempt->need.size <= allowance)
        return TONN_OK;
    attempt->again = true;
    return tonn_parked_await(attempt->pool, tonn_parked_first(same_stream));
}

/* A stream that runs ahead of the others that use its buffers would fill the device with pending
 * frees. Past an allowance, it waits for its own earlier buffers, and never for any others. */
static tonn_status throttle(tonn_attempt *attempt)
{
    tonn_pool *pool = attempt->pool;
    const tonn_need *need = &attempt->need;
    tonn_parked_list *own =
        &need->cache
             ->allocated[tonn_attempt_is_alone(attempt) ? TONN_HEAP_WHOLE : need->size_class];
    uint64_t limit = pool->limits->limit_bytes, ahead = pool->parked_bytes + need->size;
    uint64_t allowance =
        tonn_max(tonn_min(tonn_footprint_peak(pool, need->size), limit / RUN_AHEAD_OF_LIMIT),
                 2 * need->size) +
        RUN_AHEAD_BYTES;
    if (tonn_cache_expects_sync(pool, need->cache))
        allowance = tonn_max(allowance, tonn_min(4 * allowance, limit / RUN_AHEAD_OF_LIMIT));
    if (!own->first || own->bytes < need->size || ahead <= allowance)
        return TONN_OK;
    if (!is_on_stream(attempt))
        return throttle_host(attempt, own, allowance);
    tonn_status status = tonn_attempt_is_alone(attempt) ? adopt_private(attempt) : TONN_OK;
    if (ends_round(attempt, status) ||
        (tonn_attempt_is_alone(attempt) && ahead <= limit / HOST_WAIT_OF_LIMIT))
        return status;
    if (tonn_attempt_is_alone(attempt)) {
        attempt->again = true;
        return tonn_parked_await(pool, tonn_parked_first(own));
    }
    for (tonn_ref ref; !ends_round(attempt, status) && (ref = tonn_parked_first(own));) {
        if ((status = tonn_parked_adopt(pool, need->cache, ref)) == TONN_OK) {
            tonn_cache_put(pool, need->cache, ref);
            status = find_cached(attempt, false);
        }
    }
    return status;
}

/* How many streams a request may probe: all, unless recent requests have found many busy. */
static size_t probes_allowed(tonn_pool *pool)
{
    pool->probes_spent = tonn_sub_or_zero(pool->probes_spent, 2 * PROBES_AT_A_TIME);
    return pool->probes_spent ? PROBES_AT_A_TIME : pool->cache_count;
}

static tonn_probe_skip choose_skip(const tonn_pool *pool, uint64_t grown, uint64_t cap)
{
    if (grown > tonn_max(2 * cap, pool->limits->limit_bytes / UNPROBED_OF_LIMIT) ||
        tonn_footprint_is_of_growing_buffers(pool))
        return TONN_SKIP_NONE;
    return grown <= cap + cap / 2 ? TONN_SKIP_NEW_LOOPS : TONN_SKIP_LOOPS;
}

/* Probes are driver calls too, so the pool makes them only to stay within its cap, and not for a
 * stream that will soon be synced. */
static tonn_status probe_some(tonn_attempt *attempt)
{
    tonn_pool *pool = attempt->pool;
    uint64_t grown = tonn_pool_held(pool) + attempt->need.size;
    uint64_t cap = tonn_footprint_cap_at(pool, tonn_footprint_peak(pool, attempt->need.size));
    if (!tonn_pool_has_pending(pool) || grown <= cap)
        return TONN_OK;
    tonn_probe_skip skip = choose_skip(pool, grown, cap);
    attempt->is_behind_work = !tonn_cache_skips_probe(pool, attempt->need.cache, skip);
    tonn_status status = TONN_OK;
    const tonn_stream_cache *first = NULL;
    for (size_t left = probes_allowed(pool);
         left-- && !ends_round(attempt, status) && tonn_caches_probe_next(pool, skip, &first);)
        status = find_cached(attempt, false);
    return ends_round(attempt, status) ? status : take_back(attempt);
}

/* Takes pending blocks behind waits on the device, which leaves the host free. */
static tonn_status adopt(tonn_attempt *attempt)
{
    if (tonn_attempt_is_alone(attempt))
        return adopt_private(attempt);
    tonn_status status = tonn_cache_adopt_one(attempt->pool, &attempt->need);
    if (status == TONN_OK)
        status = find_cached(attempt, true);
    if (!ends_round(attempt, status))
        status = tonn_cache_adopt_all(attempt->pool, attempt->need.cache);
    if (!ends_round(attempt, status))
        status = find_cached(attempt, true);
    return ends_round(attempt, status) ? status : find_in_any_class(attempt);
}

static bool is_worth_awaiting(tonn_attempt *attempt)
{
    return !attempt->has_awaited && tonn_pool_has_pending(attempt->pool) &&
           (!attempt->driver_refusals ||
            tonn_pool_is_worth_awaiting(attempt->pool, attempt->need.size));
}

static tonn_status trim_siblings(tonn_attempt *attempt, bool waits)
{
    uint64_t bytes = tonn_max(attempt->need.padded, tonn_pool_unit_bytes(attempt->pool));
    const tonn_pool_settings *settings = &attempt->pool->settings;
    uint64_t page = tonn_max(settings->page_bytes, settings->slab_page_bytes);
    if (page && !tonn_attempt_is_alone(attempt))
        bytes = tonn_round_up(bytes, page);
    bool may_have_room;
    tonn_status status = tonn_trim_siblings(attempt->pool, bytes, waits, &may_have_room);
    if (may_have_room)
        tonn_attempt_retry(attempt);
    return status;
}

/* Other contexts of the process may have cached the memory that the driver lacks. */
static void trim_others(tonn_attempt *attempt, bool waits)
{
    if (!attempt->driver_refusals || attempt->was_quota_refused || attempt->trims_of_others > waits)
        return;
    attempt->trims_of_others = 1 + waits;
    if (tonn_pool_trim_others(attempt->pool, waits ? attempt->need.size : 0))
        attempt->driver_refusals = 1;
    attempt->again = true;
}

static tonn_status await_pending(tonn_attempt *attempt)
{
    attempt->has_awaited = true;
    tonn_attempt_retry(attempt);
    return tonn_caches_await(attempt->pool);
}

/* A plain allocation would not keep its address when an arena resumes. */
static bool may_grow_alone(const tonn_attempt *attempt)
{
    const tonn_pool_settings *settings = &attempt->pool->settings;
    return !tonn_attempt_is_alone(attempt) && !tonn_settings_keep_addresses(settings);
}

/* A free or an unmap may wait for the whole device, which no driver allows during a capture. */
static tonn_status find_during_capture(tonn_attempt *attempt)
{
    tonn_caches_probe(attempt->pool, SIZE_MAX);
    tonn_status status = find_cached(attempt, true);
    if (!ends_round(attempt, status))
        status = find_in_any_class(attempt);
    if (!ends_round(attempt, status) && is_worth_awaiting(attempt))
        return await_pending(attempt);
    if (!ends_round(attempt, status) && may_grow_alone(attempt))
        status = tonn_attempt_grow_alone(attempt);
    return status;
}

static tonn_status find_under_pressure(tonn_attempt *attempt)
{
    tonn_pool *pool = attempt->pool;
    if (attempt->request->is_captured)
        return find_during_capture(attempt);
    pool->footprint.short_at_bytes = pool->reserved_bytes + attempt->need.size;
    pool->releaser.surplus_bytes = 0;
    tonn_caches_probe(pool, probes_allowed(pool));
    if (tonn_slabs_return_one(pool)) {
        tonn_attempt_retry(attempt);
        return TONN_OK;
    }
    tonn_fit_return_borrowed(pool);
    tonn_status status = find_cached(attempt, true);
    if (!ends_round(attempt, status))
        status = take_back(attempt);
    if (!ends_round(attempt, status))
        status = tonn_attempt_grow(attempt, true);
    if (!ends_round(attempt, status))
        status = find_in_any_class(attempt);
    if (!ends_round(attempt, status))
        status = trim_siblings(attempt, false);
    if (!ends_round(attempt, status))
        trim_others(attempt, false);
    if (!ends_round(attempt, status) && is_on_stream(attempt) && tonn_pool_has_pending(pool) &&
        !attempt->has_awaited)
        status = adopt(attempt);
    if (!ends_round(attempt, status) && is_worth_awaiting(attempt))
        return await_pending(attempt);
    if (!ends_round(attempt, status) && may_grow_alone(attempt))
        status = tonn_attempt_grow_alone(attempt);
    if (!ends_round(attempt, status) && pool->releaser.stuck && !pool->is_frozen) {
        tonn_attempt_retry(attempt);
        return tonn_slabs_return_stuck(pool);
    }
    if (!ends_round(attempt, status))
        status = trim_siblings(attempt, true);
    if (!ends_round(attempt, status))
        trim_others(attempt, true);
    return status;
}

static tonn_status grow(tonn_attempt *attempt)
{
    return tonn_attempt_grow(attempt, false);
}

tonn_status tonn_attempt_run_round(tonn_attempt *attempt)
{
    static tonn_status (*const steps[])(tonn_attempt *) = {
        take_back, use_reserved, throttle, probe_some, grow, find_under_pressure};
    tonn_caches_collect(attempt->pool);
    tonn_status status = find_cached(attempt, false);
    for (size_t i = 0; i < TONN_COUNT_OF(steps) && !ends_round(attempt, status); i++)
        status = steps[i](attempt);
    return status;
}
