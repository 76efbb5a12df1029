/* Growing and shrinking a pool on request. Both work in the common stream cache. */
#include "pool/parts.h"
#include "text/text.h"

/* At the lowest addresses of the large class that have none, where its next blocks will lie. */
static tonn_status add_pages(tonn_pool *pool, uint64_t bytes)
{
    if (!pool->pages)
        return tonn_pages_open(pool);
    tonn_page_run run = pool->pages->zones[TONN_CLASS_LARGE].pages;
    if ((run.first = tonn_pages_next(pool->pages, run, false)) == run.end)
        return TONN_DRIVER_FAIL(TONN_OUT_OF_MEMORY, "it has no address space left");
    run.end = tonn_min(run.end, run.first + bytes / pool->settings.page_bytes);
    if (tonn_pages_are_moving(pool, run)) {
        tonn_signal_wait(&pool->driver->changed, &pool->driver->lock, 0);
        return TONN_OK;
    }
    bool is_filled;
    return tonn_pages_fill(pool, run, 0, 0, &is_filled);
}

static tonn_status add_slab(tonn_pool *pool, uint64_t bytes)
{
    const tonn_pool_settings *settings = &pool->settings;
    uint64_t most = tonn_round_down(settings->largest_allocation_bytes, settings->alignment_bytes);
    const tonn_region model = {
        .kind = TONN_REGION_SHARED, .size_class = TONN_CLASS_LARGE, .bytes = tonn_min(bytes, most)};
    tonn_ref slab;
    return tonn_slab_create(pool, &model, &slab);
}

/* Gives back finished cache. */
static tonn_status shed_down_to(tonn_pool *pool, uint64_t keep_bytes)
{
    tonn_status status = TONN_OK;
    uint64_t excess = tonn_less(tonn_pool_held(pool) - pool->claimed_bytes, keep_bytes), released;
    tonn_fit_return_borrowed(pool);
    if (excess)
        status = pool->settings.page_bytes
                     ? tonn_pages_release(pool, (tonn_release){excess, UINT64_MAX, UINT32_MAX},
                                          &released)
                     : tonn_slabs_retire_idle(pool, excess, UINT64_MAX);
    while (tonn_slabs_return_one(pool))
        continue;
    return status;
}

/* What other threads are giving back is still reserved, until they are done. */
static void await_releases(tonn_pool *pool, uint64_t keep_bytes)
{
    while (pool->releaser.retired_bytes && pool->reserved_bytes > keep_bytes)
        if (!tonn_slabs_return_one(pool))
            tonn_signal_wait(&pool->driver->changed, &pool->driver->lock, 0);
}

static tonn_status grow_to(tonn_pool *pool, uint64_t bytes)
{
    const tonn_pool_settings *settings = &pool->settings;
    uint64_t unit = settings->page_bytes ? settings->page_bytes : settings->alignment_bytes;
    tonn_status status = TONN_OK;
    for (uint64_t held; status == TONN_OK && (held = tonn_pool_held(pool)) < bytes;) {
        uint64_t missing = tonn_min(tonn_round_up(bytes - held, unit),
                                    tonn_round_down(tonn_pool_room(pool), unit));
        if (missing)
            status = settings->page_bytes ? add_pages(pool, missing) : add_slab(pool, missing);
        else if (pool->releaser.retired_bytes)
            await_releases(pool, 0);
        else
            break;
    }
    return status;
}

static tonn_status reserve(tonn_pool *pool, uint64_t bytes, uint64_t floor_bytes)
{
    const tonn_pool_settings *settings = &pool->settings;
    if (bytes > pool->limits->limit_bytes)
        return tonn_pool_refuse(pool, "reserve", &(tonn_pool_request){.bytes = bytes}, false);
    if (!tonn_pool_cache(pool, &pool->no_work))
        return TONN_FAIL_HOST_MEMORY("the pool's records");
    uint64_t reserved_before = pool->reserved_bytes, floor_before = pool->floor_bytes;
    /* First, so that nothing decays while it grows. */
    pool->floor_bytes = tonn_max(floor_before, floor_bytes);
    pool->decay.idle_by = 0;
    tonn_status status = grow_to(pool, bytes);
    if (status == TONN_OUT_OF_MEMORY && tonn_pool_trim_others(pool, bytes))
        status = grow_to(pool, bytes);
    pool->floor_bytes = status == TONN_OK ? floor_bytes : floor_before;
    if (status == TONN_OK) {
        if (settings->decay_us && pool->reserved_bytes)
            tonn_releaser_start(pool);
        return TONN_OK;
    }
    if (status == TONN_OVER_BUDGET && pool->limits->quota) {
        (void)shed_down_to(pool, reserved_before);
        return tonn_pool_refuse_shared(pool, status, "reserve", bytes);
    }
    tonn_error_set("cannot reserve %s on %s: %s", TONN_SIZE(bytes), settings->name,
                   tonn_driver_message());
    (void)shed_down_to(pool, reserved_before);
    return status;
}

tonn_status tonn_pool_reserve(tonn_pool *pool, uint64_t bytes, uint64_t floor_bytes)
{
    if (tonn_fallback_begin(pool)) {
        const tonn_error_message earlier_error = tonn_error_save();
        tonn_status status = reserve(pool, bytes, floor_bytes);
        if (!tonn_fallback_end(pool, status, &earlier_error))
            return status;
    }
    return reserve(pool, bytes, floor_bytes);
}

static tonn_status shed_finished(tonn_pool *pool, uint64_t keep_bytes)
{
    tonn_caches_collect(pool);
    tonn_caches_probe(pool, SIZE_MAX);
    return shed_down_to(pool, keep_bytes);
}

uint64_t tonn_pool_keep_bytes(const tonn_pool *pool, uint64_t total_bytes)
{
    return tonn_less(total_bytes, pool->limits->reserved_bytes - pool->reserved_bytes);
}

bool tonn_pool_trim_finished(tonn_pool *pool, uint64_t keep_bytes)
{
    return pool->reserved_bytes > keep_bytes && shed_finished(pool, keep_bytes) == TONN_OK &&
           pool->reserved_bytes > keep_bytes && tonn_pool_has_pending(pool);
}

bool tonn_pool_is_worth_awaiting(tonn_pool *pool, uint64_t bytes)
{
    /* A driver that has refused will not relent for less than a page or a slab. */
    uint64_t unit = pool->settings.page_bytes ? pool->settings.page_bytes : pool->slabs.small_bytes;
    return tonn_caches_pending_bytes(pool, NULL) >= tonn_min(bytes, unit);
}

tonn_status tonn_pool_trim(tonn_pool *pool, uint64_t keep_bytes)
{
    if (pool->reserved_bytes <= keep_bytes)
        return TONN_OK;
    tonn_status status = shed_finished(pool, keep_bytes);
    if (status == TONN_OK && pool->reserved_bytes > keep_bytes && tonn_pool_has_pending(pool) &&
        (status = tonn_caches_await(pool)) == TONN_OK)
        status = shed_down_to(pool, keep_bytes);
    if (status == TONN_OK)
        await_releases(pool, keep_bytes);
    else
        tonn_error_set("cannot trim %s: %s", pool->settings.name, tonn_driver_message());
    return status;
}

tonn_status tonn_pool_admit_reservation(tonn_pool *pool, tonn_budget *budget, uint64_t bytes)
{
    uint64_t weight = tonn_max(tonn_budget_load(budget), budget->reservation_bytes);
    if (bytes > budget->limit_bytes)
        return tonn_pool_refuse(pool, "set aside",
                                &(tonn_pool_request){.bytes = bytes, .budget = budget}, false);
    const tonn_pool_request more = {.bytes = tonn_less(bytes, weight), .budget = budget->parent};
    const char *verb = weight ? "set aside a further" : "set aside";
    /* Judged as if it stood already, so that padding counts. */
    pool->limits->budgets.reservation_count++;
    tonn_status status = tonn_pool_obstacle(pool, &more).shortfall_bytes
                             ? tonn_pool_refuse(pool, verb, &more, false)
                             : TONN_OK;
    pool->limits->budgets.reservation_count--;
    if (status != TONN_OK)
        return status;
    status = tonn_pool_raise_quota(pool, 0, tonn_budget_demand(more.budget, more.bytes, NULL));
    return status == TONN_OK ? TONN_OK : tonn_pool_refuse_shared(pool, status, verb, more.bytes);
}

void tonn_pool_refund(tonn_pool *pool, tonn_budget *budget, uint64_t bytes)
{
    pool->limits->budgets.charged_bytes -= bytes;
    tonn_budget_add(&pool->limits->budgets, budget, -(int64_t)bytes);
    tonn_pool_settle_quota(pool);
}

static uint64_t uncharged_bytes(const tonn_pool *pool)
{
    return pool->limits->limit_bytes - pool->limits->budgets.charged_bytes;
}

/* Gives back cache until the pool and the charges are within the limit together, if it can. Other
 * threads may refund or free during a trim, so it goes on until a trim gains nothing. */
static tonn_status make_way_for_charges(tonn_pool *pool, bool *fits)
{
    for (;;) {
        uint64_t reserved_before = pool->reserved_bytes;
        tonn_status status =
            tonn_pool_trim(pool, tonn_less(uncharged_bytes(pool), pool->claimed_bytes));
        *fits = pool->reserved_bytes + pool->claimed_bytes <= uncharged_bytes(pool);
        if (status != TONN_OK || *fits)
            return status;
        if (pool->unlocked_call_count)
            tonn_signal_wait(&pool->driver->changed, &pool->driver->lock, 0);
        else if (pool->reserved_bytes >= reserved_before)
            return TONN_OK;
    }
}

/* The same for a shared budget. */
static tonn_status quota_charges(tonn_pool *pool)
{
    tonn_status status = tonn_pool_raise_quota(pool, 0, 0);
    if (status != TONN_OVER_BUDGET)
        return status;
    uint64_t reach = tonn_quota_reach(pool->limits->quota);
    status = tonn_pool_trim(pool, reach - tonn_min(reach, pool->limits->budgets.charged_bytes));
    return status == TONN_OK ? tonn_pool_raise_quota(pool, 0, 0) : status;
}

tonn_status tonn_pool_charge(tonn_pool *pool, tonn_budget *budget, uint64_t bytes)
{
    const tonn_pool_request request = {.bytes = bytes, .budget = budget};
    tonn_obstacle obstacle = tonn_pool_obstacle(pool, &request);
    if (obstacle.budget)
        obstacle.budget->refusal_count++;
    if (obstacle.shortfall_bytes)
        return tonn_pool_refuse(pool, "charge", &request, false);
    /* First, so that the pool does not grow into the room while the lock is released. */
    pool->limits->budgets.charged_bytes += bytes;
    tonn_budget_add(&pool->limits->budgets, budget, (int64_t)bytes);
    bool fits;
    tonn_status status = make_way_for_charges(pool, &fits);
    if (status == TONN_OK && fits && (status = quota_charges(pool)) != TONN_OK) {
        tonn_pool_refund(pool, budget, bytes);
        return tonn_pool_refuse_shared(pool, status, "charge", bytes);
    }
    if (status == TONN_OK && fits) {
        tonn_budget_note_peaks(budget);
        return TONN_OK;
    }
    tonn_pool_refund(pool, budget, bytes);
    return status == TONN_OK ? tonn_pool_refuse(pool, "charge", &request, false) : status;
}
