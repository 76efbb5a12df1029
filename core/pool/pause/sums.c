/* What a pool's blocks count for in the named budgets, as it pauses and resumes. */
#include "pool/cache/cache.h"
#include "pool/pause/pause.h"
#include "text/text.h"

/* A place in a walk over the live blocks and then the scratches. A walk starts from all zeros. */
typedef struct holder {
    tonn_ref ref;
    const tonn_scratch *scratch;
    tonn_budget *budget;
    uint64_t bytes;
} holder;

static bool next_holder(const tonn_pool *pool, holder *at)
{
    if (!at->scratch && (at->ref = tonn_pool_next_live(pool, at->ref))) {
        const tonn_block *block = tonn_pool_block(pool, at->ref);
        at->budget = tonn_block_budget(block);
        at->bytes = block->requested;
        return true;
    }
    if (!(at->scratch = at->scratch ? at->scratch->next : pool->scratches))
        return false;
    at->budget = at->scratch->budget;
    at->bytes = at->scratch->live_bytes;
    return true;
}

uint64_t tonn_pool_bytes_in(const tonn_pool *pool, const tonn_budget *budget)
{
    uint64_t bytes = 0;
    for (holder each = {0}; next_holder(pool, &each);)
        bytes += tonn_budget_encloses(budget, each.budget) ? each.bytes : 0;
    return bytes;
}

/* A paused block takes a hold on its budget, in place of its live bytes. A scratch needs none,
 * since it has one for its whole life. */
static void count_in_budgets(tonn_pool *pool, int sign)
{
    for (holder each = {0}; next_holder(pool, &each);) {
        if (!each.budget)
            continue;
        tonn_budget_add(&pool->limits->budgets, each.budget, sign * (int64_t)each.bytes);
        each.budget->holds -= each.scratch ? 0 : (size_t)sign;
    }
}

void tonn_paused_leave_budgets(tonn_pool *pool)
{
    count_in_budgets(pool, -1);
}

/* The first of the blocks' budgets that is past its limit, or NULL. */
static tonn_budget *find_exceeded(const tonn_pool *pool)
{
    for (holder each = {0}; next_holder(pool, &each);)
        for (tonn_budget *around = each.bytes ? each.budget : NULL; around; around = around->parent)
            if (tonn_budget_load(around) > around->limit_bytes)
                return around;
    return NULL;
}

tonn_status tonn_paused_join_budgets(tonn_pool *pool, const char *verb)
{
    count_in_budgets(pool, 1);
    tonn_budget *full = find_exceeded(pool);
    if (!full)
        return TONN_OK;
    uint64_t excess_bytes = tonn_budget_load(full) - full->limit_bytes;
    count_in_budgets(pool, -1);
    tonn_limits_note_refusal(pool->limits, full);
    return TONN_FAIL(
        TONN_OVER_BUDGET, "cannot %s %s on %s: budget \"%s\" holds %s of %s; free %s or raise it",
        verb, TONN_SIZE(tonn_pool_bytes_in(pool, full)), pool->settings.name, full->name,
        TONN_SIZE(full->live_bytes), TONN_SIZE(full->limit_bytes), TONN_SIZE(excess_bytes));
}

void tonn_paused_update_peaks(const tonn_pool *pool)
{
    for (holder each = {0}; next_holder(pool, &each);)
        tonn_budget_update_peaks(each.budget);
}

tonn_pool_request tonn_pool_resume_request(const tonn_pool *pool)
{
    tonn_pool_request request = {.bytes = pool->paused.live_bytes, .is_supply = true};
    bool is_first = true;
    for (holder each = {0}; next_holder(pool, &each);) {
        if (!each.bytes)
            continue;
        if (is_first)
            request.budget = each.budget;
        is_first = false;
        /* The innermost budget that holds them all. */
        while (request.budget && !tonn_budget_encloses(request.budget, each.budget))
            request.budget = request.budget->parent;
    }
    return request;
}
