/* A remapping pool's memory: one address range, with pages mapped where blocks lie. */
#ifndef TONN_POOL_PAGES_PAGES_H
#define TONN_POOL_PAGES_PAGES_H

#include "pool/cache/cache.h"

/* range.c. Opening reserves the addresses, and abandoning turns a pool that has never mapped a page
 * into a pool of slabs. Both release the lock. */
tonn_status tonn_pages_open(tonn_pool *pool);
void tonn_pages_abandon(tonn_pool *pool);
void tonn_pages_close(tonn_pool *pool);
/* The pages that some bytes touch, and the pages that lie wholly inside a block. */
tonn_page_run tonn_pages_under(const tonn_pool *pool, uint64_t start, uint64_t size);
tonn_page_run tonn_pages_inside(const tonn_pool *pool, const tonn_block *block);
/* Records the result of a driver call for pages, for fallback.c. */
void tonn_pages_record_status(tonn_pool *pool, tonn_status status);

/* move.c. A page is idle if it lies wholly inside a free block of the common cache. */

/* Which idle memory to give back. */
typedef struct tonn_release {
    uint64_t bytes;      /* at least this much, if there is that much */
    uint64_t most_bytes; /* and never more than this */
    uint32_t idle_by;    /* as for tonn_pages_last_idle */
} tonn_release;

/* Maps the pages that a run lacks: it moves up to `most` idle pages there, and creates the rest.
 * With fewer than `least` idle pages, it does nothing. This and the next may release the lock. */
tonn_status tonn_pages_fill(tonn_pool *pool, tonn_page_run run, uint64_t least, uint64_t most,
                            bool *is_filled);
tonn_status tonn_pages_release(tonn_pool *pool, tonn_release what, uint64_t *released_bytes);
/* Whether another thread is mapping any of those pages. */
bool tonn_pages_are_moving(const tonn_pool *pool, tonn_page_run run);
/* It stops counting once it has found `enough` bytes. */
uint64_t tonn_pages_idle_bytes(tonn_pool *pool, uint64_t enough);

/* fallback.c. Call the first before a request that could map pages; it may release the lock. If it
 * returns true, call the second afterwards. That returns true if the request failed and should be
 * made again, now that the pool uses slabs. */
bool tonn_fallback_begin(tonn_pool *pool);
bool tonn_fallback_end(tonn_pool *pool, tonn_status status,
                       const tonn_error_message *earlier_error);
/* Call it when a plain allocation has served a request for which the driver had no pages. */
void tonn_fallback_on_plain_alloc(tonn_pool *pool, uint64_t bytes);

#endif
