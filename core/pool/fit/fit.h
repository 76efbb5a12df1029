/* Choosing a place for a request among the free blocks. Nothing here calls the driver, so a fit may
 * still lack pages. */
#ifndef TONN_POOL_FIT_FIT_H
#define TONN_POOL_FIT_FIT_H

#include "pool/cache/cache.h"

/* fit.c */
tonn_need tonn_need_of(const tonn_pool *pool, tonn_stream_cache *cache, uint64_t size,
                       uint64_t alignment);
tonn_fit tonn_fit_find(tonn_pool *pool, const tonn_need *need, bool thoroughly);
/* Finds a fit that lacks no page, in the memory of any size class. */
tonn_fit tonn_fit_find_anywhere(tonn_pool *pool, const tonn_need *need);
/* Whether the fit lacks no page. If so, its pages count as used, and the caller must take it. */
bool tonn_fit_try_use(tonn_pool *pool, const tonn_need *need, tonn_fit fit);
/* Returns a detached block, whose epoch is 0 if all its work has run. Needs two unused slots. */
tonn_ref tonn_fit_take(tonn_pool *pool, const tonn_need *need, tonn_fit fit);
void tonn_fit_put_back(tonn_pool *pool, const tonn_need *need, tonn_ref ref);
/* Lends some of the large class's cached memory to the request's class, if there is enough. */
void tonn_fit_borrow(tonn_pool *pool, const tonn_need *need);
/* Moves the borrowed memory that is free back to the large class. */
void tonn_fit_return_borrowed(tonn_pool *pool);

/* cheapest.c. Of `known` and the places in a heap, the one that lacks the fewest pages. */
tonn_fit tonn_fit_cheapest(const tonn_pool *pool, const tonn_need *need, const tonn_heap *heap,
                           tonn_fit known);

/* growth_room.c. The first may add room to a need that has none. Once the request's block is taken,
 * the second moves the room after it to the stream's cache. */
void tonn_growth_room_add(tonn_pool *pool, tonn_need *need);
void tonn_growth_room_keep(tonn_pool *pool, const tonn_need *need, tonn_ref taken);

#endif
