/* Streams, events and waits.
 *
 * A stream lives in a slot of its device. Destroying it does not wait: it drains, and then its
 * slot, with its timeline and its cached blocks, passes to a later stream. Slots and events stay
 * allocated until their context closes, and are reused late, so that a call on a destroyed one is
 * an error and not a crash. */
#ifndef TONN_STREAM_STREAM_H
#define TONN_STREAM_STREAM_H

#include "base/unwind.h"
#include "lifetime/lifetime.h"
#include "observe/observe.h"
#include "pressure/pressure.h"
#include "stream/outcome.h"

typedef enum tonn_stream_kind {
    TONN_STREAM_OWN,
    TONN_STREAM_STEADY, /* lent with TONN_LEND_STEADY */
    TONN_STREAM_LENT    /* it may be another thread's, or be capturing, so each call asks first */
} tonn_stream_kind;

/* Guarded by its device's lock, unless a member says otherwise. */
struct tonn_stream {
    tonn_device *device; /* never changes */
    tonn_fast_path fast; /* into the pool that it allocates from */
    tonn_budget *budget; /* that its allocations count in; may be NULL */
    tonn_timeline timeline;
    bool is_open;     /* to the application, so never for a proxy */
    bool is_recorded; /* it has been passed to tonn_record_stream */
    bool is_native;   /* it is open, and the application has its native handle */
    _Atomic tonn_stream_kind kind;
    uint64_t generation; /* counts the streams that have had this slot */
    uint64_t peer_epoch; /* of its last work over a peer link */
    tonn_observed_stream observed;
    tonn_stream_graphs graphs;
    tonn_waiter *waiters; /* the requests on it that wait for room */
    /* Its last round-robin turn. The device keeps that of a default stream. */
    _Atomic uint64_t turn;
    struct tonn_stream_internal *internal; /* never changes */
};

/* access.c: what a call does before it uses a stream. */

static inline tonn_status tonn_stream_refuse_stale(const char *caller)
{
    return TONN_FAIL(TONN_STALE_HANDLE, "%s: the stream was destroyed", caller);
}

/* Takes the device's lock, unless the stream is NULL, destroyed, or lent and not to be used now. */
tonn_status tonn_stream_lock(tonn_stream *stream, const char *caller);
/* The same, but it asks nothing of a lent stream's driver. */
tonn_status tonn_stream_lock_if_open(tonn_stream *stream, const char *caller);

/* Whether the stream that a call began on is still open, after the call released the lock with no
 * pin. Needs the lock. */
static inline tonn_status tonn_stream_recheck(const tonn_stream *stream, uint64_t generation,
                                              const char *caller)
{
    return stream->is_open && stream->generation == generation ? TONN_OK
                                                               : tonn_stream_refuse_stale(caller);
}

/* These are for an open stream that fences every call, and need the lock. They ask the driver
 * whether this thread may use it now, and may release the lock. The first refuses a capture, and
 * the second only one that has failed. For a free, even that is no failure, and nor is a driver
 * that has unloaded. */
tonn_status tonn_loan_check(tonn_stream *stream, const char *caller);
tonn_status tonn_loan_check_capturable(tonn_stream *stream, const char *caller, tonn_capture *out);
tonn_status tonn_loan_check_free(tonn_stream *stream, tonn_capture *out);
tonn_status tonn_loan_refuse_capture(const char *caller);

/* A pin keeps a stream usable while a call has released the device's lock. A call pins its stream
 * once, before its first effect. If another thread then destroys the stream, the slot, the native
 * stream and the proxies stay until the last pin has gone. A lender may destroy its native stream
 * as soon as the loan ends, so ending a loan waits for the pins that may still use that.
 *
 * Zero pins nothing. */
typedef struct tonn_pin {
    tonn_stream *stream;
    bool uses_native;
} tonn_pin;

/* Declares a pin that is released at the end of its scope, where no device's lock may be held. */
#define TONN_SCOPED_PIN TONN_CLEANUP(tonn_pin_release) tonn_pin

/* Fails as tonn_stream_lock does. */
tonn_status tonn_stream_pin(tonn_stream *stream, const char *caller, tonn_pin *out);
/* The same for a call that a graph can capture. */
tonn_status tonn_stream_pin_capturable(tonn_stream *stream, const char *caller,
                                       tonn_capture *capture, tonn_pin *out);
/* Says that the call has no more use for the native stream. Do so before a long wait, and before
 * running a callback that may destroy the stream. */
void tonn_pin_drop_native(tonn_pin *pin);
void tonn_pin_release(tonn_pin *pin);

/* The same three, with the lock held. The stream is open, or pinned already. */
tonn_pin tonn_stream_pin_locked(tonn_stream *stream);
void tonn_pin_drop_native_locked(tonn_pin *pin);
void tonn_pin_release_locked(tonn_pin *pin);

/* slots.c. These need the lock. */

/* These open or shut the fast path, after a change to what it depends on. The second visits only
 * the streams whose path is open; any other opens its own at its next call. */
void tonn_stream_update_fast_path(tonn_stream *stream);
void tonn_streams_update_fast_path(tonn_device *device);
/* Makes the stream a user of any pool of its device, and gives a fast path that is valid until the
 * lock is released. False if memory ran out. */
bool tonn_stream_path_into(tonn_stream *stream, tonn_pool *pool, tonn_fast_path *out);
/* `budget` may be NULL. */
void tonn_stream_join_budget(tonn_stream *stream, tonn_budget *budget);
/* Frees the slots of drained streams for reuse. May release the lock. */
void tonn_streams_reap(tonn_device *device);

/* pools.c. These need the lock. */

/* The first sets the pool that a stream allocates from, and returns false if memory ran out. The
 * second sets the device's own for every stream that has this one. */
bool tonn_stream_join_pool(tonn_stream *stream, tonn_pool *pool);
void tonn_streams_leave_pool(tonn_device *device, const tonn_pool *pool);

typedef struct tonn_idle_wait {
    const char *verb; /* "pause" */
    const char *caller;
    tonn_site site;
    uint64_t deadline_us; /* UINT64_MAX for none */
} tonn_idle_wait;

/* Waits for all the work of each stream that has used a closing pool, with the lock released. */
tonn_status tonn_streams_await_pool(tonn_pool *pool, const tonn_idle_wait *wait);

/* The rest take locks themselves. */

/* open.c. A device is listed with no call to its driver, and opens on first use. */
tonn_status tonn_device_open(tonn_device *device);

/* create.c. The stream that stands in for a pinned one on another device, made on first use. The
 * pin covers it too. */
tonn_status tonn_stream_proxy(tonn_stream *stream, tonn_device *device, tonn_stream **out);

/* sync.c */

/* tonn_stream_sync, as a part of the public function `caller`. */
tonn_status tonn_stream_sync_at(tonn_stream *stream, const char *caller, tonn_site site);
/* The same as the last step of a call, which may not use the native stream afterwards. The checker
 * does not hear of the second, so the application may not rely on it. */
tonn_status tonn_stream_sync_pinned(tonn_pin *pin, const char *caller, tonn_site site);
tonn_status tonn_stream_finish(tonn_pin *pin);
/* Waits for a pinned stream, and leaves any failure of its work for a sync to report. */
tonn_status tonn_stream_drain(tonn_stream *stream);
/* Waits for all the work of a device that uses a peer link. A failure sets the driver's message. */
tonn_status tonn_streams_await_peer_work(tonn_device *device);

/* point.c */

/* A point in a stream, for the host or another stream to wait for. It outlives the stream, and
 * holds a reference to what it names. Zero has nothing before it. */
typedef struct tonn_point {
    tonn_device *device;
    tonn_fence *fence; /* NULL if all the work before it is known to have run */
    tonn_outcome *outcome;
} tonn_point;

/* The point after what a pinned stream holds now. */
tonn_status tonn_point_record(tonn_stream *stream, tonn_point *out);
/* Leaves it zero. */
void tonn_point_release(tonn_point *point);

/* wait.c. The library's own waits, between pinned streams. The checker does not hear of them. */
tonn_status tonn_stream_follow(tonn_stream *waiter, tonn_stream *other);
tonn_status tonn_stream_follow_point(tonn_stream *waiter, const tonn_point *point);

/* context.c: the streams and events of a whole context. */

/* Sets the `streams` of the context, which is freed with `free`, and of its devices. False if
 * memory ran out. */
bool tonn_streams_create(tonn_context *context);
/* At close. Waits for all their work, and returns its first failure. */
tonn_status tonn_streams_finish(tonn_context *context);
void tonn_streams_destroy(tonn_context *context);

#endif
