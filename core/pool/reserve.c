/* Growing a pool ahead of need. The new memory goes to the common cache. */
#include "pool/alloc/alloc.h"
#include "pool/driver/driver.h"
#include "pool/pages/pages.h"
#include "pool/release/release.h"
#include "pool/slabs/slabs.h"
#include "text/text.h"

/* Maps pages at the large class's lowest unmapped addresses, where its next blocks will lie. */
static tonn_status add_pages(tonn_pool *pool, uint64_t bytes)
{
    if (!pool->pages)
        return tonn_pages_open(pool);
    tonn_page_run run = pool->pages->zones[TONN_CLASS_LARGE].pages;
    if ((run.first = tonn_pages_next(pool->pages, run, false)) == run.end)
        return TONN_DRIVER_FAIL(TONN_OUT_OF_MEMORY, "it has no address space left");
    run.end = tonn_min(run.end, run.first + bytes / pool->settings.page_bytes);
    if (tonn_pages_are_moving(pool, run)) {
        tonn_pool_wait(pool);
        return TONN_OK;
    }
    bool is_filled;
    return tonn_pages_fill(pool, run, 0, 0, &is_filled);
}

static tonn_status add_slab(tonn_pool *pool, uint64_t bytes)
{
    const tonn_pool_settings *settings = &pool->settings;
    uint64_t most = tonn_round_down(settings->largest_allocation_bytes, settings->alignment_bytes);
    const tonn_region model = {
        .kind = TONN_REGION_SHARED, .size_class = TONN_CLASS_LARGE, .bytes = tonn_min(bytes, most)};
    tonn_ref slab;
    return tonn_slab_create(pool, &model, &slab);
}

static tonn_status grow_within_room(tonn_pool *pool, uint64_t bytes)
{
    const tonn_pool_settings *settings = &pool->settings;
    uint64_t unit = settings->page_bytes ? settings->page_bytes : settings->alignment_bytes;
    tonn_status status = TONN_OK;
    for (uint64_t held; status == TONN_OK && (held = tonn_pool_held(pool)) < bytes;) {
        uint64_t missing = tonn_min(tonn_round_up(bytes - held, unit),
                                    tonn_round_down(tonn_pool_room(pool), unit));
        if (missing)
            status = settings->page_bytes ? add_pages(pool, missing) : add_slab(pool, missing);
        else if (pool->releaser.retired_bytes)
            tonn_trim_await_releases(pool, 0);
        else
            break;
    }
    return status;
}

static tonn_status grow_to(tonn_pool *pool, uint64_t bytes)
{
    for (;;) {
        tonn_status status = grow_within_room(pool, bytes);
        uint64_t missing = tonn_sub_or_zero(bytes, tonn_pool_held(pool));
        if (!missing ||
            (status != TONN_OK && status != TONN_OUT_OF_MEMORY && status != TONN_OVER_BUDGET))
            return status;
        bool may_have_room;
        tonn_status trimmed = tonn_trim_siblings(pool, missing, true, &may_have_room);
        if (trimmed != TONN_OK || !may_have_room)
            return trimmed == TONN_OK ? status : trimmed;
    }
}

static tonn_status reserve(tonn_pool *pool, uint64_t bytes, uint64_t floor_bytes)
{
    const tonn_pool_settings *settings = &pool->settings;
    if (bytes > pool->limits->limit_bytes)
        return tonn_pool_refuse(pool, "reserve", &(tonn_pool_request){.bytes = bytes}, false);
    if (!tonn_pool_cache(pool, &pool->no_work))
        return TONN_FAIL_HOST_MEMORY("the pool's records");
    uint64_t reserved_before = pool->reserved_bytes, floor_before = pool->floor_bytes;
    /* Set first, so that nothing decays while the pool grows. */
    pool->floor_bytes = tonn_max(floor_before, floor_bytes);
    pool->decay.idle_by = 0;
    tonn_status status = grow_to(pool, bytes);
    if (status == TONN_OUT_OF_MEMORY && tonn_pool_trim_others(pool, bytes))
        status = grow_to(pool, bytes);
    pool->floor_bytes = status == TONN_OK ? floor_bytes : floor_before;
    if (status == TONN_OK) {
        if (settings->decay_us && pool->reserved_bytes)
            tonn_releaser_start(pool);
        return TONN_OK;
    }
    if (status == TONN_OVER_BUDGET && pool->limits->quota) {
        (void)tonn_trim_idle(pool, reserved_before);
        return tonn_pool_refuse_shared(pool, status, "reserve", bytes);
    }
    tonn_error_set("cannot reserve %s on %s: %s", TONN_SIZE(bytes), settings->name,
                   tonn_driver_message());
    (void)tonn_trim_idle(pool, reserved_before);
    return status;
}

tonn_status tonn_pool_reserve(tonn_pool *pool, uint64_t bytes, uint64_t floor_bytes)
{
    tonn_pool_check(pool);
    if (tonn_fallback_begin(pool)) {
        const tonn_error_message earlier_error = tonn_error_save();
        tonn_status status = reserve(pool, bytes, floor_bytes);
        if (!tonn_fallback_end(pool, status, &earlier_error))
            return status;
    }
    return reserve(pool, bytes, floor_bytes);
}
