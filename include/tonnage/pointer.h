/* Allocating and freeing by device pointer, for code that keeps no handles, such as a framework's
 * allocator hook. These need TONN_CAN_POINT, and give TONN_UNSUPPORTED without it.
 *
 * Each allocation is an ordinary buffer. tonn_buffer_find gives its handle, and tonn_buffer_native
 * gives the pointer of one from tonn_alloc_with. */
#ifndef TONNAGE_POINTER_H
#define TONNAGE_POINTER_H

#include <tonnage/status.h>

TONN_BEGIN_DECLS

/* Like tonn_alloc. A size of 0 gives NULL. */
TONN_API tonn_status tonn_malloc(tonn_stream *stream, size_t bytes, void **out);

/* For a caller that has no stream: any stream may use the memory at once, as after cudaMalloc. It
 * is allocated with `ready` on the device's default stream, which gives it its budget and arena.
 * Unlike cudaFree, no free waits for the whole device. So free it on a stream that is ordered after
 * its work, or on any once that work has run. */
TONN_API tonn_status tonn_malloc_ready(tonn_device *device, size_t bytes, void **out);

/* Like tonn_free, for the first byte of any buffer that is not wrapped. Freeing NULL does nothing.
 * Errors: TONN_STALE_HANDLE if no such buffer holds the address; TONN_INVALID_ARGUMENT if it is not
 * the buffer's first. */
TONN_API tonn_status tonn_free_pointer(tonn_stream *stream, void *pointer);

/* Says that `stream` uses the buffer that holds `pointer`, as PyTorch's record_stream does. When it
 * is freed, its memory is reused only after all the work that `stream` has by then. So, unlike
 * tonn_buffer_use, this also covers the work that you queue afterwards. NULL does nothing.
 *
 * The stream may be of any device. If it is lent, the free counts as a call on it, unless you have
 * destroyed it: the native stream must still exist, and a per-thread stream must be the freeing
 * thread's. Errors: TONN_STALE_HANDLE. */
TONN_API tonn_status tonn_record_stream(tonn_stream *stream, const void *pointer);

TONN_END_DECLS

#endif
