/* One request on its way through the pool: alloc.c orders the steps, and growth.c takes those that
 * go to the driver. */
#ifndef TONN_POOL_ATTEMPT_H
#define TONN_POOL_ATTEMPT_H

#include "pool/parts.h"

typedef struct tonn_attempt {
    tonn_pool *pool;
    tonn_lane *lane;
    const tonn_pool_request *request;
    uint64_t size;             /* rounded to the pool's alignment */
    uint64_t alignment;        /* at least the pool's */
    uint64_t padded;           /* a block this large holds the request wherever it starts */
    tonn_heap_kind first_heap; /* the heaps that it may come from */
    tonn_heap_kind last_heap;
    unsigned driver_refusals;
    bool others_hold_it; /* the last of those refusals was a shared budget's */
    bool tried_alone;
    bool has_pruned;
    bool put_off_sweep; /* of the parked blocks, in this round */
    bool alone_failed;  /* a slab of its own size came misaligned */
    tonn_ref found;     /* a free block of the lane that holds the request */
    bool again;         /* the lock was released and things have changed */
} tonn_attempt;

/* Where in a free block the request would start. */
static inline uint64_t tonn_attempt_offset(const tonn_attempt *job, tonn_ref ref)
{
    uint64_t base = (uintptr_t)tonn_pool_region(job->pool, ref)->base;
    return tonn_round_up(base + tonn_pool_block(job->pool, ref)->offset, job->alignment) - base;
}

/* These may release the lock. Under pressure, growth may move or give back idle memory. */
tonn_status tonn_attempt_grow(tonn_attempt *job, bool under_pressure);
tonn_status tonn_attempt_shed(tonn_attempt *job, uint64_t bytes, uint64_t idle_slab_bytes);
tonn_status tonn_attempt_last_resort(tonn_attempt *job);

#endif
