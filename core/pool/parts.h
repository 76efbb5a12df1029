/* What the files of the pool ask of each other. Failures here leave their words with the driver's;
 * the functions of pool.h turn them into sentences. */
#ifndef TONN_POOL_PARTS_H
#define TONN_POOL_PARTS_H

#include "base/error.h"
#include "base/numbers.h"
#include "pool/pool.h"

static inline tonn_block *tonn_pool_block(const tonn_pool *pool, tonn_ref ref)
{
    return tonn_block_at(&pool->blocks, ref);
}

static inline uint64_t tonn_pool_room(const tonn_pool *pool)
{
    uint64_t taken = pool->reserved_bytes + pool->claimed_bytes + pool->budgets.charged_bytes;
    return pool->settings.limit_bytes - tonn_min(taken, pool->settings.limit_bytes);
}

static inline tonn_status tonn_pool_out_of_bookkeeping(void)
{
    return TONN_DRIVER_FAIL(TONN_OUT_OF_HOST_MEMORY,
                            "the host has no memory left for the pool's records");
}

/* pool.c. An errand is a trip to the driver with the lock released. It claims room first, and on
 * return says how many bytes it gained and gave back. */
void tonn_errand_begin(tonn_pool *pool, uint64_t claim_bytes);
void tonn_errand_end(tonn_pool *pool, uint64_t claim_bytes, uint64_t gained_bytes,
                     uint64_t released_bytes, uint64_t call_count);
/* A wait for queued work, as an errand: no other thread is refused for what this one holds. */
tonn_status tonn_errand_wait(tonn_pool *pool, tonn_timeline *timeline, uint64_t epoch,
                             uint64_t claim_bytes);

/* lanes.c: free blocks, and how they pass between streams. */
void tonn_lane_flush(tonn_pool *pool, tonn_lane *lane);
/* Adds an unowned block, whose epoch is of this lane, to the right heap. It keeps its ref. */
void tonn_lane_put(tonn_pool *pool, tonn_lane *lane, tonn_ref ref);
void tonn_lane_put_latest_large(tonn_pool *pool, tonn_lane *lane, tonn_ref ref);
tonn_heap *tonn_pool_heap_of(const tonn_pool *pool, tonn_ref ref);
/* Takes one finished block of `size` from another lane; with `ask`, the driver may be asked. */
bool tonn_lane_steal(tonn_pool *pool, tonn_lane *lane, tonn_heap_kind first, tonn_heap_kind last,
                     uint64_t size, bool ask);
/* Another lane that has a free block of `size`, finished or not; NULL if none has. */
tonn_lane *tonn_lane_holding(tonn_pool *pool, const tonn_lane *lane, tonn_heap_kind first,
                             tonn_heap_kind last, uint64_t size);
/* Takes every finished block of the other lanes; returns how many blocks it looked at. */
size_t tonn_lane_gather(tonn_pool *pool, tonn_lane *lane);
/* Moves to lane 0 the blocks that are known to have finished. True if a lane but `asker` had any.
 */
bool tonn_lanes_share_finished(tonn_pool *pool, const tonn_lane *asker);
void tonn_lane_take_finished(tonn_pool *pool, tonn_lane *lane, tonn_ref ref);
/* Takes one block of `size`, or every free and parked block, behind waits on the lane's stream.
 * The lane of no stream has the host wait instead, which releases the lock. */
tonn_status tonn_lane_adopt_one(tonn_pool *pool, tonn_lane *lane, tonn_heap_kind first,
                                tonn_heap_kind last, uint64_t size);
tonn_status tonn_lane_adopt_all(tonn_pool *pool, tonn_lane *lane);

/* uses.c: which work a block waits for. */
bool tonn_uses_label(const char *label, struct tonn_note **out);
/* Counts a block that has just been issued in a budget, and takes it out of whichever it is in. */
void tonn_uses_join_budget(tonn_pool *pool, tonn_block *block, tonn_budget *budget);
void tonn_uses_leave_budget(tonn_pool *pool, tonn_block *block);
void tonn_uses_free_note(struct tonn_note *note);
/* Hands a block that is no longer live to whichever lane may reuse it, or parks it. */
void tonn_uses_release(tonn_pool *pool, tonn_lane *lane, tonn_ref ref);
/* Parks a free block, so that later frees do not merge with it and make it wait for them. */
void tonn_parked_set_aside(tonn_pool *pool, tonn_lane *lane, tonn_ref ref);
/* Releases the parked blocks that are ready; with `ask`, the driver is asked what is. */
void tonn_parked_sweep(tonn_pool *pool, tonn_lane *lane, bool ask);
/* For a sweep that can be put off: whether to make it now. Always, while few blocks stay parked. */
bool tonn_parked_are_due(tonn_pool *pool);
tonn_status tonn_parked_adopt(tonn_pool *pool, tonn_lane *lane);

/* pages.c, and page_plan.c for the choice of a site. Those that take or give memory release the
 * lock. */
typedef struct tonn_place {
    tonn_ref first; /* the free block or hole that it starts in */
    uint64_t start;
    uint64_t end;
    uint64_t missing_bytes; /* whole pages */
    uint64_t idle_bytes;    /* of the idle pages that it overlaps */
} tonn_place;

tonn_status tonn_pages_open(tonn_pool *pool);
void tonn_pages_close(tonn_pool *pool);
/* Where in the lane's free blocks and the holes `size` needs the fewest pages. */
bool tonn_pages_choose_site(const tonn_pool *pool, const tonn_lane *lane, uint64_t size,
                            uint64_t alignment, tonn_place *out);
/* Of the whole pages in the lane's free blocks, counted until there are `enough`. */
uint64_t tonn_pages_idle_bytes(const tonn_pool *pool, const tonn_lane *lane, uint64_t enough);
uint64_t tonn_pages_inside(const tonn_pool *pool, const tonn_block *block);
/* Backs a site with `moved_bytes` of the lane's idle pages and fresh ones for the rest. Yields the
 * free block that holds it. Without a site, the idle pages go back to the driver. */
tonn_status tonn_pages_move(tonn_pool *pool, tonn_lane *lane, const tonn_place *site,
                            uint64_t moved_bytes, tonn_ref *out);
tonn_status tonn_pages_shed(tonn_pool *pool, tonn_lane *lane, uint64_t bytes);

/* slabs.c, and slab_plan.c for the choices. Those that take or give memory release the lock. */
tonn_status tonn_slab_create(tonn_pool *pool, tonn_lane *lane, const tonn_region *model,
                             tonn_ref *out);
void tonn_slab_free_memory(const tonn_pool *pool, const tonn_region *region);
/* Of the lane's empty slabs. */
uint64_t tonn_slabs_idle_bytes(const tonn_pool *pool, const tonn_lane *lane);
tonn_status tonn_slabs_shed(tonn_pool *pool, tonn_lane *lane, uint64_t bytes);
/* As a shed, but only of large slabs whose work has run: it never waits. */
tonn_status tonn_slabs_prune(tonn_pool *pool, tonn_lane *lane, uint64_t bytes);
void tonn_slabs_return_finished(tonn_pool *pool);

void tonn_slabs_configure(tonn_pool *pool);
/* The lane's free block that a large request should use, or 0 if a new slab is better. */
tonn_ref tonn_slabs_choose(const tonn_pool *pool, const tonn_lane *lane, uint64_t size);
/* The kind and size of a new slab for a request; it shrinks to `room`, but not below `size`. */
tonn_region tonn_slabs_plan(const tonn_pool *pool, uint64_t size, uint64_t room);
/* Whether a block in this large slab takes all of it. */
bool tonn_slab_is_lone(const tonn_pool *pool, const tonn_region *region);
void tonn_slab_count_alloc(tonn_pool *pool, tonn_region *region, const tonn_block *block);
void tonn_slab_count_free(tonn_pool *pool, tonn_region *region, const tonn_block *block);

#endif
