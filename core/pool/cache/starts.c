/* Finding a live block by its first address, through the hints in the pool's `starts`. */
#include "pool/cache/cache.h"

/* A hint lasts for about as many allocations as the table has entries, and the average block for as
 * many as there are live blocks. So at most one free in this many should miss. */
enum {
    HINTS_PER_SLOT = 16
};

static void *buffer_address(const tonn_pool *pool, const tonn_block *block)
{
    return (char *)tonn_block_address(pool, block) + tonn_margins_of(block).before_bytes;
}

/* NULL if the block is not the pool's own memory with a handle, or has no address now. */
static const void *start_of(const tonn_pool *pool, tonn_ref ref)
{
    const tonn_block *block = tonn_pool_block(pool, ref);
    if (!tonn_block_has_handle(block))
        return NULL;
    const tonn_region *region = tonn_pool_region(pool, ref);
    return region->kind != TONN_REGION_WRAPPED && region->memory.address
               ? buffer_address(pool, block)
               : NULL;
}

/* If memory runs out the old table stays, which is slower and still right. */
static void grow_if_crowded(tonn_pool *pool)
{
    uint64_t wanted = (pool->blocks.used_bytes >> TONN_BLOCK_SHIFT) * HINTS_PER_SLOT;
    unsigned bits = (unsigned)tonn_highest_bit(wanted - 1) + 1;
    tonn_ref *hints =
        bits > 64 - pool->starts.shift ? calloc((size_t)1 << bits, sizeof *hints) : NULL;
    if (!hints)
        return;
    tonn_starts_destroy(pool);
    pool->starts.hints = hints;
    pool->starts.shift = 64 - bits;
    for (uint64_t at = 0; at < pool->blocks.used_bytes; at += sizeof(tonn_block)) {
        const void *start = start_of(pool, (tonn_ref)at);
        if (start)
            *tonn_pool_hint(pool, start) = (tonn_ref)at;
    }
}

void tonn_starts_init(tonn_pool *pool)
{
    pool->starts.hints = pool->starts.first_hints;
    pool->starts.shift = 63;
}

void tonn_starts_destroy(tonn_pool *pool)
{
    if (pool->starts.hints != pool->starts.first_hints)
        free(pool->starts.hints);
}

void *tonn_pool_note_start(tonn_pool *pool, tonn_ref ref)
{
    tonn_pool_check(pool);
    void *start = buffer_address(pool, tonn_pool_block(pool, ref));
    *tonn_pool_hint(pool, start) = ref;
    return start;
}

tonn_ref tonn_pool_find_start(tonn_pool *pool, const void *pointer)
{
    tonn_pool_check(pool);
    tonn_ref ref = *tonn_pool_hint(pool, pointer);
    if (start_of(pool, ref) == pointer)
        return ref;
    ref = tonn_regions_locate(&pool->regions, &pool->blocks, pointer, false);
    if (start_of(pool, ref) != pointer)
        return 0;
    grow_if_crowded(pool);
    return ref;
}
