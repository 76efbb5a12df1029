/* The steps that write, copy and verify a buffer's bytes. None takes a free-only item. */
#ifndef STRESS_DATA_H
#define STRESS_DATA_H

#include "world.h"

/* A stream of the item's device; mostly the one that wrote it last. */
tonn_stream *data_stream(walker *self, const item *target);

/* Queues a host function that keeps the stream's later work waiting for a moment. */
void data_stall(walker *self, tonn_stream *stream);

/* For a fresh managed buffer: the host writes both its ends at once, outside any stream. */
void data_write_from_host(walker *self, item *target);

/* `whole` leaves out the middle of a very large buffer. */
void data_fill(walker *self, item *target, tonn_stream *stream, bool whole);
/* Fills to the end of the buffer. The caller must order the streams. */
void data_fill_from(walker *self, item *target, tonn_stream *stream, size_t offset);
void data_write(walker *self, item *target, tonn_stream *stream);
void data_copy(walker *self, item *dst, item *src);

/* Queues the read and the comparison, so that a free can come before they run. */
void data_verify_later(walker *self, item *target, tonn_stream *stream);
void data_verify_now(walker *self, item *target, tonn_stream *stream);

/* As a kernel would: a host function compares through the device pointer, and the library learns
 * of it only through tonn_buffer_use. Does nothing unless the host can reach the buffer. */
void data_verify_natively(walker *self, item *target, tonn_stream *stream);

/* For a stream that may have been destroyed. Each is one call on it, whose status it returns. The
 * caller must order the streams. */
tonn_status data_try_stall(walker *self, tonn_stream *stream);
tonn_status data_try_fill(walker *self, item *target, tonn_stream *stream);
tonn_status data_try_copy(walker *self, item *dst, const item *src, tonn_stream *stream);
tonn_status data_try_verify(walker *self, const item *target, tonn_stream *stream);

#endif
