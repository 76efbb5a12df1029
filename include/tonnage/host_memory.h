/* Pooled pinned host memory, for fast asynchronous transfers with one device. */
#ifndef TONNAGE_HOST_MEMORY_H
#define TONNAGE_HOST_MEMORY_H

#include <tonnage/status.h>

TONN_BEGIN_DECLS

/* Allocates pinned memory, which you must free and may use at once. It is aligned to 256 bytes, and
 * a size of 0 gives NULL. If the host is far ahead of the device, the call waits for the transfers
 * that are queued on pinned memory that you have freed. Errors: TONN_OUT_OF_HOST_MEMORY. */
TONN_API tonn_status tonn_host_alloc(tonn_device *device, size_t bytes, void **out);

/* Frees pinned memory whose transfers you have already waited for. `pointer` may be NULL. Errors:
 * TONN_STALE_HANDLE unless `pointer` is a live result of tonn_host_alloc on this device; TONN_RACE
 * if the race checker sees a transfer that you have not waited for. */
TONN_API tonn_status tonn_host_free(tonn_device *device, void *pointer);

/* Frees pinned memory in the order of `stream`, which may be any stream of the context. The memory
 * is reused only after the work that is queued on `stream` now, so its transfers must be ordered
 * before that point. If the memory belongs to another device, the call may block as
 * tonn_stream_wait does. */
TONN_API tonn_status tonn_host_free_async(tonn_stream *stream, void *pointer);

TONN_END_DECLS

#endif
