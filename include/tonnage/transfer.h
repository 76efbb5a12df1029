/* Transfers, copies and fills. Each is ordered only on `stream`, which must be on the buffer's
 * device. You may free the buffers as soon as the call returns. A size of 0 is allowed. If a range
 * goes past the end of a buffer, the call writes nothing and returns TONN_INVALID_ARGUMENT. */
#ifndef TONNAGE_TRANSFER_H
#define TONNAGE_TRANSFER_H

#include <tonnage/status.h>

TONN_BEGIN_DECLS

/* These return when you can use the host memory again. tonn_read also acts as a sync of the stream.
 * tonn_write does not, so another stream must still wait for this one before it uses the data. */
TONN_API tonn_status tonn_write(tonn_stream *stream, tonn_buffer dst, size_t offset,
                                const void *src, size_t bytes);
TONN_API tonn_status tonn_read(tonn_stream *stream, void *dst, tonn_buffer src, size_t offset,
                               size_t bytes);

/* These only queue the transfer, so do not touch the host memory until it has run.
 *
 * Any host memory works. If it is not from tonn_host_alloc, CUDA and HIP may block, and may read it
 * immediately. If it was allocated for a device of another backend, and that device lacks
 * TONN_CAN_GATE, the call blocks until the transfer has run. */
TONN_API tonn_status tonn_write_async(tonn_stream *stream, tonn_buffer dst, size_t offset,
                                      const void *src, size_t bytes);
TONN_API tonn_status tonn_read_async(tonn_stream *stream, void *dst, tonn_buffer src, size_t offset,
                                     size_t bytes);

/* Copies between buffers on any two devices. `stream` may be on either of them. The ranges must not
 * overlap.
 *
 * Within a device, or between peers, the copy is only queued. The first copy over a peer link
 * blocks while it enables that link. Any other copy is staged through at most 8 MiB of pinned
 * memory, and blocks only if one device's stream cannot wait for the other's; see
 * tonn_stream_wait. */
TONN_API tonn_status tonn_copy(tonn_stream *stream, tonn_buffer dst, size_t dst_offset,
                               tonn_buffer src, size_t src_offset, size_t bytes);

/* Like tonn_copy, for `row_count` rows of `row_bytes` each, such as a halo or a matrix column. A
 * pitch is the distance from the start of one row to the start of the next, and is at least
 * `row_bytes`. No byte may be both read and written. */
TONN_API tonn_status tonn_copy_2d(tonn_stream *stream, tonn_buffer dst, size_t dst_offset,
                                  size_t dst_pitch, tonn_buffer src, size_t src_offset,
                                  size_t src_pitch, size_t row_bytes, size_t row_count);

/* Queues a fill with a pattern of 1, 2, 4, 8 or 16 bytes. The pattern is copied before the call
 * returns. `offset` and `bytes` must be multiples of the pattern's size. */
TONN_API tonn_status tonn_fill(tonn_stream *stream, tonn_buffer dst, size_t offset,
                               const void *pattern, size_t pattern_bytes, size_t bytes);

TONN_END_DECLS

#endif
