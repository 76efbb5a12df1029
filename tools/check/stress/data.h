/* The steps that write, copy and verify a buffer's bytes. None takes a sealed item. */
#ifndef STRESS_DATA_H
#define STRESS_DATA_H

#include "world.h"

/* A stream of the item's device; mostly the one that wrote it last. */
tonn_stream *data_stream(walker *self, const item *target);

/* Queues a host function that keeps the stream's later work waiting for a moment. */
void data_stall(walker *self, tonn_stream *stream);

void data_fill(walker *self, item *target, tonn_stream *stream, bool whole);
void data_write(walker *self, item *target, tonn_stream *stream);
void data_copy(walker *self, item *dst, item *src);

/* Queues the read and the comparison, so that a free can come before they run. */
void data_verify_later(walker *self, item *target, tonn_stream *stream);
void data_verify_now(walker *self, item *target, tonn_stream *stream);

/* As a kernel would: a host function compares through the device pointer, and tonn_buffer_use is
 * all that the library learns of it. Does nothing unless the device is emulated. */
void data_verify_natively(walker *self, item *target, tonn_stream *stream);

#endif
