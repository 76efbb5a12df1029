/* The members of a pool, for the pool's own files.
 *
 * A free block whose work has run is in stream cache 0, the common one, where any stream may take
 * it. A stream's own stream cache holds only what that stream freed while it was busy, and so may
 * reuse before anyone else. docs/architecture.md has the whole story. */
#ifndef TONN_POOL_STATE_H
#define TONN_POOL_STATE_H

#include "pool/decay.h"
#include "pool/page_table.h"
#include "pool/pool.h"
#include "pool/region.h"
#include "ranges/heap.h"
#include "ranges/slots.h"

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

struct tonn_pool {
    /* What the fast path touches comes first. */
    tonn_blocks blocks;
    tonn_limits *limits;
    uint64_t live_bytes;
    uint64_t live_block_bytes;  /* the same with each block's padding */
    uint64_t recent_peak_bytes; /* of live bytes, since tonn_pool_fold_peak last took it */
    uint64_t allocation_count;
    tonn_stream_cache *common;
    tonn_page_marks marks;
    uint8_t classes[TONN_HEAP_MOST_SHIFT]; /* by the highest bit of a size less one */

    tonn_pool *next; /* with the same limits */
    tonn_slots sites;
    tonn_driver_link *driver;
    tonn_pool_settings settings;
    /* Its parts of the figures in its limits. */
    uint64_t reserved_bytes;
    uint64_t claimed_bytes;
    uint64_t floor_bytes; /* what the application reserved: only a trim or pressure goes below it */
    uint64_t released_bytes; /* in all, so far */
    bool has_borrowed;       /* some class has taken memory from another's region */
    uint64_t mapped_page_count;
    unsigned unlocked_call_count; /* threads that hold blocks or claims outside the lock */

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
};

static inline tonn_region *tonn_pool_region(const tonn_pool *pool, tonn_ref ref)
{
    return pool->regions.items[tonn_block_at(&pool->blocks, ref)->region];
}

#endif
