/* A stream's life. Destroying one does not wait: it drains, and then its slot, with its timeline
 * and its stream cache of free blocks, passes to a later stream. */
#ifndef TONN_RUNTIME_STREAM_H
#define TONN_RUNTIME_STREAM_H

#include "runtime/pin.h"

static inline tonn_status tonn_stream_refuse_stale(const char *caller)
{
    return TONN_FAIL(TONN_STALE_HANDLE, "%s: the stream was destroyed", caller);
}

/* Takes the device's lock, unless the stream is NULL, destroyed, or lent and not to be used now. */
tonn_status tonn_stream_lock(tonn_stream *stream, const char *caller);

/* The same, but it asks nothing of a lent stream's driver. */
tonn_status tonn_stream_lock_if_open(tonn_stream *stream, const char *caller);

/* For a call that released the lock with no pin, having had no effect yet: whether the stream that
 * it began on is still open. Needs the lock. */
static inline tonn_status tonn_stream_recheck(const tonn_stream *stream, uint64_t generation,
                                              const char *caller)
{
    return stream->is_open && stream->generation == generation ? TONN_OK
                                                               : tonn_stream_refuse_stale(caller);
}

/* Open or shut the fast paths, after a change to what they depend on. They need the lock. The
 * second visits only the streams whose paths are open: each other opens its own at its next call.
 */
void tonn_stream_update_fast_path(tonn_stream *stream);
void tonn_streams_update_fast_path(tonn_device *device);

/* Needs the lock. `budget` may be NULL. */
void tonn_stream_join_budget(tonn_stream *stream, tonn_budget *budget);

/* Of a stream that the application will have; NULL for a proxy. Zero is a default stream's. */
typedef struct tonn_stream_origin {
    tonn_site site;
    void *lent_handle;
} tonn_stream_origin;

/* These take locks themselves. The first two need the driver's device to be open. */
tonn_status tonn_stream_open(tonn_device *device, const tonn_stream_origin *origin,
                             tonn_stream **out);
/* Takes over `native`, even if it fails. */
tonn_status tonn_stream_adopt(tonn_device *device, tonn_driver_stream *native,
                              tonn_stream_kind kind, const tonn_stream_origin *origin,
                              tonn_stream **out);
/* The stream that stands in for a pinned one on another device, made on first use. The pin covers
 * it too. */
tonn_status tonn_stream_proxy(tonn_stream *stream, tonn_device *device, tonn_stream **out);

/* tonn_stream_sync, for the application's call `caller`. */
tonn_status tonn_stream_sync_at(tonn_stream *stream, const char *caller, tonn_site site);
/* The same as the last step of a call, which may not use the native stream afterwards. The second
 * gives the application no order to rely on. */
tonn_status tonn_stream_sync_pinned(tonn_pin *pin, const char *caller, tonn_site site);
tonn_status tonn_stream_finish(tonn_pin *pin);
/* Waits for a pinned stream, and leaves its outcome for a sync to report. */
tonn_status tonn_stream_drain(tonn_stream *stream);

/* Frees drained streams for reuse. Needs the lock, and releases it meanwhile. */
void tonn_streams_reap(tonn_device *device);

/* At close. The first returns `earlier` if that is a failure, and else its own first. */
tonn_status tonn_streams_finish(tonn_device *device, tonn_status earlier);
void tonn_streams_destroy(tonn_device *device);

#endif
