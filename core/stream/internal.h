/* What the files of this folder share. */
#ifndef TONN_STREAM_INTERNAL_H
#define TONN_STREAM_INTERNAL_H

#include "stream/stream.h"

/* Call when the host has waited for work. Unless that has failed already, this reports a misuse of
 * memory that an emulated device has seen, and sets the driver's message. */
static inline tonn_status tonn_report_misuse(const tonn_device *device, tonn_status earlier)
{
    const tonn_driver_link *driver = &device->driver;
    return earlier == TONN_OK && driver->backend->device_report
               ? driver->backend->device_report(driver->device)
               : earlier;
}

/* What tonn_stream_from_native finds a stream by. `id` is from the backend's stream_identify. */
typedef struct tonn_native_key {
    void *handle;
    uint64_t id;
    uint32_t flags;
} tonn_native_key;

/* The members of a stream that only this folder sees. Its device's lock guards them too. */
typedef struct tonn_stream_internal {
    size_t pin_count;
    size_t native_pin_count; /* of those pins, the ones that may still use the native stream */
    bool is_among_fast;
    tonn_stream *next_fast;
    tonn_stream *next_in_budget;
    tonn_stream *prev_in_budget;
    tonn_stream *next_destroyed;
    tonn_stream *principal; /* the stream whose proxy it is, or NULL */
    tonn_stream *first_proxy;
    tonn_stream *next_proxy;
    tonn_native_key key;
    uint64_t named_at; /* the device's naming count when it was last found by that; 0 if not kept */
    tonn_stream *next_kept;
    tonn_outcome *_Atomic outcome; /* of all its work; changes under the context's outcome_lock */
    /* Guarded by the relay's lock. */
    struct tonn_relay_item *first_gate;
    struct tonn_relay_item *last_gate;
    tonn_stream *next_gated;
} tonn_stream_internal;

struct tonn_event {
    tonn_device *device; /* never changes */
    tonn_fence *fence;   /* NULL once destroyed */
    tonn_outcome *outcome;
    tonn_event *next_of_device;
    tonn_event *next_destroyed;
};

typedef struct tonn_stream_queue {
    tonn_stream *first;
    tonn_stream *last;
    size_t count;
} tonn_stream_queue;

/* Guarded by the device's lock. */
typedef struct tonn_device_streams {
    _Alignas(64) tonn_stream **slots; /* by timeline slot, less one */
    size_t count;
    size_t capacity;
    tonn_stream *fast;          /* all whose fast path is open, and perhaps others */
    tonn_stream_queue draining; /* destroyed, with work that may not have run */
    tonn_stream_queue vacant;
    tonn_stream **kept; /* a hash table by their keys; NULL until the first */
    size_t kept_count;
    uint64_t naming_count;
    tonn_event *events;
    tonn_event *destroyed_events; /* the earliest first */
    tonn_event *last_destroyed_event;
    size_t destroyed_event_count;
    /* Guarded by the context's outcome_lock instead. */
    tonn_outcome *outcomes;
    bool keeps_failure_for_close;
} tonn_device_streams;

/* The thread that opens each gate once the work that it waits for has run. */
typedef struct tonn_relay {
    tonn_lock lock;
    tonn_signal changed;
    tonn_os_thread *thread; /* NULL until the first gate */
    tonn_stream *gated;
    bool stopping;
} tonn_relay;

/* A queue of the native waits whose events may yet fail. Its lock comes before any device's. */
typedef struct tonn_native_waits {
    tonn_lock lock;
    struct tonn_native_wait *first;
    struct tonn_native_wait *last;
    size_t count;
} tonn_native_waits;

typedef struct tonn_context_streams {
    tonn_relay relay;
    tonn_native_waits native_waits;
    tonn_lock outcome_lock; /* guards every outcome and the count; no other is taken under it */
    uint64_t failure_count;
    tonn_device_streams devices[];
} tonn_context_streams;

/* access.c. Needs the lock. A failure sets the driver's message. */
tonn_status tonn_loan_ask_driver(tonn_stream *stream, uint64_t *capture_id);

/* slots.c */

/* Where one of the application's streams came from. Zero is a default stream's. */
typedef struct tonn_stream_origin {
    tonn_site site;
    void *lent_handle;
    bool is_promised; /* lent with TONN_LEND_CHECKED */
} tonn_stream_origin;

/* These take the lock, and need the driver's device to be open. A proxy has no origin. The second
 * takes over `native`, even if it fails. */
tonn_status tonn_stream_open(tonn_device *device, const tonn_stream_origin *origin,
                             tonn_stream **out);
tonn_status tonn_stream_adopt(tonn_device *device, tonn_driver_stream *native,
                              tonn_stream_kind kind, const tonn_stream_origin *origin,
                              tonn_stream **out);
/* Sets `is_native`, and the device's count. Needs the lock. */
void tonn_stream_set_native(tonn_stream *stream, bool is_native);
/* Closes it to the application. Needs the lock. */
void tonn_stream_start_draining(tonn_stream *stream);
void tonn_stream_destroy_native(const tonn_driver_link *driver, tonn_driver_stream *native,
                                tonn_stream_kind kind);

/* kept.c. These need the lock. */

/* NULL if none has that key. */
tonn_stream *tonn_kept_find(tonn_device_streams *all, tonn_native_key key);
/* False if memory ran out. */
bool tonn_kept_add(tonn_device_streams *all, tonn_native_key key, tonn_stream *stream);
/* Does nothing if the stream is not kept. */
void tonn_kept_remove(tonn_stream *stream);
/* Removes one for the caller to destroy, if there are too many. Else it returns NULL. */
tonn_stream *tonn_kept_take_oldest(const tonn_device_streams *all);

/* sync.c. At close. Returns `earlier` if that is a failure, and else the first of its own. */
tonn_status tonn_device_finish_streams(tonn_device *device, tonn_status earlier);

/* point.c. These take the device's lock, and are for a point with a fence. A failure sets the
 * driver's message, and not the last error. */

/* Declares a point that is released at the end of its scope, where no device's lock may be held. */
#define TONN_SCOPED_POINT TONN_CLEANUP(tonn_point_release) tonn_point

tonn_status tonn_point_query(const tonn_point *point, bool *done);
tonn_status tonn_point_await(const tonn_point *point);
/* The same point, with no outcome. */
tonn_point tonn_point_copy_fence(const tonn_point *point);
/* Whether the work before it has ended, well or not. If it failed, so does `wait`. */
bool tonn_point_has_ended(const tonn_point *point, tonn_outcome *wait);

/* event.c. Gives the caller the event's point, to release, unless it is NULL or destroyed. */
tonn_status tonn_event_hold(tonn_event *event, const char *caller, tonn_point *out);

/* relay.c */

/* The waiter is pinned, and the point has a fence. A failure sets the driver's message. */
tonn_status tonn_relay_add(tonn_relay *relay, tonn_stream *waiter, const tonn_point *point);
/* Returns once every gate is open. */
void tonn_relay_stop(tonn_relay *relay);

/* native_waits.c. Hold no device's lock. */

/* After a pinned stream was made to wait for the point's fence. False if memory ran out. */
bool tonn_native_waits_add(tonn_stream *waiter, const tonn_point *point);
/* Call it once the host has seen the work behind an outcome run. It settles the waits that the
 * outcome depends on. NULL is fine. */
void tonn_native_waits_settle(tonn_context *context, tonn_outcome *outcome);
/* At close, before any stream goes. */
void tonn_native_waits_destroy(tonn_context *context);

#endif
