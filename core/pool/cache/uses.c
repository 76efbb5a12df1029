/* The queued work that a block must outlast. The block's owner and epoch give one use, and its
 * extra record lists the rest. */
#include "pool/cache/cache.h"

tonn_status tonn_pool_await_uses(tonn_pool *pool, tonn_ref ref)
{
    tonn_pool_check(pool);
    tonn_status status = TONN_OK;
    for (uint32_t i = 0; status == TONN_OK && i < tonn_use_count(tonn_pool_block(pool, ref)); i++) {
        tonn_block_use one = tonn_use_at(tonn_pool_block(pool, ref), i);
        status = tonn_timeline_wait(pool->driver, tonn_use_timeline(pool, one), one.epoch);
    }
    return status;
}

bool tonn_pool_is_busy_elsewhere(const tonn_pool *pool, tonn_ref ref, const tonn_timeline *timeline)
{
    tonn_pool_check(pool);
    const tonn_block *block = tonn_pool_block(pool, ref);
    for (uint32_t i = 0; i < tonn_use_count(block); i++) {
        tonn_block_use one = tonn_use_at(block, i);
        const tonn_timeline *user = tonn_use_timeline(pool, one);
        if (user != timeline && !tonn_timeline_passed(user, one.epoch))
            return true;
    }
    return false;
}

/* Where the epoch of that timeline's use is kept, or NULL if it has none. */
static uint64_t *epoch_of(tonn_block *block, uint32_t slot)
{
    if (tonn_owner_cache(block->owner) == slot)
        return &block->epoch;
    tonn_block_extra *extra = tonn_extra_of(block);
    for (uint32_t i = 0; extra && i < extra->count; i++)
        if (extra->uses[i].slot == slot)
            return &extra->uses[i].epoch;
    return NULL;
}

bool tonn_pool_prepare_use(tonn_pool *pool, tonn_ref ref, tonn_timeline *timeline)
{
    tonn_pool_check(pool);
    tonn_block *block = tonn_pool_block(pool, ref);
    if (!tonn_extra_of(block) && tonn_pool_region(pool, ref)->kind == TONN_REGION_WRAPPED)
        return true;
    tonn_stream_cache *cache = tonn_pool_cache(pool, timeline);
    if (!cache)
        return false;
    cache->is_user = true;
    if (epoch_of(block, timeline->slot))
        return true;
    tonn_block_extra *extra = tonn_extra_of(block);
    if ((!extra || extra->count == extra->capacity) &&
        !tonn_extra_resize(block, extra ? 2 * extra->capacity + 2 : 2))
        return false;
    block->extra->uses[block->extra->count++] = (tonn_block_use){0, timeline->slot};
    return true;
}

void tonn_pool_stamp_use(tonn_pool *pool, tonn_ref ref, const tonn_timeline *timeline)
{
    tonn_pool_check(pool);
    uint64_t *epoch = epoch_of(tonn_pool_block(pool, ref), timeline->slot);
    if (epoch)
        *epoch = timeline->epoch;
}

tonn_status tonn_uses_follow(tonn_pool *pool, tonn_timeline *timeline, tonn_block_use use)
{
    return tonn_timeline_follow(pool->driver, timeline, tonn_use_timeline(pool, use), use.epoch);
}

tonn_status tonn_pool_follow_uses(tonn_pool *pool, tonn_timeline *timeline, tonn_ref ref)
{
    const tonn_block *block = tonn_pool_block(pool, ref);
    tonn_status status = TONN_OK;
    for (uint32_t i = 0; status == TONN_OK && i < tonn_use_count(block); i++)
        status = tonn_uses_follow(pool, timeline, tonn_use_at(block, i));
    return status;
}

void tonn_uses_clear(tonn_block *block)
{
    block->epoch = 0;
    if (tonn_extra_of(block))
        block->extra->count = 0;
}

tonn_timeline *tonn_pool_next_user(const tonn_pool *pool, const tonn_timeline *timeline)
{
    for (size_t slot = timeline ? timeline->slot + 1 : 1; slot < pool->cache_count; slot++)
        if (pool->caches[slot] && pool->caches[slot]->is_user)
            return pool->caches[slot]->timeline;
    return NULL;
}
