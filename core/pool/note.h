/* What a block has no room for: its label, its further uses, and its place among parked blocks. */
#ifndef TONN_POOL_NOTE_H
#define TONN_POOL_NOTE_H

#include "pool/parts.h"

typedef struct tonn_block_use {
    uint64_t epoch;
    uint32_t slot;
} tonn_block_use;

/* A parked block is in a list of a stream cache that it waits for, and of the stream cache that
 * allocated it. */
enum {
    TONN_LINK_WAITING,
    TONN_LINK_ALLOCATED
};

typedef struct tonn_note {
    char *label;
    tonn_budget *budget;
    struct tonn_share *share;
    struct {
        tonn_parked_list *list; /* NULL if it is in none */
        struct tonn_note *prev;
        struct tonn_note *next;
    } links[2];
    uint64_t awaited_epoch; /* of the stream cache whose list it is in */
    tonn_ref ref;           /* while it is parked */
    uint32_t count;
    uint32_t capacity;
    tonn_block_use uses[]; /* at most one for each stream cache, and none for the owner's */
} tonn_note;

static inline tonn_note *tonn_note_of(const tonn_block *block)
{
    return block->owner & TONN_OWNER_NOTED ? block->note : NULL;
}

/* Use 0 is the owner's. */
static inline uint32_t tonn_use_count(const tonn_block *block)
{
    return 1 + (tonn_note_of(block) ? block->note->count : 0);
}

static inline tonn_block_use tonn_use_at(const tonn_block *block, uint32_t index)
{
    return index ? block->note->uses[index - 1]
                 : (tonn_block_use){block->epoch, tonn_owner_cache(block->owner)};
}

static inline tonn_timeline *tonn_use_timeline(const tonn_pool *pool, tonn_block_use use)
{
    return pool->caches[use.slot]->timeline;
}

#endif
