/* Slabs: getting whole allocations from the driver, and giving empty ones back. */
#include "pool/parts.h"

static tonn_driver_memory_request request_for(const tonn_pool *pool, const tonn_region *region)
{
    uint64_t flags = region->memory_kind == TONN_MEMORY_MANAGED ? TONN_REQUEST_MANAGED : 0;
    return tonn_memory_request_of(region->bytes,
                                  pool->settings.is_host ? TONN_REQUEST_PINNED : flags);
}

void tonn_slab_free_memory(const tonn_pool *pool, const tonn_region *region)
{
    tonn_driver_memory_request request = request_for(pool, region);
    pool->driver->backend->memory_free(pool->driver->device, &request,
                                       (tonn_driver_memory){region->memory, region->base});
}

tonn_status tonn_slab_get_memory(const tonn_pool *pool, tonn_region *region)
{
    tonn_driver_memory_request request = request_for(pool, region);
    tonn_driver_memory memory = {0};
    tonn_status status =
        pool->driver->backend->memory_alloc(pool->driver->device, &request, &memory);
    region->memory = memory.handle;
    region->base = memory.address;
    return status;
}

static tonn_status claim_and_get_memory(const tonn_pool *pool, tonn_region *region)
{
    tonn_host_account *account = &pool->settings.host_accounts[region->memory_kind];
    tonn_status status = tonn_pool_claim_of_host(pool, account, region->bytes,
                                                 region->is_staging ? account->headroom_bytes : 0);
    if (status != TONN_OK)
        return status;
    return tonn_host_account_settle(account, region->bytes, tonn_slab_get_memory(pool, region));
}

static void give_back(tonn_pool *pool, const tonn_region *region)
{
    tonn_unlocked_call_begin(pool, 0);
    tonn_slab_free_memory(pool, region);
    tonn_host_account_release(&pool->settings.host_accounts[region->memory_kind], region->bytes);
    tonn_unlocked_call_end(pool, 0, 0, region->bytes, 1);
}

tonn_status tonn_slab_create(tonn_pool *pool, const tonn_region *model, tonn_ref *out)
{
    tonn_region made = *model;
    tonn_status status = tonn_pool_raise_quota(pool, made.bytes, 0);
    if (status != TONN_OK)
        return status;
    tonn_unlocked_call_begin(pool, made.bytes);
    status = claim_and_get_memory(pool, &made);
    tonn_unlocked_call_end(pool, made.bytes, status == TONN_OK ? made.bytes : 0, 0, 1);
    if (status != TONN_OK)
        return status;
    made.number = pool->slabs.count++;
    made.last_use = pool->allocation_count;
    const tonn_region *region = tonn_region_add(&pool->regions, &pool->blocks, &made);
    if (!region) {
        give_back(pool, &made);
        return tonn_pool_out_of_bookkeeping();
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

void tonn_slab_note_empty(tonn_pool *pool, tonn_stream_cache *cache, tonn_ref ref)
{
    tonn_region *region = tonn_pool_region(pool, ref);
    tonn_block *block = tonn_pool_block(pool, ref);
    unsigned kind = tonn_owner_heap(block->owner);
    region->last_use = pool->allocation_count;
    if (region->kind != TONN_REGION_LARGE || kind == TONN_HEAP_WHOLE)
        return;
    pool->slabs.at_risk_bytes -= region->is_at_risk ? region->bytes : 0;
    region->is_at_risk = false;
    pool->slabs.empty_bytes += region->bytes;
    tonn_heap *whole = &cache->heaps[TONN_HEAP_WHOLE];
    tonn_heap_unlink(&cache->heaps[kind], pool->blocks.table, block);
    block->owner = whole->owner;
    tonn_heap_link(whole, pool->blocks.table, ref, block->bin);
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
    region->is_at_risk = !tonn_slab_is_harmless(pool, region->bytes);
    pool->slabs.at_risk_bytes += region->is_at_risk ? region->bytes : 0;
    block->owner = heap->owner;
    tonn_heap_link(heap, pool->blocks.table, ref, block->bin);
    return tonn_heap_extract(heap, &pool->blocks, ref, start, end - start);
}

tonn_ref tonn_slabs_next_empty(const tonn_pool *pool, tonn_ref ref)
{
    const tonn_heap *heaps = pool->common->heaps;
    /* Of the classes' heaps it looks only at blocks that are as large as a slab. */
    uint64_t least = pool->slabs.least_shared_bytes;
    unsigned kind = ref ? tonn_owner_heap(tonn_pool_block(pool, ref)->owner) : TONN_HEAP_WHOLE;
    ref = ref ? tonn_heap_next(&heaps[kind], &pool->blocks, ref) : tonn_heap_first(&heaps[kind], 0);
    for (;;) {
        while (ref && !tonn_block_is_alone(tonn_pool_block(pool, ref)))
            ref = tonn_heap_next(&heaps[kind], &pool->blocks, ref);
        if (ref || !least || kind-- == 0)
            return ref;
        ref = tonn_heap_first(&heaps[kind], least);
    }
}

uint64_t tonn_slabs_idle_bytes(const tonn_pool *pool)
{
    uint64_t idle = 0;
    for (tonn_ref ref = 0; (ref = tonn_slabs_next_empty(pool, ref));)
        idle += tonn_pool_block(pool, ref)->size;
    return idle;
}

void tonn_slab_retire(tonn_pool *pool, tonn_ref ref)
{
    tonn_region *region = tonn_pool_region(pool, ref);
    if (tonn_pool_block(pool, ref)->owner & TONN_OWNER_FREE)
        tonn_heap_remove(tonn_pool_heap_of(pool, ref), &pool->blocks, ref);
    if (region->kind != TONN_REGION_PRIVATE)
        pool->slabs.class_bytes[region->size_class] -= region->bytes;
    pool->slabs.empty_bytes -= region->kind == TONN_REGION_LARGE ? region->bytes : 0;
    tonn_region_remove(&pool->regions, &pool->blocks, region);
    region->next_retired = pool->releaser.retired;
    pool->releaser.retired = region;
    pool->releaser.retired_bytes += region->bytes;
}

bool tonn_slabs_return_one(tonn_pool *pool)
{
    tonn_region *region = pool->releaser.retired;
    if (!region)
        return false;
    pool->releaser.retired = region->next_retired;
    give_back(pool, region);
    pool->releaser.retired_bytes -= region->bytes;
    free(region);
    return true;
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

/* Long unused and large enough is best: it is the least missed, for the fewest driver calls. */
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
    for (tonn_ref ref = 0; (ref = tonn_slabs_next_empty(pool, ref));)
        count++;
    if (!count)
        return TONN_OK;
    candidate *candidates = malloc(count * sizeof *candidates);
    if (!candidates)
        return tonn_pool_out_of_bookkeeping();
    tonn_ref ref = 0;
    for (size_t i = 0; i < count; i++)
        candidates[i] = rate(pool, ref = tonn_slabs_next_empty(pool, ref), bytes);
    qsort(candidates, count, sizeof *candidates, better_first);
    for (size_t i = 0; i < count && bytes; i++) {
        uint64_t size = tonn_pool_block(pool, candidates[i].ref)->size;
        if (size > most_bytes)
            continue;
        tonn_slab_retire(pool, candidates[i].ref);
        bytes = tonn_less(bytes, size);
        most_bytes -= size;
    }
    free(candidates);
    return TONN_OK;
}
