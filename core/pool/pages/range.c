/* A remapping pool's address range, with a zone for each size class. A zone starts as one free
 * block, and gets pages only where blocks come to lie. */
#include <string.h>

#include "pool/driver/driver.h"
#include "pool/pages/pages.h"

_Static_assert((int)TONN_MOST_ZONES == (int)TONN_CLASSES, "each size class has a zone");

enum {
    /* Gaps cost addresses, so the range is a multiple of the limit. The large class has half of
     * it, and the others a sixth each. */
    RANGE_PER_LIMIT = 6,
    SMALLER_ZONES_IN_RANGE = 6,
    /* An Arm kernel may have only 512 GiB of addresses, which other pools and the program need too.
     * So a range takes a small share of them, or else the least that keeps the classes apart. */
    RANGES_IN_ADDRESS_SPACE = 16,
    LEAST_RANGE_PER_LIMIT = 2,
    /* A group of pages costs the driver calls of one page, but any block in it pins it all. So a
     * group is a small share of the limit, and in a budget a smaller one. */
    GROUPS_IN_LIMIT = 2048,
    GROUPS_IN_BUDGET = 8192
};
#define LEAST_RANGE_BYTES (3 * TONN_GIB / 2)
#define LEAST_GROUP_BYTES (4 * TONN_MIB)
#define MOST_GROUP_BYTES (32 * TONN_MIB)

tonn_page_run tonn_pages_under(const tonn_pool *pool, uint64_t start, uint64_t size)
{
    unsigned shift = pool->marks.shift;
    return (tonn_page_run){start >> shift, ((start + size - 1) >> shift) + 1};
}

tonn_page_run tonn_pages_inside(const tonn_pool *pool, const tonn_block *block)
{
    unsigned shift = pool->marks.shift;
    uint64_t first = tonn_round_up(block->offset, pool->settings.page_bytes) >> shift;
    return (tonn_page_run){first, tonn_max(first, tonn_block_end(block) >> shift)};
}

void tonn_pages_record_status(tonn_pool *pool, tonn_status status)
{
    if (status == TONN_UNSUPPORTED || status == TONN_UNAVAILABLE || status == TONN_DRIVER_ERROR)
        pool->fallback.was_refused = true;
    if (status == TONN_OUT_OF_MEMORY && !pool->settings.host_accounts->was_refused)
        pool->fallback.was_short = true;
}

static uint64_t pages_in_group(const tonn_pool *pool)
{
    const tonn_pool_settings *settings = &pool->settings;
    uint64_t bytes = tonn_min(pool->limits->limit_bytes /
                                  (pool->limits->has_budget ? GROUPS_IN_BUDGET : GROUPS_IN_LIMIT),
                              MOST_GROUP_BYTES);
    if (settings->handle_bytes)
        bytes = tonn_min(settings->handle_bytes, pool->limits->limit_bytes);
    if (bytes < LEAST_GROUP_BYTES && !settings->handle_bytes)
        return 1;
    return tonn_max(((uint64_t)1 << tonn_highest_bit(bytes)) / settings->page_bytes, 1);
}

/* A device may have hundreds of arenas, so each takes the least. */
static uint64_t range_bytes(const tonn_pool *pool)
{
    uint64_t limit_bytes = pool->limits->limit_bytes;
    uint64_t share =
        pool->settings.is_arena ? 0 : tonn_os_address_space_bytes() / RANGES_IN_ADDRESS_SPACE;
    uint64_t least = tonn_max(LEAST_RANGE_PER_LIMIT * limit_bytes, LEAST_RANGE_BYTES);
    uint64_t bytes = tonn_max(tonn_min(RANGE_PER_LIMIT * limit_bytes, share), least);
    return pool->settings.pool_range_bytes ? tonn_min(bytes, pool->settings.pool_range_bytes)
                                           : bytes;
}

static tonn_status reserve_range(tonn_pool *pool, tonn_driver_memory *range, uint64_t *page_count)
{
    const tonn_driver_link *driver = pool->driver;
    uint64_t page = pool->settings.page_bytes;
    uint64_t bytes = range_bytes(pool);
    uint64_t count = tonn_min(tonn_round_up(bytes, page) / page, TONN_MOST_PAGES), call_count = 0;
    tonn_status status = TONN_OUT_OF_MEMORY;
    tonn_unlocked_call_begin(pool, 0);
    /* Slabs serve better than a range that cannot hold the limit. */
    uint64_t least =
        pool->settings.may_use_slabs ? tonn_min(pool->limits->limit_bytes / page, count) : 1;
    for (; status == TONN_OUT_OF_MEMORY && count >= tonn_max(least, 1); count /= 2, call_count++) {
        *page_count = count;
        tonn_driver_memory_request request = tonn_memory_request_of(count * page, 0);
        status = driver->backend->range_reserve(driver->device, &request, range);
    }
    tonn_unlocked_call_end(pool, 0, 0, 0, call_count);
    /* Freeing memory would not free any addresses, so this counts as a lack of support. */
    tonn_pages_record_status(pool, status == TONN_OUT_OF_MEMORY ? TONN_UNSUPPORTED : status);
    return status;
}

static void release_range(tonn_pool *pool, tonn_driver_memory range, uint64_t bytes)
{
    tonn_unlocked_call_begin(pool, 0);
    pool->driver->backend->range_release(pool->driver->device, range, bytes);
    tonn_unlocked_call_end(pool, 0, 0, 0, 1);
}

static bool uses_class(const tonn_pool *pool, unsigned size_class)
{
    for (size_t bit = 0; bit < TONN_COUNT_OF(pool->classes); bit++)
        if (pool->classes[bit] == size_class)
            return true;
    return false;
}

/* The large class comes first. Where the driver gave few addresses, it has them all. */
static void divide_into_zones(tonn_pool *pool, tonn_page_table *table)
{
    uint64_t end = table->count;
    uint64_t each = tonn_round_down(end / SMALLER_ZONES_IN_RANGE, table->group_count);
    if (!each ||
        end * pool->settings.page_bytes < LEAST_RANGE_PER_LIMIT * pool->limits->limit_bytes)
        memset(pool->classes, TONN_CLASS_LARGE, sizeof pool->classes);
    for (unsigned size_class = 0; size_class < TONN_CLASS_LARGE; size_class++) {
        if (!uses_class(pool, size_class))
            continue;
        uint64_t first = tonn_round_down(end - each, table->group_count);
        table->zones[size_class] = (tonn_page_zone){.pages = {first, end}, .top = first};
        end = first;
    }
    table->zones[TONN_CLASS_LARGE] = (tonn_page_zone){.pages = {0, end}};
}

/* No block of a zone may have been allocated yet, so that each is one free block. */
static void remove_zone_regions(tonn_pool *pool)
{
    for (size_t i = 0; i < pool->regions.count; i++) {
        tonn_region *zone = pool->regions.items[i];
        if (!zone || zone->kind != TONN_REGION_RANGE)
            continue;
        tonn_cache_remove(pool, tonn_region_first(zone, &pool->blocks));
        tonn_region_remove(&pool->regions, &pool->blocks, zone);
        free(zone);
    }
}

/* False if memory ran out. */
static bool add_zone_regions(tonn_pool *pool, const tonn_page_table *table)
{
    uint64_t page = pool->settings.page_bytes;
    for (unsigned size_class = 0; size_class < TONN_CLASSES; size_class++) {
        tonn_page_run pages = table->zones[size_class].pages;
        if (pages.first == pages.end)
            continue;
        const tonn_region model = {.kind = TONN_REGION_RANGE,
                                   .memory = table->range,
                                   .offset = pages.first * page,
                                   .bytes = (pages.end - pages.first) * page,
                                   .size_class = size_class};
        const tonn_region *zone = tonn_region_add(&pool->regions, &pool->blocks, &model);
        if (!zone)
            return false;
        tonn_ref ref = tonn_region_first(zone, &pool->blocks);
        tonn_pool_block(pool, ref)->owner = size_class;
        tonn_cache_put(pool, pool->common, ref);
    }
    return true;
}

tonn_status tonn_pages_open(tonn_pool *pool)
{
    tonn_driver_memory range = {0};
    uint64_t count = 0;
    tonn_status status = reserve_range(pool, &range, &count);
    if (status != TONN_OK)
        return status;
    tonn_page_table *table = tonn_page_table_create(count);
    if (table) {
        table->range = range;
        table->group_count = pages_in_group(pool);
        divide_into_zones(pool, table);
        if (add_zone_regions(pool, table)) {
            pool->pages = table;
            pool->marks.items = table->marks;
            pool->marks.shift = tonn_highest_bit(pool->settings.page_bytes);
            return TONN_OK;
        }
        remove_zone_regions(pool);
        tonn_page_table_destroy(table);
    }
    release_range(pool, range, count * pool->settings.page_bytes);
    return tonn_pool_out_of_records();
}

void tonn_pages_abandon(tonn_pool *pool)
{
    tonn_page_table *table = pool->pages;
    uint64_t page = pool->settings.page_bytes;
    tonn_cache_flush(pool, pool->common);
    remove_zone_regions(pool);
    pool->pages = NULL;
    pool->settings.page_bytes = 0;
    tonn_pool_configure(pool);
    tonn_page_marks_init(&pool->marks);
    if (table) {
        release_range(pool, table->range, table->count * page);
        tonn_page_table_destroy(table);
    }
}

void tonn_pages_close(tonn_pool *pool)
{
    tonn_page_table *table = pool->pages;
    if (!table)
        return;
    const tonn_driver_link *driver = pool->driver;
    uint64_t page = pool->settings.page_bytes;
    for (const tonn_page_zone *zone = table->zones; zone < table->zones + TONN_CLASSES; zone++) {
        tonn_page_run rest = {zone->pages.first, zone->top};
        for (uint64_t first;
             (first = rest.first = tonn_pages_next(table, rest, true)) < rest.end;) {
            rest.first = tonn_pages_next(table, rest, false);
            size_t count = rest.first - first;
            /* Pages may not be destroyed while mapped, so a failed unmap gets a second try. */
            for (int tries = 0; tries < 2; tries++) {
                if (driver->backend->pages_unmap(driver->device, table->range, first * page,
                                                 count) == TONN_OK) {
                    driver->backend->pages_destroy(driver->device, count, table->handles + first);
                    break;
                }
            }
        }
    }
    driver->backend->range_release(driver->device, table->range, table->count * page);
    tonn_page_table_destroy(table);
}
