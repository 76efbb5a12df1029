/* Frees made while a lent stream captures a graph. The block stays live, under no handle, until
 * the graph is gone and the stream's work from before the capture has been fenced, which cannot be
 * done during it. All but the last function need the device's lock. */
#ifndef TONN_RUNTIME_DEFERRED_H
#define TONN_RUNTIME_DEFERRED_H

#include "runtime/objects.h"

tonn_status tonn_deferred_add(tonn_stream *stream, tonn_ref ref);

/* These may release the lock meanwhile. */
void tonn_deferred_after_capture(tonn_stream *stream);
/* Takes the frees that waited for a loan to end, from the stream's `unwatched_frees`. */
void tonn_deferred_after_loan(tonn_device *device, struct tonn_deferred *frees);
/* Frees the blocks whose graphs have gone. */
void tonn_deferred_collect(tonn_device *device);

/* At close, before the streams go. */
void tonn_deferred_destroy(tonn_device *device);

#endif
