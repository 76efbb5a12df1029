/* What the files of the pool ask of each other. Failures here leave their words with the driver's;
 * the functions of pool.h turn them into messages. */
#ifndef TONN_POOL_PARTS_H
#define TONN_POOL_PARTS_H

#include "base/error.h"
#include "pool/fast.h"
#include "util/numbers.h"

static inline tonn_block *tonn_pool_block(const tonn_pool *pool, tonn_ref ref)
{
    return tonn_block_at(&pool->blocks, ref);
}

static inline uint64_t tonn_pool_room(const tonn_pool *pool)
{
    uint64_t taken = pool->limits->reserved_bytes + pool->limits->claimed_bytes +
                     pool->limits->budgets.charged_bytes;
    return tonn_less(pool->limits->limit_bytes, taken);
}

/* What it will hold once the trips to the driver that have begun are over. */
static inline uint64_t tonn_pool_held(const tonn_pool *pool)
{
    return tonn_less(pool->reserved_bytes + pool->claimed_bytes, pool->releaser.retired_bytes);
}

static inline tonn_status tonn_pool_out_of_bookkeeping(void)
{
    return TONN_DRIVER_FAIL(TONN_OUT_OF_HOST_MEMORY,
                            "the host has no memory left for the pool's records");
}

/* What a request needs of the cache. */
typedef struct tonn_need {
    tonn_stream_cache *cache;
    uint64_t size;      /* rounded to the pool's alignment */
    uint64_t alignment; /* at least the pool's */
    uint64_t padded;    /* a block this large holds the request wherever it starts */
    uint64_t spare;     /* of `padded`: room to grow, which stays with the stream */
    unsigned size_class;
    bool has_made_way;       /* cache has gone back for it, which happens once at most */
    bool has_outgrown;       /* it is a little larger than some empty slab was then */
    uint64_t replaced_bytes; /* of the large slabs that went back */
} tonn_need;

/* Where it could go: in free blocks that lie side by side, each the stream cache's own or a common
 * one. */
typedef struct tonn_fit {
    tonn_ref first; /* 0 if nowhere */
    uint64_t start;
    bool fills_slab; /* it takes all of an empty slab, so that no other block can pin that */
} tonn_fit;

/* pool.c. An errand is a trip to the driver with the lock released. It claims room first, and on
 * return says how many bytes it gained and gave back. */
void tonn_unlocked_call_begin(tonn_pool *pool, uint64_t claim_bytes);
void tonn_unlocked_call_end(tonn_pool *pool, uint64_t claim_bytes, uint64_t gained_bytes,
                            uint64_t released_bytes, uint64_t call_count);
/* As the settings' trim_others, with the lock released. It keeps the driver's last words. */
bool tonn_pool_trim_others(tonn_pool *pool, uint64_t awaited_bytes);
/* The cache of a timeline, made on first use; NULL if memory ran out. */
tonn_stream_cache *tonn_pool_cache(tonn_pool *pool, tonn_timeline *timeline);
/* What rounding adds to the live blocks of all the pools that share its limits. */
uint64_t tonn_pool_padding_bytes(const tonn_pool *pool);
/* As tonn_limits_remaining_bytes, less what rounding takes where that is counted. */
uint64_t tonn_pool_unpromised(const tonn_pool *pool, uint64_t request_bytes);
/* The message and status for a request that cannot be met; `verb` is what was asked. */
tonn_status tonn_pool_refuse(tonn_pool *pool, const char *verb, const tonn_pool_request *request,
                             bool driver_refused);
/* shared.c. Raises the shared quota to cover so much more from the driver, or so much more
 * promised. It fails as tonn_quota_raise does; tonn_pool_refuse_shared then makes the message. */
tonn_status tonn_pool_raise_quota(tonn_pool *pool, uint64_t claim_bytes, uint64_t promise_bytes);
tonn_status tonn_pool_refuse_shared(tonn_pool *pool, tonn_status status, const char *verb,
                                    uint64_t bytes);
tonn_budget *tonn_pool_budget(const tonn_pool *pool, tonn_ref ref); /* NULL for none */
const char *tonn_pool_label(const tonn_pool *pool, tonn_ref ref);
/* Passes the recent peak of the live bytes on to all who keep one of their own. */
void tonn_pool_fold_peak(tonn_pool *pool);

/* stream_cache.c: how free blocks pass from a stream's stream cache to the common one, or to
 * another stream's. */
tonn_heap *tonn_pool_heap_of(const tonn_pool *pool, tonn_ref ref);
/* Adds a block that is in hand, and whose epoch is of this stream cache, to its heap. It keeps its
 * ref. */
void tonn_cache_put(tonn_pool *pool, tonn_stream_cache *cache, tonn_ref ref);
void tonn_cache_note_sync(tonn_pool *pool, tonn_stream_cache *cache);
/* Takes in the frees that are known to have finished. It asks no driver. */
void tonn_caches_collect(tonn_pool *pool);
/* Asks the driver how far a stream has come, and collects what that finished. */
void tonn_cache_probe(tonn_pool *pool, tonn_stream_cache *cache);

/* Which stream caches need no probe, since a loop is about to sync them anyway. */
typedef enum tonn_sparing {
    TONN_SPARE_NONE,
    TONN_SPARE_LOOPS,    /* those whose syncs have lately left the pool with no free pending */
    TONN_SPARE_NEW_LOOPS /* and those that have been synced only once, which may be a loop's too */
} tonn_sparing;

bool tonn_cache_is_spared(const tonn_pool *pool, const tonn_stream_cache *cache,
                          tonn_sparing sparing);
/* Probes the stream cache whose turn it is. False once each has had one: `first` starts as NULL. */
bool tonn_caches_probe_next(tonn_pool *pool, tonn_sparing sparing, const tonn_stream_cache **first);
/* For up to `count` stream caches. */
void tonn_caches_probe(tonn_pool *pool, size_t count);
bool tonn_cache_expects_sync(const tonn_pool *pool, const tonn_stream_cache *cache);
/* Of every freed block that is not known to have finished, but for those in the heaps of one stream
 * cache, which may be NULL. It visits them. */
uint64_t tonn_caches_pending_bytes(tonn_pool *pool, const tonn_stream_cache *but);
/* Takes one pending block that would do, or all of them, behind waits on the stream cache's stream.
 */
tonn_status tonn_cache_adopt_one(tonn_pool *pool, const tonn_need *need);
tonn_status tonn_cache_adopt_all(tonn_pool *pool, tonn_stream_cache *cache);
/* The host waits for every free so far, which releases the lock. */
tonn_status tonn_caches_await(tonn_pool *pool);

static inline bool tonn_pool_has_pending(const tonn_pool *pool)
{
    return pool->common->next != pool->common;
}

/* driver_cache.c. As tonn_host_account_claim, but what the driver has cached counts too. */
tonn_status tonn_pool_claim_of_host(const tonn_pool *pool, tonn_host_account *account,
                                    uint64_t bytes, uint64_t credit_bytes);

/* spare.c. A plan adds to a need that has no spare; keeping gives it to the need's stream cache. */
void tonn_spare_plan(tonn_pool *pool, tonn_need *need);
void tonn_spare_drop(tonn_need *need);
void tonn_spare_keep(tonn_pool *pool, const tonn_need *need, tonn_ref taken);

/* fit.c: choosing among the free blocks. A fit may still lack pages. */
tonn_need tonn_need_of(const tonn_pool *pool, tonn_stream_cache *cache, uint64_t size,
                       uint64_t alignment);
tonn_fit tonn_fit_in(const tonn_pool *pool, const tonn_need *need, tonn_ref ref);
tonn_fit tonn_fit_find(tonn_pool *pool, const tonn_need *need, bool thoroughly);
/* One that lacks no page, in the memory of any size class. */
tonn_fit tonn_fit_find_anywhere(tonn_pool *pool, const tonn_need *need);
/* Whether it lacks no page. If so, the caller takes it. */
bool tonn_fit_try_use(tonn_pool *pool, const tonn_need *need, tonn_fit fit);
/* Returns it in hand, with an epoch of 0 if all of it had finished. Needs two spare slots. */
tonn_ref tonn_fit_take(tonn_pool *pool, const tonn_need *need, tonn_fit fit);
void tonn_fit_put_back(tonn_pool *pool, const tonn_need *need, tonn_ref ref);
/* Moves some of the cache of the large class to the request's. False if there is too little. */
bool tonn_fit_borrow(tonn_pool *pool, const tonn_need *need);
/* Moves what is free of such memory back. */
void tonn_fit_return_borrowed(tonn_pool *pool);

/* uses.c. `label` may be NULL. */
bool tonn_uses_make_note(const char *label, struct tonn_note **out);
void tonn_uses_free_note(struct tonn_note *note);
/* Counts a block that has just been issued in a budget, and takes it out of whichever it is in. */
void tonn_uses_join_budget(tonn_pool *pool, tonn_block *block, tonn_budget *budget);
void tonn_uses_leave_budget(tonn_pool *pool, tonn_block *block);

/* parked.c. Hands a block that is no longer live to the stream cache that may reuse it, or parks
 * it. */
void tonn_parked_settle(tonn_pool *pool, tonn_ref ref);
/* Parks a block of the stream cache that is in hand, so that later frees cannot merge with it and
 * make it wait for them. */
void tonn_parked_set_aside(tonn_pool *pool, tonn_stream_cache *cache, tonn_ref ref);
/* Unless it is thorough, it stops at the first of each list that has yet to finish. */
void tonn_parked_collect(tonn_pool *pool, tonn_stream_cache *cache, bool thoroughly);
void tonn_parked_forget_allocator(tonn_pool *pool, tonn_stream_cache *cache);
/* Moves into the stream cache a block that waits for it alone, or `size` of it. False if there is
 * none. */
bool tonn_parked_take_back(tonn_pool *pool, tonn_stream_cache *cache, unsigned kind, uint64_t size);
/* 0 ends the walk. */
tonn_ref tonn_parked_first(const tonn_parked_list *list);
/* Those that wait for the same stream as the last block of a list that has any. */
const tonn_parked_list *tonn_parked_beside_last(const tonn_parked_list *list);
tonn_ref tonn_parked_next(const tonn_pool *pool, const tonn_parked_list *list, tonn_ref ref);
/* Makes the stream cache's stream wait for all its uses, and leaves it in hand. */
tonn_status tonn_parked_adopt(tonn_pool *pool, tonn_stream_cache *cache, tonn_ref ref);
/* The host waits for one of its uses, which releases the lock. */
tonn_status tonn_parked_await(tonn_pool *pool, tonn_ref ref);

/* pages.c: the address range, and where in it memory lies. Opening it releases the lock. */
tonn_status tonn_pages_open(tonn_pool *pool);
void tonn_pages_close(tonn_pool *pool);
/* Turns a pool that has never mapped a page to slabs. This releases the lock too. */
void tonn_pages_abandon(tonn_pool *pool);
tonn_page_run tonn_pages_under(const tonn_pool *pool, uint64_t start, uint64_t size);
tonn_page_run tonn_pages_inside(const tonn_pool *pool, const tonn_block *block);
/* Of `known` and the places in a heap, the one that lacks the fewest pages. */
tonn_fit tonn_pages_cheapest_fit(const tonn_pool *pool, const tonn_need *need,
                                 const tonn_heap *heap, tonn_fit known);

/* page_move.c. Both release the lock if they move anything. */
/* Whether another thread is mapping any of those pages. */
bool tonn_pages_are_moving(const tonn_pool *pool, tonn_page_run run);
/* Maps what a run lacks, with up to `most` finished idle pages and fresh ones for the rest. If
 * there are fewer idle ones than `least`, it does nothing and says so. */
tonn_status tonn_pages_fill(tonn_pool *pool, tonn_page_run run, uint64_t least, uint64_t most,
                            bool *is_filled);

/* Which finished, idle memory to give back. */
typedef struct tonn_release {
    uint64_t bytes;      /* at least this much, if there is that much */
    uint64_t most_bytes; /* and never more than this */
    uint32_t idle_by;    /* as for tonn_pages_last_idle */
} tonn_release;

tonn_status tonn_pages_release(tonn_pool *pool, tonn_release what, uint64_t *released_bytes);
/* Of the finished idle pages, counted until there are `enough`. */
uint64_t tonn_pages_idle_bytes(tonn_pool *pool, uint64_t enough);

/* fallback.c. Begin before a request that could map pages, which may release the lock; if that
 * gives true, end after it. Ending gives true if the request failed, and slabs may serve it now. */
bool tonn_fallback_begin(tonn_pool *pool);
bool tonn_fallback_end(tonn_pool *pool, tonn_status status,
                       const tonn_error_message *earlier_error);
/* Notes the driver's answer to a call for pages. */
void tonn_fallback_note(tonn_pool *pool, tonn_status status);
/* A plain allocation has served a request that the driver had no pages for. */
void tonn_fallback_note_plain(tonn_pool *pool, uint64_t bytes);

/* slabs.c. Creating and returning slabs releases the lock. A new one is a free block of the common
 * stream cache, or in hand if it is private. */
tonn_status tonn_slab_create(tonn_pool *pool, const tonn_region *model, tonn_ref *out);
/* These two only call the driver, and need no lock. */
tonn_status tonn_slab_get_memory(const tonn_pool *pool, tonn_region *region);
void tonn_slab_free_memory(const tonn_pool *pool, const tonn_region *region);
/* As tonn_fit_take, for [start, end) of an empty slab, whose rest passes to that size class. */
tonn_ref tonn_slab_open(tonn_pool *pool, tonn_ref ref, unsigned size_class, uint64_t start,
                        uint64_t end);
/* Walks the empty slabs of the common stream cache, starting from 0 and ending with it. */
tonn_ref tonn_slabs_next_empty(const tonn_pool *pool, tonn_ref ref);
uint64_t tonn_slabs_idle_bytes(const tonn_pool *pool);
/* A retired slab has left the pool, and is reserved until somebody returns it. */
void tonn_slab_retire(tonn_pool *pool, tonn_ref ref);
/* Retires the empty slabs that will be missed least. */
tonn_status tonn_slabs_retire_idle(tonn_pool *pool, uint64_t bytes, uint64_t most_bytes);
/* Returns the one that was retired last. False if there is none. */
bool tonn_slabs_return_one(tonn_pool *pool);

/* slab_plan.c: the choices of a pool that has no pages. */
/* The empty slab that a large request should use; none if a new one is better. */
tonn_fit tonn_slabs_choose(tonn_pool *pool, const tonn_need *need);
/* A new slab for a request; it shrinks to `room`, but not below the request. */
tonn_region tonn_slabs_plan(tonn_pool *pool, const tonn_need *need, uint64_t room,
                            bool *fills_slab);
/* Whether some empty slab is only a little too small, as after a buffer that keeps growing. */
bool tonn_slabs_are_outgrown(const tonn_pool *pool, const tonn_need *need);
/* Whether the peak is so far from the limit that a few more slabs can do no harm; and whether it is
 * near a budget, or memory has run short or is shared. Neither may hold. */
bool tonn_slabs_have_ample_room(const tonn_pool *pool, uint64_t peak);
bool tonn_slabs_are_near_limit(const tonn_pool *pool, uint64_t peak);
bool tonn_slab_is_harmless(const tonn_pool *pool, uint64_t slab_bytes);

/* slab_merge.c. Before growth, retires the slabs that would take the pool past its cap. */
void tonn_slabs_make_way(tonn_pool *pool, tonn_need *need);
/* Whether the request should make way for one merged slab, though an empty one would do. */
bool tonn_slabs_merge_is_due(tonn_pool *pool, const tonn_need *need);
/* The size of the merged slab that is wanted next, once; else 0. */
uint64_t tonn_slabs_take_merged(tonn_pool *pool, const tonn_need *need);
/* Before a sync or the decay gives slabs back. */
void tonn_slabs_remember_layout(tonn_pool *pool);

/* footprint.c: how much the pool may hold beyond what is live, if giving back cache can help it. */
/* The recent peak of the live bytes, with `size` more live now. */
uint64_t tonn_footprint_peak(const tonn_pool *pool, uint64_t size);
bool tonn_footprint_is_new_peak(const tonn_pool *pool, uint64_t size);
/* The cap for that peak, and for the peak with pending frees counted as live. */
uint64_t tonn_footprint_live_cap(const tonn_pool *pool, uint64_t size);
uint64_t tonn_footprint_cap(const tonn_pool *pool, uint64_t size);
/* How far growth would take it past the cap, once the pending frees have been counted in. */
uint64_t tonn_footprint_excess(tonn_pool *pool, const tonn_need *need, uint64_t growth_bytes);
void tonn_footprint_note_way(tonn_pool *pool, const tonn_need *need, uint64_t call_count);
/* Raises the cap if cache went back for this request in an earlier step of a loop. */
void tonn_footprint_allow_repeat(tonn_pool *pool, const tonn_need *need, uint64_t growth_bytes);

/* decay.c: when cache goes back unasked. */
void tonn_decay_forget(tonn_pool *pool);
void tonn_decay_note_growth(tonn_pool *pool, uint64_t id, uint64_t bytes, bool is_behind_work);
void tonn_decay_note_release(tonn_pool *pool, uint64_t bytes, uint32_t last_used_tick);
/* Sets the releaser's surplus. */
void tonn_decay_note_sync(tonn_pool *pool);
/* Sets the decay's `idle_by` and `keep_bytes`. */
void tonn_decay_tick(tonn_pool *pool);

/* releaser.c */
void tonn_releaser_start(tonn_pool *pool);
/* Has the thread give back the surplus and the retired slabs. False if there are none. */
bool tonn_releaser_wake(tonn_pool *pool);
/* The same, and waits for that with the lock released, but only for as long as the driver is not
 * waiting for queued work. `synced`, if not NULL, has just been seen to have none. */
void tonn_releaser_run(tonn_pool *pool, const tonn_timeline *synced);

#endif
