/* Giving cached memory back at once, on the caller's thread. */
#include "pool/fit/fit.h"
#include "pool/pages/pages.h"
#include "pool/release/release.h"
#include "pool/slabs/slabs.h"

/* Received memory is in no sum, but may fill a shared budget. */
static bool has_excess(const tonn_pool *pool, uint64_t keep_bytes)
{
    return pool->reserved_bytes > keep_bytes || pool->freed_import_count;
}

tonn_status tonn_release_idle(tonn_pool *pool, uint64_t bytes)
{
    tonn_status status = TONN_OK;
    uint64_t released;
    if (bytes)
        status =
            pool->settings.page_bytes
                ? tonn_pages_release(pool, (tonn_release){bytes, UINT64_MAX, UINT32_MAX}, &released)
                : tonn_slabs_retire_idle(pool, bytes, UINT64_MAX);
    while (tonn_slabs_return_one(pool))
        continue;
    return status == TONN_OK ? tonn_slabs_return_stuck(pool) : status;
}

tonn_status tonn_trim_idle(tonn_pool *pool, uint64_t keep_bytes)
{
    tonn_fit_return_borrowed(pool);
    return tonn_release_idle(
        pool, tonn_sub_or_zero(tonn_pool_held(pool) - pool->claimed_bytes, keep_bytes));
}

void tonn_trim_await_releases(tonn_pool *pool, uint64_t keep_bytes)
{
    while ((pool->releaser.retired_bytes && pool->reserved_bytes > keep_bytes) ||
           (pool->freed_import_count && !tonn_pool_has_pending(pool) && !pool->releaser.stuck))
        if (!tonn_slabs_return_one(pool))
            tonn_pool_wait(pool);
}

/* Sets `leaves_more` if the pool is still too large, and had frees pending as the trim began. Other
 * threads may collect those while the lock is released, so asking afterwards would miss them. */
static tonn_status trim_finished(tonn_pool *pool, uint64_t keep_bytes, bool *leaves_more)
{
    bool had_pending = !tonn_pool_collect_frees(pool);
    tonn_status status = tonn_trim_idle(pool, keep_bytes);
    *leaves_more = status == TONN_OK && has_excess(pool, keep_bytes) &&
                   (had_pending || tonn_pool_has_pending(pool));
    return status;
}

uint64_t tonn_pool_keep_bytes(const tonn_pool *pool, uint64_t total_bytes)
{
    return tonn_sub_or_zero(total_bytes, pool->limits->reserved_bytes - pool->reserved_bytes);
}

bool tonn_pool_trim_finished(tonn_pool *pool, uint64_t keep_bytes)
{
    tonn_pool_check(pool);
    bool leaves_more = false;
    if (has_excess(pool, keep_bytes))
        (void)trim_finished(pool, keep_bytes, &leaves_more);
    return leaves_more;
}

bool tonn_pool_is_worth_awaiting(tonn_pool *pool, uint64_t bytes)
{
    /* A driver that has refused will not relent for less than a page or a slab. */
    return pool->freed_import_count ||
           tonn_caches_pending_bytes(pool, NULL) >= tonn_min(bytes, tonn_pool_unit_bytes(pool));
}

static tonn_status trim_pending(tonn_pool *pool, uint64_t keep_bytes)
{
    tonn_status status = tonn_caches_await(pool);
    return status == TONN_OK ? tonn_trim_idle(pool, keep_bytes) : status;
}

tonn_status tonn_pool_trim(tonn_pool *pool, uint64_t keep_bytes)
{
    tonn_pool_check(pool);
    if (!has_excess(pool, keep_bytes))
        return TONN_OK;
    bool leaves_more;
    tonn_status status = trim_finished(pool, keep_bytes, &leaves_more);
    if (leaves_more)
        status = trim_pending(pool, keep_bytes);
    if (status != TONN_OK)
        return TONN_FAIL(status, "cannot trim %s: %s", pool->settings.name, tonn_driver_message());
    tonn_trim_await_releases(pool, keep_bytes);
    return TONN_OK;
}

tonn_status tonn_pools_trim(tonn_pool *pool, uint64_t total_bytes)
{
    tonn_status status = TONN_OK;
    for (tonn_pool *each = pool->limits->first_pool; each; each = each->next)
        if (each != pool)
            tonn_pool_trim_finished(each, tonn_pool_keep_bytes(each, total_bytes));
    for (tonn_pool *each = pool->limits->first_pool; each && status == TONN_OK; each = each->next)
        status = tonn_pool_trim(each, tonn_pool_keep_bytes(each, total_bytes));
    return status;
}

tonn_status tonn_trim_siblings(tonn_pool *pool, uint64_t bytes, bool waits, bool *may_have_room)
{
    tonn_status status = TONN_OK;
    *may_have_room = false;
    /* If the limit has room, then the driver or a shared budget has refused, by an unknown amount.
     */
    uint64_t room = tonn_pool_room(pool), shortfall = bytes > room ? bytes - room : bytes;
    for (tonn_pool *each = pool->limits->first_pool; each && status == TONN_OK && !*may_have_room;
         each = each->next) {
        if (each == pool || !has_excess(each, 0))
            continue;
        uint64_t released_before = each->released_bytes;
        bool leaves_more;
        status =
            trim_finished(each, tonn_sub_or_zero(each->reserved_bytes, shortfall), &leaves_more);
        *may_have_room = each->released_bytes != released_before;
        if (leaves_more && !*may_have_room && waits &&
            (bytes > room || tonn_pool_is_worth_awaiting(each, bytes))) {
            status = trim_pending(each, tonn_sub_or_zero(each->reserved_bytes, shortfall));
            *may_have_room = true;
        }
    }
    return status;
}

bool tonn_pool_collect_frees(tonn_pool *pool)
{
    tonn_caches_collect(pool);
    tonn_caches_probe(pool, SIZE_MAX);
    return !tonn_pool_has_pending(pool);
}
