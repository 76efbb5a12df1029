#include "ranges/blocks.h"

#include <stdlib.h>
#include <string.h>

#define MOST_TABLE_BYTES ((uint64_t)sizeof(tonn_block) << TONN_SLOT_BITS)
enum {
    FIRST_SLOTS = 16,
    SLOTS_AT_A_TIME = 64
};

static bool grow_table(tonn_blocks *blocks)
{
    uint64_t capacity =
        blocks->table ? 2 * blocks->capacity_bytes : FIRST_SLOTS * sizeof(tonn_block);
    char *table = capacity <= MOST_TABLE_BYTES ? aligned_alloc(sizeof(tonn_block), capacity) : NULL;
    if (!table)
        return false;
    if (blocks->table)
        memcpy(table, blocks->table, blocks->used_bytes);
    free(blocks->table);
    blocks->table = table;
    blocks->capacity_bytes = capacity;
    return true;
}

bool tonn_blocks_init(tonn_blocks *blocks, uint32_t tag)
{
    *blocks = (tonn_blocks){.first_id = (uint64_t)tag << TONN_SLOT_BITS};
    if (!grow_table(blocks))
        return false;
    *tonn_block_at(blocks, 0) = (tonn_block){0};
    blocks->used_bytes = sizeof(tonn_block);
    return true;
}

void tonn_blocks_destroy(tonn_blocks *blocks)
{
    free(blocks->table);
    *blocks = (tonn_blocks){0};
}

/* A few at a time, so that the rest of a large table stays untouched. */
static bool add_unused_slots(tonn_blocks *blocks)
{
    if (blocks->used_bytes == blocks->capacity_bytes && !grow_table(blocks))
        return false;
    uint64_t start = blocks->used_bytes;
    uint64_t end = start + SLOTS_AT_A_TIME * sizeof(tonn_block);
    blocks->used_bytes = end < blocks->capacity_bytes ? end : blocks->capacity_bytes;
    for (uint64_t at = blocks->used_bytes; at > start;) {
        at -= sizeof(tonn_block);
        tonn_block *block = tonn_block_at(blocks, (tonn_ref)at);
        *block = (tonn_block){.id = blocks->first_id | at >> TONN_BLOCK_SHIFT};
        tonn_block_recycle(blocks, block, (tonn_ref)at);
    }
    return true;
}

bool tonn_blocks_ensure(tonn_blocks *blocks, unsigned count)
{
    for (;;) {
        unsigned found = 0;
        for (tonn_ref ref = blocks->first_unused; ref && found < count; found++)
            ref = tonn_block_at(blocks, ref)->next_free;
        if (found == count)
            return true;
        if (!add_unused_slots(blocks))
            return false;
    }
}

tonn_ref tonn_blocks_lookup(const tonn_blocks *blocks, uint64_t id)
{
    tonn_ref ref = tonn_id_ref(id);
    if (ref >= blocks->used_bytes)
        return 0;
    const tonn_block *block = tonn_block_at(blocks, ref);
    return block->id == id && tonn_block_has_handle(block) ? ref : 0;
}

/* Fills an unused slot with `value`, but keeps the slot's own id. */
static tonn_ref place(tonn_blocks *blocks, tonn_block value)
{
    tonn_ref ref = blocks->first_unused;
    tonn_block *block = tonn_block_at(blocks, ref);
    assert(tonn_block_state(block) == TONN_OWNER_UNUSED);
    blocks->first_unused = block->next_free;
    value.id = block->id;
    *block = value;
    return ref;
}

tonn_ref tonn_blocks_start_ring(tonn_blocks *blocks, uint32_t region, uint64_t offset,
                                uint64_t size)
{
    tonn_ref anchor = place(blocks, (tonn_block){.region = region});
    tonn_ref only = place(
        blocks,
        (tonn_block){
            .offset = offset, .size = size, .prev = anchor, .next = anchor, .region = region});
    tonn_block_at(blocks, anchor)->prev = only;
    tonn_block_at(blocks, anchor)->next = only;
    return anchor;
}

void tonn_blocks_end_ring(tonn_blocks *blocks, tonn_ref anchor)
{
    tonn_ref only = tonn_block_at(blocks, anchor)->next;
    tonn_block_recycle(blocks, tonn_block_at(blocks, only), only);
    tonn_block_recycle(blocks, tonn_block_at(blocks, anchor), anchor);
}

tonn_ref tonn_block_retire(tonn_blocks *blocks, tonn_ref ref)
{
    tonn_block *old = tonn_block_at(blocks, ref);
    tonn_ref fresh = place(blocks, *old);
    tonn_block_at(blocks, old->prev)->next = fresh;
    tonn_block_at(blocks, old->next)->prev = fresh;
    old->owner = TONN_OWNER_UNUSED;
    return fresh;
}

void tonn_block_absorb_next(tonn_blocks *blocks, tonn_ref ref)
{
    tonn_block *block = tonn_block_at(blocks, ref);
    tonn_ref next_ref = block->next;
    tonn_block *next = tonn_block_at(blocks, next_ref);
    block->size += next->size;
    block->next = next->next;
    tonn_block_at(blocks, next->next)->prev = ref;
    tonn_block_recycle(blocks, next, next_ref);
}
