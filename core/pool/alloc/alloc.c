/* tonn_pool_alloc: it runs rounds of steps.c until the request has a block or is refused. */
#include "pool/alloc/alloc.h"
#include "pool/driver/driver.h"
#include "pool/fit/fit.h"
#include "pool/footprint/footprint.h"
#include "pool/pages/pages.h"
#include "pool/release/release.h"
#include "text/text.h"

enum {
    MOST_ROUNDS_AFTER_REFUSAL = 64,
    MOST_MARGIN_BYTES = 64 << 10
};

static void give_up_block(tonn_attempt *attempt)
{
    tonn_pool *pool = attempt->pool;
    tonn_ref ref = attempt->taken;
    tonn_block *block = tonn_pool_block(pool, ref);
    attempt->taken = 0;
    if (tonn_pool_region(pool, ref)->kind != TONN_REGION_PRIVATE) {
        tonn_fit_put_back(pool, &attempt->need, ref);
        return;
    }
    block->owner |= attempt->need.cache->live_owner | TONN_OWNER_HAS_EXTRA;
    block->extra = attempt->extra;
    attempt->extra = NULL;
    tonn_parked_settle(pool, ref);
    tonn_releaser_run(pool, NULL);
}

/* Cached memory may back a reservation. If another request takes it, this process's share of the
 * shared budget must rise. If it cannot, give the block up before refusing: that may release the
 * lock, and the details that a refusal stores in the quota last only until then. */
static tonn_status cover_promise(tonn_attempt *attempt)
{
    const tonn_pool_request *request = attempt->request;
    tonn_status status = tonn_pool_raise_quota(
        attempt->pool, 0, tonn_budget_demand(request->budget, request->bytes, NULL));
    if (status == TONN_OK)
        return TONN_OK;
    if (attempt->taken)
        give_up_block(attempt);
    return tonn_pool_refuse_shared(attempt->pool, status, attempt->verb, request->bytes);
}

static tonn_status run_rounds(tonn_attempt *attempt)
{
    tonn_pool *pool = attempt->pool;
    const tonn_pool_request *request = attempt->request;
    for (unsigned refused_rounds = 0;; refused_rounds += attempt->driver_refusals != 0) {
        /* Checked again once a block is found, since the lock may have been released meanwhile. */
        if (tonn_pool_obstacle(pool, request).shortfall_bytes)
            return tonn_pool_refuse(pool, attempt->verb, request, false);
        if (tonn_attempt_is_met(attempt))
            return pool->limits->budgets.reservation_count ? cover_promise(attempt) : TONN_OK;
        attempt->again = false;
        tonn_status status = tonn_attempt_run_round(attempt);
        if (attempt->supply && attempt->supply->is_final)
            return status;
        if (status != TONN_OK)
            return TONN_FAIL(status, "cannot %s %s on %s: %s", attempt->verb,
                             TONN_SIZE(request->bytes), pool->settings.name, tonn_driver_message());
        if (tonn_attempt_is_met(attempt) || attempt->again)
            continue;
        /* Other threads may have freed more meanwhile, or have the missing memory in a driver call.
         */
        if (refused_rounds > MOST_ROUNDS_AFTER_REFUSAL)
            break;
        if (pool->limits->unlocked_call_count) {
            tonn_pool_wait(pool);
            tonn_attempt_retry(attempt);
        } else if (!attempt->has_awaited || !tonn_pool_has_pending(pool)) {
            break;
        }
        attempt->has_awaited = false;
    }
    /* A resume needs all the pages and slabs that its buffers lie in, which may be far more. */
    uint64_t bytes =
        attempt->supply ? tonn_max(attempt->supply->bytes, request->bytes) : request->bytes;
    if (attempt->was_quota_refused)
        return tonn_pool_refuse_shared(pool, TONN_OVER_BUDGET, attempt->verb, bytes);
    if (bytes > request->bytes && !request->has_own_pages)
        return tonn_pool_refuse(pool, attempt->verb, &(tonn_pool_request){.bytes = bytes},
                                attempt->driver_refusals != 0);
    return tonn_pool_refuse(pool, attempt->verb, request, attempt->driver_refusals != 0);
}

tonn_status tonn_pool_supply(tonn_pool *pool, const char *verb, const tonn_pool_request *request,
                             tonn_supply *supply)
{
    uint64_t size = supply->bytes;
    return run_rounds(&(tonn_attempt){.pool = pool,
                                      .request = request,
                                      .verb = verb,
                                      .supply = supply,
                                      .need = {.cache = pool->common,
                                               .size = size,
                                               .alignment = pool->settings.alignment_bytes,
                                               .padded = size,
                                               .size_class = TONN_CLASS_LARGE}});
}

static void issue(const tonn_attempt *attempt)
{
    tonn_pool *pool = attempt->pool;
    const tonn_pool_request *request = attempt->request;
    tonn_block *block = tonn_pool_block(pool, attempt->taken);
    uint64_t id = tonn_pool_issue(pool, block, attempt->need.cache->live_owner,
                                  attempt->need.cache->timeline->epoch,
                                  request->is_uncounted ? 0 : request->bytes);
    bool is_no_buffer = request->is_uncounted || request->move_bytes;
    pool->allocation_count -= is_no_buffer;
    pool->limits->allocation_count -= is_no_buffer;
    tonn_region *region = tonn_pool_region(pool, attempt->taken);
    region->dedicated = request->dedicated;
    region->max_bytes = request->max_bytes;
    tonn_footprint_count(pool, region, (int64_t)block->requested);
    if (attempt->extra) {
        block->extra = attempt->extra;
        block->owner |= TONN_OWNER_HAS_EXTRA;
    }
    if (request->budget) {
        tonn_block_join_budget(pool, block, request->budget);
        request->budget->allocation_count -= is_no_buffer;
        /* A growing buffer may be empty, and then no live bytes keep its budget from removal. */
        request->budget->holds += request->max_bytes != 0;
    }
    if (attempt->grown_bytes && !tonn_attempt_is_alone(attempt))
        tonn_decay_on_growth(pool, id, attempt->grown_bytes, attempt->is_behind_work);
    if (attempt->grown_bytes && pool->settings.decay_us)
        tonn_releaser_start(pool);
}

static bool passes_largest_allocation(const tonn_pool *pool, const tonn_pool_request *request)
{
    const tonn_pool_settings *settings = &pool->settings;
    bool fits_range = settings->page_bytes &&
                      (!settings->pool_range_bytes || request->bytes <= settings->pool_range_bytes);
    bool is_one_allocation =
        !request->is_supply && (request->max_bytes ? !request->has_own_pages
                                                   : tonn_request_is_alone(request) || !fits_range);
    return is_one_allocation &&
           tonn_round_up(tonn_request_size(request), settings->alignment_bytes) >
               settings->largest_allocation_bytes;
}

bool tonn_pool_could_ever_hold(const tonn_pool *pool, const tonn_pool_request *request)
{
    for (const tonn_budget *budget = request->budget; budget; budget = budget->parent)
        if (request->bytes > budget->limit_bytes)
            return false;
    const tonn_pool_settings *settings = &pool->settings;
    bool is_in_pages = request->has_own_pages || tonn_settings_keep_addresses(settings);
    uint64_t unit = is_in_pages ? settings->own_page_bytes : settings->alignment_bytes;
    return tonn_round_up(tonn_request_size(request), unit) <= pool->limits->limit_bytes &&
           !passes_largest_allocation(pool, request);
}

/* Gives the request pages of its own if it asks for them. So it does for a dedicated buffer that
 * must keep its address in an arena. */
static void plan_mapping(tonn_attempt *attempt, tonn_margins margins)
{
    const tonn_pool *pool = attempt->pool;
    const tonn_pool_settings *settings = &pool->settings;
    const tonn_pool_request *request = attempt->request;
    if (!request->has_own_pages &&
        !(tonn_attempt_is_alone(attempt) && tonn_settings_keep_addresses(settings)))
        return;
    uint64_t page = settings->own_page_bytes;
    uint64_t bytes = request->bytes + margins.before_bytes + margins.after_bytes;
    uint64_t most = tonn_min(request->max_bytes, pool->limits->limit_bytes);
    if (settings->largest_range_bytes)
        most = tonn_min(most, settings->largest_range_bytes);
    most = tonn_max(most, bytes);
    attempt->need.size = attempt->need.padded = tonn_round_up(bytes, page);
    attempt->mapping = (tonn_mapping){.range_bytes = tonn_round_up(most, page),
                                      .page_bytes = page,
                                      .flags = request->is_shareable ? TONN_REQUEST_SHAREABLE : 0,
                                      .is_one_group = !request->max_bytes};
}

/* A growing buffer has no fixed end, and another process would see a shareable one's margins. A
 * dedicated buffer starts where its allocation does. */
static tonn_margins plan_margins(const tonn_pool *pool, const tonn_pool_request *request)
{
    if (!request->wants_margins || request->max_bytes || request->has_own_pages)
        return (tonn_margins){0};
    uint64_t before =
        tonn_max(tonn_max(request->alignment, pool->settings.alignment_bytes), TONN_MARGIN_BYTES);
    if (request->dedicated || before > MOST_MARGIN_BYTES)
        before = 0;
    tonn_pool_request padded = *request;
    padded.bytes += before + TONN_MARGIN_BYTES;
    padded.budget = NULL;
    return tonn_pool_could_ever_hold(pool, &padded)
               ? (tonn_margins){(uint32_t)before, TONN_MARGIN_BYTES}
               : (tonn_margins){0};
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
                         TONN_SIZE(tonn_request_size(request)), settings->name,
                         TONN_SIZE(settings->largest_allocation_bytes));
    const tonn_margins margins = plan_margins(pool, request);
    uint64_t size = tonn_round_up(tonn_max(tonn_request_size(request), 1) + margins.before_bytes +
                                      margins.after_bytes,
                                  settings->alignment_bytes);
    tonn_attempt attempt = {.pool = pool,
                            .request = request,
                            .verb = request->move_bytes ? "grow a buffer by" : "allocate",
                            .need = tonn_need_of(pool, cache, size, request->alignment)};
    plan_mapping(&attempt, margins);
    if (request->is_packed)
        attempt.need.size_class = TONN_CLASS_LARGE;
    if ((request->label || margins.after_bytes) &&
        !tonn_extra_create(request->label, &attempt.extra))
        return TONN_FAIL_HOST_MEMORY("the record of a buffer");
    if (attempt.extra)
        attempt.extra->margins = margins;
    tonn_status status = run_rounds(&attempt);
    if (status == TONN_OK) {
        issue(&attempt);
        *out = attempt.taken;
    } else if (attempt.taken) {
        give_up_block(&attempt);
    }
    if (status != TONN_OK)
        tonn_extra_destroy(attempt.extra);
    return status;
}

static tonn_status allocate_or_fall_back(tonn_pool *pool, tonn_stream_cache *cache,
                                         const tonn_pool_request *request, tonn_ref *out)
{
    if (!tonn_request_is_alone(request) && tonn_fallback_begin(pool)) {
        const tonn_error_message earlier_error = tonn_error_save();
        tonn_status status = allocate(pool, cache, request, out);
        if (status == TONN_OK && !pool->mapped_page_count)
            tonn_fallback_on_plain_alloc(pool, request->bytes);
        if (!tonn_fallback_end(pool, status, &earlier_error))
            return status;
    }
    return allocate(pool, cache, request, out);
}

tonn_status tonn_pool_alloc(tonn_pool *pool, tonn_timeline *timeline,
                            const tonn_pool_request *request, tonn_ref *out)
{
    tonn_pool_check(pool);
    assert(pool->phase == TONN_POOL_AWAKE);
    tonn_stream_cache *cache = tonn_pool_cache(pool, timeline ? timeline : &pool->no_work);
    if (!cache)
        return TONN_FAIL_HOST_MEMORY("the pool's records");
    pool->request_count++;
    tonn_status status = allocate_or_fall_back(pool, cache, request, out);
    pool->request_count--;
    return status;
}
