/* Finding and describing live blocks, setting their flags, and wrapping memory as a block. */
#include <stdio.h>

#include "pool/cache/cache.h"
#include "text/text.h"

static uint64_t bytes_of(const tonn_block *block, const tonn_region *region)
{
    return tonn_mapping_is_received(region->mapping) ? region->mapping->sharing.bytes
                                                     : block->requested;
}

uint64_t tonn_pool_bytes_of(const tonn_pool *pool, tonn_ref ref)
{
    return bytes_of(tonn_pool_block(pool, ref), tonn_pool_region(pool, ref));
}

tonn_block_info tonn_pool_describe(const tonn_pool *pool, tonn_ref ref)
{
    const tonn_block *block = tonn_pool_block(pool, ref);
    const tonn_region *region = tonn_pool_region(pool, ref);
    tonn_block_info info = {.id = block->id,
                            .bytes = bytes_of(block, region),
                            .max_bytes = region->max_bytes,
                            .start = tonn_location_in(region->memory, tonn_buffer_offset(block)),
                            .label = tonn_extra_of(block) ? block->extra->label : NULL,
                            .budget = tonn_block_budget(block),
                            .site = tonn_slots_get(&pool->sites, ref),
                            .kind = region->memory_kind,
                            .dedicated = region->dedicated,
                            .wrapped = region->kind == TONN_REGION_WRAPPED,
                            .is_alone = tonn_owner_heap(block->owner) == TONN_HEAP_WHOLE};
    info.start.on_host = pool->settings.is_host;
    if (region->mapping) {
        info.is_shareable = region->mapping->flags & TONN_REQUEST_SHAREABLE;
        info.is_shared = tonn_mapping_is_shared(region->mapping);
        info.is_received = tonn_mapping_is_received(region->mapping);
        info.is_read_only = region->mapping->flags & TONN_REQUEST_READ_ONLY;
    }
    return info;
}

tonn_block_side tonn_pool_look_beside(const tonn_pool *pool, tonn_ref ref, bool is_after)
{
    const tonn_block *block = tonn_pool_block(pool, ref);
    const tonn_region *region = tonn_pool_region(pool, ref);
    const tonn_margins margins = tonn_margins_of(block);
    uint64_t margin = is_after ? margins.after_bytes : margins.before_bytes;
    if (margin || region->kind == TONN_REGION_WRAPPED || region->max_bytes || region->mapping)
        return (tonn_block_side){.margin_bytes = margin};
    uint64_t first = region->offset, last = region->offset + region->bytes;
    uint64_t end = block->offset + tonn_round_up(block->requested, pool->settings.alignment_bytes);
    if (region->kind == TONN_REGION_RANGE) {
        first = tonn_round_down(block->offset, pool->settings.page_bytes);
        last = tonn_round_up(end, pool->settings.page_bytes);
    }
    return is_after ? (tonn_block_side){end - block->offset - block->requested, last - end}
                    : (tonn_block_side){0, block->offset - first};
}

tonn_block_name tonn_pool_block_name(const tonn_pool *pool, tonn_ref ref)
{
    const tonn_block_info block = tonn_pool_describe(pool, ref);
    tonn_block_name name;
    if (block.label)
        snprintf(name.text, sizeof name.text, "buffer %s", TONN_QUOTE(tonn_span_of(block.label)));
    else
        snprintf(name.text, sizeof name.text, "a buffer of %s", TONN_SIZE(block.bytes));
    return name;
}

uint64_t tonn_pool_id_of(const tonn_pool *pool, tonn_ref ref)
{
    return tonn_pool_block(pool, ref)->id;
}

tonn_ref tonn_pool_lookup(const tonn_pool *pool, uint64_t id)
{
    tonn_pool_check(pool);
    return tonn_blocks_lookup(&pool->blocks, id);
}

tonn_ref tonn_pool_next_live(const tonn_pool *pool, tonn_ref ref)
{
    for (uint64_t at = ref + sizeof(tonn_block); at < pool->blocks.used_bytes;
         at += sizeof(tonn_block))
        if (tonn_pool_block(pool, (tonn_ref)at)->owner & TONN_OWNER_LIVE)
            return (tonn_ref)at;
    return 0;
}

tonn_ref tonn_pool_next_block(const tonn_pool *pool, tonn_ref ref)
{
    do
        ref = tonn_pool_next_live(pool, ref);
    while (ref && !tonn_block_has_handle(tonn_pool_block(pool, ref)));
    return ref;
}

static void set_flag(tonn_pool *pool, tonn_ref ref, uint32_t flag, bool is_set)
{
    tonn_pool_check(pool);
    tonn_block *block = tonn_pool_block(pool, ref);
    assert(tonn_block_state(block) == TONN_OWNER_LIVE);
    block->owner = is_set ? block->owner | flag : block->owner & ~flag;
}

void tonn_pool_set_held(tonn_pool *pool, tonn_ref ref, bool is_held)
{
    set_flag(pool, ref, TONN_OWNER_HELD, is_held);
}

bool tonn_pool_is_frozen(const tonn_pool *pool)
{
    return pool->is_frozen;
}

bool tonn_pool_is_held(const tonn_pool *pool, tonn_ref ref)
{
    return (tonn_pool_block(pool, ref)->owner & TONN_OWNER_HELD) || pool->is_frozen ||
           tonn_pool_region(pool, ref)->is_resizing;
}

void tonn_pool_set_has_handle(tonn_pool *pool, tonn_ref ref, bool has_handle)
{
    set_flag(pool, ref, TONN_OWNER_DEFERRED, !has_handle);
}

void tonn_pool_set_site(tonn_pool *pool, tonn_ref ref, tonn_site site)
{
    tonn_pool_check(pool);
    (void)tonn_slots_set(&pool->sites, ref, site);
}

tonn_ref tonn_pool_find(tonn_pool *pool, const void *pointer, bool wrapped)
{
    tonn_pool_check(pool);
    tonn_ref ref = tonn_regions_locate(&pool->regions, &pool->blocks, pointer, wrapped);
    const tonn_block *block = tonn_pool_block(pool, ref);
    if (!tonn_block_has_handle(block))
        return 0;
    const tonn_region *region = tonn_pool_region(pool, ref);
    uintptr_t start = (uintptr_t)region->memory.address + tonn_buffer_offset(block);
    return (uintptr_t)pointer - start < bytes_of(block, region) ? ref : 0;
}

tonn_status tonn_pool_wrap(tonn_pool *pool, tonn_driver_memory memory, uint64_t offset,
                           uint64_t bytes, tonn_ref *out)
{
    tonn_pool_check(pool);
    tonn_region model = {
        .kind = TONN_REGION_WRAPPED, .memory = memory, .offset = offset, .bytes = bytes};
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
