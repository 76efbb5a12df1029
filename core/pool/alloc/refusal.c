/* Whether a request passes a limit, and the message for one that the pool cannot meet. */
#include <stdio.h>

#include "pool/alloc/alloc.h"
#include "pool/driver/driver.h"
#include "pool/pages/pages.h"
#include "text/text.h"

/* The bytes left for requests with no reservation. While there is any reservation, padding counts
 * against the limit too, or it could take reserved memory. */
static uint64_t unpromised_bytes(const tonn_pool *pool, uint64_t request_bytes)
{
    uint64_t remaining = tonn_limits_remaining_bytes(pool->limits);
    if (!pool->limits->budgets.reservation_count)
        return remaining;
    uint64_t own = tonn_round_up(request_bytes, pool->settings.alignment_bytes) - request_bytes;
    return tonn_sub_or_zero(remaining, tonn_pool_padding_bytes(pool) + own);
}

tonn_obstacle tonn_pool_obstacle(const tonn_pool *pool, const tonn_pool_request *request)
{
    tonn_pool_check(pool);
    /* The library's own blocks are freed in a moment, so they may borrow from a reservation. */
    uint64_t borrowed = request->is_uncounted ? pool->limits->budgets.aside_bytes : 0;
    return tonn_budget_obstacle(request->budget, request->bytes,
                                unpromised_bytes(pool, request->bytes) + borrowed);
}

/* The longest stretch of a free block that has memory behind it. */
static uint64_t backed_bytes(const tonn_pool *pool, tonn_ref ref)
{
    const tonn_block *block = tonn_pool_block(pool, ref);
    if (tonn_pool_region(pool, ref)->kind != TONN_REGION_RANGE)
        return block->size;
    uint64_t page = pool->settings.page_bytes, longest = 0;
    tonn_page_run rest = tonn_pages_under(pool, block->offset, block->size);
    rest.end = tonn_min(rest.end, tonn_page_zone_of(pool->pages, rest.first)->top);
    while (rest.first < rest.end &&
           (rest.first = tonn_pages_next(pool->pages, rest, true)) < rest.end) {
        uint64_t start = tonn_max(rest.first * page, block->offset);
        rest.first = tonn_pages_next(pool->pages, rest, false);
        longest = tonn_max(longest, tonn_min(rest.first * page, tonn_block_end(block)) - start);
    }
    return longest;
}

/* With very many blocks or busy streams, it looks only at the first few. */
static uint64_t largest_free_block(tonn_pool *pool)
{
    enum {
        MOST_CACHES = 16,
        MOST_BLOCKS = 64
    };
    uint64_t largest = 0;
    tonn_stream_cache *cache = pool->common;
    for (unsigned caches = 0; cache && caches < MOST_CACHES; caches++) {
        tonn_cache_flush(pool, cache);
        for (const tonn_heap *heap = cache->heaps; heap < cache->heaps + TONN_HEAP_KINDS; heap++) {
            tonn_ref ref = tonn_heap_last(heap);
            for (unsigned looks = 0; ref && looks < MOST_BLOCKS; looks++) {
                if (tonn_pool_block(pool, ref)->size > largest)
                    largest = tonn_max(largest, backed_bytes(pool, ref));
                ref = tonn_heap_previous(heap, &pool->blocks, ref);
            }
        }
        cache = cache->next == pool->common ? NULL : cache->next;
    }
    return largest;
}

static tonn_status refuse_in_budget(const tonn_pool *pool, const char *verb, uint64_t bytes,
                                    tonn_obstacle obstacle)
{
    const tonn_budget *budget = obstacle.budget;
    char aside[64] = "", advice[64] = "that can never fit, so ask for less";
    if (budget->aside_bytes)
        (void)snprintf(aside, sizeof aside, " and has %s set aside",
                       TONN_SIZE(budget->aside_bytes));
    if (bytes <= budget->limit_bytes)
        (void)snprintf(advice, sizeof advice, "free %s", TONN_SIZE(obstacle.shortfall_bytes));
    return TONN_FAIL(TONN_OVER_BUDGET,
                     "cannot %s %s on %s: budget \"%s\" holds %s of %s%s; %s or raise it", verb,
                     TONN_SIZE(bytes), pool->settings.name, budget->name,
                     TONN_SIZE(budget->live_bytes), TONN_SIZE(budget->limit_bytes), aside, advice);
}

tonn_status tonn_pool_refuse(tonn_pool *pool, const char *verb, const tonn_pool_request *request,
                             bool driver_refused)
{
    const tonn_pool_settings *settings = &pool->settings;
    const tonn_limits *limits = pool->limits;
    uint64_t bytes = request->bytes;
    tonn_limits_note_refusal(pool->limits, NULL);
    if (settings->is_host)
        return TONN_FAIL(TONN_OUT_OF_HOST_MEMORY, "cannot pin %s for %s: %s; %s is pinned already",
                         TONN_SIZE(bytes), settings->name,
                         driver_refused ? tonn_driver_message() : "no host has that much memory",
                         TONN_SIZE(limits->reserved_bytes));

    tonn_obstacle obstacle = tonn_pool_obstacle(pool, request);
    if (obstacle.budget)
        return refuse_in_budget(pool, verb, bytes, obstacle);

    uint64_t remaining = tonn_budget_remaining(request->budget, unpromised_bytes(pool, bytes));
    char others[96] = "";
    uint64_t aside_bytes = limits->budgets.aside_bytes + limits->resuming_bytes;
    if (aside_bytes || limits->budgets.charged_bytes)
        (void)snprintf(others, sizeof others, "%s is set aside, %s is charged, ",
                       TONN_SIZE(aside_bytes), TONN_SIZE(limits->budgets.charged_bytes));
    const char *remedy = limits->has_budget ? "raise the budget" : "use a larger device";
    uint64_t size = tonn_round_up(bytes, settings->alignment_bytes);
    uint64_t largest_free = largest_free_block(pool);
    uint64_t cached = limits->reserved_bytes - limits->live_bytes;
    uint64_t siblings_cached = cached - (pool->reserved_bytes - pool->live_bytes);
    char advice[512];
    if (driver_refused && settings->host_accounts[request->kind].was_refused)
        (void)snprintf(advice, sizeof advice, "%.300s; free memory here or in other programs",
                       tonn_driver_message());
    else if (driver_refused)
        (void)snprintf(advice, sizeof advice,
                       "the driver has no more to give (%.300s), so free memory here or in the "
                       "programs that share the device",
                       tonn_driver_message());
    else if (bytes > limits->limit_bytes)
        (void)snprintf(advice, sizeof advice, "that can never fit, so ask for less or %s", remedy);
    else if (bytes > remaining)
        (void)snprintf(advice, sizeof advice, "free %s or %s", TONN_SIZE(bytes - remaining),
                       remedy);
    else if (request->move_bytes)
        (void)snprintf(
            advice, sizeof advice,
            "it must move to a new %s while it still has its old memory; free some or %s",
            TONN_SIZE(request->move_bytes), remedy);
    else if (size > remaining)
        (void)snprintf(advice, sizeof advice,
                       "sizes are rounded up to a multiple of %s, so ask for a little less or %s",
                       TONN_SIZE(settings->alignment_bytes), remedy);
    else if (request->is_captured)
        (void)snprintf(advice, sizeof advice,
                       "the cache cannot be rearranged during a capture; call tonn_device_trim "
                       "before it begins, or %s",
                       remedy);
    else if (request->has_own_pages)
        (void)snprintf(advice, sizeof advice,
                       "it needs whole pages of %s, and live buffers keep the cache from the "
                       "driver; free some of those or %s",
                       TONN_SIZE(settings->own_page_bytes), remedy);
    else if (siblings_cached > cached / 2 && size > tonn_max(largest_free, tonn_pool_room(pool)))
        (void)snprintf(advice, sizeof advice,
                       "other pools have %s of that cache between their live buffers; free some of "
                       "those or %s",
                       TONN_SIZE(siblings_cached), remedy);
    else if (!largest_free && tonn_pool_room(pool) < settings->alignment_bytes)
        (void)snprintf(advice, sizeof advice,
                       "that cache is what rounds live buffers up, to %s or more; free some or %s",
                       TONN_SIZE(settings->alignment_bytes), remedy);
    else if (request->dedicated)
        (void)snprintf(advice, sizeof advice,
                       "a dedicated buffer cannot use the cache, which live buffers keep from the "
                       "driver; free some of those, reserve less up front or %s",
                       remedy);
    else if (request->alignment > settings->alignment_bytes &&
             size <= tonn_max(largest_free, tonn_pool_room(pool)))
        (void)snprintf(advice, sizeof advice,
                       "it would fit but for its alignment of %s; ask for less of that or %s",
                       TONN_SIZE(request->alignment), remedy);
    else
        (void)snprintf(
            advice, sizeof advice,
            "enough is free (%s), but in pieces between live buffers; free some of those "
            "or %s",
            TONN_SIZE(remaining), remedy);
    tonn_holders_text holders =
        limits->quota ? tonn_quota_describe(limits->quota) : (tonn_holders_text){""};
    return TONN_FAIL(
        limits->has_budget && !driver_refused ? TONN_OVER_BUDGET : TONN_OUT_OF_MEMORY,
        "cannot %s %s on %s: of its %s of %s%s, %s%s is live and %s cached (largest free "
        "block %s); %s%s%s",
        verb, TONN_SIZE(bytes), settings->name, limits->has_budget ? "budget" : "memory",
        TONN_SIZE(limits->limit_bytes), limits->origin, others, TONN_SIZE(limits->live_bytes),
        TONN_SIZE(cached), TONN_SIZE(largest_free), advice,
        limits->quota ? "; in the shared budget, " : "", holders.text);
}
