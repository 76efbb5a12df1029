/* The members of a pool, for the files of core/pool. The device's lock guards them all.
 *
 * Each stream has a cache of the blocks that it freed while it was busy, which only it may reuse.
 * Once their work has run, they move to the common cache, where any stream may take them.
 * docs/architecture.md describes the rest.
 *
 * The subfolders depend one way: tables, cache, footprint, driver, pages, slabs, fit, release,
 * alloc, pause. Each uses only those before it. When one of their own functions fails, the reason
 * is in tonn_driver_message(), and the function of pool.h that called it sets the last error. */
#ifndef TONN_POOL_STATE_H
#define TONN_POOL_STATE_H

#include "base/error.h"
#include "pool/pool.h"
#include "pool/tables/page_table.h"
#include "pool/tables/region.h"
#include "ranges/heap.h"
#include "ranges/slots.h"

/* Blocks of different size classes share no page or slab, so that small ones cannot pin the space
 * of large ones. A cache has a heap for each class. */
enum {
    TONN_CLASS_LARGE = 3, /* the classes below are the small ones */
    TONN_CLASSES,
    TONN_HEAP_WHOLE = TONN_CLASSES, /* for empty large slabs, private slabs and wrapped memory */
    TONN_HEAP_KINDS
};

/* Parked blocks, roughly the earliest first. */
typedef struct tonn_parked_list {
    struct tonn_block_extra *first;
    struct tonn_block_extra *last;
    uint64_t bytes;
} tonn_parked_list;

typedef struct tonn_stream_cache {
    tonn_timeline *timeline;
    uint32_t live_owner; /* the owner of a block that this stream allocates, less its class */
    tonn_ref last_freed; /* left unmerged, in case the next request has the same size */
    /* The caches that may have pending frees form a ring with the common one. NULL outside it. */
    struct tonn_stream_cache *next;
    struct tonn_stream_cache *prev;
    /* Parked blocks that wait for this stream. Those that wait for it alone, which it may take
     * back, are listed by their heap. The last list has the rest. */
    tonn_parked_list waiting[TONN_HEAP_KINDS + 1];
    tonn_parked_list allocated[TONN_HEAP_KINDS]; /* parked blocks that this stream allocated */
    uint64_t awaited_epoch; /* the latest epoch that a parked block has waited for */
    uint64_t first_epoch;   /* of the stream that has the timeline now */
    bool is_user;           /* that stream has used the pool, or was set to allocate from it */
    /* A stream that the application syncs regularly needs no fence. The first two are values of the
     * pool's allocation count. */
    uint64_t synced_at;
    uint64_t sync_due_at;
    uint32_t synced_tick;
    uint64_t sync_count;
    uint64_t drained_count;   /* the pool's, at this stream's last sync */
    uint64_t undrained_syncs; /* +1 for each sync that finds that unchanged, else -1 */
    tonn_heap heaps[TONN_HEAP_KINDS];
} tonn_stream_cache;

enum {
    TONN_TICKS_PER_DECAY = 4,
    TONN_SAMPLED_GROWTHS = 32
};

/* A buffer for which the pool grew, and by how much. */
typedef struct tonn_growth_sample {
    uint64_t id;
    uint64_t bytes;
    uint64_t live_bytes; /* of the pool, at the first sync after the growth */
} tonn_growth_sample;

/* What a pool remembers to judge which cached memory will be used again. release/decay.c has the
 * rules. Time is counted in ticks of the releaser's thread, from 1. */
typedef struct tonn_decay {
    /* The rise and fall of the live bytes, as seen at each sync. */
    struct {
        uint64_t peak_bytes;      /* since the last sync */
        uint64_t pending_bytes;   /* grown since then, because frees were pending */
        uint64_t crest_bytes;     /* the peak since the last growth */
        uint64_t surplus_above;   /* above this, most of the last surplus has yet to go back */
        uint64_t trough_bytes;    /* the fewest live bytes at a sync since the largest fall */
        uint64_t fall_bytes;      /* the largest fall from the peak to a sync */
        uint64_t recurring_bytes; /* the largest rise that repeated an earlier one */
        uint64_t cache_bytes;     /* the cached memory that the recurring rises need */
        /* First the buffers that were live at the last sync, then the newer ones. */
        tonn_growth_sample samples[TONN_SAMPLED_GROWTHS];
        size_t sample_count;
        size_t earlier_sample_count;
    } syncs;

    uint32_t tick;
    uint32_t active_tick;      /* the last tick that saw a new allocation */
    uint64_t allocation_count; /* at that tick */
    uint64_t tick_peak_bytes;  /* of live bytes, since the last tick */
    uint32_t demand_tick;      /* the last tick with the live bytes near the footprint's peak */
    uint64_t later_peak_bytes; /* the peak since then */
    uint32_t idle_by;          /* memory idle since this tick is due to go back; 0 if none is */
    uint64_t keep_bytes;       /* but the pool keeps this much */

    uint64_t released_bytes; /* given back, and not yet regrown */
    uint32_t released_tick;  /* when that memory was last used */
    uint64_t regrown_bytes;  /* up to this size, idle memory stays for `regrown_ticks` */
    uint32_t regrown_ticks;
} tonn_decay;

struct tonn_scratch {
    tonn_budget *budget;
    uint64_t live_bytes; /* what its blocks counted for as buffers; at most `block_bytes` */
    uint64_t block_bytes;
    tonn_heap heaps[TONN_CLASSES];
    tonn_scratch *next; /* of its pool */
    tonn_scratch *next_vacant;
};

struct tonn_pool {
    /* What the fast path touches comes first. */
    tonn_blocks blocks;
    tonn_limits *limits;
    uint64_t live_bytes;
    uint64_t recent_peak_bytes; /* of live bytes, since the decay last read it */
    uint64_t allocation_count;
    tonn_stream_cache *common;
    /* The live bytes with each block's padding. Beside `live_bytes`, compilers would update the
     * pair with vector instructions, which is slower. */
    uint64_t live_block_bytes;
    tonn_page_marks marks;
    uint8_t classes[TONN_HEAP_MOST_SHIFT]; /* by the highest bit of a size less one */
    /* A hash table from a block's first address to its ref. An entry is only a hint: a later block
     * overwrites it and a free leaves it, so its reader checks the block. */
    struct {
        tonn_ref *hints;
        unsigned shift;
        tonn_ref first_hints[2]; /* the table, until a search has missed */
    } starts;

    tonn_pool *next; /* with the same limits */
    tonn_slots sites;
    tonn_slots aliases; /* of the live blocks that have some */
    tonn_driver_link *driver;
    tonn_pool_settings settings;
    /* This pool's part of the sums in `limits`. */
    uint64_t reserved_bytes;
    uint64_t claimed_bytes;
    uint64_t floor_bytes; /* what the application reserved: only a trim or pressure goes below it */
    uint64_t released_bytes; /* since it was created */
    bool has_borrowed;       /* some class has taken memory from another's region */
    uint64_t mapped_page_count;

    tonn_regions regions;
    tonn_stream_cache **caches; /* by timeline slot; NULL where the stream never used this pool */
    size_t cache_count;
    size_t cache_capacity;
    tonn_timeline no_work;  /* the common cache's timeline, in slot 0 */
    uint64_t collected_at;  /* the device's progress count at the last collection */
    uint64_t probes_spent;  /* probes that found nothing finished; each request lowers it */
    uint64_t drained_count; /* syncs that left no free pending */
    uint64_t parked_bytes;
    size_t parked_count;       /* a received or shrunk block may have a size of 0 */
    size_t freed_import_count; /* received blocks that are freed but still mapped */

    struct {
        uint64_t peak_bytes;         /* the recent peak of the live bytes */
        uint64_t pending_peak_bytes; /* the same, with the pending frees counted as live */
        uint64_t growing_peak_bytes; /* the same, of `growing_bytes` */
        uint64_t extra_bytes; /* added to the cap, because keeping to it cost too many calls */
        uint64_t call_debt;   /* calls made to keep to the cap, less a share of the allocations */
        uint64_t call_debt_at;
        uint64_t tight_raise_count; /* in place of `extra_bytes`, while the pool is tight */
        bool must_stay_tight;       /* after its last raise, live blocks pinned more than its cap */
        uint64_t short_at_bytes;    /* where memory ran short; 0 if it has not */
        struct {
            uint64_t live_bytes; /* including the request */
            uint64_t drained_count;
        } evictions[16]; /* the latest requests that caused one */
        size_t eviction_count;
        uint64_t loop_bytes; /* what it must hold for a loop to need no driver call */
    } footprint;
    uint64_t growing_bytes; /* live in the buffers that grow by pages */

    tonn_page_table *pages; /* NULL until the first is needed */
    struct {
        bool is_trying;       /* a request is trying to map the first page; others wait */
        bool was_refused;     /* the driver refused pages, and not for lack of memory */
        bool was_short;       /* the driver had no memory for pages */
        uint64_t plain_count; /* requests served without pages, before the first page */
    } fallback;

    struct {
        uint64_t small_bytes;        /* the size of a slab for the largest small requests */
        uint64_t most_small_bytes;   /* halves at each refusal, else doubles; 0 until one */
        uint64_t least_shared_bytes; /* the smallest shared slab so far; 0 before the first */
        uint64_t class_bytes[TONN_CLASSES]; /* held in the slabs made for each class */
        uint64_t last_bytes[TONN_CLASSES];  /* the size of each class's newest slab */
        uint64_t empty_bytes;               /* in empty large slabs */
        uint64_t at_risk_bytes;             /* in shared large slabs, which any one block can pin */
        uint64_t count;
        /* One slab in place of many fits changing sizes better; see slabs/merge.c. */
        bool were_replaced;
        bool wants_merge;
        uint64_t trough_bytes; /* the fewest live bytes since `wants_merge` was set */
        uint64_t merged_bytes; /* the size for the next large slab; 0 for the usual */
    } slabs;

    tonn_decay decay;

    tonn_scratch *scratches;
    tonn_scratch *vacant_scratches;
    uint32_t scratch_count;

    tonn_pool_owner owner;
    tonn_pool_phase phase;
    bool is_frozen;       /* it is pausing or resuming, so no block or page may change */
    bool is_retired;      /* its arena is destroyed */
    size_t request_count; /* allocations and resizes that have released the lock */
    struct {
        /* While it is paused, these take the place of the pool's own sums. */
        uint64_t live_bytes;
        uint64_t live_block_bytes;
        char *contents; /* NULL if they were discarded */
        uint64_t contents_bytes;
        uint64_t forgotten_bytes; /* the part of those that freed blocks have given back */
        tonn_host_account *account;
        tonn_slots places; /* of each block's bytes in `contents` */
    } paused;

    /* The thread that gives memory back, since a driver's free may wait for the whole device. */
    struct {
        tonn_os_thread *thread;
        tonn_signal wake;
        bool is_stopping;
        uint64_t step_started_us; /* 0 while it is not in a step */
        uint64_t slow_us;         /* the time that this round's slow steps have taken */
        uint64_t surplus_bytes;   /* how much cached memory it should give back */
        bool is_eviction;         /* the surplus makes up for growth, and is not merely unused */
        tonn_region *retired;     /* slabs for it to give back */
        uint64_t retired_bytes;   /* those, and what any thread is giving back now */
        tonn_region *stuck;       /* whose pages the driver would not unmap; a trim tries again */
    } releaser;
};

static inline tonn_region *tonn_pool_region(const tonn_pool *pool, tonn_ref ref)
{
    return pool->regions.items[tonn_block_at(&pool->blocks, ref)->region];
}

TONN_INLINE tonn_block *tonn_pool_block(const tonn_pool *pool, tonn_ref ref)
{
    return tonn_block_at(&pool->blocks, ref);
}

/* For a live block of a region that has an address. Its buffer starts there too, unless it has
 * margins, as no block on the fast path does. */
TONN_INLINE void *tonn_block_address(const tonn_pool *pool, const tonn_block *block)
{
    return (char *)pool->regions.items[block->region]->memory.address + block->offset;
}

TONN_INLINE tonn_ref *tonn_pool_hint(const tonn_pool *pool, const void *start)
{
    return &pool->starts.hints[tonn_hash_bits((uintptr_t)start, pool->starts.shift)];
}

/* Returns the block's address. */
TONN_INLINE void *tonn_pool_set_hint(tonn_pool *pool, tonn_ref ref)
{
    void *start = tonn_block_address(pool, tonn_pool_block(pool, ref));
    *tonn_pool_hint(pool, start) = ref;
    return start;
}

/* In a debug build, asserts that the lock is held and that the sums agree. A sum that has wrapped
 * around is larger than any limit, so it fails too. */
TONN_INLINE void tonn_pool_check(const tonn_pool *pool)
{
    tonn_assert_locked(pool->driver);
    tonn_limits_check(pool->limits);
    assert(pool->live_bytes <= pool->live_block_bytes &&
           pool->live_bytes <= pool->limits->live_bytes);
    assert(pool->live_block_bytes <= pool->reserved_bytes);
    assert(pool->reserved_bytes <= pool->limits->reserved_bytes);
}

/* How much more the pool and its siblings may take from the driver. */
static inline uint64_t tonn_pool_room(const tonn_pool *pool)
{
    return tonn_sub_or_zero(pool->limits->limit_bytes, tonn_limits_taken_bytes(pool->limits));
}

/* The usual least step of growth: a page, or a slab for small requests. */
static inline uint64_t tonn_pool_unit_bytes(const tonn_pool *pool)
{
    return pool->settings.page_bytes ? pool->settings.page_bytes : pool->slabs.small_bytes;
}

/* What the pool will hold once the driver calls in progress have ended. */
static inline uint64_t tonn_pool_held(const tonn_pool *pool)
{
    return tonn_sub_or_zero(pool->reserved_bytes + pool->claimed_bytes,
                            pool->releaser.retired_bytes);
}

static inline tonn_status tonn_pool_out_of_records(void)
{
    return TONN_DRIVER_FAIL(TONN_OUT_OF_HOST_MEMORY,
                            "the host has no memory left for the pool's records");
}

/* Releases the lock until another thread has finished a driver call. It may return early. */
static inline void tonn_pool_wait(tonn_pool *pool)
{
    tonn_signal_wait(&pool->driver->changed, &pool->driver->lock, 0);
}

#endif
