/* Pooled pinned host memory, for fast asynchronous transfers with one device. */
#ifndef TONNAGE_HOST_MEMORY_H
#define TONNAGE_HOST_MEMORY_H

#include <tonnage/status.h>

TONN_BEGIN_DECLS

/* The host may use it at once. It is aligned to 256 bytes; zero bytes give NULL. A caller far ahead
 * of the device waits here for the transfers queued on memory that it has freed. Errors:
 * TONN_OUT_OF_HOST_MEMORY. */
TONN_API tonn_status tonn_host_alloc(tonn_device *device, size_t bytes, void **out);

/* Does not wait: the memory is reused only after the transfers that the library queued on it, with
 * any device. NULL is fine. TONN_STALE_HANDLE unless `pointer` is a live result of tonn_host_alloc
 * on this device. */
TONN_API tonn_status tonn_host_free(tonn_device *device, void *pointer);

TONN_END_DECLS

#endif
