/* Pausing and resuming a pool. Read pause.c first. */
#ifndef TONN_POOL_PAUSE_PAUSE_H
#define TONN_POOL_PAUSE_PAUSE_H

#include "pool/driver/driver.h"

/* backing.c: the device memory behind a frozen pool's blocks. */

/* Pages of the pool's range or of a mapping, or else a slab. */
typedef struct tonn_backing_piece {
    tonn_region *region;
    tonn_page_span span;       /* zero for a slab */
    tonn_driver_memory memory; /* of a slab, while it has some */
    bool is_present;
} tonn_backing_piece;

typedef struct tonn_backing {
    tonn_backing_piece *items;
    size_t count;
    size_t capacity;
    uint64_t bytes;
    uint64_t call_count;
} tonn_backing;

/* These list the memory that is there to give back, and the memory that the blocks lack. False if
 * memory ran out. The caller frees `items`. */
bool tonn_backing_list_present(tonn_pool *pool, tonn_backing *out);
bool tonn_backing_list_missing(tonn_pool *pool, tonn_backing *out);
/* With the lock released. After a failure, the pieces that are present stay so. Releasing fails
 * only if `may_fail`, and only while it has changed nothing. */
tonn_status tonn_backing_get(const tonn_pool *pool, tonn_backing *backing);
tonn_status tonn_backing_release(const tonn_pool *pool, tonn_backing *backing, bool may_fail);
uint64_t tonn_backing_present_bytes(const tonn_backing *backing);
/* Lets a backend that wants marks catch an access to an idle pool's pages. */
void tonn_backing_protect(const tonn_pool *pool, bool is_accessible);
/* Makes what buffers have shrunk away fault again, since new pages are accessible throughout. */
void tonn_backing_protect_shrunk(const tonn_pool *pool);
/* Enters in the pool's tables the pieces that are present, or those that are not. */
void tonn_backing_record(tonn_pool *pool, const tonn_backing *backing, bool are_present);

/* contents.c: the bytes of a frozen pool's live blocks. */

/* Adjacent blocks, which one transfer can move. */
typedef struct tonn_contents_run {
    uint32_t region;
    uint64_t offset;
    uint64_t bytes;
    uint64_t place; /* in the host's copy */
} tonn_contents_run;

typedef struct tonn_contents_plan {
    tonn_contents_run *runs;
    size_t count;
    size_t capacity;
    uint64_t bytes;
    tonn_driver_memory *memories; /* of each region, by its index */
} tonn_contents_plan;

/* With `is_saving`, it gives each block its place in the host's copy. False if memory ran out. */
bool tonn_contents_plan_make(tonn_pool *pool, bool is_saving, tonn_contents_plan *out);
void tonn_contents_plan_destroy(tonn_contents_plan *plan);
/* These need the lock released. The first gives a new copy. For the second, NULL means zeros. */
tonn_status tonn_contents_save(const tonn_pool *pool, const tonn_contents_plan *plan,
                               tonn_contents_limit *limit, char **out);
tonn_status tonn_contents_restore(const tonn_pool *pool, const tonn_contents_plan *plan,
                                  const char *contents);
/* `contents` may be NULL. */
void tonn_contents_free(char *contents, uint64_t bytes, uint64_t forgotten_bytes,
                        tonn_host_account *account);
/* Frees the copy that the pool has, at its close. */
void tonn_contents_release(tonn_pool *pool);
/* A paused block is being freed, so its part of the copy can go. Pass what the first returns to
 * the second once the block is free, since that releases the lock. */
uint64_t tonn_contents_forget(tonn_pool *pool, tonn_ref ref);
void tonn_contents_after_free(tonn_pool *pool, uint64_t forgotten_bytes);

/* sums.c: a paused pool's blocks leave their named budgets, but keep them from being removed. */
void tonn_paused_leave_budgets(tonn_pool *pool);
/* If they would pass one of those budgets, it changes nothing and sets the last error. */
tonn_status tonn_paused_join_budgets(tonn_pool *pool, const char *verb);
void tonn_paused_update_peaks(const tonn_pool *pool);

#endif
