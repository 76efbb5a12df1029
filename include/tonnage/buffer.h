/* Buffers: device memory, allocated and freed in stream order. */
#ifndef TONNAGE_BUFFER_H
#define TONNAGE_BUFFER_H

#include <tonnage/status.h>

TONN_BEGIN_DECLS

typedef enum tonn_memory_kind {
    TONN_MEMORY_DEVICE = 0,
    /* The host can use the pointer too. Such a buffer is always dedicated. Needs
     * TONN_CAN_MANAGE. */
    TONN_MEMORY_MANAGED = 1
} tonn_memory_kind;

typedef struct tonn_alloc_options {
    size_t struct_size;
    const char *label;   /* for messages and traces; copied; at most 1,023 bytes */
    size_t alignment;    /* a power of two up to 1 GiB; never less than the device's own */
    const char *budget;  /* a named budget to charge, instead of the stream's */
    uint64_t timeout_ms; /* how long to wait for room; UINT64_MAX waits forever */
    uint32_t kind;       /* a tonn_memory_kind */
    uint32_t dedicated;  /* if nonzero, it gets its own driver allocation, at offset 0 */
    /* If nonzero, tonn_buffer_resize can make it any size up to this. It gets whole pages of its
     * own, and a handle even if its size is 0. Needs TONN_CAN_KEEP_ADDRESSES, or `may_move`. */
    uint64_t max_bytes;
    /* If nonzero, tonn_buffer_send can give it to another process. It gets whole pages of its own,
     * and cannot have `max_bytes`. Needs TONN_CAN_SEND. */
    uint32_t shareable;
    /* If nonzero, then on a device that cannot grow it in place, growing it may copy it to another
     * address. Its handle stays the same. */
    uint32_t may_move;
    /* If nonzero, any stream may use it at once, with no wait for the one that allocated it. When
     * memory is nearly full, the call then waits on the host. It cannot be made during a capture.
     */
    uint64_t ready;
    /* An arena of the stream's device to allocate in, instead of the stream's. Threads that share a
     * stream can each name their own. The rules of tonn_stream_set_arena apply. */
    tonn_arena *arena;
} tonn_alloc_options;

/* Allocates a buffer, which you must free. You may use it on `stream` at once, and on another
 * stream after that stream has waited for this one. Its contents are undefined. A size of 0 gives
 * the zero buffer.
 *
 * The call, or the stream, may have to wait in these cases:
 * - When memory is nearly full, it may wait for the work that is queued on any freed buffer.
 * - When the stream is far ahead of the streams that use its buffers, it may wait for their work on
 *   the buffers that it allocated earlier.
 * - When a remapping pool grows, it may wait for all the device's work, because CUDA's and HIP's
 *   mapping calls can. Allocations from the cache continue meanwhile.
 *
 * Errors: TONN_OVER_BUDGET, TONN_OUT_OF_MEMORY. */
TONN_API tonn_status tonn_alloc(tonn_stream *stream, size_t bytes, tonn_buffer *out);

/* Like tonn_alloc, with options. `options` may be NULL.
 *
 * Allocations with a timeout are served first come, first served, among those that are waiting for
 * room in the same budget. One without a timeout never queues, so it may overtake them. One that
 * could never fit fails at once. The timeout limits only the wait for memory to be freed, and not a
 * wait for queued work.
 *
 * Errors: TONN_TIMEOUT; TONN_CLOSED if the context closes during the wait; TONN_UNSUPPORTED for a
 * capability or a kind of memory that the device lacks, or for a dedicated, growing or shareable
 * buffer with more than the device's alignment, since its pointer comes straight from the
 * driver. */
TONN_API tonn_status tonn_alloc_with(tonn_stream *stream, size_t bytes,
                                     const tonn_alloc_options *options, tonn_buffer *out);

/* Frees a buffer in the order of `stream`, which may be any stream of the context. The memory is
 * reused only after the work that is queued on `stream` now, and every use that tonnage knows of,
 * has run. Freeing the zero buffer does nothing.
 *
 * On another device's stream, the call may block as tonn_stream_wait does. A dedicated buffer
 * returns to the driver once its work has run. If that work has already run, the call may block,
 * because a driver's free can wait for the whole device. Errors: TONN_STALE_HANDLE. */
TONN_API tonn_status tonn_free(tonn_stream *stream, tonn_buffer buffer);

/* Changes the size of a buffer that was allocated with `max_bytes`, in the order of `stream`, which
 * must be on its device. It keeps its handle, its contents up to the smaller size and, unless it
 * has to move, its pointer. Only the new size counts as live.
 *
 * Growing gets all the bytes or none, like tonn_alloc. Their contents are undefined. You may use
 * them on `stream` at once, and on another stream after that has waited for this one. If the buffer
 * moves, that goes for all its bytes. Shrinking never waits for queued work: the pages go back once
 * the work on the buffer has run.
 *
 * Errors: TONN_OVER_BUDGET; TONN_OUT_OF_MEMORY; TONN_UNSUPPORTED during a capture, or if it would
 * shrink or move a buffer that is exported or that a graph uses. */
TONN_API tonn_status tonn_buffer_resize(tonn_stream *stream, tonn_buffer buffer, size_t bytes);

/* Creates a buffer for memory that you own. `memory` is a device pointer or, on OpenCL, a cl_mem of
 * the device's context. The buffer does not count in any statistic or budget. tonn_free releases
 * only the handle, and you must keep the memory valid until the work on it has run.
 *
 * On Vulkan, pass a VkBuffer of the device's VkDevice that transfers may read and write. The new
 * buffer then has no pointer. An address works only if it lies in tonnage's own memory. */
TONN_API tonn_status tonn_buffer_wrap(tonn_device *device, void *memory, size_t offset,
                                      size_t bytes, tonn_buffer *out);

/* Tells the pool that work which you have already queued on the native stream uses the buffer, so
 * that it is safe to free the buffer on another stream. `stream` must be on the buffer's device. */
TONN_API tonn_status tonn_buffer_use(tonn_stream *stream, tonn_buffer buffer);

/* Returns what a kernel takes for `bytes` of a buffer from `offset` on, or for all the rest if
 * `bytes` is 0. That is a device pointer or, on OpenCL, a cl_mem that starts at that byte. An empty
 * range gives NULL.
 *
 * The library owns the cl_mem, and gives the same one if you ask again. Use it until the buffer is
 * freed or resized, or its arena is paused or offered; work that is queued by then still runs. It
 * is usually a sub-buffer, which clCreateSubBuffer cannot divide, so ask here for each part.
 *
 * Errors: TONN_PAUSED; on OpenCL, TONN_INVALID_ARGUMENT if the device cannot start a cl_mem at
 * `offset`. In an allocated buffer it can at any multiple of its `alignment_bytes`. */
TONN_API tonn_status tonn_buffer_native(tonn_context *context, tonn_buffer buffer, size_t offset,
                                        size_t bytes, void **out);

/* Unless a buffer is dedicated, other buffers share its `memory`. So give an OpenCL kernel `offset`
 * too, or else the cl_mem from tonn_buffer_native. */
typedef struct tonn_buffer_info {
    size_t struct_size;
    tonn_device *device;
    const char *label; /* NULL if it has none; valid until the buffer is freed */
    void *pointer;     /* its device pointer; NULL without TONN_CAN_POINT */
    void *memory;      /* the allocation that contains it: a base pointer, cl_mem or VkBuffer */
    uint64_t offset;   /* in `memory` */
    uint64_t bytes;    /* as requested */
    uint32_t kind;     /* a tonn_memory_kind */
    uint16_t dedicated;
    uint16_t wrapped;
    uint64_t max_bytes; /* 0 unless it can be resized */
    uint16_t shareable; /* tonn_buffer_send can send it */
    uint16_t received;  /* it came from tonn_buffer_receive */
    uint32_t read_only; /* it was received as that */
} tonn_buffer_info;

/* For the zero buffer, the whole description is zero. */
TONN_API tonn_status tonn_buffer_describe(tonn_context *context, tonn_buffer buffer,
                                          tonn_buffer_info *out);

/* Finds the live buffer that contains a device pointer, and the pointer's offset in it. `offset`
 * may be NULL. If both an allocated and a wrapped buffer contain it, the allocated one is returned.
 * Errors: TONN_STALE_HANDLE if there is no such buffer. */
TONN_API tonn_status tonn_buffer_find(tonn_context *context, const void *pointer, tonn_buffer *out,
                                      size_t *offset);

TONN_END_DECLS

#endif
