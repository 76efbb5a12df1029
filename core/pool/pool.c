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
    uint64_t pages = pool->limits->limit_bytes / settings->page_bytes;
    if (pages >=
        (pool->limits->has_budget ? BUDGETED_PAGES_FOR_ALL_CLASSES : PAGES_FOR_ALL_CLASSES))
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
    uint64_t bytes = pool->limits->limit_bytes /
                     (pool->limits->has_budget ? SMALL_SLABS_IN_BUDGET : SMALL_SLABS_IN_DEVICE);
    bytes = tonn_min(tonn_max(bytes, 64 * TONN_KIB),
                     tonn_min(8 * TONN_MIB, settings->largest_allocation_bytes));
    /* A power of two, which requests of the usual round sizes fill without a remainder. */
    pool->slabs.small_bytes = (uint64_t)1 << tonn_highest_bit(bytes | settings->alignment_bytes);
    for (unsigned bit = 0; bit < TONN_COUNT_OF(pool->classes); bit++)
        pool->classes[bit] = (uint8_t)class_within_limit(pool, (uint64_t)2 << bit);
}

tonn_pool *tonn_pool_create(tonn_driver_link *driver, tonn_limits *limits,
                            const tonn_pool_settings *settings)
{
    /* A cache line apart from the next, so that threads on two devices do not slow each other. */
    tonn_pool *pool = aligned_alloc(64, tonn_round_up(sizeof *pool, 64));
    if (!pool)
        return NULL;
    *pool = (tonn_pool){.limits = limits,
                        .driver = driver,
                        .settings = *settings,
                        .no_work = {.epoch = 1},
                        .decay = {.tick = 1}};
    if (!tonn_blocks_init(&pool->blocks, settings->tag)) {
        free(pool);
        return NULL;
    }
    tonn_marks_init(&pool->marks);
    pool->regions = (tonn_regions){.address_map = settings->address_map,
                                   .device_index = settings->device_index};
    tonn_pool_configure(pool);
    tonn_pool **link = &limits->first_pool;
    while (*link)
        link = &(*link)->next;
    return *link = pool;
}

tonn_pool *tonn_pool_next(const tonn_pool *pool)
{
    return pool->next;
}

const tonn_pool_settings *tonn_pool_settings_of(const tonn_pool *pool)
{
    return &pool->settings;
}

tonn_pool_usage tonn_pool_usage_of(const tonn_pool *pool)
{
    return (tonn_pool_usage){.reserved_bytes = pool->reserved_bytes,
                             .released_bytes = pool->released_bytes,
                             .mapped_page_count = pool->mapped_page_count,
                             .were_pages_refused =
                                 !pool->settings.page_bytes && pool->fallback.was_refused,
                             .is_calling_driver = pool->unlocked_call_count != 0};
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
    free(pool->sites.items);
    tonn_regions_destroy(&pool->regions);
    tonn_blocks_destroy(&pool->blocks);
    tonn_pool **link = &pool->limits->first_pool;
    while (*link != pool)
        link = &(*link)->next;
    *link = pool->next;
    pool->limits->live_bytes -= pool->live_bytes;
    pool->limits->reserved_bytes -= pool->reserved_bytes;
    free(pool);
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

bool tonn_fast_path_init(tonn_fast_path *path, tonn_pool *pool, tonn_timeline *timeline)
{
    *path = (tonn_fast_path){
        .pool = pool, .cache = tonn_pool_cache(pool, timeline), .owner = UINT32_MAX};
    return path->cache != NULL;
}

void tonn_fast_path_set_open(tonn_fast_path *path, bool is_open)
{
    path->most_bytes = is_open ? path->pool->limits->limit_bytes : 0;
    path->owner = is_open ? path->cache->live_owner : UINT32_MAX;
}

void tonn_pool_restart_timeline(tonn_pool *pool, tonn_timeline *timeline)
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
    pool->limits->claimed_bytes += claim_bytes;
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
    tonn_limits *limits = pool->limits;
    limits->claimed_bytes -= claim_bytes;
    limits->reserved_bytes = limits->reserved_bytes + gained_bytes - released_bytes;
    limits->peak_reserved_bytes = tonn_max(limits->peak_reserved_bytes, limits->reserved_bytes);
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

/* Whether a free on the timeline counts as a use that has yet to be stamped. */
static bool free_is_a_use(const tonn_timeline *timeline)
{
    return timeline && !timeline->fences_every_call && !tonn_timeline_is_idle(timeline);
}

tonn_status tonn_pool_prepare_free(tonn_pool *pool, tonn_timeline *timeline, tonn_ref ref)
{
    bool exhausted = tonn_pool_block(pool, ref)->id >= TONN_LAST_GENERATION;
    if ((exhausted && !tonn_blocks_ensure(&pool->blocks, 1)) ||
        (free_is_a_use(timeline) && !tonn_pool_prepare_use(pool, ref, timeline)))
        return TONN_FAIL_HOST_MEMORY("the record of a free");
    return TONN_OK;
}

tonn_status tonn_pool_free(tonn_pool *pool, tonn_timeline *timeline, tonn_ref ref)
{
    tonn_region *region = tonn_pool_region(pool, ref);
    tonn_status status = tonn_pool_prepare_free(pool, timeline, ref);
    if (status != TONN_OK)
        return status;
    if (tonn_pool_block(pool, ref)->id >= TONN_LAST_GENERATION)
        ref = tonn_block_retire(&pool->blocks, ref);
    if (free_is_a_use(timeline))
        tonn_pool_stamp_use(pool, ref, timeline);

    tonn_block *block = tonn_pool_block(pool, ref);
    if (region->kind == TONN_REGION_WRAPPED) {
        tonn_region_remove(&pool->regions, &pool->blocks, region);
        free(region);
        return TONN_OK;
    }
    pool->live_bytes -= block->requested;
    pool->limits->live_bytes -= block->requested;
    pool->live_block_bytes -= block->size;
    tonn_uses_leave_budget(pool, block);
    bool is_dedicated = region->dedicated;
    const tonn_region *retired_before = pool->releaser.retired;
    tonn_parked_settle(pool, ref);
    if (pool->releaser.retired == retired_before)
        return TONN_OK;
    /* Only the application's own free of a dedicated buffer may wait for the driver. */
    if (is_dedicated && timeline)
        tonn_slabs_return_one(pool);
    else
        tonn_releaser_run(pool, NULL);
    return TONN_OK;
}

uint64_t tonn_pool_padding_bytes(const tonn_pool *pool)
{
    uint64_t bytes = 0;
    for (const tonn_pool *each = pool->limits->first_pool; each; each = each->next)
        bytes += each->live_block_bytes - each->live_bytes;
    return bytes;
}

/* While there is a reservation, padding counts against the limit, or it could come out of that. */
uint64_t tonn_pool_unpromised(const tonn_pool *pool, uint64_t request_bytes)
{
    uint64_t remaining = tonn_limits_remaining_bytes(pool->limits);
    if (!pool->limits->budgets.reservation_count)
        return remaining;
    uint64_t own = tonn_round_up(request_bytes, pool->settings.alignment_bytes) - request_bytes;
    return remaining - tonn_min(remaining, tonn_pool_padding_bytes(pool) + own);
}

tonn_obstacle tonn_pool_obstacle(const tonn_pool *pool, const tonn_pool_request *request)
{
    /* The library's own blocks are gone in a moment, so they may borrow from a reservation. */
    uint64_t borrowed = request->is_uncounted ? pool->limits->budgets.aside_bytes : 0;
    return tonn_budget_obstacle(request->budget, request->bytes,
                                tonn_pool_unpromised(pool, request->bytes) + borrowed);
}

void tonn_pool_fold_peak(tonn_pool *pool)
{
    uint64_t *peaks[] = {&pool->footprint.peak_bytes, &pool->decay.syncs.peak_bytes,
                         &pool->decay.tick_peak_bytes};
    for (size_t i = 0; i < TONN_COUNT_OF(peaks); i++)
        *peaks[i] = tonn_max(*peaks[i], pool->recent_peak_bytes);
    pool->recent_peak_bytes = pool->live_bytes;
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
