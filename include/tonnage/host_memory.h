/* Pooled pinned host memory, for fast asynchronous transfers with one device. */
#ifndef TONNAGE_HOST_MEMORY_H
#define TONNAGE_HOST_MEMORY_H

#include <tonnage/status.h>

TONN_BEGIN_DECLS

/* It is the caller's to free, and the host may use it at once. It is aligned to 256 bytes; zero
 * bytes give NULL. A caller far ahead of the device waits here for the transfers queued on memory
 * that it has freed. Errors: TONN_OUT_OF_HOST_MEMORY. */
TONN_API tonn_status tonn_host_alloc(tonn_device *device, size_t bytes, void **out);

/* For memory whose transfers the host has waited for. NULL is fine. Errors: TONN_STALE_HANDLE
 * unless `pointer` is a live result of tonn_host_alloc on this device; TONN_RACE if the checker
 * sees that it is too early. */
TONN_API tonn_status tonn_host_free(tonn_device *device, void *pointer);

/* The same in stream order, on any stream of the context: the memory is reused only after what
 * `stream` holds now, which must cover its transfers. With another device's memory it may block as
 * tonn_stream_wait does. */
TONN_API tonn_status tonn_host_free_async(tonn_stream *stream, void *pointer);

TONN_END_DECLS

#endif
