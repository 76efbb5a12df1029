/* A stream-ordered, budgeted pool. A device has two: one of its own memory, one of pinned host
 * memory. Every function here needs the port's lock, and says so if it releases it meanwhile.
 *
 * Each stream has a lane of free blocks that it may reuse at once. A free block is safe for anyone
 * once its lane's timeline has passed the block's epoch. docs/architecture.md has the whole story.
 */
#ifndef TONN_POOL_POOL_H
#define TONN_POOL_POOL_H

#include "pool/budget.h"
#include "pool/region.h"
#include "pool/timeline.h"
#include "ranges/heap.h"
#include "record/tape.h"
#include "sharing/stake.h"

typedef enum tonn_heap_kind {
    TONN_HEAP_MAIN,  /* the address range, and slabs that any request shares */
    TONN_HEAP_PARTS, /* free parts of large slabs */
    TONN_HEAP_WHOLE, /* empty large slabs */
    TONN_HEAP_KINDS
} tonn_heap_kind;

typedef struct tonn_lane {
    tonn_timeline *timeline;
    uint32_t live_owner; /* of a main block that was allocated here and has no note */
    /* The last block freed from the main heap, left unmerged in case its size is asked for next. */
    tonn_ref latest;
    tonn_ref latest_large; /* the same for large slabs */
    uint64_t shared_epoch; /* its timeline's `done` when it last shared its finished blocks */
    bool has_set_aside;    /* some parked block waits for this lane alone */
    tonn_heap heaps[TONN_HEAP_KINDS];
} tonn_lane;

typedef struct tonn_pool_settings {
    const char *name;         /* for messages: "device 1 (RTX 3090)" */
    const char *limit_origin; /* for messages, after the limit; may be NULL */
    uint32_t tag;             /* in every id */
    bool is_host;             /* pinned host memory */
    bool has_pointers;
    bool has_budget;      /* the limit is a budget, not the device's size */
    uint64_t limit_bytes; /* at most TONN_POOL_MOST_BYTES */
    uint64_t largest_allocation_bytes;
    uint64_t alignment_bytes;
    uint64_t page_bytes; /* 0 for slabs */
    tonn_atlas *atlas;   /* where its regions are entered; may be NULL */
    size_t device_index;
} tonn_pool_settings;

#define TONN_POOL_MOST_BYTES ((uint64_t)1 << 45)

typedef struct tonn_pool {
    /* What the fast path touches comes first. */
    tonn_blocks blocks;
    uint64_t live_bytes;
    uint64_t peak_live_bytes;
    uint64_t allocation_count;

    tonn_budgets budgets;
    tonn_port *port;
    tonn_pool_settings settings;
    /* reserved_bytes + claimed_bytes never passes the limit. Bytes are claimed before the driver is
     * asked for them, and stay reserved until it has taken them back. */
    uint64_t reserved_bytes;
    uint64_t claimed_bytes;
    uint64_t peak_reserved_bytes;
    uint64_t earlier_peak_bytes; /* of live bytes, before the statistic was last reset */
    uint64_t ahead_bytes;        /* grown where a pending free would have done */
    /* What live blocks take beyond their requests, which must not come out of a reservation. It is
     * kept only while there is one, since the fast paths do not count it. */
    uint64_t padding_bytes;
    bool counts_padding;
    uint64_t mapped_page_count;
    unsigned errands; /* threads that hold blocks or claims outside the lock */

    tonn_stake *stake; /* in a shared budget; NULL without one */
    tonn_tape *tape;   /* for the frees of a recording; NULL without one */

    tonn_regions regions;
    tonn_lane **lanes; /* by timeline slot; NULL where the stream never used this pool */
    size_t lane_count;
    size_t lane_capacity;
    tonn_timeline no_work;   /* slot 0, whose lane holds blocks that belong to no stream */
    uint64_t next_gather_at; /* an allocation count */
    /* A lane alone has few blocks to choose from, and fits them badly. So once streams compete for
     * memory that is short, the next so many allocations leave the fast path and share lane 0. */
    unsigned crowded_for;
    tonn_lane *last_lane; /* to have searched */

    struct {
        tonn_ref head;
        size_t count;
        uint64_t bytes;
        size_t next_sweep_at;
        uint64_t swept_progress; /* the port's awaited_progress at the last sweep */
        size_t sweep_debt; /* blocks that sweep looked at in vain, less those since paid for */
        tonn_ref finished_slabs; /* private slabs, ready to go back to the driver */
    } parked;

    struct {
        tonn_region *range; /* NULL until the first page is needed */
        uint64_t *handles;  /* of the page mapped at each place */
        tonn_heap *holes;
        bool reserving;
    } pages;

    struct {
        uint64_t shared_bytes;       /* the size of a slab for small requests */
        uint64_t least_shared_bytes; /* of any such slab so far; 0 before the first */
        uint64_t idle_bytes;         /* in large slabs with no live block */
        uint64_t lone_waste_bytes;   /* unusable tails of slabs that hold one block */
        bool frugal;                 /* there is a budget, or memory has run short */
        bool has_upfront;            /* some shared slab may be large */
    } slabs;
} tonn_pool;

typedef struct tonn_pool_request {
    uint64_t bytes;     /* nonzero */
    uint64_t alignment; /* 0 for the pool's own */
    const char *label;
    tonn_budget *budget; /* NULL for none */
    tonn_memory_kind kind;
    bool dedicated;
    bool is_uncounted; /* the library's own: in no statistic but the reserved bytes */
} tonn_pool_request;

/* These two need no lock. At destruction no work is queued; a zeroed pool is fine. */
bool tonn_pool_init(tonn_pool *pool, tonn_port *port, const tonn_pool_settings *settings);
void tonn_pool_destroy(tonn_pool *pool);

/* The lane of a timeline, made on first use; NULL if memory ran out. */
tonn_lane *tonn_pool_lane(tonn_pool *pool, tonn_timeline *timeline);

/* The largest request that comes from the main heap. */
uint64_t tonn_pool_main_limit(const tonn_pool *pool);

/* The live bytes and the unused reservations. */
static inline uint64_t tonn_pool_promised_bytes(const tonn_pool *pool)
{
    return pool->live_bytes + pool->budgets.aside_bytes;
}

/* What is left of the limit for requests that have no reservation: cache counts as available. */
static inline uint64_t tonn_pool_remaining(const tonn_pool *pool)
{
    uint64_t taken = tonn_pool_promised_bytes(pool) + pool->budgets.charged_bytes;
    return taken < pool->settings.limit_bytes ? pool->settings.limit_bytes - taken : 0;
}

/* As tonn_pool_remaining, less what rounding takes where that is counted. */
uint64_t tonn_pool_unpromised(const tonn_pool *pool, uint64_t request_bytes);
tonn_obstacle tonn_pool_obstacle(const tonn_pool *pool, const tonn_pool_request *request);
void tonn_pool_count_padding(tonn_pool *pool, bool wanted);

/* False if no amount of freeing would let the request through. */
bool tonn_pool_could_ever_hold(const tonn_pool *pool, const tonn_pool_request *request);

/* The sentence and status for a request that cannot be met; `verb` is what was asked. */
tonn_status tonn_pool_refuse(tonn_pool *pool, const char *verb, const tonn_pool_request *request,
                             bool driver_refused);

/* Short cuts for large slabs. The first gives the id of the lane's latest free if it had just this
 * size, else 0. The second frees a block that only this lane has used, else gives false. */
uint64_t tonn_pool_reissue_large(tonn_pool *pool, tonn_lane *lane, uint64_t bytes);
bool tonn_pool_free_large(tonn_pool *pool, tonn_lane *lane, tonn_ref ref);

/* shared.c. Raises the stake to cover so much more from the driver, or so much more promised. Only
 * a pool that has a stake can fail, as tonn_stake_raise does; tonn_pool_refuse_shared then makes
 * the sentence. */
tonn_status tonn_pool_raise_stake(tonn_pool *pool, uint64_t claim_bytes, uint64_t promise_bytes);
tonn_status tonn_pool_refuse_shared(tonn_pool *pool, tonn_status status, const char *verb,
                                    uint64_t bytes);
/* Lowers it to what is needed now. */
void tonn_pool_settle_stake(tonn_pool *pool);

/* Before the pool holds or has promised anything. */
void tonn_pool_lower_limit(tonn_pool *pool, uint64_t limit_bytes);

/* These may release the lock. */
/* Counts memory from elsewhere against the limits, giving cache back to make room. */
tonn_status tonn_pool_charge(tonn_pool *pool, tonn_budget *budget, uint64_t bytes);
tonn_status tonn_pool_alloc(tonn_pool *pool, tonn_lane *lane, const tonn_pool_request *request,
                            tonn_ref *out);
/* On an eager timeline, the caller has stamped and fenced the free. */
tonn_status tonn_pool_free(tonn_pool *pool, tonn_lane *lane, tonn_ref ref);
tonn_status tonn_pool_reserve(tonn_pool *pool, uint64_t bytes);
tonn_status tonn_pool_trim(tonn_pool *pool, uint64_t keep_bytes);
/* As a trim that waits for no queued work. True if more will be idle once some has run. */
bool tonn_pool_trim_finished(tonn_pool *pool, uint64_t keep_bytes);
void tonn_pool_refund(tonn_pool *pool, tonn_budget *budget, uint64_t bytes);
void tonn_pool_reset_peaks(tonn_pool *pool);
/* After a sync: takes in the parked blocks that it finished. */
void tonn_pool_tidy(tonn_pool *pool);

tonn_status tonn_pool_wrap(tonn_pool *pool, void *memory, uint64_t offset, uint64_t bytes,
                           tonn_ref *out);

/* The live block whose requested bytes hold `pointer`, or 0. */
tonn_ref tonn_pool_find(tonn_pool *pool, const void *pointer, bool wrapped);

/* A use is prepared before its work is queued, which can fail, and stamped after, which cannot. */
bool tonn_pool_prepare_use(tonn_pool *pool, tonn_ref ref, tonn_timeline *timeline);
void tonn_pool_stamp_use(tonn_pool *pool, tonn_ref ref, const tonn_timeline *timeline);
const char *tonn_pool_label(const tonn_pool *pool, tonn_ref ref);
/* Blocks until every use has run, with the lock released meanwhile. */
tonn_status tonn_pool_await_uses(tonn_pool *pool, tonn_ref ref);

/* What the runtime keeps on a block that another library shares, or NULL. A wrapped block has its
 * uses recorded only while it has one. Setting one fails if memory ran out; clearing cannot. */
struct tonn_share *tonn_pool_share(const tonn_pool *pool, tonn_ref ref);
bool tonn_pool_set_share(tonn_pool *pool, tonn_ref ref, struct tonn_share *share);

static inline tonn_region *tonn_pool_region(const tonn_pool *pool, tonn_ref ref)
{
    return pool->regions.items[tonn_block_at(&pool->blocks, ref)->region];
}

/* Makes a block live, and returns its new id. */
TONN_INLINE uint64_t tonn_pool_issue(tonn_pool *pool, tonn_block *block, uint32_t owner,
                                     uint64_t epoch, uint64_t bytes)
{
    uint64_t id = block->id + TONN_GENERATION_STEP;
    uint64_t live_bytes = pool->live_bytes + bytes;
    block->id = id;
    block->owner = owner;
    block->epoch = epoch;
    block->requested = bytes;
    pool->live_bytes = live_bytes;
    if (TONN_UNLIKELY(live_bytes > pool->peak_live_bytes))
        pool->peak_live_bytes = live_bytes;
    pool->allocation_count++;
    return id;
}

#endif
