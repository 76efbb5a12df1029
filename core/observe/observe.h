/* The one interface to all that observes a context: the race checker, the recorder, the log with
 * its report of leaks, and injected faults. The rooms above report events here, and do not know who
 * listens. Each call does nothing if nobody does.
 *
 * Only allocations and frees are frequent enough to skip the call: a device's `is_observed` says
 * whether those must be reported. Only the guard's margins change which block a request gets. */
#ifndef TONN_OBSERVE_OBSERVE_H
#define TONN_OBSERVE_OBSERVE_H

#include "device/device.h"
#include "observe/finding.h"

/* Contexts and devices. */

/* With none of them started. NULL if memory ran out; free it with `free`. */
struct tonn_observers *tonn_observers_create(size_t device_count);
/* Starts those that the options ask for, once the devices are listed. */
tonn_status tonn_observers_start(tonn_context *context);
/* Once the devices have stopped. Reports leaks. Returns `earlier` if that is a failure. */
tonn_status tonn_observers_stop(tonn_context *context, tonn_site site, tonn_status earlier);

/* These need the device's lock. */
tonn_status tonn_on_device_open(tonn_device *device);
/* `verb` starts the line in a trace: "trim", "charge", "limit". `budget` may be NULL. */
void tonn_on_change(const tonn_device *device, const char *verb, uint64_t bytes,
                    const tonn_budget *budget);
void tonn_on_budget_removal(const tonn_device *device, const tonn_budget *budget);

/* What a check that was asked for has to leave out. */
typedef enum tonn_unchecked {
    TONN_UNCHECKED_EMULATOR_KEYS,
    TONN_UNCHECKED_DELAY,
    TONN_UNCHECKED_LENT,
    TONN_UNCHECKED_NATIVE,
    TONN_UNCHECKED_CAPTURE,
    TONN_UNCHECKED_OLD_WORK,
    TONN_UNCHECKED_UPLOADS,
    TONN_UNCHECKED_POISON,
    TONN_UNCHECKED_NO_MARGIN,
    TONN_UNCHECKED_BUSY_RANGE,
    TONN_UNCHECKED_GUARD,
    TONN_UNCHECKED_COUNT
} tonn_unchecked;

/* The first takes no lock, and may be called on any thread. The second gives a notice for each kind
 * that is new; hold no lock. */
void tonn_note_unchecked(tonn_context *context, tonn_unchecked kind);
void tonn_report_unchecked(tonn_context *context);

/* Streams. */

/* A stream, as the observers know it. */
typedef struct tonn_observed_stream {
    tonn_device *device;
    tonn_timeline *timeline;
    /* The checker knows only the application's streams, so a proxy has no actor. Nor has an opaque
     * stream, which the application can also order through its driver. */
    tonn_actor *_Atomic actor;
    atomic_bool is_opaque;
    bool is_promised; /* its native stream was lent with TONN_LEND_CHECKED */
} tonn_observed_stream;

/* These five need the device's lock, and the first two return false if memory ran out. The first
 * is for a new slot, and the second for each of the application's streams that gets the slot.
 * `same` is a judged stream with the same native one, or NULL. A default stream has no site. */
bool tonn_on_stream_slot(tonn_observed_stream *stream, tonn_device *device,
                         tonn_timeline *timeline);
bool tonn_on_stream_open(tonn_observed_stream *stream, bool is_lent, bool is_promised,
                         const tonn_observed_stream *same, tonn_site site);
/* The promise that came with `loan` holds for this earlier handle on the same native stream. */
void tonn_on_stream_promised(tonn_observed_stream *stream, const tonn_observed_stream *loan);
void tonn_on_stream_close(tonn_observed_stream *stream);
/* The application is getting its native handle. */
void tonn_on_stream_exposed(tonn_observed_stream *stream);

/* Take a mark before a wait for the stream or a sync of it. The caller frees its entries. */
tonn_clock tonn_observed_mark(tonn_observed_stream *stream);
/* The same before a wait for the work on one buffer. */
tonn_clock tonn_observed_buffer_mark(tonn_context *context, tonn_buffer buffer);
/* These pass on `status`, that of the wait or the sync. Hold no lock for the second, which may find
 * a race. */
tonn_status tonn_on_wait(tonn_observed_stream *waiter, const tonn_clock *mark, tonn_status status);
tonn_status tonn_on_sync(tonn_context *context, const tonn_clock *mark, const char *caller,
                         tonn_site site, tonn_status status);

/* Memory. These need the device's lock, unless they say otherwise. */

/* Before an allocation. It fails if fault.allocation names this one. May release the lock. */
tonn_status tonn_on_request(tonn_device *device, const tonn_pool_request *request, tonn_site site);
void tonn_on_refusal(const tonn_observed_stream *stream, tonn_pool *pool,
                     const tonn_pool_request *request);
/* If the checker finds that the block is still in use, this frees it and fails. It then releases
 * the lock meanwhile. */
tonn_status tonn_on_alloc(tonn_observed_stream *stream, tonn_pool *pool, tonn_ref ref,
                          const tonn_pool_request *request, const char *caller, tonn_site site);
/* The host has waited for all the work on the pool's buffers. That includes the work of destroyed
 * streams and of other devices' streams, of which it could take no mark. */
void tonn_on_pool_idle(tonn_pool *pool);
void tonn_on_wrap(tonn_pool *pool, tonn_ref ref, tonn_site site);
void tonn_on_receive(tonn_pool *pool, tonn_ref ref, tonn_site site);

/* A free has three moments, which a graph or an export can draw apart: it takes its place in a
 * stream, its handle ends, and its block returns to the pool. The second needs no lock. */
void tonn_on_free(tonn_observed_stream *stream, tonn_pool *pool, tonn_ref ref, tonn_site site);
void tonn_on_handle_end(tonn_context *context, tonn_buffer buffer, tonn_site site);
void tonn_on_block_return(const tonn_device *device, const tonn_timeline *timeline, uint64_t id);

/* A resize. Call the first just before a block shrinks, and the second once it has other memory and
 * before its contents are copied there. The third is for after any change of size. */
void tonn_on_shrink_request(tonn_observed_stream *stream, tonn_pool *pool, tonn_ref ref,
                            uint64_t bytes, tonn_site site);
void tonn_on_move(tonn_observed_stream *stream, tonn_pool *pool, tonn_ref ref, tonn_site site);
void tonn_on_resize(tonn_observed_stream *stream, tonn_pool *pool, tonn_ref ref, uint64_t old_bytes,
                    tonn_site site);
void tonn_on_resize_refusal(const tonn_observed_stream *stream, uint64_t id, uint64_t bytes);

/* The live bytes that graphs keep as scratch memory have risen or fallen. `budget` may be NULL. */
void tonn_on_scratch(tonn_pool *pool, const tonn_budget *budget, int64_t bytes);

typedef enum tonn_arena_event {
    TONN_ON_ARENA_CREATE,
    TONN_ON_ARENA_DESTROY,
    TONN_ON_ARENA_PAUSE,
    TONN_ON_ARENA_DISCARD, /* a pause that keeps no contents */
    TONN_ON_ARENA_OFFER,
    TONN_ON_ARENA_YIELD, /* a pause of an offered arena, for a request that needs its room */
    TONN_ON_ARENA_RESUME,
    TONN_ON_ARENA_REFUSAL /* of a resume */
} tonn_arena_event;

void tonn_on_arena(tonn_pool *pool, tonn_arena_event event);

void tonn_on_host_alloc(tonn_device *device, tonn_ref ref, tonn_site site);
/* Before pinned memory is freed in a stream's order, or with NULL in the host's. It fails if that
 * races with a transfer. Hold no lock. */
tonn_status tonn_on_host_free_request(tonn_device *device, const tonn_observed_stream *stream,
                                      const void *pointer, const char *caller, tonn_site site);
void tonn_on_host_free(tonn_device *device, tonn_ref ref);

/* Work. */

/* A range of a buffer that work touches. */
typedef struct tonn_access {
    tonn_buffer buffer;
    uint64_t offset;
    uint64_t bytes;
    uint64_t mode; /* TONN_READS and TONN_WRITES; 0 if the application does not say */
    /* If it touches only rows of the range; else 0. */
    uint64_t row_bytes;
    uint64_t pitch;
    /* Filled in as the work is queued. */
    tonn_pool *pool; /* NULL for the zero buffer */
    tonn_ref ref;
    tonn_driver_location start;
    tonn_byte_access extent; /* the addresses of the whole buffer; none if it is wrapped */
} tonn_access;

static inline tonn_byte_access tonn_extent_of(const tonn_block_info *block)
{
    return block->start.address && !block->wrapped
               ? tonn_byte_access_of((uintptr_t)block->start.address, block->bytes, true)
               : (tonn_byte_access){0};
}

typedef struct tonn_observed_work {
    const char *call;
    const char *label;
    tonn_site site;
    const tonn_access *accesses;
    size_t access_count;
    tonn_byte_access host; /* by address; of no bytes if there is none */
    bool outlives_call;    /* its use of host memory does */
    bool is_captured;
    bool runs_host_code; /* which may do anything to host memory */
    /* Set by tonn_on_work. */
    tonn_actor *actor;
    uint64_t judged_at;
} tonn_observed_work;

/* Before and after the application's work is queued, in however many pieces. The first returns
 * false for a race, which tonn_report_finding then turns into an error. Hold no lock. */
bool tonn_on_work(tonn_observed_stream *stream, tonn_observed_work *work, tonn_finding *out);
void tonn_on_work_queued(tonn_context *context, const tonn_observed_work *work);
/* After each piece that a driver was given. Needs the device's lock. */
void tonn_on_driver_work(tonn_observed_stream *stream, const tonn_observed_work *work);

/* Errors that say more when someone observes. */

/* TONN_RACE, unless nothing was found. Hold no lock. */
tonn_status tonn_report_finding(tonn_context *context, const tonn_finding *finding);
/* For a kernel that was given a buffer out of its device's reach. It adds to the last error, which
 * says so, and returns the status. Hold no lock. */
tonn_status tonn_report_out_of_reach(tonn_device *device, tonn_buffer buffer, const char *label,
                                     tonn_site site);
void tonn_explain_stale_buffer(tonn_context *context, tonn_buffer buffer, const char *caller);
tonn_site_text tonn_name_site(tonn_context *context, tonn_site site);

static inline tonn_status tonn_refuse_stale_buffer(tonn_context *context, tonn_buffer buffer,
                                                   const char *caller)
{
    tonn_explain_stale_buffer(context, buffer, caller);
    return TONN_STALE_HANDLE;
}

#endif
