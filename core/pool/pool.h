/* A stream-ordered pool of one device's memory, or of pinned host memory. A device can have several
 * pools, which share its limits. docs/architecture.md describes how one works.
 *
 * Every function needs the device's lock, unless it says otherwise. Where a function takes the
 * timeline of a stream, NULL means no stream: the host may use the block at once, or is done with
 * it. */
#ifndef TONN_POOL_POOL_H
#define TONN_POOL_POOL_H

#include <tonnage/arena.h>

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
    bool is_arena;
    bool has_marks;      /* the backend may guard the bytes between buffers */
    bool frees_promptly; /* giving a slab back waits for no queued work */
    uint64_t largest_allocation_bytes;
    uint64_t alignment_bytes;
    uint64_t page_bytes;           /* 0 for slabs */
    uint64_t own_page_bytes;       /* for buffers with pages of their own; 0 if it cannot remap */
    uint64_t slab_page_bytes;      /* if not 0, each slab is a range with pages of this size */
    uint64_t largest_range_bytes;  /* of a buffer or a slab; 0 if there is no limit */
    uint64_t pool_range_bytes;     /* the same for the one range of a pool that remaps */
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

/* Whether it is an arena whose buffers resume at the same addresses. */
static inline bool tonn_settings_keep_addresses(const tonn_pool_settings *settings)
{
    return settings->is_arena && (settings->page_bytes || settings->slab_page_bytes);
}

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
    uint64_t live_bytes;     /* even while it is paused */
    uint64_t contents_bytes; /* of the host's memory, while it is paused */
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

/* How far the overrun guard sees on each side of a range. */
enum {
    TONN_MARGIN_BYTES = 512
};

typedef struct tonn_pool_request {
    uint64_t bytes;
    uint64_t alignment; /* 0 for the pool's own */
    const char *label;
    tonn_budget *budget; /* NULL for none */
    tonn_memory_kind kind;
    uint64_t max_bytes; /* if nonzero, it can be resized, and `bytes` may be 0 */
    /* For a buffer that moves as it grows by `bytes`, the size of its new slab; else 0. Its block
     * counts as no allocation. */
    uint64_t move_bytes;
    bool dedicated;
    bool has_own_pages; /* it gets a mapping; else one with `max_bytes` gets a private slab */
    bool is_shareable;
    bool is_ready;      /* any stream may use it at once */
    bool is_supply;     /* it wants room but no new block, as a resume or a charge does */
    bool is_captured;   /* its stream is capturing, so no memory may be freed or unmapped for it */
    bool is_packed;     /* it goes among the large blocks whatever its size, to waste nothing */
    bool is_uncounted;  /* the library's own: in no statistic but the reserved bytes */
    bool is_staging;    /* a copy's ring, which is small and may use the host's headroom */
    bool wants_margins; /* unused bytes of its own on each side, if there is room for them */
} tonn_pool_request;

/* The memory that it needs, of which only `bytes` become live. */
static inline uint64_t tonn_request_size(const tonn_pool_request *request)
{
    return request->move_bytes ? request->move_bytes : request->bytes;
}

/* Whether it gets a region to itself. */
static inline bool tonn_request_is_alone(const tonn_pool_request *request)
{
    return request->dedicated || request->max_bytes || request->has_own_pages;
}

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
    uint64_t bytes;     /* as requested */
    uint64_t max_bytes; /* 0 unless it can be resized */
    tonn_driver_location start;
    const char *label;
    tonn_budget *budget;
    tonn_site site; /* NULL unless one was set */
    tonn_memory_kind kind;
    bool dedicated;
    bool wrapped;
    bool is_alone; /* it has a region to itself */
    bool is_shareable;
    bool is_shared; /* it was sent or received, so another process may be using it */
    bool is_received;
    bool is_read_only;
} tonn_block_info;

tonn_block_info tonn_pool_describe(const tonn_pool *pool, tonn_ref ref);
/* Its `bytes` alone, which is much quicker. */
uint64_t tonn_pool_bytes_of(const tonn_pool *pool, tonn_ref ref);
/* What lies on one side of a buffer. */
typedef struct tonn_block_side {
    uint64_t margin_bytes; /* of its own block, which nothing uses */
    uint64_t backed_bytes; /* past its block, whoever has them, that stay backed while it lives */
} tonn_block_side;
tonn_block_side tonn_pool_look_beside(const tonn_pool *pool, tonn_ref ref, bool is_after);
/* For messages: "buffer \"cache\"", or "a buffer of 2 MiB". */
typedef struct tonn_block_name {
    char text[208];
} tonn_block_name;
tonn_block_name tonn_pool_block_name(const tonn_pool *pool, tonn_ref ref);
/* 0 for a ref of 0. */
uint64_t tonn_pool_id_of(const tonn_pool *pool, tonn_ref ref);

/* These three see only blocks that have a handle. The first finds one by its id, the second by an
 * address in its requested bytes, and the third walks them, from 0 until it gives 0. */
tonn_ref tonn_pool_lookup(const tonn_pool *pool, uint64_t id);
tonn_ref tonn_pool_find(tonn_pool *pool, const void *pointer, bool wrapped);
tonn_ref tonn_pool_next_block(const tonn_pool *pool, tonn_ref ref);

/* Whether it is pausing or resuming. Its slabs may then have gone back to the driver, which may
 * have given their addresses to another pool. */
bool tonn_pool_is_frozen(const tonn_pool *pool);

/* The first returns an allocated block's address, and makes it quick to find. The second finds the
 * allocated block with a handle that starts at an address, which is not NULL. */
void *tonn_pool_note_start(tonn_pool *pool, tonn_ref ref);
tonn_ref tonn_pool_find_start(tonn_pool *pool, const void *pointer);

/* A block is held while a thread queues work on it. The fast path will not free it. It also counts
 * as held while it grows, and while its pool is pausing or resuming. */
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

/* The caller's list of the streams that use an allocated block until it is freed. The fast path
 * frees no block that has one. Walk it from index 0 until that gives NULL. Adding fails if memory
 * ran out. */
typedef struct tonn_recorded_stream {
    tonn_stream *stream;
    uint64_t generation;
} tonn_recorded_stream;

const tonn_recorded_stream *tonn_pool_recorded_stream(const tonn_pool *pool, tonn_ref ref,
                                                      size_t index);
bool tonn_pool_record_stream(tonn_pool *pool, tonn_ref ref, tonn_recorded_stream user);

/* The backend's own handle for a range of a block, made at the first request. A failure sets the
 * driver's message. A free or a pause releases a block's aliases, as does the second function. */
tonn_status tonn_pool_alias(tonn_pool *pool, tonn_ref ref, uint64_t offset, uint64_t bytes,
                            void **out);
void tonn_pool_release_aliases(tonn_pool *pool, tonn_ref ref);

/* Prepare a use before its work is queued, which can fail, and stamp it after, which cannot. */
bool tonn_pool_prepare_use(tonn_pool *pool, tonn_ref ref, tonn_timeline *timeline);
void tonn_pool_stamp_use(tonn_pool *pool, tonn_ref ref, const tonn_timeline *timeline);
/* Whether another timeline has a use that is not known to have run. */
bool tonn_pool_is_busy_elsewhere(const tonn_pool *pool, tonn_ref ref,
                                 const tonn_timeline *timeline);
/* Waits until every use has run, with the lock released meanwhile. */
tonn_status tonn_pool_await_uses(tonn_pool *pool, tonn_ref ref);

/* Resizing a block that has `max_bytes` and is not held. */

/* Whether it can have that size where it is. */
bool tonn_pool_fits_in_place(const tonn_pool *pool, tonn_ref ref, uint64_t bytes);
/* For a size that does. May release the lock. If the timeline fences every call, the caller has
 * stamped and fenced a shrink as a use. */
tonn_status tonn_pool_resize(tonn_pool *pool, tonn_timeline *timeline, tonn_ref ref,
                             uint64_t bytes);
/* Has the pool's thread give back what a shrink has left idle. May release the lock. */
void tonn_pool_release_retired(tonn_pool *pool);
/* Makes the timeline's later work wait for all the block's uses. */
tonn_status tonn_pool_follow_uses(tonn_pool *pool, tonn_timeline *timeline, tonn_ref ref);
/* A move. The block gets the private slab of `spare`, which is in the same budget, and the size
 * `bytes`. `spare` gets its old slab, and counts for no live bytes. The block is held until the
 * move ends, and then has `old_bytes` again unless the move has succeeded. */
void tonn_pool_begin_move(tonn_pool *pool, tonn_ref ref, tonn_ref spare, uint64_t bytes);
void tonn_pool_end_move(tonn_pool *pool, tonn_ref ref, tonn_ref spare, uint64_t old_bytes,
                        bool has_succeeded);

/* Sending and receiving. */

/* A block's memory, as one process describes it to another. */
typedef struct tonn_sent_memory {
    uint64_t id; /* the same in every process that holds it */
    uint64_t bytes;
    uint64_t mapped_bytes;
    bool is_read_only;
} tonn_sent_memory;

/* For a shareable block. The first makes it count as sent, and gives the plugin's number for its
 * first page; it fails with a driver message. The second undoes one call of the first. */
tonn_status tonn_pool_begin_send(tonn_pool *pool, tonn_ref ref, tonn_sent_memory *out,
                                 uint64_t *page);
void tonn_pool_cancel_send(tonn_pool *pool, tonn_ref ref);

/* Another process's memory that is mapped here, and is not yet a block. */
typedef struct tonn_mapping tonn_import;

/* Call it with no lock held. It leaves the descriptor open, and fails with a driver message. */
tonn_status tonn_import_create(const tonn_pool *pool, const tonn_sent_memory *memory,
                               int descriptor, tonn_import **out);
/* These two count it in a shared budget. The first succeeds only if a member holds it already. The
 * second otherwise claims its bytes, and may release the lock. */
bool tonn_import_join(tonn_pool *pool, tonn_import *import);
tonn_status tonn_import_claim(tonn_pool *pool, tonn_import *import);
/* Makes it a live block. */
tonn_status tonn_import_issue(tonn_pool *pool, tonn_import *import, tonn_ref *out);
/* For one that did not become a block. Releases the lock meanwhile. */
void tonn_import_destroy(tonn_pool *pool, tonn_import *import);

/* Scratch memory: blocks that were freed during a capture, and that the graph will write at each
 * launch. They stay live in their budget, and only later requests of a capture can take them. */

typedef struct tonn_scratch tonn_scratch;

/* NULL if memory ran out. `budget` may be NULL. */
tonn_scratch *tonn_scratch_create(tonn_pool *pool, tonn_budget *budget);
/* Its blocks go to the common cache. */
void tonn_scratch_destroy(tonn_pool *pool, tonn_scratch *scratch);
/* Moves all the blocks of one to another of the same budget, and destroys the first. */
void tonn_scratch_merge(tonn_pool *pool, tonn_scratch *from, tonn_scratch *to);
uint64_t tonn_scratch_live_bytes(const tonn_scratch *scratch);
/* Whether a live block could become scratch: it shares its region, and its uses have all run. */
bool tonn_scratch_admits(tonn_pool *pool, tonn_ref ref);
/* For such a block, which is in the scratch's budget and has no share. */
void tonn_scratch_put(tonn_pool *pool, tonn_scratch *scratch, tonn_ref ref);
/* Makes a live block for a request in the scratch's budget; 0 if none fits. */
tonn_ref tonn_scratch_take(tonn_pool *pool, tonn_scratch *scratch,
                           const tonn_pool_request *request);

/* Arenas. */

/* What the layers above keep with an arena's pool. Zero in any other. */
typedef struct tonn_pool_owner {
    tonn_arena *arena; /* NULL once it is destroyed */
    uint32_t number;   /* counts the arenas of its device, from 1 */
    char label[256];
    struct tonn_graph_memory *graph_memory; /* what the graphs that were captured in it share */
} tonn_pool_owner;

/* Call it before a new pool is used as an arena. False if memory ran out. */
bool tonn_pool_prepare_arena(tonn_pool *pool);
tonn_pool_owner *tonn_pool_owner_of(tonn_pool *pool);
/* "arena \"weights\"", or "arena 2". */
typedef struct tonn_arena_name {
    char text[208];
} tonn_arena_name;
tonn_arena_name tonn_pool_arena_name(const tonn_pool *pool);

typedef enum tonn_pool_phase {
    TONN_POOL_AWAKE,
    TONN_POOL_CLOSING, /* it takes no new work, and its queued work is being waited for */
    TONN_POOL_IDLE,    /* no work uses its memory */
    TONN_POOL_PAUSED   /* idle, with no memory behind its blocks and no live bytes in any sum */
} tonn_pool_phase;

tonn_pool_phase tonn_pool_phase_of(const tonn_pool *pool);
/* Between the first three. Update the fast paths into it once it has closed. */
void tonn_pool_set_phase(tonn_pool *pool, tonn_pool_phase phase);
/* TONN_PAUSED unless it is awake. Sets the last error. */
tonn_status tonn_pool_check_awake(const tonn_pool *pool, const char *caller);
/* Whether a thread is allocating or resizing in it, or queueing work on one of its blocks. */
bool tonn_pool_is_in_use(const tonn_pool *pool);
/* Waits while another thread pauses or resumes it. No block may be freed meanwhile. */
void tonn_pool_await_thaw(tonn_pool *pool);
/* Walks the timelines of the streams that have used it, from NULL until it gives NULL. */
tonn_timeline *tonn_pool_next_user(const tonn_pool *pool, const tonn_timeline *timeline);
/* Whether every free has finished. It may query the driver, and never waits. */
bool tonn_pool_collect_frees(tonn_pool *pool);
/* Walks its live blocks, with a handle or without, from 0 until it gives 0. */
tonn_ref tonn_pool_next_live(const tonn_pool *pool, tonn_ref ref);
/* What its blocks have in that budget and those inside it, even while it is paused. */
uint64_t tonn_pool_bytes_in(const tonn_pool *pool, const tonn_budget *budget);

/* The host memory that holds the contents of a context's paused pools. */
typedef struct tonn_contents_limit {
    tonn_host_account account;
    uint64_t limit_bytes;
} tonn_contents_limit;

/* Pauses an idle pool, or changes nothing. With a NULL `keep`, its contents are discarded. This and
 * resuming release the lock, and set the last error on failure. */
tonn_status tonn_pool_pause(tonn_pool *pool, tonn_contents_limit *keep);
/* After that, gives back its empty slabs. It is a call apart, so that the pause can be reported
 * before another thread gets the lock and takes the room. */
void tonn_pool_finish_pause(tonn_pool *pool);
void tonn_pool_discard_contents(tonn_pool *pool);
/* The request that resuming a paused pool amounts to. */
tonn_pool_request tonn_pool_resume_request(const tonn_pool *pool);
/* Makes a paused pool awake, or changes nothing. Discard its contents afterwards. */
tonn_status tonn_pool_resume(tonn_pool *pool);

/* Its arena is destroyed. From now on, it gives memory back as soon as that is free. */
void tonn_pool_retire(tonn_pool *pool);
/* If a retired pool holds nothing any more, this makes it as good as new and returns true. */
bool tonn_pool_reuse(tonn_pool *pool);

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
