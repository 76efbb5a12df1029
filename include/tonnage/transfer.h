/* Moving bytes. Each call is ordered on `stream` alone, which must be on the device of the buffer.
 * The buffers may be freed as soon as it returns. Zero bytes are fine.
 * A range past the end of a buffer is TONN_INVALID_ARGUMENT, and nothing is written. */
#ifndef TONNAGE_TRANSFER_H
#define TONNAGE_TRANSFER_H

#include <tonnage/status.h>

TONN_BEGIN_DECLS

/* These return once the host memory may be used. tonn_read is then as good as a sync of the stream.
 * tonn_write is not: another stream must still wait for this one. */
TONN_API tonn_status tonn_write(tonn_stream *stream, tonn_buffer dst, size_t offset,
                                const void *src, size_t bytes);
TONN_API tonn_status tonn_read(tonn_stream *stream, void *dst, tonn_buffer src, size_t offset,
                               size_t bytes);

/* These only queue the transfer: leave the host memory alone until the stream has passed it. Any
 * host memory works, but unless it is from tonn_host_alloc, CUDA and HIP may block, and may read it
 * at once. If it is of another backend's device, which lacks TONN_CAN_GATE, the call blocks until
 * the transfer has run. */
TONN_API tonn_status tonn_write_async(tonn_stream *stream, tonn_buffer dst, size_t offset,
                                      const void *src, size_t bytes);
TONN_API tonn_status tonn_read_async(tonn_stream *stream, void *dst, tonn_buffer src, size_t offset,
                                     size_t bytes);

/* Any two devices; `stream` is on either. The ranges may not overlap. Within a device, or over a
 * link between peers, the copy is only queued; but the first over a link enables it, which blocks.
 * Any other is staged through at most 8 MiB of pinned memory, and blocks only where one device's
 * stream cannot wait for the other's, as tonn_stream_wait says. */
TONN_API tonn_status tonn_copy(tonn_stream *stream, tonn_buffer dst, size_t dst_offset,
                               tonn_buffer src, size_t src_offset, size_t bytes);

/* As tonn_copy, for `row_count` rows of `row_bytes`, each a pitch after the last: a halo, or a
 * column. A pitch is at least `row_bytes`. No byte may be both read and written. */
TONN_API tonn_status tonn_copy_2d(tonn_stream *stream, tonn_buffer dst, size_t dst_offset,
                                  size_t dst_pitch, tonn_buffer src, size_t src_offset,
                                  size_t src_pitch, size_t row_bytes, size_t row_count);

/* Queues a fill with a pattern of 1, 2, 4, 8 or 16 bytes, which is copied before the call returns.
 * `offset` and `bytes` must be multiples of its size. */
TONN_API tonn_status tonn_fill(tonn_stream *stream, tonn_buffer dst, size_t offset,
                               const void *pattern, size_t pattern_bytes, size_t bytes);

TONN_END_DECLS

#endif
