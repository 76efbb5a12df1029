/* Reservations and charges: bytes that count against the limits but are not blocks. */
#include "pool/alloc/alloc.h"
#include "pool/driver/driver.h"
#include "pool/release/release.h"

tonn_status tonn_pool_admit_reservation(tonn_pool *pool, tonn_budget *budget, uint64_t bytes)
{
    tonn_pool_check(pool);
    uint64_t weight = tonn_max(tonn_budget_load(budget), budget->reservation_bytes);
    if (bytes > budget->limit_bytes)
        return tonn_pool_refuse(pool, "set aside",
                                &(tonn_pool_request){.bytes = bytes, .budget = budget}, false);
    const tonn_pool_request more = {.bytes = tonn_sub_or_zero(bytes, weight),
                                    .budget = budget->parent};
    const char *verb = weight ? "set aside a further" : "set aside";
    /* Count the reservation already, so that the check includes padding. */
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
    tonn_pool_check(pool);
    pool->limits->budgets.charged_bytes -= bytes;
    tonn_budget_add(&pool->limits->budgets, budget, -(int64_t)bytes);
    tonn_pool_settle_quota(pool);
}

/* Trims until the pools and the charges together are within the limit, if it can. Other threads may
 * refund or free during a trim, so it goes on until a trim gains nothing. */
static tonn_status trim_for_charges(tonn_pool *pool, bool *fits)
{
    const tonn_limits *limits = pool->limits;
    for (;;) {
        uint64_t reserved_before = limits->reserved_bytes;
        tonn_status status = tonn_pools_trim(
            pool, tonn_sub_or_zero(limits->limit_bytes,
                                   limits->budgets.charged_bytes + limits->claimed_bytes));
        *fits = tonn_limits_taken_bytes(limits) <= limits->limit_bytes;
        if (status != TONN_OK || *fits)
            return status;
        if (limits->unlocked_call_count)
            tonn_pool_wait(pool);
        else if (limits->reserved_bytes >= reserved_before)
            return TONN_OK;
    }
}

/* If the shared budget has no room for the charges, it trims and tries again. */
static tonn_status raise_quota_for_charges(tonn_pool *pool)
{
    tonn_status status = tonn_pool_raise_quota(pool, 0, 0);
    if (status != TONN_OVER_BUDGET)
        return status;
    uint64_t reach = tonn_quota_reach(pool->limits->quota);
    status = tonn_pools_trim(pool, tonn_sub_or_zero(reach, pool->limits->budgets.charged_bytes));
    return status == TONN_OK ? tonn_pool_raise_quota(pool, 0, 0) : status;
}

tonn_status tonn_pool_charge(tonn_pool *pool, tonn_budget *budget, uint64_t bytes)
{
    tonn_pool_check(pool);
    const tonn_pool_request request = {.bytes = bytes, .budget = budget};
    tonn_obstacle obstacle = tonn_pool_obstacle(pool, &request);
    if (obstacle.budget)
        obstacle.budget->refusal_count++;
    if (obstacle.shortfall_bytes)
        return tonn_pool_refuse(pool, "charge", &request, false);
    /* Counted first, so that no pool grows into the room while the lock is released. */
    pool->limits->budgets.charged_bytes += bytes;
    tonn_budget_add(&pool->limits->budgets, budget, (int64_t)bytes);
    bool fits;
    tonn_status status = trim_for_charges(pool, &fits);
    if (status == TONN_OK && fits && (status = raise_quota_for_charges(pool)) != TONN_OK) {
        tonn_pool_refund(pool, budget, bytes);
        return tonn_pool_refuse_shared(pool, status, "charge", bytes);
    }
    if (status == TONN_OK && fits) {
        tonn_budget_update_peaks(budget);
        return TONN_OK;
    }
    tonn_pool_refund(pool, budget, bytes);
    return status == TONN_OK ? tonn_pool_refuse(pool, "charge", &request, false) : status;
}
