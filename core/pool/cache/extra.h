/* A block's extra record: its label, its uses by other streams, and its place in the lists of
 * parked blocks. Most blocks need none. */
#ifndef TONN_POOL_CACHE_EXTRA_H
#define TONN_POOL_CACHE_EXTRA_H

#include "pool/state.h"

typedef struct tonn_block_use {
    uint64_t epoch;
    uint32_t slot;
} tonn_block_use;

/* A parked block is in two lists: one of a stream that it waits for, and one of the stream that
 * allocated it. */
enum {
    TONN_LINK_WAITING,
    TONN_LINK_ALLOCATED
};

/* The bytes of a block before and after its buffer that are set aside for the overrun guard. */
typedef struct tonn_margins {
    uint32_t before_bytes;
    uint32_t after_bytes;
} tonn_margins;

typedef struct tonn_block_extra {
    char *label;
    tonn_budget *budget;
    struct tonn_share *share;
    tonn_recorded_stream *recorded; /* NULL, or ends with a NULL stream */
    tonn_margins margins;
    struct {
        tonn_parked_list *list; /* NULL if it is in none */
        struct tonn_block_extra *prev;
        struct tonn_block_extra *next;
    } links[2];
    uint64_t awaited_epoch; /* of the stream in whose waiting list it is */
    tonn_ref ref;           /* while it is parked */
    uint32_t count;
    uint32_t capacity;
    tonn_block_use uses[]; /* at most one for each timeline, and none for the owner's */
} tonn_block_extra;

static inline tonn_block_extra *tonn_extra_of(const tonn_block *block)
{
    return block->owner & TONN_OWNER_HAS_EXTRA ? block->extra : NULL;
}

static inline tonn_margins tonn_margins_of(const tonn_block *block)
{
    return tonn_extra_of(block) ? block->extra->margins : (tonn_margins){0};
}

/* Where a live block's buffer starts in its region. */
static inline uint64_t tonn_buffer_offset(const tonn_block *block)
{
    return block->offset + tonn_margins_of(block).before_bytes;
}

/* Use 0 is on the owner's timeline, and its epoch is in the block itself. */
static inline uint32_t tonn_use_count(const tonn_block *block)
{
    return 1 + (tonn_extra_of(block) ? block->extra->count : 0);
}

static inline tonn_block_use tonn_use_at(const tonn_block *block, uint32_t index)
{
    return index ? block->extra->uses[index - 1]
                 : (tonn_block_use){block->epoch, tonn_owner_cache(block->owner)};
}

static inline tonn_timeline *tonn_use_timeline(const tonn_pool *pool, tonn_block_use use)
{
    return pool->caches[use.slot]->timeline;
}

/* NULL if a live block counts in no named budget. */
static inline tonn_budget *tonn_block_budget(const tonn_block *block)
{
    if (!(block->owner & TONN_OWNER_BUDGETED))
        return NULL;
    return tonn_extra_of(block) ? block->extra->budget : block->budget;
}

/* `label` may be NULL. This and resizing return false if memory ran out. */
bool tonn_extra_create(const char *label, tonn_block_extra **out);
void tonn_extra_destroy(tonn_block_extra *extra);
/* Gives a live block a record if it has none, with room for that many uses. */
bool tonn_extra_resize(tonn_block *block, uint32_t use_capacity);

void tonn_block_join_budget(tonn_pool *pool, tonn_block *block, tonn_budget *budget);
/* Changes the live bytes of the pool, its limits and a budget, which may be NULL. */
void tonn_pool_add_live(tonn_pool *pool, tonn_budget *budget, int64_t bytes, int64_t block_bytes);
/* Takes a live block out of those sums. */
void tonn_block_end_live(tonn_pool *pool, tonn_block *block);

/* aliases.c. A driver keeps memory while an alias of it exists, so call this before that is freed.
 */
void tonn_aliases_release_all(tonn_pool *pool);

/* starts.c */
void tonn_starts_init(tonn_pool *pool);
void tonn_starts_destroy(tonn_pool *pool);

#endif
