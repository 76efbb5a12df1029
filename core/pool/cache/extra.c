/* A live block's label, budget and share, and the extra record that holds them. */
#include <string.h>

#include "pool/cache/cache.h"

bool tonn_extra_create(const char *label, tonn_block_extra **out)
{
    *out = calloc(1, sizeof **out);
    if (*out && label && !((*out)->label = strdup(label))) {
        free(*out);
        *out = NULL;
    }
    return *out != NULL;
}

void tonn_extra_destroy(tonn_block_extra *extra)
{
    if (extra) {
        free(extra->label);
        free(extra->recorded);
    }
    free(extra);
}

bool tonn_extra_resize(tonn_block *block, uint32_t use_capacity)
{
    bool is_new = !tonn_extra_of(block);
    tonn_block_extra *extra =
        realloc(tonn_extra_of(block), sizeof *extra + use_capacity * sizeof(tonn_block_use));
    if (!extra)
        return false;
    /* The record's pointer takes the place of the budget's in the block. */
    if (is_new)
        *extra = (tonn_block_extra){.budget = tonn_block_budget(block)};
    extra->capacity = use_capacity;
    block->extra = extra;
    block->owner |= TONN_OWNER_HAS_EXTRA;
    return true;
}

void tonn_block_join_budget(tonn_pool *pool, tonn_block *block, tonn_budget *budget)
{
    *(tonn_extra_of(block) ? &block->extra->budget : &block->budget) = budget;
    block->owner |= TONN_OWNER_BUDGETED;
    budget->allocation_count++;
    tonn_budget_add(&pool->limits->budgets, budget, (int64_t)block->requested);
    tonn_budget_update_peaks(budget);
}

void tonn_pool_add_live(tonn_pool *pool, tonn_budget *budget, int64_t bytes, int64_t block_bytes)
{
    if (pool->phase == TONN_POOL_PAUSED) {
        pool->paused.live_bytes += (uint64_t)bytes;
        pool->paused.live_block_bytes += (uint64_t)block_bytes;
        return;
    }
    tonn_limits *limits = pool->limits;
    pool->live_bytes += (uint64_t)bytes;
    pool->live_block_bytes += (uint64_t)block_bytes;
    limits->live_bytes += (uint64_t)bytes;
    if (budget)
        tonn_budget_add(&limits->budgets, budget, bytes);
    if (bytes <= 0)
        return;
    pool->recent_peak_bytes = tonn_max(pool->recent_peak_bytes, pool->live_bytes);
    limits->peak_live_bytes = tonn_max(limits->peak_live_bytes, limits->live_bytes);
    tonn_budget_update_peaks(budget);
}

void tonn_block_end_live(tonn_pool *pool, tonn_block *block)
{
    tonn_budget *budget = tonn_block_budget(block);
    tonn_pool_add_live(pool, budget, -(int64_t)block->requested, -(int64_t)block->size);
    if (budget && pool->phase == TONN_POOL_PAUSED)
        budget->holds--;
    block->owner &= ~(uint32_t)TONN_OWNER_BUDGETED;
}

struct tonn_share *tonn_pool_share(const tonn_pool *pool, tonn_ref ref)
{
    const tonn_block_extra *extra = tonn_extra_of(tonn_pool_block(pool, ref));
    return extra ? extra->share : NULL;
}

bool tonn_pool_set_share(tonn_pool *pool, tonn_ref ref, struct tonn_share *share)
{
    tonn_pool_check(pool);
    tonn_block *block = tonn_pool_block(pool, ref);
    tonn_block_extra *extra = tonn_extra_of(block);
    if (!share && tonn_pool_region(pool, ref)->kind == TONN_REGION_WRAPPED) {
        tonn_extra_destroy(extra);
        block->owner &= ~(uint32_t)TONN_OWNER_HAS_EXTRA;
        return true;
    }
    if (!extra && !tonn_extra_resize(block, 0))
        return false;
    block->extra->share = share;
    return true;
}

const tonn_recorded_stream *tonn_pool_recorded_stream(const tonn_pool *pool, tonn_ref ref,
                                                      size_t index)
{
    const tonn_block_extra *extra = tonn_extra_of(tonn_pool_block(pool, ref));
    return extra && extra->recorded && extra->recorded[index].stream ? &extra->recorded[index]
                                                                     : NULL;
}

bool tonn_pool_record_stream(tonn_pool *pool, tonn_ref ref, tonn_recorded_stream user)
{
    tonn_pool_check(pool);
    tonn_block *block = tonn_pool_block(pool, ref);
    size_t count = 0;
    while (tonn_pool_recorded_stream(pool, ref, count))
        count++;
    if (!tonn_extra_of(block) && !tonn_extra_resize(block, 0))
        return false;
    tonn_recorded_stream *all = realloc(block->extra->recorded, (count + 2) * sizeof *all);
    if (!all)
        return false;
    all[count] = user;
    all[count + 1] = (tonn_recorded_stream){0};
    block->extra->recorded = all;
    return true;
}
