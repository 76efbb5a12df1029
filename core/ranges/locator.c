#include "ranges/locator.h"

#include "util/numbers.h"

struct tonn_landmark {
    uint64_t offset;
    tonn_ref ref;
};

enum {
    FREE_STEPS = 64
};

/* If memory runs out the snapshot is partial, which is slower and still right. */
static void take_snapshot(tonn_locator *locator, const tonn_blocks *blocks, tonn_ref anchor)
{
    locator->count = 0;
    locator->steps = 0;
    for (tonn_ref ref = tonn_block_at(blocks, anchor)->next; ref != anchor;
         ref = tonn_block_at(blocks, ref)->next) {
        struct tonn_landmark *landmarks = tonn_array_grow(locator->landmarks, locator->count,
                                                          &locator->capacity, sizeof *landmarks);
        if (!landmarks)
            return;
        locator->landmarks = landmarks;
        landmarks[locator->count++] =
            (struct tonn_landmark){tonn_block_at(blocks, ref)->offset, ref};
    }
}

static tonn_ref nearest_landmark(tonn_locator *locator, const tonn_blocks *blocks, tonn_ref anchor,
                                 uint64_t offset)
{
    size_t low = 0;
    for (size_t high = locator->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (locator->landmarks[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    const tonn_block *ring = tonn_block_at(blocks, anchor);
    for (; low > 0; low--, locator->steps++) {
        const struct tonn_landmark *landmark = &locator->landmarks[low - 1];
        const tonn_block *block = tonn_block_at(blocks, landmark->ref);
        if (block->owner != TONN_OWNER_UNUSED && block->region == ring->region &&
            block->offset == landmark->offset)
            return landmark->ref;
    }
    return ring->next;
}

tonn_ref tonn_locate(tonn_locator *locator, const tonn_blocks *blocks, tonn_ref anchor,
                     uint64_t offset)
{
    if (locator->steps > locator->count + FREE_STEPS)
        take_snapshot(locator, blocks, anchor);
    tonn_ref ref = nearest_landmark(locator, blocks, anchor, offset);
    for (;; locator->steps++) {
        const tonn_block *block = tonn_block_at(blocks, ref);
        if (offset - block->offset < block->size)
            return ref;
        ref = block->next;
    }
}

void tonn_locator_destroy(tonn_locator *locator)
{
    free(locator->landmarks);
    *locator = (tonn_locator){0};
}
