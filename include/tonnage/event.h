/* Events. An event marks a point in a stream that you can wait for or time. Unlike a CUDA event, it
 * is recorded only once, when it is created. */
#ifndef TONNAGE_EVENT_H
#define TONNAGE_EVENT_H

#include <tonnage/status.h>

TONN_BEGIN_DECLS

/* Creates an event that completes when the work that is queued on the stream now has run. You must
 * destroy it. It stays valid after the stream is destroyed. */
TONN_API tonn_status tonn_event_record(tonn_stream *stream, tonn_event **out);

/* Destroys an event without waiting for it. Waits that are already queued, or that other threads
 * are blocked in, still work. `event` may be NULL. */
TONN_API tonn_status tonn_event_destroy(tonn_event *event);

/* tonn_event_query never blocks, and tonn_event_sync blocks until the event is done. Once either
 * has seen it done, later calls on any stream are ordered after it.
 *
 * Like tonn_stream_sync, both return an error if work before the event failed. They do so every
 * time, and the stream's own sync still reports it too. If the failure was that of an emulated
 * kernel, or of another stream's work, the query sets `done` even though it returns an error. */
TONN_API tonn_status tonn_event_query(tonn_event *event, bool *done);
TONN_API tonn_status tonn_event_sync(tonn_event *event);

/* Like tonn_stream_wait, but waits for the work before `event`. */
TONN_API tonn_status tonn_stream_wait_event(tonn_stream *waiter, tonn_event *event);

/* Waits for both events, which must be on the same device, and returns the time between them. It is
 * negative if `end` came first. Errors: TONN_UNSUPPORTED if the driver has no working clock. */
TONN_API tonn_status tonn_event_elapsed_ms(tonn_event *start, tonn_event *end, double *out);

TONN_END_DECLS

#endif
