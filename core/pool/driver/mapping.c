/* Pages that are mapped in one place for their whole life: those of a buffer with a range of its
 * own, and those of a pool that pauses or resumes. */
#include "pool/driver/driver.h"

tonn_status tonn_span_map(const tonn_pool *pool, const tonn_page_span *span, uint64_t *call_count)
{
    const tonn_driver_link *driver = pool->driver;
    tonn_host_account *account = pool->settings.host_accounts;
    uint64_t bytes = span->count * span->page_bytes;
    tonn_status status = bytes ? tonn_pool_claim_host_memory(pool, account, bytes, 0) : TONN_OK;
    if (!bytes || status != TONN_OK)
        return status;
    tonn_driver_memory_request request = tonn_memory_request_of(bytes, span->flags);
    request.group_bytes = span->group_count * span->page_bytes;
    ++*call_count;
    if ((status = driver->backend->pages_create(driver->device, &request, span->pages)) ==
        TONN_OK) {
        status = driver->backend->pages_map(
            driver->device, span->range, span->first * span->page_bytes, span->count, span->pages);
        if (status != TONN_OK)
            driver->backend->pages_destroy(driver->device, span->count, span->pages);
        *call_count += status == TONN_OK ? 1 : 2;
    }
    return tonn_host_account_settle(account, bytes, status);
}

tonn_status tonn_span_release(const tonn_pool *pool, const tonn_page_span *span, unsigned try_count,
                              uint64_t *call_count)
{
    const tonn_driver_link *driver = pool->driver;
    if (!span->count)
        return TONN_OK;
    tonn_status status;
    do {
        ++*call_count;
        status = driver->backend->pages_unmap(driver->device, span->range,
                                              span->first * span->page_bytes, span->count);
    } while (status != TONN_OK && --try_count);
    if (status != TONN_OK)
        return status;
    ++*call_count;
    driver->backend->pages_destroy(driver->device, span->count, span->pages);
    if (!span->is_imported)
        tonn_host_account_release(pool->settings.host_accounts, span->count * span->page_bytes);
    return TONN_OK;
}

tonn_page_span tonn_mapping_span(const tonn_mapping *mapping, size_t first, size_t end)
{
    return (tonn_page_span){.range = mapping->range,
                            .page_bytes = mapping->page_bytes,
                            .first = first,
                            .count = end - first,
                            .group_count = mapping->is_one_group ? end - first : 1,
                            .flags = mapping->flags,
                            .pages = mapping->pages + first,
                            .is_imported = mapping->sharing.is_received};
}

void tonn_mapping_protect(const tonn_pool *pool, const tonn_mapping *mapping, uint64_t start,
                          uint64_t end, bool is_accessible)
{
    const tonn_driver_link *driver = pool->driver;
    const tonn_driver_location at = tonn_location_in(mapping->range, start);
    if (driver->backend->pages_protect && start < end)
        driver->backend->pages_protect(driver->device, &at, end - start, is_accessible);
}

bool tonn_mapping_make_room(tonn_mapping *mapping, size_t count)
{
    uint64_t *pages = tonn_array_grow(mapping->pages, count, &mapping->capacity, sizeof *pages);
    if (pages)
        mapping->pages = pages;
    return pages != NULL;
}

static tonn_status reserve_and_map(const tonn_pool *pool, tonn_mapping *mapping,
                                   uint64_t *call_count)
{
    const tonn_driver_link *driver = pool->driver;
    tonn_driver_memory_request request = tonn_memory_request_of(mapping->range_bytes, 0);
    ++*call_count;
    tonn_status status = driver->backend->range_reserve(driver->device, &request, &mapping->range);
    if (status != TONN_OK)
        return status;
    const tonn_page_span span = tonn_mapping_span(mapping, 0, mapping->count);
    if ((status = tonn_span_map(pool, &span, call_count)) != TONN_OK) {
        ++*call_count;
        driver->backend->range_release(driver->device, mapping->range, mapping->range_bytes);
    }
    return status;
}

tonn_status tonn_mapping_create(const tonn_pool *pool, tonn_region *region, uint64_t *call_count)
{
    tonn_mapping *mapping = malloc(sizeof *mapping);
    if (!mapping)
        return tonn_pool_out_of_records();
    *mapping = *region->mapping;
    mapping->count = region->bytes / mapping->page_bytes;
    tonn_status status = tonn_mapping_make_room(mapping, mapping->count)
                             ? reserve_and_map(pool, mapping, call_count)
                             : tonn_pool_out_of_records();
    if (status != TONN_OK) {
        free(mapping->pages);
        free(mapping);
        return status;
    }
    region->mapping = mapping;
    region->memory = mapping->range;
    return TONN_OK;
}

/* The mapped pages from `first` on, whether they are the pool's or were received. */
static tonn_page_span rest_of(const tonn_mapping *mapping, size_t first)
{
    return tonn_mapping_span(mapping, first, mapping->count + mapping->sharing.received_count);
}

void tonn_mapping_destroy(const tonn_pool *pool, tonn_mapping *mapping, uint64_t *call_count)
{
    const tonn_driver_link *driver = pool->driver;
    const tonn_page_span span = rest_of(mapping, 0);
    (void)tonn_span_release(pool, &span, TONN_UNMAP_TRIES, call_count);
    ++*call_count;
    driver->backend->range_release(driver->device, mapping->range, mapping->range_bytes);
    free(mapping->pages);
    free(mapping);
}

/* Takes the pages from `first` on out of the sums. Shared ones leave the ledger in the same step,
 * or the quota would be lowered twice for them. */
static void forget_pages(tonn_pool *pool, tonn_mapping *mapping, size_t first)
{
    tonn_pool_add_reserved(pool, 0, 0, (mapping->count - first) * mapping->page_bytes);
    mapping->count = first;
    mapping->sharing.received_count = 0;
    if (mapping->sharing.row.row)
        tonn_sent_leave(pool->limits->quota, &mapping->sharing.row);
}

tonn_status tonn_mapping_give_back_pages(tonn_pool *pool, tonn_mapping *mapping, size_t first)
{
    const tonn_page_span span = rest_of(mapping, first);
    uint64_t call_count = 0;
    mapping->is_unmapping = true;
    tonn_unlocked_call_begin(pool, 0);
    tonn_status status = tonn_span_release(pool, &span, TONN_UNMAP_TRIES, &call_count);
    tonn_lock_acquire(&pool->driver->lock);
    if (status == TONN_OK)
        forget_pages(pool, mapping, first);
    mapping->is_unmapping = false;
    tonn_unlocked_call_finish(pool, call_count);
    return status;
}

void tonn_mapping_give_back(tonn_pool *pool, tonn_mapping *mapping)
{
    tonn_mapping gone = *mapping;
    uint64_t call_count = 0;
    tonn_unlocked_call_begin(pool, 0);
    tonn_mapping_destroy(pool, mapping, &call_count);
    tonn_lock_acquire(&pool->driver->lock);
    forget_pages(pool, &gone, 0);
    tonn_unlocked_call_finish(pool, call_count);
}
