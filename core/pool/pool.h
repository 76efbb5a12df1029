/* A stream-ordered pool of one device's memory, or of pinned host memory. A device can have several
 * pools, which share its limits. docs/architecture.md describes how one works.
 *
 * Every function needs the device's lock, unless it says otherwise. Where a function takes the
 * timeline of a stream, NULL means no stream: the host may use the block at once, or is done with
 * it. */
#ifndef TONN_POOL_POOL_H
#define TONN_POOL_POOL_H

#include "limits/limits.h"
#include "ranges/address_map.h"
#include "ranges/blocks.h"
#include "timeline/timeline.h"

typedef struct tonn_pool tonn_pool;

/* A timeline's slot is at most this. */
enum {
    TONN_MOST_TIMELINES = TONN_OWNER_CACHE_MASK
};

typedef struct tonn_pool_settings {
    tonn_device *device; /* the pool never looks inside it */
    const char *name;    /* for messages: "device 1 (RTX 3090)" */
    uint32_t tag;        /* in the id of every block */
    bool is_host;        /* pinned host memory */
    uint64_t largest_allocation_bytes;
    uint64_t alignment_bytes;
    uint64_t page_bytes;           /* 0 for slabs */
    uint64_t handle_bytes;         /* the most in a group of pages; 0 to choose by the limit */
    bool may_use_slabs;            /* `page_bytes` becomes 0 if the driver refuses the first page */
    uint64_t decay_us;             /* 0 if the cache stays until it is trimmed */
    tonn_address_map *address_map; /* where its regions are entered, under `device_index` */
    size_t device_index;
    tonn_host_account *host_accounts; /* one for each tonn_memory_kind */
    /* Called with no lock held, when the driver has refused. It trims the process's other pools of
     * the same memory, and returns whether that gave any back. Unless `awaited_bytes` is 0, it
     * waits for pending frees that could help a request of that size. */
    bool (*trim_others)(tonn_pool *pool, uint64_t awaited_bytes);
    /* Called under the lock, after the pool's thread has given memory back. May be NULL. */
    void (*on_release)(tonn_device *device);
} tonn_pool_settings;

/* Creating and destroying. */

/* NULL if memory ran out. It adds the pool to `limits`, so it needs the lock once other threads can
 * see those. */
tonn_pool *tonn_pool_create(tonn_driver_link *driver, tonn_limits *limits,
                            const tonn_pool_settings *settings);
/* These need no lock, and are for the close of its device. Stop a pool before its streams go, and
 * destroy it once no work is queued. */
void tonn_pool_stop(tonn_pool *pool);
void tonn_pool_destroy(tonn_pool *pool);
/* Call it with no lock held, once a backend has opened a device. At exit, the pools' threads then
 * stop before that backend's driver unloads. False if memory ran out. */
bool tonn_pools_prepare_for_exit(const tonn_backend *backend);

/* The next pool with the same limits, or NULL. Such pools are called siblings. */
tonn_pool *tonn_pool_next(const tonn_pool *pool);
/* Only `page_bytes` ever changes, so the rest can be read with no lock. */
const tonn_pool_settings *tonn_pool_settings_of(const tonn_pool *pool);
/* Call it after lowering the limit, which is allowed only while the pool is empty and nothing is
 * set aside. */
void tonn_pool_configure(tonn_pool *pool);

typedef struct tonn_pool_usage {
    uint64_t reserved_bytes;
    uint64_t released_bytes; /* since it was created */
    uint64_t mapped_page_count;
    bool were_pages_refused; /* by the driver, so it uses slabs */
    bool is_calling_driver;  /* it or a sibling has memory in a driver call, unseen by trims */
} tonn_pool_usage;

tonn_pool_usage tonn_pool_usage_of(const tonn_pool *pool);

typedef struct tonn_pool_occupancy {
    uint64_t pinned_bytes;      /* the pages and slabs that live blocks keep from the driver */
    uint64_t largest_gap_bytes; /* in those slabs */
} tonn_pool_occupancy;

tonn_pool_occupancy tonn_pool_survey(const tonn_pool *pool);

/* Allocating and freeing. */

typedef struct tonn_pool_request {
    uint64_t bytes;     /* nonzero */
    uint64_t alignment; /* 0 for the pool's own */
    const char *label;
    tonn_budget *budget; /* NULL for none */
    tonn_memory_kind kind;
    bool dedicated;
    bool is_packed;    /* it goes among the large blocks whatever its size, to waste nothing */
    bool is_uncounted; /* the library's own: in no statistic but the reserved bytes */
    bool is_staging;   /* a copy's ring, which is small and may use the host's headroom */
} tonn_pool_request;

/* The budget or limit that the live bytes would exceed with this request, if any. */
tonn_obstacle tonn_pool_obstacle(const tonn_pool *pool, const tonn_pool_request *request);
/* False if no amount of freeing would let the request through. */
bool tonn_pool_could_ever_hold(const tonn_pool *pool, const tonn_pool_request *request);

/* May release the lock. */
tonn_status tonn_pool_alloc(tonn_pool *pool, tonn_timeline *timeline,
                            const tonn_pool_request *request, tonn_ref *out);
/* Makes a live block of the application's own memory. */
tonn_status tonn_pool_wrap(tonn_pool *pool, tonn_driver_memory memory, uint64_t offset,
                           uint64_t bytes, tonn_ref *out);
/* Once this has succeeded, tonn_pool_free cannot fail while the lock is held. */
tonn_status tonn_pool_prepare_free(tonn_pool *pool, tonn_timeline *timeline, tonn_ref ref);
/* May release the lock. If the timeline fences every call, the caller has stamped and fenced the
 * free. */
tonn_status tonn_pool_free(tonn_pool *pool, tonn_timeline *timeline, tonn_ref ref);

/* What a stream needs to call the functions of pool/fast.h. */
typedef struct tonn_fast_path {
    tonn_pool *pool;
    /* The rest is the pool's. Shutting the path sets the last two so that every check fails. */
    struct tonn_stream_cache *cache;
    uint64_t most_bytes;
    uint32_t owner;
} tonn_fast_path;

/* The path starts closed. False if memory ran out. */
bool tonn_fast_path_init(tonn_fast_path *path, tonn_pool *pool, tonn_timeline *timeline);
void tonn_fast_path_set_open(tonn_fast_path *path, bool is_open);
/* The timeline passes to a new stream, which is not ordered after the buffers of the last. */
void tonn_pool_restart_timeline(tonn_pool *pool, tonn_timeline *timeline);

/* Live blocks. A ref names one until it is freed, and 0 names none. */

typedef struct tonn_block_info {
    uint64_t id;
    uint64_t bytes; /* as requested */
    tonn_driver_location start;
    const char *label;
    tonn_budget *budget;
    tonn_site site; /* NULL unless one was set */
    tonn_memory_kind kind;
    bool dedicated;
    bool wrapped;
} tonn_block_info;

tonn_block_info tonn_pool_describe(const tonn_pool *pool, tonn_ref ref);
/* 0 for a ref of 0. */
uint64_t tonn_pool_id_of(const tonn_pool *pool, tonn_ref ref);

/* These three see only blocks that have a handle. The first finds one by its id, the second by an
 * address in its requested bytes, and the third walks them, from 0 until it gives 0. */
tonn_ref tonn_pool_lookup(const tonn_pool *pool, uint64_t id);
tonn_ref tonn_pool_find(tonn_pool *pool, const void *pointer, bool wrapped);
tonn_ref tonn_pool_next_block(const tonn_pool *pool, tonn_ref ref);

/* A block is held while a thread queues work on it. The fast path will not free it. */
void tonn_pool_set_held(tonn_pool *pool, tonn_ref ref, bool is_held);
bool tonn_pool_is_held(const tonn_pool *pool, tonn_ref ref);
/* A block can outlive its handle, as while a graph or another library uses it. */
void tonn_pool_set_has_handle(tonn_pool *pool, tonn_ref ref, bool has_handle);
/* Where it was allocated. If memory runs out, it has no site. */
void tonn_pool_set_site(tonn_pool *pool, tonn_ref ref, tonn_site site);

/* The caller's record of a block that another library shares, or NULL. A wrapped block has its uses
 * recorded only while it has one. Setting one fails if memory ran out; clearing cannot. */
struct tonn_share *tonn_pool_share(const tonn_pool *pool, tonn_ref ref);
bool tonn_pool_set_share(tonn_pool *pool, tonn_ref ref, struct tonn_share *share);

/* Prepare a use before its work is queued, which can fail, and stamp it after, which cannot. */
bool tonn_pool_prepare_use(tonn_pool *pool, tonn_ref ref, tonn_timeline *timeline);
void tonn_pool_stamp_use(tonn_pool *pool, tonn_ref ref, const tonn_timeline *timeline);
/* Waits until every use has run, with the lock released meanwhile. */
tonn_status tonn_pool_await_uses(tonn_pool *pool, tonn_ref ref);

/* Growing and shrinking. These may release the lock. */

/* Grows the pool to `bytes`. Only a trim or a refusal will take it below `floor_bytes`. After a
 * failure it is no larger than before. */
tonn_status tonn_pool_reserve(tonn_pool *pool, uint64_t bytes, uint64_t floor_bytes);
/* What it may keep, if all the pools of its limits together are to keep `total_bytes`. */
uint64_t tonn_pool_keep_bytes(const tonn_pool *pool, uint64_t total_bytes);
tonn_status tonn_pool_trim(tonn_pool *pool, uint64_t keep_bytes);
/* Trims all the pools of its limits, until they hold `total_bytes` together. The siblings' idle
 * memory goes first, so that no wait for queued work is made while some is left. */
tonn_status tonn_pools_trim(tonn_pool *pool, uint64_t total_bytes);
/* A trim that waits for no queued work. True if more will be idle once some has run. */
bool tonn_pool_trim_finished(tonn_pool *pool, uint64_t keep_bytes);
/* Whether its pending frees could help a request that the driver has refused. */
bool tonn_pool_is_worth_awaiting(tonn_pool *pool, uint64_t bytes);
/* Forgets the peaks that decide how much it caches. Call it when the application trims. */
void tonn_pool_forget_demand(tonn_pool *pool);

typedef enum tonn_sync_kind {
    TONN_SYNC_BY_QUERY,
    TONN_SYNC_OF_EVENT,
    TONN_SYNC_OF_STREAM
} tonn_sync_kind;

/* Call it after the host has waited for a timeline. It collects the frees that have now finished,
 * and gives back the memory that a one-off peak left. Except after a query, it waits until the
 * driver has that memory, though never for a stream's work. */
void tonn_pool_after_sync(tonn_pool *pool, const tonn_timeline *timeline, tonn_sync_kind kind);

/* Bytes that count against the limits but are not blocks. Any pool with those limits will do. */

/* Counts memory from elsewhere, giving cache back to make room. May release the lock. */
tonn_status tonn_pool_charge(tonn_pool *pool, tonn_budget *budget, uint64_t bytes);
void tonn_pool_refund(tonn_pool *pool, tonn_budget *budget, uint64_t bytes);
/* Whether a budget's reservation may rise to `bytes`. If so, the shared quota now covers it. */
tonn_status tonn_pool_admit_reservation(tonn_pool *pool, tonn_budget *budget, uint64_t bytes);
/* Lowers the shared quota to what is needed now. */
void tonn_pool_settle_quota(tonn_pool *pool);

#endif
