/* Getting slabs from the driver, and giving empty ones back. */
#include "pool/slabs/slabs.h"
#include "pool/driver/driver.h"

tonn_status tonn_slab_claim_memory(const tonn_pool *pool, tonn_region *region)
{
    tonn_host_account *account = &pool->settings.host_accounts[region->memory_kind];
    tonn_status status = tonn_pool_claim_host_memory(
        pool, account, region->bytes, region->is_staging ? account->headroom_bytes : 0);
    if (status != TONN_OK)
        return status;
    return tonn_host_account_settle(account, region->bytes, tonn_slab_get_memory(pool, region));
}

void tonn_slab_release_memory(const tonn_pool *pool, const tonn_region *region)
{
    tonn_slab_free_memory(pool, region);
    tonn_host_account_release(&pool->settings.host_accounts[region->memory_kind], region->bytes);
}

static tonn_status give_back_tail(tonn_pool *pool, tonn_region *tail)
{
    tonn_mapping *mapping = tail->mapping;
    uint64_t page = mapping->page_bytes;
    mapping->tail = NULL;
    tonn_status status = tonn_mapping_give_back_pages(
        pool, mapping, tonn_min(tonn_round_up(tail->offset, page) / page, mapping->count));
    tonn_mapping_protect(pool, mapping, tail->offset, mapping->count * page, false);
    mapping->is_protected = true;
    if (status == TONN_OK)
        return TONN_OK;
    /* If the buffer has shrunk again meanwhile, its new tail covers these pages too. */
    if (mapping->tail)
        return TONN_OK;
    mapping->tail = tail;
    return status;
}

static void give_back_whole(tonn_pool *pool, const tonn_region *region)
{
    if (region->mapping) {
        bool is_received = tonn_mapping_is_received(region->mapping);
        tonn_mapping_give_back(pool, region->mapping);
        pool->freed_import_count -= is_received;
        return;
    }
    tonn_unlocked_call_begin(pool, 0);
    tonn_slab_release_memory(pool, region);
    tonn_unlocked_call_end(pool, 0, 0, region->bytes, 1);
}

/* Fails only if the driver will not unmap the region's pages, which then stay as they were. */
static tonn_status give_back(tonn_pool *pool, tonn_region *region)
{
    while (region->mapping && region->mapping->is_unmapping)
        tonn_pool_wait(pool);
    tonn_mapping *mapping = region->mapping;
    tonn_status status = TONN_OK;
    if (region->is_tail) {
        status = mapping ? give_back_tail(pool, region) : TONN_OK;
        tonn_signal_raise(&pool->driver->changed);
        return status;
    }
    tonn_parked_cancel_tail(pool, mapping);
    if (mapping)
        status = tonn_mapping_give_back_pages(pool, mapping, 0);
    if (status == TONN_OK)
        give_back_whole(pool, region);
    return status;
}

tonn_status tonn_slab_create(tonn_pool *pool, const tonn_region *model, tonn_ref *out)
{
    tonn_region made = *model;
    tonn_status status = tonn_pool_raise_quota(pool, made.bytes, 0);
    if (status != TONN_OK)
        return status;
    tonn_unlocked_call_begin(pool, made.bytes);
    uint64_t call_count = !made.mapping;
    status = made.mapping ? tonn_mapping_create(pool, &made, &call_count)
                          : tonn_slab_claim_memory(pool, &made);
    tonn_unlocked_call_end(pool, made.bytes, status == TONN_OK ? made.bytes : 0, 0, call_count);
    if (status != TONN_OK)
        return status;
    made.number = pool->slabs.count++;
    made.last_use = pool->allocation_count;
    const tonn_region *region = tonn_region_add(&pool->regions, &pool->blocks, &made);
    if (!region) {
        give_back_whole(pool, &made);
        return tonn_pool_out_of_records();
    }
    *out = tonn_region_first(region, &pool->blocks);
    tonn_pool_block(pool, *out)->owner =
        region->kind == TONN_REGION_SHARED ? region->size_class : TONN_HEAP_WHOLE;
    if (region->kind == TONN_REGION_PRIVATE)
        return TONN_OK;
    pool->slabs.class_bytes[region->size_class] += region->bytes;
    pool->slabs.last_bytes[region->size_class] = region->bytes;
    uint64_t *least = &pool->slabs.least_shared_bytes;
    if (region->kind == TONN_REGION_SHARED && (!*least || region->bytes < *least))
        *least = region->bytes;
    pool->slabs.empty_bytes += region->kind == TONN_REGION_LARGE ? region->bytes : 0;
    tonn_cache_put(pool, pool->common, *out);
    return TONN_OK;
}

tonn_ref tonn_slab_open(tonn_pool *pool, tonn_ref ref, unsigned size_class, uint64_t start,
                        uint64_t end)
{
    tonn_region *region = tonn_pool_region(pool, ref);
    tonn_block *block = tonn_pool_block(pool, ref);
    tonn_stream_cache *cache = pool->caches[tonn_owner_cache(block->owner)];
    tonn_heap *heap = &cache->heaps[size_class];
    tonn_heap_unlink(&cache->heaps[TONN_HEAP_WHOLE], pool->blocks.table, block);
    block->owner = size_class;
    pool->slabs.empty_bytes -= region->bytes;
    if (cache == pool->common)
        block->epoch = 0;
    if (end - start == region->bytes)
        return ref;
    region->is_at_risk = region->bytes > pool->limits->limit_bytes / TONN_HARMLESS_SLAB_OF_LIMIT;
    pool->slabs.at_risk_bytes += region->is_at_risk ? region->bytes : 0;
    block->owner = heap->owner;
    tonn_heap_link(heap, pool->blocks.table, ref, block->bin);
    return tonn_heap_extract(heap, &pool->blocks, ref, start, end - start);
}

uint64_t tonn_slabs_idle_bytes(const tonn_pool *pool)
{
    uint64_t idle = 0;
    for (tonn_ref ref = 0; (ref = tonn_cache_next_empty_slab(pool, ref));)
        idle += tonn_pool_block(pool, ref)->size;
    return idle;
}

/* For a region that is in no list, and counts in `retired_bytes`. */
static tonn_status end_retired(tonn_pool *pool, tonn_region *region)
{
    tonn_status status = give_back(pool, region);
    pool->releaser.retired_bytes -= region->bytes;
    if (status == TONN_OK) {
        free(region);
        return TONN_OK;
    }
    region->next_retired = pool->releaser.stuck;
    pool->releaser.stuck = region;
    return status;
}

bool tonn_slabs_return_one(tonn_pool *pool)
{
    tonn_region *region = pool->releaser.retired;
    if (!region)
        return false;
    pool->releaser.retired = region->next_retired;
    (void)end_retired(pool, region);
    return true;
}

tonn_status tonn_slabs_return_stuck(tonn_pool *pool)
{
    tonn_status status = TONN_OK;
    for (tonn_region *region;
         status == TONN_OK && !pool->is_frozen && (region = pool->releaser.stuck);) {
        pool->releaser.stuck = region->next_retired;
        pool->releaser.retired_bytes += region->bytes;
        status = end_retired(pool, region);
    }
    return status;
}

typedef struct candidate {
    tonn_ref ref;
    double score;
} candidate;

static int better_first(const void *left, const void *right)
{
    const candidate *a = left;
    const candidate *b = right;
    return a->score != b->score ? (a->score < b->score) - (a->score > b->score)
                                : (a->ref > b->ref) - (a->ref < b->ref);
}

/* A large slab that has long been unused scores best: it is missed least, and saves calls. */
static candidate rate(const tonn_pool *pool, tonn_ref ref, uint64_t bytes)
{
    const tonn_region *region = tonn_pool_region(pool, ref);
    uint64_t age = pool->allocation_count - region->last_use + 1;
    return (candidate){ref, (double)age * (double)tonn_min(region->bytes, bytes)};
}

tonn_status tonn_slabs_retire_idle(tonn_pool *pool, uint64_t bytes, uint64_t most_bytes)
{
    size_t count = 0;
    tonn_cache_flush(pool, pool->common);
    for (tonn_ref ref = 0; (ref = tonn_cache_next_empty_slab(pool, ref));)
        count++;
    if (!count)
        return TONN_OK;
    candidate *candidates = malloc(count * sizeof *candidates);
    if (!candidates)
        return tonn_pool_out_of_records();
    tonn_ref ref = 0;
    for (size_t i = 0; i < count; i++)
        candidates[i] = rate(pool, ref = tonn_cache_next_empty_slab(pool, ref), bytes);
    qsort(candidates, count, sizeof *candidates, better_first);
    for (size_t i = 0; i < count && bytes; i++) {
        uint64_t size = tonn_pool_block(pool, candidates[i].ref)->size;
        if (size > most_bytes)
            continue;
        tonn_cache_retire_slab(pool, candidates[i].ref);
        bytes = tonn_sub_or_zero(bytes, size);
        most_bytes -= size;
    }
    free(candidates);
    return TONN_OK;
}
