/* Finds the block of a ring that holds an offset, at no cost to allocation or free.
 *
 * It keeps a snapshot of the ring as landmarks, walks on from the nearest that is still in the
 * ring, and takes a new snapshot once its walks have cost as much as one. Zeroed, it is empty. */
#ifndef TONN_RANGES_LOCATOR_H
#define TONN_RANGES_LOCATOR_H

#include "ranges/blocks.h"

typedef struct tonn_locator {
    struct tonn_landmark *landmarks;
    size_t count;
    size_t capacity;
    size_t steps; /* walked since the snapshot */
} tonn_locator;

/* `offset` must lie in the ring. */
tonn_ref tonn_locate(tonn_locator *locator, const tonn_blocks *blocks, tonn_ref anchor,
                     uint64_t offset);
void tonn_locator_destroy(tonn_locator *locator);

#endif
