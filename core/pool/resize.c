/* Growing and shrinking a pool on request. Both work through the lane of no stream. */
#include "base/text.h"
#include "pool/parts.h"

static tonn_status add_pages(tonn_pool *pool, tonn_lane *lane, uint64_t bytes)
{
    if (!pool->pages.range)
        return tonn_pages_open(pool);
    const tonn_heap *holes = pool->pages.holes;
    tonn_ref hole = tonn_heap_search(holes, &pool->blocks, bytes);
    if (!hole && !(hole = tonn_heap_first(holes, 0)))
        return TONN_DRIVER_FAIL(TONN_OUT_OF_MEMORY, "it has no address space left");
    const tonn_block *block = tonn_pool_block(pool, hole);
    bytes = tonn_min(bytes, block->size);
    tonn_place site = {.first = hole,
                       .start = block->offset,
                       .end = block->offset + bytes,
                       .missing_bytes = bytes};
    return tonn_pages_move(pool, lane, &site, 0, &hole);
}

static tonn_status add_slab(tonn_pool *pool, tonn_lane *lane, uint64_t bytes)
{
    const tonn_pool_settings *settings = &pool->settings;
    uint64_t most = tonn_round_down(settings->largest_allocation_bytes, settings->alignment_bytes);
    tonn_region model = {.kind = TONN_REGION_SHARED, .bytes = tonn_min(bytes, most)};
    tonn_ref slab;
    pool->slabs.has_upfront = true;
    return tonn_slab_create(pool, lane, &model, &slab);
}

/* Gives back idle memory that is already in the lane. */
static tonn_status shed_down_to(tonn_pool *pool, tonn_lane *lane, uint64_t keep_bytes)
{
    tonn_status status = TONN_OK;
    tonn_slabs_return_finished(pool);
    tonn_lane_flush(pool, lane);
    if (pool->reserved_bytes > keep_bytes)
        status = tonn_slabs_shed(pool, lane, pool->reserved_bytes - keep_bytes);
    if (status == TONN_OK && pool->reserved_bytes > keep_bytes)
        status = tonn_pages_shed(pool, lane, pool->reserved_bytes - keep_bytes);
    return status;
}

tonn_status tonn_pool_reserve(tonn_pool *pool, uint64_t bytes)
{
    const tonn_pool_settings *settings = &pool->settings;
    if (bytes > settings->limit_bytes)
        return tonn_pool_refuse(pool, "reserve", &(tonn_pool_request){.bytes = bytes}, false);
    tonn_lane *lane = tonn_pool_lane(pool, &pool->no_work);
    if (!lane)
        return TONN_FAIL_HOST_MEMORY("the pool's records");
    uint64_t unit = settings->page_bytes ? settings->page_bytes : settings->alignment_bytes;
    uint64_t reserved_before = pool->reserved_bytes;
    tonn_status status = TONN_OK;
    while (status == TONN_OK && pool->reserved_bytes + pool->claimed_bytes < bytes) {
        uint64_t missing = tonn_round_up(bytes - pool->reserved_bytes - pool->claimed_bytes, unit);
        missing = tonn_min(missing, tonn_round_down(tonn_pool_room(pool), unit));
        if (!missing)
            break;
        status =
            settings->page_bytes ? add_pages(pool, lane, missing) : add_slab(pool, lane, missing);
    }
    if (status == TONN_OK)
        return TONN_OK;
    if (status == TONN_OVER_BUDGET && pool->stake) {
        (void)shed_down_to(pool, lane, reserved_before);
        return tonn_pool_refuse_shared(pool, status, "reserve", bytes);
    }
    tonn_error_set("cannot reserve %s on %s: %s", TONN_SIZE(bytes), settings->name,
                   tonn_driver_words());
    (void)shed_down_to(pool, lane, reserved_before);
    return status;
}

static tonn_status shed_finished(tonn_pool *pool, uint64_t keep_bytes)
{
    tonn_lane *lane = pool->lanes[0];
    tonn_parked_sweep(pool, lane, true);
    tonn_lane_gather(pool, lane);
    return shed_down_to(pool, lane, keep_bytes);
}

/* A gather leaves in a stream's lane only what waits for its work. */
static bool has_pending_frees(const tonn_pool *pool)
{
    for (size_t slot = 1; slot < pool->lane_count; slot++)
        for (unsigned kind = 0; pool->lanes[slot] && kind < TONN_HEAP_KINDS; kind++)
            if (pool->lanes[slot]->heaps[kind].summary)
                return true;
    return pool->parked.count != 0;
}

bool tonn_pool_trim_finished(tonn_pool *pool, uint64_t keep_bytes)
{
    return pool->reserved_bytes > keep_bytes && shed_finished(pool, keep_bytes) == TONN_OK &&
           pool->reserved_bytes > keep_bytes && has_pending_frees(pool);
}

tonn_status tonn_pool_trim(tonn_pool *pool, uint64_t keep_bytes)
{
    if (pool->reserved_bytes <= keep_bytes)
        return TONN_OK;
    tonn_lane *lane = pool->lanes[0];
    tonn_status status = shed_finished(pool, keep_bytes);
    if (status == TONN_OK && pool->reserved_bytes > keep_bytes) {
        status = tonn_lane_adopt_all(pool, lane);
        if (status == TONN_OK)
            status = shed_down_to(pool, lane, keep_bytes);
    }
    if (status != TONN_OK)
        tonn_error_set("cannot trim %s: %s", pool->settings.name, tonn_driver_words());
    return status;
}

void tonn_pool_refund(tonn_pool *pool, tonn_budget *budget, uint64_t bytes)
{
    pool->budgets.charged_bytes -= bytes;
    tonn_budget_add(&pool->budgets, budget, -(int64_t)bytes);
    tonn_pool_settle_stake(pool);
}

/* Gives back cache until the pool and the charges are within the limit together, if it can. */
static tonn_status make_way_for_charges(tonn_pool *pool, bool *fits)
{
    for (;;) {
        uint64_t limit = pool->settings.limit_bytes - pool->budgets.charged_bytes;
        tonn_status status = tonn_pool_trim(pool, limit - tonn_min(limit, pool->claimed_bytes));
        *fits = pool->reserved_bytes + pool->claimed_bytes <= limit;
        if (status != TONN_OK || *fits || !pool->errands)
            return status;
        tonn_signal_wait(&pool->port->changed, &pool->port->lock, 0);
    }
}

/* The same for a shared budget. */
static tonn_status stake_charges(tonn_pool *pool)
{
    tonn_status status = tonn_pool_raise_stake(pool, 0, 0);
    if (status != TONN_OVER_BUDGET)
        return status;
    uint64_t reach = tonn_stake_reach(pool->stake);
    status = tonn_pool_trim(pool, reach - tonn_min(reach, pool->budgets.charged_bytes));
    return status == TONN_OK ? tonn_pool_raise_stake(pool, 0, 0) : status;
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
    pool->budgets.charged_bytes += bytes;
    tonn_budget_add(&pool->budgets, budget, (int64_t)bytes);
    bool fits;
    tonn_status status = make_way_for_charges(pool, &fits);
    if (status == TONN_OK && fits && (status = stake_charges(pool)) != TONN_OK) {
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
