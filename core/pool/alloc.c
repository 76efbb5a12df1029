/* Allocation past the fast path. In order of preference: the cache that the stream may use at once,
 * growth, moving or giving back finished cache, and a wait for another stream. */
#include "pool/attempt.h"
#include "text/text.h"

#define RUN_AHEAD_BYTES (32 * TONN_MIB)

enum {
    MOST_ROUNDS_AFTER_REFUSAL = 64,
    PROBES_AT_A_TIME = 8,
    /* Divisors of the limit. */
    RUN_AHEAD_OF_LIMIT = 8,
    HOST_WAIT_OF_LIMIT = 16,
    UNPROBED_OF_LIMIT = 8
};

static bool is_settled(const tonn_attempt *job, tonn_status status)
{
    return status != TONN_OK || job->taken || job->again;
}

static bool is_on_stream(const tonn_attempt *job)
{
    return job->need.cache != job->pool->common;
}

static tonn_status look(tonn_attempt *job, bool thoroughly)
{
    if (job->request->dedicated)
        return TONN_OK;
    tonn_spare_drop(&job->need);
    if (!thoroughly && !job->is_exact)
        tonn_spare_plan(job->pool, &job->need);
    job->fit = tonn_fit_find(job->pool, &job->need, thoroughly);
    /* A class whose zone has no addresses left goes on in that of the large class. */
    if (!job->fit.first && job->pool->pages && job->need.size_class != TONN_CLASS_LARGE) {
        job->need.size_class = TONN_CLASS_LARGE;
        job->fit = tonn_fit_find(job->pool, &job->need, thoroughly);
    }
    return tonn_fit_try_use(job->pool, &job->need, job->fit) ? tonn_attempt_take(job, job->fit)
                                                             : TONN_OK;
}

static tonn_status look_anywhere(tonn_attempt *job)
{
    if (job->request->dedicated)
        return TONN_OK;
    tonn_fit fit = tonn_fit_find_anywhere(job->pool, &job->need);
    return fit.first ? tonn_attempt_take(job, fit) : TONN_OK;
}

/* Looks again after each parked block that the stream may reuse at once. */
static tonn_status take_back(tonn_attempt *job)
{
    const tonn_need *need = &job->need;
    tonn_status status = TONN_OK;
    while (!is_settled(job, status) && !job->request->dedicated &&
           (tonn_parked_take_back(job->pool, need->cache, need->size_class, need->padded) ||
            (need->size_class == TONN_CLASS_LARGE &&
             tonn_parked_take_back(job->pool, need->cache, TONN_HEAP_WHOLE, need->padded))))
        status = look(job, false);
    return status;
}

/* What the application reserved serves requests of any size before the pool grows. */
static tonn_status use_reserved(tonn_attempt *job)
{
    tonn_pool *pool = job->pool;
    if (job->request->dedicated || !pool->floor_bytes ||
        pool->reserved_bytes > pool->floor_bytes + pool->settings.page_bytes)
        return TONN_OK;
    if (job->need.size_class == TONN_CLASS_LARGE)
        tonn_fit_return_borrowed(pool);
    else
        tonn_fit_borrow(pool, &job->need);
    tonn_status status = look(job, true);
    return is_settled(job, status) ? status : look_anywhere(job);
}

/* The stream's own earlier buffer of the same size, which only the device need wait for. The host
 * may touch managed memory at once, so that is never passed on like this. */
static tonn_ref find_private(const tonn_attempt *job)
{
    enum {
        MOST_LOOKS = 16
    };
    const tonn_pool *pool = job->pool;
    const tonn_parked_list *list = &job->need.cache->allocated[TONN_HEAP_WHOLE];
    tonn_ref ref = job->request->kind == TONN_MEMORY_DEVICE ? tonn_parked_first(list) : 0;
    for (unsigned looks = 0; ref && looks < MOST_LOOKS; looks++) {
        const tonn_region *region = tonn_pool_region(pool, ref);
        if (region->bytes == job->need.size && region->memory_kind == TONN_MEMORY_DEVICE &&
            tonn_fit_in(pool, &job->need, ref).start == 0)
            return ref;
        ref = tonn_parked_next(pool, list, ref);
    }
    return 0;
}

static tonn_status adopt_private(tonn_attempt *job)
{
    tonn_ref ref = find_private(job);
    if (ref && !tonn_attempt_make_note(job))
        return tonn_pool_out_of_bookkeeping();
    tonn_status status = ref ? tonn_parked_adopt(job->pool, job->need.cache, ref) : TONN_OK;
    if (status == TONN_OK)
        job->taken = ref;
    return status;
}

/* A request on no stream, as for pinned memory, is taken to be for that of the latest free. */
static tonn_status hold_back_host(tonn_attempt *job, const tonn_parked_list *all,
                                  uint64_t allowance)
{
    const tonn_parked_list *same_stream = tonn_parked_beside_last(all);
    if (same_stream->bytes + job->need.size <= allowance)
        return TONN_OK;
    job->again = true;
    return tonn_parked_await(job->pool, tonn_parked_first(same_stream));
}

/* A stream that runs ahead of the others which use its buffers would fill the device with pending
 * frees. Past an allowance it waits for its own, and never for any other. */
static tonn_status hold_back(tonn_attempt *job)
{
    tonn_pool *pool = job->pool;
    const tonn_need *need = &job->need;
    tonn_parked_list *own =
        &need->cache->allocated[job->request->dedicated ? TONN_HEAP_WHOLE : need->size_class];
    uint64_t limit = pool->limits->limit_bytes, ahead = pool->parked_bytes + need->size;
    uint64_t allowance =
        tonn_max(tonn_min(tonn_footprint_peak(pool, need->size), limit / RUN_AHEAD_OF_LIMIT),
                 2 * need->size) +
        RUN_AHEAD_BYTES;
    if (tonn_cache_expects_sync(pool, need->cache))
        allowance = tonn_max(allowance, tonn_min(4 * allowance, limit / RUN_AHEAD_OF_LIMIT));
    if (own->bytes < need->size || ahead <= allowance)
        return TONN_OK;
    if (!is_on_stream(job))
        return hold_back_host(job, own, allowance);
    tonn_status status = job->request->dedicated ? adopt_private(job) : TONN_OK;
    if (is_settled(job, status) || (job->request->dedicated && ahead <= limit / HOST_WAIT_OF_LIMIT))
        return status;
    if (job->request->dedicated) {
        job->again = true;
        return tonn_parked_await(pool, tonn_parked_first(own));
    }
    for (tonn_ref ref; !is_settled(job, status) && (ref = tonn_parked_first(own));) {
        if ((status = tonn_parked_adopt(pool, need->cache, ref)) == TONN_OK) {
            tonn_cache_put(pool, need->cache, ref);
            status = look(job, false);
        }
    }
    return status;
}

/* How many streams a request may ask: all, unless requests in quick succession find many busy. */
static size_t probes_allowed(tonn_pool *pool)
{
    pool->probes_spent = tonn_less(pool->probes_spent, 2 * PROBES_AT_A_TIME);
    return pool->probes_spent ? PROBES_AT_A_TIME : pool->cache_count;
}

static tonn_sparing sparing_for(const tonn_pool *pool, uint64_t grown, uint64_t cap)
{
    if (grown > tonn_max(2 * cap, pool->limits->limit_bytes / UNPROBED_OF_LIMIT))
        return TONN_SPARE_NONE;
    return grown <= cap + cap / 2 ? TONN_SPARE_NEW_LOOPS : TONN_SPARE_LOOPS;
}

/* Events are driver calls too, so the pool asks after pending frees only to stay within its cap,
 * and not where a sync will soon tell. */
static tonn_status probe_some(tonn_attempt *job)
{
    tonn_pool *pool = job->pool;
    uint64_t grown = tonn_pool_held(pool) + job->need.size;
    uint64_t cap = tonn_footprint_live_cap(pool, job->need.size);
    if (!tonn_pool_has_pending(pool) || grown <= cap)
        return TONN_OK;
    tonn_sparing sparing = sparing_for(pool, grown, cap);
    job->is_behind_work = !tonn_cache_is_spared(pool, job->need.cache, sparing);
    tonn_status status = TONN_OK;
    const tonn_stream_cache *first = NULL;
    for (size_t left = probes_allowed(pool);
         left-- && !is_settled(job, status) && tonn_caches_probe_next(pool, sparing, &first);)
        status = look(job, false);
    return is_settled(job, status) ? status : take_back(job);
}

/* Takes pending blocks behind waits on the device, which leaves the host free. */
static tonn_status adopt(tonn_attempt *job)
{
    if (job->request->dedicated)
        return adopt_private(job);
    tonn_status status = tonn_cache_adopt_one(job->pool, &job->need);
    if (status == TONN_OK)
        status = look(job, true);
    if (!is_settled(job, status))
        status = tonn_cache_adopt_all(job->pool, job->need.cache);
    if (!is_settled(job, status))
        status = look(job, true);
    return is_settled(job, status) ? status : look_anywhere(job);
}

static bool is_worth_awaiting(tonn_attempt *job)
{
    return !job->has_awaited && tonn_pool_has_pending(job->pool) &&
           (!job->driver_refusals || tonn_pool_is_worth_awaiting(job->pool, job->need.size));
}

/* Other contexts of the process may cache what the driver lacks. */
static bool trim_others(tonn_attempt *job, bool waits)
{
    if (!job->driver_refusals || job->others_hold_it || job->trims_of_others > waits)
        return false;
    job->trims_of_others = 1 + waits;
    if (tonn_pool_trim_others(job->pool, waits ? job->need.size : 0))
        job->driver_refusals = 1;
    return job->again = true;
}

static tonn_status relieve_pressure(tonn_attempt *job)
{
    tonn_pool *pool = job->pool;
    pool->footprint.short_at_bytes = pool->reserved_bytes + job->need.size;
    pool->releaser.surplus_bytes = 0;
    tonn_caches_probe(pool, probes_allowed(pool));
    if (tonn_slabs_return_one(pool)) {
        job->driver_refusals = job->driver_refusals != 0;
        job->again = true;
        return TONN_OK;
    }
    tonn_fit_return_borrowed(pool);
    tonn_status status = look(job, true);
    if (!is_settled(job, status))
        status = take_back(job);
    if (!is_settled(job, status))
        status = tonn_attempt_grow(job, true);
    if (!is_settled(job, status))
        status = look_anywhere(job);
    if (!is_settled(job, status))
        trim_others(job, false);
    if (!is_settled(job, status) && is_on_stream(job) && tonn_pool_has_pending(pool) &&
        !job->has_awaited)
        status = adopt(job);
    if (!is_settled(job, status) && is_worth_awaiting(job)) {
        job->has_awaited = job->again = true;
        job->driver_refusals = job->driver_refusals != 0;
        return tonn_caches_await(pool);
    }
    if (!is_settled(job, status) && !job->request->dedicated)
        status = tonn_attempt_grow_alone(job);
    if (!is_settled(job, status))
        trim_others(job, true);
    return status;
}

static tonn_status grow(tonn_attempt *job)
{
    return tonn_attempt_grow(job, false);
}

static tonn_status run_round(tonn_attempt *job)
{
    static tonn_status (*const steps[])(tonn_attempt *) = {
        take_back, use_reserved, hold_back, probe_some, grow, relieve_pressure};
    tonn_caches_collect(job->pool);
    tonn_status status = look(job, false);
    for (size_t i = 0; i < TONN_COUNT_OF(steps) && !is_settled(job, status); i++)
        status = steps[i](job);
    return status;
}

static tonn_status fail(const tonn_attempt *job, tonn_status status)
{
    return TONN_FAIL(status, "cannot allocate %s on %s: %s", TONN_SIZE(job->request->bytes),
                     job->pool->settings.name, tonn_driver_message());
}

static void give_up_block(tonn_attempt *job)
{
    tonn_pool *pool = job->pool;
    tonn_ref ref = job->taken;
    tonn_block *block = tonn_pool_block(pool, ref);
    job->taken = 0;
    if (tonn_pool_region(pool, ref)->kind != TONN_REGION_PRIVATE) {
        tonn_fit_put_back(pool, &job->need, ref);
        return;
    }
    block->owner |= job->need.cache->live_owner | TONN_OWNER_NOTED;
    block->note = job->note;
    job->note = NULL;
    tonn_parked_settle(pool, ref);
    tonn_releaser_run(pool, NULL);
}

/* Cache may be what backs a reservation in a shared budget, so others that take it need more shared
 * quota. The refusal comes last: it leaves word for the trim request, which holds only while the
 * lock does. */
static tonn_status cover_promise(tonn_attempt *job)
{
    const tonn_pool_request *request = job->request;
    tonn_status status = tonn_pool_raise_quota(
        job->pool, 0, tonn_budget_demand(request->budget, request->bytes, NULL));
    if (status == TONN_OK)
        return TONN_OK;
    give_up_block(job);
    return tonn_pool_refuse_shared(job->pool, status, "allocate", request->bytes);
}

static tonn_status find_block(tonn_attempt *job)
{
    tonn_pool *pool = job->pool;
    for (unsigned refused_rounds = 0;; refused_rounds += job->driver_refusals != 0) {
        /* Asked again once a block is found, since the lock may have been released for it. */
        if (tonn_pool_obstacle(pool, job->request).shortfall_bytes)
            return tonn_pool_refuse(pool, "allocate", job->request, false);
        if (job->taken)
            return pool->limits->budgets.reservation_count ? cover_promise(job) : TONN_OK;
        job->again = false;
        tonn_status status = run_round(job);
        if (status != TONN_OK)
            return fail(job, status);
        if (job->taken || job->again)
            continue;
        /* Other threads may have freed more meanwhile, or hold what is missing outside the lock. */
        if (refused_rounds > MOST_ROUNDS_AFTER_REFUSAL)
            break;
        if (pool->unlocked_call_count) {
            tonn_signal_wait(&pool->driver->changed, &pool->driver->lock, 0);
            /* The driver may have just got memory back, so it is worth asking again. */
            job->driver_refusals = job->driver_refusals != 0;
        } else if (!job->has_awaited || !tonn_pool_has_pending(pool)) {
            break;
        }
        job->has_awaited = false;
    }
    if (job->others_hold_it)
        return tonn_pool_refuse_shared(pool, TONN_OVER_BUDGET, "allocate", job->request->bytes);
    return tonn_pool_refuse(pool, "allocate", job->request, job->driver_refusals != 0);
}

static void issue(const tonn_attempt *job)
{
    tonn_pool *pool = job->pool;
    const tonn_pool_request *request = job->request;
    tonn_block *block = tonn_pool_block(pool, job->taken);
    uint64_t id =
        tonn_pool_issue(pool, block, job->need.cache->live_owner, job->need.cache->timeline->epoch,
                        request->is_uncounted ? 0 : request->bytes);
    pool->allocation_count -= request->is_uncounted;
    pool->limits->allocation_count -= request->is_uncounted;
    tonn_pool_region(pool, job->taken)->dedicated = request->dedicated;
    if (job->note) {
        block->note = job->note;
        block->owner |= TONN_OWNER_NOTED;
    }
    if (request->budget)
        tonn_uses_join_budget(pool, block, request->budget);
    if (job->grown_bytes && !request->dedicated)
        tonn_decay_note_growth(pool, id, job->grown_bytes, job->is_behind_work);
    if (job->grown_bytes && pool->settings.decay_us)
        tonn_releaser_start(pool);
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
               pool->limits->limit_bytes &&
           !passes_largest_allocation(pool, request);
}

static tonn_status allocate(tonn_pool *pool, tonn_stream_cache *cache,
                            const tonn_pool_request *request, tonn_ref *out)
{
    const tonn_pool_settings *settings = &pool->settings;
    if (passes_largest_allocation(pool, request) &&
        settings->largest_allocation_bytes < pool->limits->limit_bytes)
        return TONN_FAIL(TONN_OUT_OF_MEMORY,
                         "cannot allocate %s on %s: its largest single allocation is %s; split the "
                         "data over several buffers",
                         TONN_SIZE(request->bytes), settings->name,
                         TONN_SIZE(settings->largest_allocation_bytes));
    tonn_attempt job = {
        .pool = pool,
        .request = request,
        .need = tonn_need_of(pool, cache, tonn_round_up(request->bytes, settings->alignment_bytes),
                             request->alignment)};
    if (request->is_packed)
        job.need.size_class = TONN_CLASS_LARGE;
    if (request->label && !tonn_uses_make_note(request->label, &job.note))
        return TONN_FAIL_HOST_MEMORY("a buffer's label");
    tonn_status status = find_block(&job);
    if (status == TONN_OK) {
        issue(&job);
        *out = job.taken;
    } else if (job.taken) {
        give_up_block(&job);
    }
    if (status != TONN_OK)
        tonn_uses_free_note(job.note);
    return status;
}

tonn_status tonn_pool_alloc(tonn_pool *pool, tonn_timeline *timeline,
                            const tonn_pool_request *request, tonn_ref *out)
{
    tonn_stream_cache *cache = tonn_pool_cache(pool, timeline ? timeline : &pool->no_work);
    if (!cache)
        return TONN_FAIL_HOST_MEMORY("the pool's records");
    if (!request->dedicated && tonn_fallback_begin(pool)) {
        const tonn_error_message earlier_error = tonn_error_save();
        tonn_status status = allocate(pool, cache, request, out);
        if (status == TONN_OK && !pool->mapped_page_count)
            tonn_fallback_note_plain(pool, request->bytes);
        if (!tonn_fallback_end(pool, status, &earlier_error))
            return status;
    }
    return allocate(pool, cache, request, out);
}
