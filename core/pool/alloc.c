/* Allocation past the fast path. In order of preference: the lane's own blocks, finished blocks of
 * other lanes, growth, a wait for another lane, moving or giving back idle memory. */
#include "base/text.h"
#include "pool/attempt.h"

/* The pool grows rather than wait for a pending free, until it has grown for that reason by its
 * peak and this much. Past that, a host that runs ahead of its device would fill it with pending
 * frees. */
#define RUN_AHEAD_BYTES (32 * TONN_MIB)

enum {
    MOST_ROUNDS_AFTER_REFUSAL = 64,
    BLOCKS_GATHERED_PER_ALLOCATION = 4,
    CROWDED_ALLOCATIONS = 1024,
    /* Growth first gives back empty slabs past this many peaks: sizes that keep rising would fill
     * the memory with them. Pinned memory has no other limit, and is the dearer. */
    MOST_IDLE_PEAKS = 3,
    MOST_IDLE_PINNED_PEAKS = 1
};

static bool is_settled(const tonn_attempt *job, tonn_status status)
{
    return status != TONN_OK || job->found || job->again;
}

static tonn_ref find_dedicated(const tonn_attempt *job)
{
    const tonn_pool *pool = job->pool;
    const tonn_heap *heap = &job->lane->heaps[TONN_HEAP_WHOLE];
    for (tonn_ref ref = heap->heads[tonn_heap_bin(job->size)]; ref;
         ref = tonn_pool_block(pool, ref)->next_free) {
        const tonn_region *region = tonn_pool_region(pool, ref);
        if (region->bytes == job->size && region->kind == TONN_REGION_PRIVATE &&
            region->memory_kind == job->request->kind && tonn_attempt_offset(job, ref) == 0)
            return ref;
    }
    return 0;
}

/* Looks in the lane's own heaps. */
static bool look(tonn_attempt *job, bool thoroughly)
{
    tonn_pool *pool = job->pool;
    tonn_lane *lane = job->lane;
    const tonn_heap *heap = &lane->heaps[TONN_HEAP_MAIN];
    tonn_lane_flush(pool, lane);
    if (job->request->dedicated)
        job->found = find_dedicated(job);
    else if (job->first_heap == TONN_HEAP_MAIN)
        job->found = thoroughly ? tonn_heap_search(heap, &pool->blocks, job->padded)
                                : tonn_heap_find(heap, &pool->blocks, job->padded);
    if (!job->found && !job->request->dedicated && job->last_heap == TONN_HEAP_WHOLE)
        job->found = tonn_slabs_choose(pool, lane, job->padded);
    return job->found != 0;
}

static bool steal(tonn_attempt *job, bool ask)
{
    return tonn_lane_steal(job->pool, job->lane, job->first_heap, job->last_heap, job->padded,
                           ask) &&
           look(job, false);
}

/* The tighter fit of the lane's own pending blocks and everyone's finished ones. */
static bool look_in_common(tonn_attempt *job)
{
    tonn_pool *pool = job->pool;
    tonn_attempt common = *job;
    common.lane = pool->lanes[0];
    bool others_gave = tonn_lanes_share_finished(pool, job->lane);
    pool->crowded_for = others_gave ? CROWDED_ALLOCATIONS : pool->crowded_for - 1;
    look(job, false);
    if (look(&common, false) && (!job->found || tonn_pool_block(pool, common.found)->size <
                                                    tonn_pool_block(pool, job->found)->size)) {
        tonn_lane_take_finished(pool, job->lane, common.found);
        job->found = common.found;
    }
    return job->found != 0;
}

static bool look_for_finished(tonn_attempt *job)
{
    tonn_pool *pool = job->pool;
    tonn_lane *lane = job->lane;
    if (pool->crowded_for && lane->timeline->slot ? look_in_common(job) : look(job, false))
        return true;
    job->put_off_sweep = !tonn_parked_are_due(pool) && pool->parked.count;
    for (int ask = 0; ask < 2; ask++) {
        if (!job->put_off_sweep && pool->parked.count) {
            tonn_parked_sweep(pool, lane, ask);
            if (look(job, false))
                return true;
        }
        if (!job->request->dedicated && steal(job, ask))
            return true;
    }
    /* Pieces in several lanes may fit once merged. That takes a walk, so it is rationed. */
    if (job->request->dedicated || pool->allocation_count < pool->next_gather_at)
        return false;
    size_t looked = tonn_lane_gather(pool, lane);
    pool->next_gather_at = pool->allocation_count + looked / BLOCKS_GATHERED_PER_ALLOCATION;
    return looked && look(job, false);
}

/* Before any wait: a sweep that was put off may find a finished block, so go round with it. */
static bool must_sweep_first(tonn_attempt *job)
{
    if (job->put_off_sweep) {
        job->pool->parked.sweep_debt = 0;
        job->again = true;
    }
    return job->put_off_sweep;
}

/* Takes a pending block that fits, behind a wait: on the device, or for no stream on the host. */
static tonn_status wait_for_fit(tonn_attempt *job)
{
    tonn_pool *pool = job->pool;
    tonn_status status = TONN_OK;
    if (!job->request->dedicated)
        status = tonn_lane_adopt_one(pool, job->lane, job->first_heap, job->last_heap, job->padded);
    if (status != TONN_OK || look(job, false) || !pool->parked.count)
        return status;
    status = job->lane->timeline->slot ? tonn_parked_adopt(pool, job->lane)
                                       : tonn_lane_adopt_all(pool, job->lane);
    if (status == TONN_OK)
        look(job, false);
    return status;
}

static tonn_status relieve_pressure(tonn_attempt *job)
{
    tonn_pool *pool = job->pool;
    tonn_status status = TONN_OK;
    if (must_sweep_first(job))
        return TONN_OK;
    pool->slabs.frugal = true;
    if (pool->last_lane && pool->last_lane != job->lane)
        pool->crowded_for = CROWDED_ALLOCATIONS;
    /* A driver's refusal is no time to be sparing: the next try should have all there is. */
    if (!job->driver_refusals) {
        tonn_lane_gather(pool, job->lane);
        if (!look(job, true))
            status = wait_for_fit(job);
        if (!is_settled(job, status))
            status = tonn_attempt_grow(job, true);
    }
    if (!is_settled(job, status))
        status = tonn_lane_adopt_all(pool, job->lane);
    if (!is_settled(job, status) && !look(job, true))
        status = tonn_attempt_grow(job, true);
    if (!is_settled(job, status) && !job->request->dedicated)
        status = tonn_attempt_last_resort(job);
    return status;
}

static bool pending_free_would_do(const tonn_attempt *job)
{
    tonn_pool *pool = job->pool;
    return pool->parked.bytes >= job->size ||
           (!job->request->dedicated &&
            tonn_lane_holding(pool, job->lane, job->first_heap, job->last_heap, job->padded));
}

static uint64_t peak_with(const tonn_attempt *job)
{
    const tonn_pool *pool = job->pool;
    return tonn_max(tonn_max(pool->earlier_peak_bytes, pool->peak_live_bytes),
                    pool->live_bytes + job->size);
}

static tonn_status catch_up(tonn_attempt *job)
{
    tonn_pool *pool = job->pool;
    if (must_sweep_first(job))
        return TONN_OK;
    bool had_parked = pool->parked.count != 0;
    tonn_status status = wait_for_fit(job);
    /* Dedicated buffers of other sizes are of no use, so here the host waits to return them. */
    if (!is_settled(job, status) && job->request->dedicated && had_parked && !pool->parked.count)
        status = tonn_attempt_shed(job, pool->reserved_bytes, 1);
    return status;
}

static tonn_status prune(tonn_attempt *job)
{
    tonn_pool *pool = job->pool;
    uint64_t peaks = pool->settings.is_host ? MOST_IDLE_PINNED_PEAKS : MOST_IDLE_PEAKS;
    uint64_t most = peaks * peak_with(job) + RUN_AHEAD_BYTES;
    if (job->has_pruned || pool->slabs.idle_bytes <= most)
        return TONN_OK;
    job->has_pruned = job->again = true;
    return tonn_slabs_prune(pool, job->lane, pool->slabs.idle_bytes - most);
}

static tonn_status grow_or_catch_up(tonn_attempt *job)
{
    tonn_pool *pool = job->pool;
    bool is_ahead = pending_free_would_do(job);
    /* What has since become live, or gone back, was not spent on running ahead. */
    pool->ahead_bytes = tonn_min(pool->ahead_bytes, pool->reserved_bytes - pool->live_bytes);
    uint64_t ahead = job->request->dedicated ? pool->parked.bytes : pool->ahead_bytes;
    tonn_status status = TONN_OK;
    if (is_ahead && ahead + job->size > peak_with(job) + RUN_AHEAD_BYTES)
        status = catch_up(job);
    if (!is_settled(job, status))
        status = prune(job);
    if (is_settled(job, status))
        return status;
    uint64_t before = pool->reserved_bytes;
    status = tonn_attempt_grow(job, false);
    if (is_ahead && !job->request->dedicated && pool->reserved_bytes > before)
        pool->ahead_bytes += pool->reserved_bytes - before;
    return status;
}

static tonn_status run_round(tonn_attempt *job)
{
    tonn_pool *pool = job->pool;
    if (look_for_finished(job))
        return TONN_OK;
    if (pool->parked.finished_slabs) {
        tonn_slabs_return_finished(pool);
        job->again = true;
        return TONN_OK;
    }
    tonn_status status = grow_or_catch_up(job);
    return is_settled(job, status) ? status : relieve_pressure(job);
}

static tonn_status fail(const tonn_attempt *job, tonn_status status)
{
    return TONN_FAIL(status, "cannot allocate %s on %s: %s", TONN_SIZE(job->request->bytes),
                     job->pool->settings.name, tonn_driver_words());
}

/* Cache may be what backs a reservation in a shared budget, so others that take it need more stake.
 */
static tonn_status cover_promise(const tonn_attempt *job)
{
    const tonn_pool_request *request = job->request;
    tonn_status status = tonn_pool_raise_stake(
        job->pool, 0, tonn_budget_demand(request->budget, request->bytes, NULL));
    return status == TONN_OK
               ? TONN_OK
               : tonn_pool_refuse_shared(job->pool, status, "allocate", request->bytes);
}

static tonn_status find_block(tonn_attempt *job)
{
    tonn_pool *pool = job->pool;
    for (unsigned refused_rounds = 0;; refused_rounds += job->driver_refusals != 0) {
        /* Asked again once a block is found, since the lock may have been released for it. */
        if (tonn_pool_obstacle(pool, job->request).shortfall_bytes)
            return tonn_pool_refuse(pool, "allocate", job->request, false);
        if (job->found)
            return pool->budgets.reservation_count ? cover_promise(job) : TONN_OK;
        job->again = false;
        tonn_status status = run_round(job);
        if (status != TONN_OK)
            return fail(job, status);
        if (job->found || job->again)
            continue;
        /* What another thread holds outside the lock may be just what is missing. */
        if (!pool->errands || refused_rounds > MOST_ROUNDS_AFTER_REFUSAL)
            break;
        tonn_signal_wait(&pool->port->changed, &pool->port->lock, 0);
    }
    if (job->others_hold_it)
        return tonn_pool_refuse_shared(pool, TONN_OVER_BUDGET, "allocate", job->request->bytes);
    return tonn_pool_refuse(pool, "allocate", job->request, job->driver_refusals != 0);
}

static tonn_ref carve(const tonn_attempt *job)
{
    tonn_pool *pool = job->pool;
    tonn_region *region = tonn_pool_region(pool, job->found);
    tonn_heap *heap = tonn_pool_heap_of(pool, job->found);
    tonn_heap *parts = &job->lane->heaps[TONN_HEAP_PARTS];
    uint64_t offset = tonn_attempt_offset(job, job->found);
    uint64_t size = job->size;
    if (heap == &job->lane->heaps[TONN_HEAP_WHOLE]) {
        if (tonn_slab_is_lone(pool, region))
            size = region->bytes - offset;
        if (size < region->bytes) {
            tonn_heap_remove(heap, &pool->blocks, job->found);
            tonn_heap_add(heap = parts, &pool->blocks, job->found);
        }
    }
    tonn_ref ref = tonn_heap_extract(heap, &pool->blocks, job->found, offset, size);
    tonn_block *block = tonn_pool_block(pool, ref);
    tonn_pool_issue(pool, block, job->lane->live_owner | (heap->owner & TONN_OWNER_HEAP_MASK),
                    job->lane->timeline->epoch,
                    job->request->is_uncounted ? 0 : job->request->bytes);
    pool->allocation_count -= job->request->is_uncounted;
    pool->padding_bytes += pool->counts_padding ? block->size - block->requested : 0;
    region->dedicated = job->request->dedicated;
    if (region->kind == TONN_REGION_LARGE)
        tonn_slab_count_alloc(pool, region, block);
    return ref;
}

static tonn_attempt plan_attempt(tonn_pool *pool, tonn_lane *lane, const tonn_pool_request *request)
{
    uint64_t unit = pool->settings.alignment_bytes;
    tonn_attempt job = {.pool = pool,
                        .lane = lane,
                        .request = request,
                        .size = tonn_round_up(request->bytes, unit),
                        .alignment = tonn_max(request->alignment, unit)};
    job.padded = job.size + job.alignment - unit;
    if (!pool->settings.page_bytes && job.padded > tonn_pool_main_limit(pool)) {
        job.first_heap = pool->slabs.has_upfront ? TONN_HEAP_MAIN : TONN_HEAP_PARTS;
        job.last_heap = TONN_HEAP_WHOLE;
    }
    return job;
}

static bool passes_largest_allocation(const tonn_pool *pool, const tonn_pool_request *request)
{
    const tonn_pool_settings *settings = &pool->settings;
    return (request->dedicated || !settings->page_bytes) &&
           tonn_round_up(request->bytes, settings->alignment_bytes) >
               settings->largest_allocation_bytes;
}

bool tonn_pool_could_ever_hold(const tonn_pool *pool, const tonn_pool_request *request)
{
    for (const tonn_budget *budget = request->budget; budget; budget = budget->parent)
        if (request->bytes > budget->limit_bytes)
            return false;
    return tonn_round_up(request->bytes, pool->settings.alignment_bytes) <=
               pool->settings.limit_bytes &&
           !passes_largest_allocation(pool, request);
}

tonn_status tonn_pool_alloc(tonn_pool *pool, tonn_lane *lane, const tonn_pool_request *request,
                            tonn_ref *out)
{
    const tonn_pool_settings *settings = &pool->settings;
    tonn_attempt job = plan_attempt(pool, lane, request);
    if (passes_largest_allocation(pool, request) &&
        settings->largest_allocation_bytes < settings->limit_bytes)
        return TONN_FAIL(TONN_OUT_OF_MEMORY,
                         "cannot allocate %s on %s: its largest single allocation is %s; split the "
                         "data over several buffers",
                         TONN_SIZE(request->bytes), settings->name,
                         TONN_SIZE(settings->largest_allocation_bytes));
    struct tonn_note *note = NULL;
    if (request->label && !tonn_uses_label(request->label, &note))
        return TONN_FAIL_HOST_MEMORY("a buffer's label");
    tonn_status status = find_block(&job);
    if (status == TONN_OK && !tonn_blocks_ensure(&pool->blocks, 2))
        status = fail(&job, tonn_pool_out_of_bookkeeping());
    if (status != TONN_OK) {
        tonn_uses_free_note(note);
        return status;
    }
    *out = carve(&job);
    pool->last_lane = lane;
    if (note) {
        tonn_pool_block(pool, *out)->note = note;
        tonn_pool_block(pool, *out)->owner |= TONN_OWNER_NOTED;
    }
    if (request->budget)
        tonn_uses_join_budget(pool, tonn_pool_block(pool, *out), request->budget);
    return TONN_OK;
}

uint64_t tonn_pool_reissue_large(tonn_pool *pool, tonn_lane *lane, uint64_t bytes)
{
    tonn_ref ref = lane->latest_large;
    tonn_block *block = tonn_pool_block(pool, ref);
    if (!ref || block->requested != bytes)
        return 0;
    lane->latest_large = 0;
    uint64_t id = tonn_pool_issue(pool, block, lane->live_owner | TONN_HEAP_PARTS,
                                  lane->timeline->epoch, bytes);
    tonn_slab_count_alloc(pool, tonn_pool_region(pool, ref), block);
    return id;
}
