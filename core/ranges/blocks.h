/* The table of blocks. A block is a range of offsets in a region, chained to its neighbours; its
 * slot in the table is also the slot of a buffer's handle. Pure logic: no driver, no lock. */
#ifndef TONN_RANGES_BLOCKS_H
#define TONN_RANGES_BLOCKS_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>

#include "util/compiler.h"

/* A block's byte offset in the table, which stays valid when the table moves. Ref 0 is a dummy of
 * size 0 that is never free. Writing to its links is harmless, which saves branches. */
typedef uint32_t tonn_ref;

/* An id has three fields, from the top: the generation, the pool's tag and the slot. */
enum {
    TONN_SLOT_BITS = 26,
    TONN_TAG_BITS = 16,
    TONN_BLOCK_SHIFT = 6
};
#define TONN_GENERATION_STEP ((uint64_t)1 << (TONN_SLOT_BITS + TONN_TAG_BITS))
#define TONN_LAST_GENERATION (~(TONN_GENERATION_STEP - 1))

/* A block's owner packs a state, some flags, the slot of a stream's cache, and the heap of that
 * cache that the block is in or returns to. Free blocks merge only when their owners are equal.
 *
 * A block with no state is detached: its owner is only a heap. That is so while a thread moves it
 * between states, and while it is a cache's last freed block. A region's anchor has no state
 * either. */
enum {
    TONN_OWNER_HEAP_MASK = 7,
    TONN_OWNER_CACHE_SHIFT = 3,
    TONN_OWNER_CACHE_MASK = (1 << 20) - 1,
    TONN_OWNER_FREE = 1 << 23,
    TONN_OWNER_LIVE = 1 << 24,
    TONN_OWNER_PARKED = 1 << 25,    /* freed, and waiting for queued work */
    TONN_OWNER_UNUSED = 1 << 26,    /* the slot holds no block */
    TONN_OWNER_HAS_EXTRA = 1 << 27, /* flag: `extra` is set */
    TONN_OWNER_HELD = 1 << 28,      /* flag: a thread is queueing work on it */
    TONN_OWNER_DEFERRED = 1 << 29,  /* flag: live, but its handle has been freed */
    TONN_OWNER_BUDGETED = 1 << 30   /* flag: it counts in a named budget */
};
/* A state: freed, but kept for a captured graph. The cache's slot is the number of its scratch. */
#define TONN_OWNER_SCRATCH ((uint32_t)1 << 31)

typedef struct tonn_block {
    uint64_t id;     /* the last handle issued for this slot */
    uint64_t offset; /* its buffer may start later: see tonn_buffer_offset */
    uint64_t size;
    uint64_t epoch; /* of the last use on the owner's timeline */
    tonn_ref prev;  /* by address, in a ring through the region's anchor */
    tonn_ref next;
    uint32_t owner;
    uint32_t region;
    union {
        uint64_t requested; /* live */
        struct {            /* free; unused slots have only next_free */
            tonn_ref prev_free;
            tonn_ref next_free;
        };
    };
    union {
        struct tonn_block_extra *extra; /* live or parked */
        struct tonn_budget *budget;     /* live, with no extra record */
        uint64_t bin;                   /* free */
    };
} tonn_block;

_Static_assert(sizeof(tonn_block) == 1 << TONN_BLOCK_SHIFT, "a block fills one cache line");

typedef struct tonn_blocks {
    char *table;
    uint64_t used_bytes;
    tonn_ref first_unused;
    uint64_t capacity_bytes;
    uint64_t first_id;
} tonn_blocks;

bool tonn_blocks_init(tonn_blocks *blocks, uint32_t tag);
void tonn_blocks_destroy(tonn_blocks *blocks);

/* Makes sure of `count` unused slots. This may move the table, so pointers into it go stale. */
bool tonn_blocks_ensure(tonn_blocks *blocks, unsigned count);

TONN_INLINE tonn_block *tonn_block_in(char *table, tonn_ref ref)
{
    return (tonn_block *)(void *)(table + ref);
}

TONN_INLINE tonn_block *tonn_block_at(const tonn_blocks *blocks, tonn_ref ref)
{
    return tonn_block_in(blocks->table, ref);
}

TONN_INLINE tonn_ref tonn_id_ref(uint64_t id)
{
    return (tonn_ref)id << TONN_BLOCK_SHIFT;
}

TONN_INLINE uint32_t tonn_id_tag(uint64_t id)
{
    return (uint32_t)(id >> TONN_SLOT_BITS) & ((1U << TONN_TAG_BITS) - 1);
}

TONN_INLINE uint32_t tonn_owner_cache(uint32_t owner)
{
    return (owner >> TONN_OWNER_CACHE_SHIFT) & TONN_OWNER_CACHE_MASK;
}

TONN_INLINE uint32_t tonn_owner_heap(uint32_t owner)
{
    return owner & TONN_OWNER_HEAP_MASK;
}

/* 0 for a detached block. */
TONN_INLINE uint32_t tonn_block_state(const tonn_block *block)
{
    return block->owner & (TONN_OWNER_FREE | TONN_OWNER_LIVE | TONN_OWNER_PARKED |
                           TONN_OWNER_UNUSED | TONN_OWNER_SCRATCH);
}

/* Whether it must have memory behind it. */
TONN_INLINE bool tonn_block_pins_memory(const tonn_block *block)
{
    return block->owner & (TONN_OWNER_LIVE | TONN_OWNER_SCRATCH);
}

TONN_INLINE uint64_t tonn_block_end(const tonn_block *block)
{
    return block->offset + block->size;
}

/* Whether it is the only block of its region. */
TONN_INLINE bool tonn_block_is_alone(const tonn_block *block)
{
    return block->prev == block->next;
}

TONN_INLINE bool tonn_block_has_handle(const tonn_block *block)
{
    return (block->owner & (TONN_OWNER_LIVE | TONN_OWNER_DEFERRED)) == TONN_OWNER_LIVE;
}

/* The live block that `id` names, or 0. */
tonn_ref tonn_blocks_lookup(const tonn_blocks *blocks, uint64_t id);

/* Starts a ring in two unused slots: an anchor, which it returns, and one detached block. */
tonn_ref tonn_blocks_start_ring(tonn_blocks *blocks, uint32_t region, uint64_t offset,
                                uint64_t size);
/* Ends a ring that is down to one block. */
void tonn_blocks_end_ring(tonn_blocks *blocks, tonn_ref anchor);

/* Moves a block into an unused slot, and retires its old one, whose generations have run out. */
tonn_ref tonn_block_retire(tonn_blocks *blocks, tonn_ref ref);

/* Joins the next block to this one. Neither is in a heap. */
void tonn_block_absorb_next(tonn_blocks *blocks, tonn_ref ref);

/* Cuts `size` bytes off a block's front into an unused slot, and returns that block, detached. */
TONN_INLINE tonn_ref tonn_block_cut(tonn_blocks *blocks, tonn_ref ref, uint64_t size)
{
    char *table = blocks->table;
    tonn_ref front_ref = blocks->first_unused;
    tonn_block *front = tonn_block_in(table, front_ref);
    tonn_block *rest = tonn_block_in(table, ref);
    assert(tonn_block_state(front) == TONN_OWNER_UNUSED && size < rest->size);
    tonn_ref prev = rest->prev;
    blocks->first_unused = front->next_free;
    front->offset = rest->offset;
    front->size = size;
    front->epoch = rest->epoch;
    front->prev = prev;
    front->next = ref;
    front->owner = 0;
    front->region = rest->region;
    tonn_block_in(table, prev)->next = front_ref;
    rest->prev = front_ref;
    rest->offset += size;
    rest->size -= size;
    return front_ref;
}

TONN_INLINE void tonn_block_recycle(tonn_blocks *blocks, tonn_block *block, tonn_ref ref)
{
    block->owner = TONN_OWNER_UNUSED;
    block->next_free = blocks->first_unused;
    blocks->first_unused = ref;
}

#endif
