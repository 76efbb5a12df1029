/* A free that the fast path does not take, and what a sync does for earlier frees. */
#include "pool/footprint/footprint.h"
#include "pool/pause/pause.h"
#include "pool/release/release.h"
#include "pool/slabs/slabs.h"

tonn_status tonn_pool_prepare_free(tonn_pool *pool, tonn_timeline *timeline, tonn_ref ref)
{
    tonn_pool_check(pool);
    bool exhausted = tonn_pool_block(pool, ref)->id >= TONN_LAST_GENERATION;
    if ((exhausted && !tonn_blocks_ensure(&pool->blocks, 1)) ||
        (tonn_timeline_free_is_a_use(timeline) && !tonn_pool_prepare_use(pool, ref, timeline)))
        return TONN_FAIL_HOST_MEMORY("the record of a free");
    return TONN_OK;
}

tonn_status tonn_pool_free(tonn_pool *pool, tonn_timeline *timeline, tonn_ref ref)
{
    tonn_region *region = tonn_pool_region(pool, ref);
    tonn_status status = tonn_pool_prepare_free(pool, timeline, ref);
    if (status != TONN_OK)
        return status;
    assert(!pool->is_frozen);
    tonn_pool_release_aliases(pool, ref);
    /* First, since its place in the host's copy is kept by its ref, which may change next. */
    bool is_paused = pool->phase == TONN_POOL_PAUSED;
    uint64_t forgotten_bytes = is_paused ? tonn_contents_forget(pool, ref) : 0;
    if (tonn_pool_block(pool, ref)->id >= TONN_LAST_GENERATION)
        ref = tonn_block_retire(&pool->blocks, ref);
    if (tonn_timeline_free_is_a_use(timeline))
        tonn_pool_stamp_use(pool, ref, timeline);

    tonn_block *block = tonn_pool_block(pool, ref);
    assert(tonn_block_state(block) == TONN_OWNER_LIVE);
    if (region->kind == TONN_REGION_WRAPPED) {
        tonn_region_remove(&pool->regions, &pool->blocks, region);
        free(region);
        return TONN_OK;
    }
    tonn_footprint_count(pool, region, -(int64_t)block->requested);
    if (region->max_bytes && tonn_block_budget(block))
        tonn_block_budget(block)->holds--;
    tonn_block_end_live(pool, block);
    pool->freed_import_count += tonn_mapping_is_received(region->mapping);
    if (pool->phase >= TONN_POOL_IDLE)
        tonn_uses_clear(block);
    tonn_parked_cancel_tail(pool, region->mapping);
    /* The block now stands for the pages that it has shrunk away, too. */
    if (region->mapping && region->kind == TONN_REGION_PRIVATE)
        block->size = region->mapping->count * region->mapping->page_bytes;
    bool is_dedicated = region->dedicated;
    const tonn_region *retired_before = pool->releaser.retired;
    tonn_parked_settle(pool, ref);
    bool has_retired = pool->releaser.retired != retired_before;
    if (is_paused)
        tonn_contents_after_free(pool, forgotten_bytes);
    /* Only the application's own free of a dedicated buffer may wait for the driver. */
    if (has_retired && is_dedicated && timeline)
        tonn_slabs_return_one(pool);
    else if (has_retired || pool->is_retired)
        tonn_releaser_run(pool, NULL);
    return TONN_OK;
}

void tonn_pool_after_sync(tonn_pool *pool, const tonn_timeline *timeline, tonn_sync_kind kind)
{
    tonn_pool_check(pool);
    if (!pool->common)
        return;
    if (tonn_cache_of(pool, timeline))
        tonn_cache_on_sync(pool, tonn_cache_of(pool, timeline));
    tonn_caches_collect(pool);
    pool->drained_count += !tonn_pool_has_pending(pool);
    if (pool->settings.decay_us && !pool->settings.is_host)
        tonn_decay_on_sync(pool);
    if (kind != TONN_SYNC_BY_QUERY)
        tonn_releaser_run(pool, kind == TONN_SYNC_OF_STREAM ? timeline : NULL);
    else
        tonn_releaser_wake(pool);
}
