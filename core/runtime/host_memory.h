/* Pinned host memory, and keeping it from reuse while a transfer needs it. */
#ifndef TONN_RUNTIME_HOST_MEMORY_H
#define TONN_RUNTIME_HOST_MEMORY_H

#include "runtime/objects.h"

/* Notes that work just queued on a pinned stream uses the memory at `pointer`, if that is from
 * tonn_host_alloc. Where it cannot be noted, this waits for the work. Takes locks itself. */
tonn_status tonn_host_note_use(tonn_stream *stream, const void *pointer);

/* With a handle if the bytes lie in memory that this device pinned. Takes its lock. */
tonn_driver_location tonn_host_location(tonn_device *device, const void *pointer, uint64_t bytes);

#endif
