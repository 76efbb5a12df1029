/* Slabs: whole driver allocations, which hold the blocks of a pool that does not remap, and
 * dedicated buffers. */
#ifndef TONN_POOL_SLABS_SLABS_H
#define TONN_POOL_SLABS_SLABS_H

#include "pool/cache/cache.h"

/* Blocks may always share a slab that is at most the limit divided by this. */
#define TONN_HARMLESS_SLAB_OF_LIMIT 1024

/* slabs.c. Creating and returning a slab release the lock. A new slab is one free block in the
 * common cache, or a detached block if the slab is private. */
tonn_status tonn_slab_create(tonn_pool *pool, const tonn_region *model, tonn_ref *out);
/* With the lock released: the driver's calls for a slab, and the host's account. */
tonn_status tonn_slab_claim_memory(const tonn_pool *pool, tonn_region *region);
void tonn_slab_release_memory(const tonn_pool *pool, const tonn_region *region);
/* Takes [start, end) of an empty slab as a detached block. The rest goes to that size class. */
tonn_ref tonn_slab_open(tonn_pool *pool, tonn_ref ref, unsigned size_class, uint64_t start,
                        uint64_t end);
uint64_t tonn_slabs_idle_bytes(const tonn_pool *pool);
/* Retires the empty slabs that will be missed least. */
tonn_status tonn_slabs_retire_idle(tonn_pool *pool, uint64_t bytes, uint64_t most_bytes);
/* Returns the slab that was retired last to the driver. False if there is none. */
bool tonn_slabs_return_one(tonn_pool *pool);
/* Tries again to return those whose pages the driver would not unmap. */
tonn_status tonn_slabs_return_stuck(tonn_pool *pool);

/* merge.c. Before growth, retires the slabs that would take the pool past its cap. */
void tonn_slabs_evict(tonn_pool *pool, tonn_need *need);
/* Whether to replace the empty slabs with a merged one now, even if one of them fits. */
bool tonn_slabs_merge_is_due(tonn_pool *pool, const tonn_need *need);
/* If the next slab should be a merged one, returns its size and clears it. Otherwise 0. */
uint64_t tonn_slabs_take_merged(tonn_pool *pool, const tonn_need *need);
/* Call it before a sync or the decay gives slabs back. */
void tonn_slabs_remember_layout(tonn_pool *pool);

/* plan.c. The empty slab that a large request should use, or no fit if a new slab is better. */
tonn_fit tonn_slabs_choose(tonn_pool *pool, const tonn_need *need);
/* Describes a new slab for a request. It shrinks to `room`, but not below the request. */
tonn_region tonn_slabs_plan(tonn_pool *pool, const tonn_need *need, uint64_t room,
                            bool *fills_slab);
/* Whether some empty slab is only a little too small, as when a buffer keeps growing. */
bool tonn_slabs_are_outgrown(const tonn_pool *pool, const tonn_need *need);

#endif
