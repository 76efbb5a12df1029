/* A pool's life, its stream caches and its ledger of reserved bytes. */
#include <stdio.h>

#include "pool/parts.h"

/* The largest request of each size class but the last. */
static const uint64_t class_limits[] = {8 * TONN_KIB, 128 * TONN_KIB, 2 * TONN_MIB};

/* Each class leaves a page or a slab partly used, so a tight pool has fewer of them. */
static unsigned class_within_limit(const tonn_pool *pool, uint64_t size)
{
    enum {
        PAGES_FOR_TWO_CLASSES = 16,
        PAGES_FOR_ALL_CLASSES = 32,
        BUDGETED_PAGES_FOR_ALL_CLASSES = 1024,
        REQUESTS_PER_SMALL_SLAB = 4
    };
    const tonn_pool_settings *settings = &pool->settings;
    unsigned size_class = 0;
    while (size_class < TONN_CLASS_LARGE && size > class_limits[size_class])
        size_class++;
    if (!settings->page_bytes)
        return size > pool->slabs.small_bytes / REQUESTS_PER_SMALL_SLAB ? TONN_CLASS_LARGE
                                                                        : size_class;
    uint64_t pages = settings->limit_bytes / settings->page_bytes;
    if (pages >= (settings->has_budget ? BUDGETED_PAGES_FOR_ALL_CLASSES : PAGES_FOR_ALL_CLASSES))
        return size_class;
    return pages >= PAGES_FOR_TWO_CLASSES && size_class <= 1 ? 1 : TONN_CLASS_LARGE;
}

void tonn_pool_configure(tonn_pool *pool)
{
    enum {
        SMALL_SLABS_IN_DEVICE = 128,
        SMALL_SLABS_IN_BUDGET = 1024
    };
    const tonn_pool_settings *settings = &pool->settings;
    uint64_t bytes = settings->limit_bytes /
                     (settings->has_budget ? SMALL_SLABS_IN_BUDGET : SMALL_SLABS_IN_DEVICE);
    bytes = tonn_min(tonn_max(bytes, 64 * TONN_KIB),
                     tonn_min(8 * TONN_MIB, settings->largest_allocation_bytes));
    /* A power of two, which requests of the usual round sizes fill without a remainder. */
    pool->slabs.small_bytes = (uint64_t)1 << tonn_highest_bit(bytes | settings->alignment_bytes);
    for (unsigned bit = 0; bit < TONN_COUNT_OF(pool->classes); bit++)
        pool->classes[bit] = (uint8_t)class_within_limit(pool, (uint64_t)2 << bit);
}

bool tonn_pool_init(tonn_pool *pool, tonn_driver_link *driver, const tonn_pool_settings *settings)
{
    *pool = (tonn_pool){
        .driver = driver, .settings = *settings, .no_work = {.epoch = 1}, .decay = {.tick = 1}};
    tonn_marks_init(&pool->marks);
    pool->regions = (tonn_regions){.address_map = settings->address_map,
                                   .device_index = settings->device_index};
    tonn_pool_configure(pool);
    return tonn_blocks_init(&pool->blocks, settings->tag);
}

void tonn_pool_lower_limit(tonn_pool *pool, uint64_t limit_bytes)
{
    pool->settings.limit_bytes = limit_bytes;
    tonn_pool_configure(pool);
}

void tonn_pool_destroy(tonn_pool *pool)
{
    tonn_pages_close(pool);
    for (tonn_region *slab = pool->releaser.retired, *next; slab; slab = next) {
        next = slab->next_retired;
        tonn_slab_free_memory(pool, slab);
        free(slab);
    }
    for (size_t i = 0; i < pool->regions.count; i++) {
        const tonn_region *region = pool->regions.items[i];
        if (region && region->kind != TONN_REGION_RANGE && region->kind != TONN_REGION_WRAPPED)
            tonn_slab_free_memory(pool, region);
    }
    for (uint64_t at = 0; at < pool->blocks.used_bytes; at += sizeof(tonn_block)) {
        const tonn_block *block = tonn_pool_block(pool, (tonn_ref)at);
        if ((block->owner & TONN_OWNER_NOTED))
            tonn_uses_free_note(block->note);
    }
    for (size_t i = 0; i < pool->cache_count; i++)
        free(pool->caches[i]);
    free(pool->caches);
    for (size_t i = 0; i < pool->budgets.count; i++)
        free(pool->budgets.items[i]);
    free(pool->budgets.items);
    tonn_regions_destroy(&pool->regions);
    tonn_blocks_destroy(&pool->blocks);
}

static tonn_stream_cache *add_cache(tonn_pool *pool, tonn_timeline *timeline)
{
    while (pool->cache_count <= timeline->slot) {
        tonn_stream_cache **caches = tonn_array_grow(
            pool->caches, pool->cache_count, &pool->cache_capacity, sizeof(tonn_stream_cache *));
        if (!caches)
            return NULL;
        pool->caches = caches;
        caches[pool->cache_count++] = NULL;
    }
    tonn_stream_cache *cache = calloc(1, sizeof *cache);
    if (!cache)
        return NULL;
    uint32_t slot_bits = timeline->slot << TONN_OWNER_CACHE_SHIFT;
    cache->timeline = timeline;
    cache->live_owner = TONN_OWNER_LIVE | slot_bits;
    for (uint32_t kind = 0; kind < TONN_HEAP_KINDS; kind++)
        cache->heaps[kind].owner = TONN_OWNER_FREE | slot_bits | kind;
    pool->caches[timeline->slot] = cache;
    cache->synced_at = pool->allocation_count;
    cache->drained_count = pool->drained_count;
    if (!timeline->slot)
        pool->common = cache->next = cache->prev = cache;
    return cache;
}

tonn_stream_cache *tonn_pool_cache(tonn_pool *pool, tonn_timeline *timeline)
{
    if (timeline->slot < pool->cache_count && pool->caches[timeline->slot])
        return pool->caches[timeline->slot];
    /* Stream cache 0 exists whenever any other does. */
    if (timeline->slot && !pool->common && !add_cache(pool, &pool->no_work))
        return NULL;
    return add_cache(pool, timeline);
}

void tonn_pool_restart_cache(tonn_pool *pool, tonn_timeline *timeline)
{
    tonn_stream_cache *cache =
        timeline->slot < pool->cache_count ? pool->caches[timeline->slot] : NULL;
    if (!cache)
        return;
    tonn_parked_forget_allocator(pool, cache);
    cache->first_epoch = tonn_timeline_close_epoch(timeline) + 1;
    cache->synced_at = pool->allocation_count;
    cache->sync_due_at = cache->sync_count = cache->undrained_syncs = 0;
    cache->drained_count = pool->drained_count;
}

void tonn_unlocked_call_begin(tonn_pool *pool, uint64_t claim_bytes)
{
    pool->claimed_bytes += claim_bytes;
    pool->unlocked_call_count++;
    tonn_lock_release(&pool->driver->lock);
}

void tonn_unlocked_call_end(tonn_pool *pool, uint64_t claim_bytes, uint64_t gained_bytes,
                            uint64_t released_bytes, uint64_t call_count)
{
    tonn_lock_acquire(&pool->driver->lock);
    pool->claimed_bytes -= claim_bytes;
    pool->reserved_bytes = pool->reserved_bytes + gained_bytes - released_bytes;
    pool->released_bytes += released_bytes;
    pool->peak_reserved_bytes = tonn_max(pool->peak_reserved_bytes, pool->reserved_bytes);
    tonn_pool_settle_quota(pool);
    pool->driver->pool_call_count += call_count;
    pool->unlocked_call_count--;
    tonn_signal_raise(&pool->driver->changed);
}

bool tonn_pool_trim_others(tonn_pool *pool, uint64_t awaited_bytes)
{
    tonn_error_message words;
    snprintf(words.text, sizeof words.text, "%s", tonn_driver_message());
    tonn_lock_release(&pool->driver->lock);
    bool has_gained = pool->settings.trim_others(pool, awaited_bytes);
    tonn_lock_acquire(&pool->driver->lock);
    tonn_driver_fail(TONN_OK, "%s", words.text);
    return has_gained;
}

tonn_status tonn_pool_wrap(tonn_pool *pool, tonn_driver_memory memory, uint64_t offset,
                           uint64_t bytes, tonn_ref *out)
{
    tonn_region model = {.kind = TONN_REGION_WRAPPED,
                         .memory = memory.handle,
                         .base = memory.address,
                         .offset = offset,
                         .bytes = bytes};
    const tonn_region *region = tonn_region_add(&pool->regions, &pool->blocks, &model);
    if (!region)
        return TONN_FAIL_HOST_MEMORY("a wrapped buffer");
    *out = tonn_region_first(region, &pool->blocks);
    tonn_block *block = tonn_pool_block(pool, *out);
    block->id += TONN_GENERATION_STEP;
    block->owner = TONN_OWNER_LIVE | TONN_HEAP_WHOLE;
    block->requested = bytes;
    return TONN_OK;
}

tonn_ref tonn_pool_find(tonn_pool *pool, const void *pointer, bool wrapped)
{
    tonn_ref ref = tonn_regions_locate(&pool->regions, &pool->blocks, pointer, wrapped);
    const tonn_block *block = tonn_pool_block(pool, ref);
    if (!tonn_block_has_handle(block))
        return 0;
    uintptr_t start = (uintptr_t)tonn_pool_region(pool, ref)->base + block->offset;
    return (uintptr_t)pointer - start < block->requested ? ref : 0;
}

/* Here, since this may release the lock, and then the slot can have a new buffer. */
static void record_free(const tonn_pool *pool, const tonn_stream_cache *cache, tonn_ref ref,
                        uint64_t bytes)
{
    if (pool->ring && bytes)
        tonn_trace_ring_put(
            pool->ring, tonn_frame_of(TONN_FRAME_FREE, cache->timeline->slot, ref, bytes), NULL);
}

tonn_status tonn_pool_free(tonn_pool *pool, tonn_stream_cache *cache, tonn_ref ref)
{
    tonn_region *region = tonn_pool_region(pool, ref);
    bool is_stamped = cache->timeline->fences_every_call;
    uint64_t bytes =
        region->kind == TONN_REGION_WRAPPED ? 0 : tonn_pool_block(pool, ref)->requested;
    bool exhausted = tonn_pool_block(pool, ref)->id >= TONN_LAST_GENERATION;
    bool busy = !is_stamped && !tonn_timeline_is_idle(cache->timeline);
    if ((exhausted && !tonn_blocks_ensure(&pool->blocks, 1)) ||
        (busy && !tonn_pool_prepare_use(pool, ref, cache->timeline)))
        return TONN_FAIL_HOST_MEMORY("the record of a free");
    record_free(pool, cache, ref, bytes);
    if (exhausted)
        ref = tonn_block_retire(&pool->blocks, ref);
    if (busy)
        tonn_pool_stamp_use(pool, ref, cache->timeline);

    tonn_block *block = tonn_pool_block(pool, ref);
    if (region->kind == TONN_REGION_WRAPPED) {
        tonn_region_remove(&pool->regions, &pool->blocks, region);
        free(region);
        return TONN_OK;
    }
    pool->live_bytes -= block->requested;
    pool->live_block_bytes -= block->size;
    tonn_uses_leave_budget(pool, block);
    bool is_dedicated = region->dedicated;
    const tonn_region *retired_before = pool->releaser.retired;
    tonn_parked_settle(pool, ref);
    if (pool->releaser.retired == retired_before)
        return TONN_OK;
    /* Only the application's own free of a dedicated buffer may wait for the driver. */
    if (is_dedicated && cache != pool->common)
        tonn_slabs_return_one(pool);
    else
        tonn_releaser_run(pool, NULL);
    return TONN_OK;
}

uint64_t tonn_pool_unpromised(const tonn_pool *pool, uint64_t request_bytes)
{
    uint64_t remaining = tonn_pool_remaining(pool);
    if (!pool->counts_padding)
        return remaining;
    uint64_t own = tonn_round_up(request_bytes, pool->settings.alignment_bytes) - request_bytes;
    return remaining - tonn_min(remaining, pool->live_block_bytes - pool->live_bytes + own);
}

tonn_obstacle tonn_pool_obstacle(const tonn_pool *pool, const tonn_pool_request *request)
{
    /* The library's own blocks are gone in a moment, so they may borrow from a reservation. */
    uint64_t borrowed = request->is_uncounted ? pool->budgets.aside_bytes : 0;
    return tonn_budget_obstacle(request->budget, request->bytes,
                                tonn_pool_unpromised(pool, request->bytes) + borrowed);
}

void tonn_pool_fold_peak(tonn_pool *pool)
{
    uint64_t *peaks[] = {&pool->peak_live_bytes, &pool->footprint.peak_bytes,
                         &pool->decay.syncs.peak_bytes, &pool->decay.tick_peak_bytes};
    for (size_t i = 0; i < TONN_COUNT_OF(peaks); i++)
        *peaks[i] = tonn_max(*peaks[i], pool->recent_peak_bytes);
    pool->recent_peak_bytes = pool->live_bytes;
}

void tonn_pool_reset_peaks(tonn_pool *pool)
{
    tonn_pool_fold_peak(pool);
    pool->peak_live_bytes = pool->live_bytes;
    pool->peak_reserved_bytes = pool->reserved_bytes;
    for (size_t i = 0; i < pool->budgets.count; i++) {
        pool->budgets.items[i]->peak_bytes = 0;
        tonn_budget_note_peaks(pool->budgets.items[i]);
    }
}

void tonn_pool_after_sync(tonn_pool *pool, const tonn_timeline *timeline, tonn_sync_kind kind)
{
    if (!pool->common)
        return;
    if (timeline->slot < pool->cache_count && pool->caches[timeline->slot])
        tonn_cache_note_sync(pool, pool->caches[timeline->slot]);
    tonn_caches_collect(pool);
    pool->drained_count += !tonn_pool_has_pending(pool);
    if (pool->settings.decay_us && !pool->settings.is_host)
        tonn_decay_note_sync(pool);
    if (kind != TONN_SYNC_BY_QUERY)
        tonn_releaser_run(pool, kind == TONN_SYNC_OF_STREAM ? timeline : NULL);
    else
        tonn_releaser_wake(pool);
}
