/* The pools' side of a shared budget. The quota covers the charges, plus the larger of two sums:
 * what the pools have from the driver, and what is live or set aside. */
#include "pool/driver/driver.h"
#include "text/text.h"

uint64_t tonn_pool_padding_bytes(const tonn_pool *pool)
{
    uint64_t bytes = 0;
    for (const tonn_pool *each = pool->limits->first_pool; each; each = each->next)
        bytes += each->live_block_bytes - each->live_bytes;
    return bytes;
}

static uint64_t quota_needed(const tonn_pool *pool, uint64_t claim_bytes, uint64_t promise_bytes)
{
    const tonn_limits *limits = pool->limits;
    uint64_t charged = limits->budgets.charged_bytes;
    uint64_t promised = tonn_limits_promised_bytes(limits) + promise_bytes;
    /* A reservation will be taken up in whole pages. All siblings must get the same result. */
    uint64_t page = limits->first_pool->settings.page_bytes;
    if (page && (limits->budgets.aside_bytes || promise_bytes)) {
        uint64_t paged = tonn_round_up(promised + tonn_pool_padding_bytes(pool), page);
        promised = tonn_max(promised, tonn_min(paged, limits->limit_bytes - charged));
    }
    return tonn_max(tonn_limits_taken_bytes(limits) + claim_bytes, charged + promised);
}

tonn_status tonn_pool_raise_quota(tonn_pool *pool, uint64_t claim_bytes, uint64_t promise_bytes)
{
    return pool->limits->quota ? tonn_quota_raise(pool->limits->quota,
                                                  quota_needed(pool, claim_bytes, promise_bytes))
                               : TONN_OK;
}

void tonn_pool_settle_quota(tonn_pool *pool)
{
    tonn_pool_check(pool);
    if (pool->limits->quota)
        tonn_quota_lower(pool->limits->quota, quota_needed(pool, 0, 0));
}

/* How much more the quota must cover for a request of `bytes`. The refused raise may have been only
 * one step of that, and the earlier steps have since been undone. */
static uint64_t missing_for(tonn_pool *pool, uint64_t bytes)
{
    tonn_pool_settle_quota(pool);
    uint64_t least =
        tonn_min(pool->limits->budgets.charged_bytes + bytes, pool->limits->limit_bytes);
    return tonn_max(tonn_quota_refused_bytes(), tonn_sub_or_zero(least, quota_needed(pool, 0, 0)));
}

tonn_status tonn_pool_refuse_shared(tonn_pool *pool, tonn_status status, const char *verb,
                                    uint64_t bytes)
{
    tonn_shared_quota *quota = pool->limits->quota;
    if (status != TONN_OVER_BUDGET)
        return TONN_FAIL(status, "cannot %s %s on %s: %s", verb, TONN_SIZE(bytes),
                         pool->settings.name, tonn_driver_message());
    quota->missing_bytes = missing_for(pool, bytes);
    quota->earlier_error = tonn_error_save();
    return TONN_FAIL(
        status,
        "cannot %s %s on %s: of the shared budget \"%s\" of %s, %s; free memory in one "
        "of them or raise budget.shared_limit",
        verb, TONN_SIZE(bytes), pool->settings.name, quota->ledger->name,
        TONN_SIZE(quota->limit_bytes), tonn_quota_describe(quota).text);
}
