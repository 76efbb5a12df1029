/* A stream-ordered, budgeted pool. A device has two: one of its own memory, one of pinned host
 * memory. Every function here needs the device's lock, and says so if it releases it meanwhile.
 *
 * A free block whose work has run is in stream cache 0, the common one, where any stream may take
 * it. A stream's own stream cache holds only what that stream freed while it was busy, and so may
 * reuse before anyone else. docs/architecture.md has the whole story. */
#ifndef TONN_POOL_POOL_H
#define TONN_POOL_POOL_H

#include "pool/budget.h"
#include "pool/decay.h"
#include "pool/host_account.h"
#include "pool/page_table.h"
#include "pool/region.h"
#include "ranges/heap.h"
#include "record/ring.h"
#include "sharing/quota.h"
#include "timeline/timeline.h"

/* Blocks of different size classes share no page or slab, so that small ones cannot pin the space
 * of large ones. A stream cache has a heap for each class. */
enum {
    TONN_CLASS_LARGE = 3, /* the classes below are the small ones */
    TONN_CLASSES,
    TONN_HEAP_WHOLE = TONN_CLASSES, /* empty large slabs; on a live block, no heap */
    TONN_HEAP_KINDS
};

/* Parked blocks, roughly the earliest first. */
typedef struct tonn_parked_list {
    struct tonn_note *first;
    struct tonn_note *last;
    uint64_t bytes;
} tonn_parked_list;

typedef struct tonn_stream_cache {
    tonn_timeline *timeline;
    uint32_t live_owner; /* of a block that was allocated here and has no note, less its class */
    tonn_ref latest; /* the last block freed, left unmerged in case its size is asked for next */
    /* A ring, through stream cache 0, of the stream caches that may have pending frees. NULL
     * outside it. */
    struct tonn_stream_cache *next;
    struct tonn_stream_cache *prev;
    /* By their heap, those that wait for this stream alone, which may take them back. Last, those
     * that wait for it and are of no use to it before that. */
    tonn_parked_list waiting[TONN_HEAP_KINDS + 1];
    tonn_parked_list allocated[TONN_HEAP_KINDS]; /* by this stream, whatever they wait for */
    uint64_t awaited_epoch; /* the latest that any parked block has waited for */
    uint64_t first_epoch;   /* of the stream that has the stream cache now */
    /* Allocation counts. A stream that the application syncs regularly needs no fence. */
    uint64_t synced_at;
    uint64_t sync_due_at;
    uint32_t synced_tick;
    uint64_t sync_count;
    uint64_t drained_count;   /* the pool's, at its last sync */
    uint64_t undrained_syncs; /* how many more of its recent syncs found that unchanged than not */
    tonn_heap heaps[TONN_HEAP_KINDS];
} tonn_stream_cache;

struct tonn_pool;

typedef struct tonn_pool_settings {
    const char *name;         /* for messages: "device 1 (RTX 3090)" */
    const char *limit_origin; /* for messages, after the limit; may be NULL */
    uint32_t tag;             /* in every id */
    bool is_host;             /* pinned host memory */
    bool has_budget;          /* the limit is a budget, not the device's size */
    uint64_t limit_bytes;     /* at most TONN_POOL_MOST_BYTES */
    uint64_t largest_allocation_bytes;
    uint64_t alignment_bytes;
    uint64_t page_bytes;           /* 0 for slabs */
    uint64_t handle_bytes;         /* the most in a group of pages; 0 to choose by the limit */
    bool may_use_slabs;            /* `page_bytes` becomes 0 if the driver refuses the first page */
    uint64_t decay_us;             /* 0 if the cache stays until it is trimmed */
    tonn_address_map *address_map; /* where its regions are entered; may be NULL */
    size_t device_index;
    tonn_host_account *host_accounts; /* one for each tonn_memory_kind */
    /* Trims the process's other pools of the same memory, and returns whether that gave any back.
     * It waits for pending frees that could help a request of `awaited_bytes`, unless that is 0.
     * No lock is held. */
    bool (*trim_others)(struct tonn_pool *pool, uint64_t awaited_bytes);
} tonn_pool_settings;

#define TONN_POOL_MOST_BYTES ((uint64_t)1 << 45)

typedef struct tonn_pool {
    /* What the fast path touches comes first. */
    tonn_blocks blocks;
    uint64_t live_bytes;
    uint64_t live_block_bytes;  /* the same with each block's padding */
    uint64_t recent_peak_bytes; /* of live bytes, since tonn_pool_fold_peak last took it */
    uint64_t allocation_count;
    tonn_stream_cache *common;
    tonn_page_marks marks;
    uint8_t classes[TONN_HEAP_MOST_SHIFT]; /* by the highest bit of a size less one */

    tonn_budgets budgets;
    tonn_driver_link *driver;
    tonn_pool_settings settings;
    /* reserved_bytes + claimed_bytes never passes the limit. Bytes are claimed before the driver is
     * asked for them, and stay reserved until it has taken them back. */
    uint64_t reserved_bytes;
    uint64_t claimed_bytes;
    uint64_t floor_bytes; /* what the application reserved: only a trim or pressure goes below it */
    uint64_t peak_reserved_bytes;
    uint64_t released_bytes;  /* in all, so far */
    uint64_t peak_live_bytes; /* without `recent_peak_bytes` */
    bool counts_padding;      /* against the limit, so that it does not come out of a reservation */
    bool has_borrowed;        /* some class has taken memory from another's region */
    uint64_t mapped_page_count;
    unsigned unlocked_call_count; /* threads that hold blocks or claims outside the lock */

    tonn_shared_quota *quota; /* in a shared budget; NULL without one */
    tonn_trace_ring *ring;    /* for the frees of a recording; NULL without one */

    tonn_regions regions;
    tonn_stream_cache **caches; /* by timeline slot; NULL where the stream never used this pool */
    size_t cache_count;
    size_t cache_capacity;
    tonn_timeline no_work;  /* stream cache 0's */
    uint64_t collected_at;  /* the device's progress count */
    uint64_t probes_spent;  /* that found nothing finished; each request pays some back */
    uint64_t drained_count; /* syncs that left no free pending */
    uint64_t parked_bytes;

    struct {
        uint64_t peak_bytes;         /* the most that was live, of late */
        uint64_t pending_peak_bytes; /* the same with the pending frees, as growth has seen it */
        uint64_t extra_bytes; /* allowed because keeping to the usual cap cost too many calls */
        uint64_t call_debt;   /* calls made to keep to it, less a share of the allocations since */
        uint64_t call_debt_at;
        uint64_t short_at_bytes; /* where memory ran short; 0 if it has not */
        struct {
            uint64_t live_bytes; /* with the request's */
            uint64_t drained_count;
        } ways[16]; /* the latest requests for which cache made way */
        size_t way_count;
        uint64_t loop_bytes; /* what it must hold for a loop to need no driver call */
    } footprint;

    tonn_page_table *pages; /* NULL until the first is needed */
    struct {
        bool is_trying;       /* a request is after the first page, and others wait for it */
        bool was_refused;     /* by the driver, and not for lack of memory */
        bool was_short;       /* the driver had no memory for pages */
        uint64_t plain_count; /* requests served without pages, before the first page */
    } fallback;

    struct {
        uint64_t small_bytes;      /* a slab for the largest of the small requests */
        uint64_t most_small_bytes; /* halves when the driver refuses, and else doubles; 0 before */
        uint64_t least_shared_bytes;        /* of any shared slab so far; 0 before the first */
        uint64_t class_bytes[TONN_CLASSES]; /* by the class that each was made for */
        uint64_t last_bytes[TONN_CLASSES];  /* the size of the latest */
        uint64_t empty_bytes;               /* in empty large slabs */
        uint64_t at_risk_bytes; /* in large slabs that several blocks share, any of which pins it */
        uint64_t count;
        /* One slab in place of many fits changing sizes better; see slab_merge.c. */
        bool were_replaced;
        bool wants_merge;
        uint64_t trough_bytes; /* the fewest live bytes since it wanted that */
        uint64_t merged_bytes; /* the size for the next large slab; 0 for the usual */
    } slabs;

    tonn_decay decay;

    /* The thread that gives memory back, since a driver's free may wait for the whole device. */
    struct {
        tonn_os_thread *thread;
        tonn_signal wake;
        bool is_stopping;
        uint64_t left_us;       /* when it went to the driver; 0 while it is not there */
        uint64_t slow_us;       /* in the slow trips of this round so far */
        uint64_t surplus_bytes; /* of cache, for it to choose and give back */
        bool makes_way;         /* the surplus is for growth's sake, and not unused */
        tonn_region *retired;   /* slabs for it to give back */
        uint64_t retired_bytes; /* with what it is giving back now */
    } releaser;
} tonn_pool;

typedef struct tonn_pool_request {
    uint64_t bytes;     /* nonzero */
    uint64_t alignment; /* 0 for the pool's own */
    const char *label;
    tonn_budget *budget; /* NULL for none */
    tonn_memory_kind kind;
    bool dedicated;
    bool is_packed;    /* among the large blocks whatever its size, where no memory is to spare */
    bool is_uncounted; /* the library's own: in no statistic but the reserved bytes */
    bool is_staging;   /* a copy's ring, which is small and may use the host's headroom */
} tonn_pool_request;

/* These three need no lock. A pool stops before its streams go, and at its destruction no work is
 * queued. A zeroed pool is fine for both. */
bool tonn_pool_init(tonn_pool *pool, tonn_driver_link *driver, const tonn_pool_settings *settings);
void tonn_pool_stop(tonn_pool *pool);
void tonn_pool_destroy(tonn_pool *pool);

/* The stream cache of a timeline, made on first use; NULL if memory ran out. */
tonn_stream_cache *tonn_pool_cache(tonn_pool *pool, tonn_timeline *timeline);

/* The timeline passes to a new stream, which owes nothing to the buffers of the last. */
void tonn_pool_restart_cache(tonn_pool *pool, tonn_timeline *timeline);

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

static inline uint64_t tonn_pool_peak_live_bytes(const tonn_pool *pool)
{
    return pool->recent_peak_bytes > pool->peak_live_bytes ? pool->recent_peak_bytes
                                                           : pool->peak_live_bytes;
}

/* As tonn_pool_remaining, less what rounding takes where that is counted. */
uint64_t tonn_pool_unpromised(const tonn_pool *pool, uint64_t request_bytes);
tonn_obstacle tonn_pool_obstacle(const tonn_pool *pool, const tonn_pool_request *request);

/* False if no amount of freeing would let the request through. */
bool tonn_pool_could_ever_hold(const tonn_pool *pool, const tonn_pool_request *request);

/* The message and status for a request that cannot be met; `verb` is what was asked. */
tonn_status tonn_pool_refuse(tonn_pool *pool, const char *verb, const tonn_pool_request *request,
                             bool driver_refused);

/* The pages and slabs that live blocks keep from the driver, and the largest gap in those slabs. */
typedef struct tonn_pool_occupancy {
    uint64_t pinned_bytes;
    uint64_t largest_gap_bytes;
} tonn_pool_occupancy;

tonn_pool_occupancy tonn_pool_survey(const tonn_pool *pool);

/* shared.c. Raises the shared quota to cover so much more from the driver, or so much more
 * promised. Only a pool that has a shared quota can fail, as tonn_quota_raise does;
 * tonn_pool_refuse_shared then makes the message. */
tonn_status tonn_pool_raise_quota(tonn_pool *pool, uint64_t claim_bytes, uint64_t promise_bytes);
tonn_status tonn_pool_refuse_shared(tonn_pool *pool, tonn_status status, const char *verb,
                                    uint64_t bytes);
/* Lowers it to what is needed now. */
void tonn_pool_settle_quota(tonn_pool *pool);

/* Before the pool holds or has promised anything. */
void tonn_pool_lower_limit(tonn_pool *pool, uint64_t limit_bytes);

/* These may release the lock. */
/* Counts memory from elsewhere against the limits, giving cache back to make room. */
tonn_status tonn_pool_charge(tonn_pool *pool, tonn_budget *budget, uint64_t bytes);
tonn_status tonn_pool_alloc(tonn_pool *pool, tonn_stream_cache *cache,
                            const tonn_pool_request *request, tonn_ref *out);
/* On an eager timeline, the caller has stamped and fenced the free. */
tonn_status tonn_pool_free(tonn_pool *pool, tonn_stream_cache *cache, tonn_ref ref);
/* Grows the pool to `bytes` and sets its floor. After a failure it is no larger than before. */
tonn_status tonn_pool_reserve(tonn_pool *pool, uint64_t bytes, uint64_t floor_bytes);
tonn_status tonn_pool_trim(tonn_pool *pool, uint64_t keep_bytes);
/* As a trim that waits for no queued work. True if more will be idle once some has run. */
bool tonn_pool_trim_finished(tonn_pool *pool, uint64_t keep_bytes);
/* Whether its pending frees could help a request that the driver has refused. */
bool tonn_pool_is_worth_awaiting(tonn_pool *pool, uint64_t bytes);
typedef enum tonn_sync_kind {
    TONN_SYNC_BY_QUERY,
    TONN_SYNC_OF_EVENT,
    TONN_SYNC_OF_STREAM
} tonn_sync_kind;
/* After the host has waited for a timeline: takes in the frees that this finished, and gives back
 * what a one-off peak left. But for a query, it waits until that is done, though for no stream's
 * work. */
void tonn_pool_after_sync(tonn_pool *pool, const tonn_timeline *timeline, tonn_sync_kind kind);

void tonn_pool_refund(tonn_pool *pool, tonn_budget *budget, uint64_t bytes);
void tonn_pool_reset_peaks(tonn_pool *pool);
/* Forgets how much the application has needed so far, once it has asked for a trim. */
void tonn_pool_forget_demand(tonn_pool *pool);

tonn_status tonn_pool_wrap(tonn_pool *pool, tonn_driver_memory memory, uint64_t offset,
                           uint64_t bytes, tonn_ref *out);

/* The live block whose requested bytes hold `pointer`, or 0. */
tonn_ref tonn_pool_find(tonn_pool *pool, const void *pointer, bool wrapped);

/* A use is prepared before its work is queued, which can fail, and stamped after, which cannot. */
bool tonn_pool_prepare_use(tonn_pool *pool, tonn_ref ref, tonn_timeline *timeline);
void tonn_pool_stamp_use(tonn_pool *pool, tonn_ref ref, const tonn_timeline *timeline);
tonn_budget *tonn_pool_budget(const tonn_pool *pool, tonn_ref ref); /* NULL for none */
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

static inline tonn_driver_location tonn_pool_location(const tonn_pool *pool, tonn_ref ref)
{
    const tonn_region *region = tonn_pool_region(pool, ref);
    tonn_driver_location at = tonn_location_in((tonn_driver_memory){region->memory, region->base},
                                               tonn_block_at(&pool->blocks, ref)->offset);
    at.on_host = pool->settings.is_host;
    return at;
}

#endif
