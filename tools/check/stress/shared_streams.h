/* Streams that any thread may destroy while others use them. A call on one either completes, or
 * gives TONN_STALE_HANDLE and does nothing. */
#ifndef STRESS_SHARED_STREAMS_H
#define STRESS_SHARED_STREAMS_H

#include "world.h"

/* The library reuses a destroyed stream's handle for a later stream, where a stale call would
 * succeed. So every stream of a run is created here, at a time when no thread holds such a handle.
 */
tonn_stream *stream_create(world *shared, const model *device);

/* Makes a few calls on a shared stream, with an old buffer or a new one. */
void shared_stream_use(walker *self);

/* Does nothing if the device has none now. */
void shared_stream_destroy(world *shared, const model *device);

#endif
