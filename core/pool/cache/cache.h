/* The stream caches: where a freed block stays until its work has run, and how it then passes to
 * the common cache or to another stream's. */
#ifndef TONN_POOL_CACHE_CACHE_H
#define TONN_POOL_CACHE_CACHE_H

#include "pool/cache/extra.h"
#include "pool/cache/inline.h"

/* What a request needs from the caches. */
typedef struct tonn_need {
    tonn_stream_cache *cache;
    uint64_t size;        /* rounded to the pool's alignment */
    uint64_t alignment;   /* at least the pool's */
    uint64_t padded;      /* a block this large holds the request wherever it starts */
    uint64_t growth_room; /* the part of `padded` that is kept for the stream's next request */
    unsigned size_class;
    bool has_evicted;        /* cached memory was given back for it, which happens at most once */
    bool has_outgrown;       /* it is a little larger than one of the empty slabs */
    uint64_t replaced_bytes; /* the large slabs that were evicted for it */
} tonn_need;

/* A place for a request, in adjacent free blocks of the stream's cache or the common one. */
typedef struct tonn_fit {
    tonn_ref first; /* 0 if there is no place */
    uint64_t start;
    bool fills_slab; /* it takes all of an empty slab, so that no other block can pin that */
} tonn_fit;

/* The request's first aligned place in a free block, which may be 0. */
static inline tonn_fit tonn_fit_in(const tonn_pool *pool, const tonn_need *need, tonn_ref ref)
{
    if (!ref)
        return (tonn_fit){0};
    uint64_t start = tonn_pool_block(pool, ref)->offset;
    if (need->padded != need->size) {
        uint64_t base = (uintptr_t)tonn_pool_region(pool, ref)->memory.address;
        start = tonn_round_up(base + start, need->alignment) - base;
    }
    return (tonn_fit){.first = ref, .start = start};
}

/* NULL if the timeline has no cache in this pool yet. */
static inline tonn_stream_cache *tonn_cache_of(const tonn_pool *pool, const tonn_timeline *timeline)
{
    return timeline->slot < pool->cache_count ? pool->caches[timeline->slot] : NULL;
}

static inline tonn_heap *tonn_pool_heap_of(const tonn_pool *pool, tonn_ref ref)
{
    uint32_t owner = tonn_pool_block(pool, ref)->owner;
    return &pool->caches[tonn_owner_cache(owner)]->heaps[tonn_owner_heap(owner)];
}

/* Detaches a free block from its heap. */
static inline void tonn_cache_remove(tonn_pool *pool, tonn_ref ref)
{
    tonn_heap_remove(tonn_pool_heap_of(pool, ref), &pool->blocks, ref);
}

static inline bool tonn_pool_has_pending(const tonn_pool *pool)
{
    return pool->common->next != pool->common;
}

/* caches.c. The timeline's cache, which is made on first use; NULL if memory ran out. */
tonn_stream_cache *tonn_pool_cache(tonn_pool *pool, tonn_timeline *timeline);
/* Adds a detached block, whose epoch is of this cache's timeline. The block keeps its ref. */
void tonn_cache_put(tonn_pool *pool, tonn_stream_cache *cache, tonn_ref ref);

/* empty_slabs.c. Walks the common cache's empty slabs, from 0 until it returns 0. */
tonn_ref tonn_cache_next_empty_slab(const tonn_pool *pool, tonn_ref ref);
/* A retired slab has left the pool, but counts as reserved until it is returned to the driver. One
 * with no memory is gone at once. */
void tonn_cache_retire_slab(tonn_pool *pool, tonn_ref ref);

/* parked.c. Puts a freed block in the cache that may reuse it, or parks it if none may yet. */
void tonn_parked_settle(tonn_pool *pool, tonn_ref ref);
/* Parks a detached block of this cache, so that later frees cannot merge with it and delay it. */
void tonn_parked_set_aside(tonn_pool *pool, tonn_stream_cache *cache, tonn_ref ref);
/* Settles the blocks whose work has run. Unless it is thorough, it stops at the first unfinished
 * block of each list. */
void tonn_parked_collect(tonn_pool *pool, tonn_stream_cache *cache, bool thoroughly);
void tonn_parked_forget_allocator(tonn_pool *pool, tonn_stream_cache *cache);
/* Moves into the cache a block that waits for its stream alone, or `size` bytes of that block.
 * False if there is none. */
bool tonn_parked_take_back(tonn_pool *pool, tonn_stream_cache *cache, unsigned kind, uint64_t size);
/* Makes the cache's stream wait for all of the block's uses, and detaches the block. */
tonn_status tonn_parked_adopt(tonn_pool *pool, tonn_stream_cache *cache, tonn_ref ref);
/* Blocks until one of the block's uses has run, with the lock released. */
tonn_status tonn_parked_await(tonn_pool *pool, tonn_ref ref);
/* Keeps the pages of a mapping's tail mapped, if it has one. `mapping` may be NULL. */
void tonn_parked_cancel_tail(tonn_pool *pool, tonn_mapping *mapping);
/* Both return 0 at the end of the list. */
tonn_ref tonn_parked_next(const tonn_pool *pool, const tonn_parked_list *list, tonn_ref ref);
static inline tonn_ref tonn_parked_first(const tonn_parked_list *list)
{
    return list->first ? list->first->ref : 0;
}

/* uses.c. The first makes the timeline's later work wait for a use. */
tonn_status tonn_uses_follow(tonn_pool *pool, tonn_timeline *timeline, tonn_block_use use);
void tonn_uses_clear(tonn_block *block);

/* pending.c */

/* Which streams not to probe, because a loop of the application's is about to sync them anyway. */
typedef enum tonn_probe_skip {
    TONN_SKIP_NONE,
    TONN_SKIP_LOOPS,    /* those whose recent syncs left the pool with no pending free */
    TONN_SKIP_NEW_LOOPS /* those too that have been synced just once, as a loop may be starting */
} tonn_probe_skip;

void tonn_cache_on_sync(tonn_pool *pool, tonn_stream_cache *cache);
bool tonn_cache_expects_sync(const tonn_pool *pool, const tonn_stream_cache *cache);
bool tonn_cache_skips_probe(const tonn_pool *pool, const tonn_stream_cache *cache,
                            tonn_probe_skip skip);
/* Moves the frees that are known to have finished to the common cache. It calls no driver. */
void tonn_caches_collect(tonn_pool *pool);
/* A probe queries the driver for a stream's progress, and collects the frees that have finished. */
void tonn_cache_probe(tonn_pool *pool, tonn_stream_cache *cache);
/* Probes the next cache in the ring. False once all have been visited; start `first` as NULL. */
bool tonn_caches_probe_next(tonn_pool *pool, tonn_probe_skip skip, const tonn_stream_cache **first);
/* Probes up to `count` caches. */
void tonn_caches_probe(tonn_pool *pool, size_t count);
/* Adds up the pending frees, except those in the heaps of `but`, which may be NULL. */
uint64_t tonn_caches_pending_bytes(tonn_pool *pool, const tonn_stream_cache *but);
/* These move other streams' pending frees to a cache, and make its stream wait for them on the
 * device: one block that fits the request, or all of them. */
tonn_status tonn_cache_adopt_one(tonn_pool *pool, const tonn_need *need);
tonn_status tonn_cache_adopt_all(tonn_pool *pool, tonn_stream_cache *cache);
/* Blocks until every free so far has finished, with the lock released. */
tonn_status tonn_caches_await(tonn_pool *pool);

#endif
