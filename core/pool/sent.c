/* Blocks whose pages other processes share.
 *
 * A sent block still counts in its pool. A received one has a size of 0 there, and a mapping with
 * no pages of the pool's own, so it is in no sum. It is freed in stream order like any other. In a
 * shared budget, the bytes of both are in a row of the ledger, and not in this holder's slot. */
#include "sharing/sent.h"
#include "base/os_socket.h"
#include "pool/cache/cache.h"
#include "pool/driver/driver.h"
#include "pool/release/release.h"

tonn_status tonn_pool_begin_send(tonn_pool *pool, tonn_ref ref, tonn_sent_memory *out,
                                 uint64_t *page)
{
    tonn_pool_check(pool);
    tonn_mapping *mapping = tonn_pool_region(pool, ref)->mapping;
    tonn_mapping_sharing *sharing = &mapping->sharing;
    if (!tonn_mapping_is_shared(mapping)) {
        sharing->id = tonn_os_unique_number();
        sharing->bytes = tonn_pool_block(pool, ref)->requested;
        tonn_status status = pool->limits->quota
                                 ? tonn_sent_add(pool->limits->quota, sharing->id,
                                                 mapping->range_bytes, true, &sharing->row)
                                 : TONN_OK;
        if (status != TONN_OK)
            return status;
    }
    sharing->send_count++;
    *out = (tonn_sent_memory){.id = sharing->id,
                              .bytes = sharing->bytes,
                              .mapped_bytes = mapping->range_bytes,
                              .is_read_only = mapping->flags & TONN_REQUEST_READ_ONLY};
    *page = mapping->pages[0];
    return TONN_OK;
}

void tonn_pool_cancel_send(tonn_pool *pool, tonn_ref ref)
{
    tonn_pool_check(pool);
    tonn_mapping *mapping = tonn_pool_region(pool, ref)->mapping;
    mapping->sharing.send_count--;
    if (!tonn_mapping_is_shared(mapping) && pool->limits->quota)
        tonn_sent_take_back(pool->limits->quota, &mapping->sharing.row);
}

static tonn_status import_and_map(const tonn_driver_link *driver, tonn_mapping *mapping,
                                  int descriptor)
{
    size_t count = mapping->sharing.received_count;
    tonn_driver_memory_request request =
        tonn_memory_request_of(mapping->range_bytes, mapping->flags);
    request.group_bytes = request.bytes;
    tonn_status status =
        driver->backend->pages_import(driver->device, &request, descriptor, mapping->pages);
    if (status == TONN_OK &&
        (status = driver->backend->pages_map(driver->device, mapping->range, 0, count,
                                             mapping->pages)) != TONN_OK)
        driver->backend->pages_destroy(driver->device, count, mapping->pages);
    return status;
}

static tonn_status reserve_and_import(const tonn_driver_link *driver, tonn_mapping *mapping,
                                      int descriptor)
{
    const tonn_driver_memory_request request = tonn_memory_request_of(mapping->range_bytes, 0);
    tonn_status status = driver->backend->range_reserve(driver->device, &request, &mapping->range);
    if (status == TONN_OK && (status = import_and_map(driver, mapping, descriptor)) != TONN_OK)
        driver->backend->range_release(driver->device, mapping->range, mapping->range_bytes);
    return status;
}

tonn_status tonn_import_create(const tonn_pool *pool, const tonn_sent_memory *memory,
                               int descriptor, tonn_import **out)
{
    tonn_mapping *mapping = malloc(sizeof *mapping);
    if (!mapping)
        return tonn_pool_out_of_records();
    *mapping = (tonn_mapping){
        .range_bytes = memory->mapped_bytes,
        .page_bytes = pool->settings.own_page_bytes,
        .flags = TONN_REQUEST_SHAREABLE | (memory->is_read_only ? TONN_REQUEST_READ_ONLY : 0),
        .is_one_group = true,
        .sharing = {.id = memory->id,
                    .bytes = memory->bytes,
                    .is_received = true,
                    .received_count = memory->mapped_bytes / pool->settings.own_page_bytes}};
    tonn_status status = tonn_mapping_make_room(mapping, mapping->sharing.received_count)
                             ? reserve_and_import(pool->driver, mapping, descriptor)
                             : tonn_pool_out_of_records();
    if (status == TONN_OK) {
        *out = mapping;
        return TONN_OK;
    }
    free(mapping->pages);
    free(mapping);
    return status;
}

bool tonn_import_join(tonn_pool *pool, tonn_import *import)
{
    tonn_pool_check(pool);
    return tonn_sent_join(pool->limits->quota, import->sharing.id, import->range_bytes,
                          &import->sharing.row);
}

tonn_status tonn_import_claim(tonn_pool *pool, tonn_import *import)
{
    tonn_limits *limits = pool->limits;
    uint64_t bytes = import->range_bytes;
    if (tonn_import_join(pool, import))
        return TONN_OK;
    tonn_status status = tonn_pool_raise_quota(pool, bytes, bytes);
    if (status == TONN_OVER_BUDGET && bytes <= limits->quota->limit_bytes) {
        uint64_t reach = tonn_quota_reach(limits->quota);
        status =
            tonn_pools_trim(pool, tonn_sub_or_zero(reach, limits->budgets.charged_bytes + bytes));
        if (status != TONN_OK || tonn_import_join(pool, import))
            return status;
        status = tonn_pool_raise_quota(pool, bytes, bytes);
    }
    if (status == TONN_OK)
        status =
            tonn_sent_add(limits->quota, import->sharing.id, bytes, false, &import->sharing.row);
    tonn_pool_settle_quota(pool);
    return status == TONN_OK ? TONN_OK : tonn_pool_refuse_shared(pool, status, "receive", bytes);
}

tonn_status tonn_import_issue(tonn_pool *pool, tonn_import *import, tonn_ref *out)
{
    tonn_pool_check(pool);
    const tonn_region model = {
        .kind = TONN_REGION_PRIVATE, .memory = import->range, .mapping = import};
    const tonn_stream_cache *cache = tonn_pool_cache(pool, &pool->no_work);
    tonn_block_extra *extra = NULL;
    const tonn_region *region = cache && tonn_extra_create(NULL, &extra)
                                    ? tonn_region_add(&pool->regions, &pool->blocks, &model)
                                    : NULL;
    if (!region) {
        tonn_extra_destroy(extra);
        return TONN_FAIL_HOST_MEMORY("a received buffer");
    }
    *out = tonn_region_first(region, &pool->blocks);
    tonn_block *block = tonn_pool_block(pool, *out);
    block->id += TONN_GENERATION_STEP;
    block->owner = TONN_HEAP_WHOLE | cache->live_owner | TONN_OWNER_HAS_EXTRA;
    block->epoch = cache->timeline->epoch;
    block->requested = 0;
    block->extra = extra;
    if (pool->settings.decay_us)
        tonn_releaser_start(pool);
    return TONN_OK;
}

void tonn_import_destroy(tonn_pool *pool, tonn_import *import)
{
    tonn_mapping_give_back(pool, import);
}
