/* Creating and destroying a pool. */
#include "pool/driver/driver.h"
#include "pool/pages/pages.h"
#include "pool/pause/pause.h"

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
    tonn_starts_init(pool);
    tonn_page_marks_init(&pool->marks);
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
    return (tonn_pool_usage){
        .live_bytes = pool->live_bytes + pool->paused.live_bytes,
        .contents_bytes = pool->paused.contents_bytes - pool->paused.forgotten_bytes,
        .reserved_bytes = pool->reserved_bytes,
        .released_bytes = pool->released_bytes,
        .mapped_page_count = pool->mapped_page_count,
        .were_pages_refused = !pool->settings.page_bytes && pool->fallback.was_refused,
        .is_calling_driver = pool->limits->unlocked_call_count != 0};
}

static void free_at_close(const tonn_pool *pool, const tonn_region *region)
{
    if (region->mapping && !region->is_tail)
        tonn_mapping_destroy(pool, region->mapping, &(uint64_t){0});
    else if (region->memory.handle)
        tonn_slab_free_memory(pool, region);
}

static void free_retired(const tonn_pool *pool, tonn_region *slab)
{
    for (tonn_region *next; slab; slab = next) {
        next = slab->next_retired;
        free_at_close(pool, slab);
        free(slab);
    }
}

void tonn_pool_destroy(tonn_pool *pool)
{
    tonn_aliases_release_all(pool);
    tonn_contents_release(pool);
    tonn_pages_close(pool);
    free_retired(pool, pool->releaser.retired);
    free_retired(pool, pool->releaser.stuck);
    for (size_t i = 0; i < pool->regions.count; i++) {
        const tonn_region *region = pool->regions.items[i];
        if (region && region->kind != TONN_REGION_RANGE && region->kind != TONN_REGION_WRAPPED)
            free_at_close(pool, region);
    }
    for (tonn_scratch *scratch = pool->scratches, *next; scratch; scratch = next) {
        next = scratch->next;
        free(scratch);
    }
    for (uint64_t at = 0; at < pool->blocks.used_bytes; at += sizeof(tonn_block)) {
        const tonn_block *block = tonn_pool_block(pool, (tonn_ref)at);
        if ((block->owner & TONN_OWNER_HAS_EXTRA))
            tonn_extra_destroy(block->extra);
    }
    for (size_t i = 0; i < pool->cache_count; i++)
        free(pool->caches[i]);
    free(pool->caches);
    free(pool->sites.items);
    tonn_starts_destroy(pool);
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
