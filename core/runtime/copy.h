/* Copies between buffers. A plain one is a copy of one row. */
#ifndef TONN_RUNTIME_COPY_H
#define TONN_RUNTIME_COPY_H

#include "runtime/operation.h"

enum {
    TONN_DST,
    TONN_SRC
};

typedef struct tonn_copy_shape {
    const char *caller;
    tonn_site site;
    tonn_access sides[2]; /* each from its first row's start to its last one's end */
    uint64_t pitches[2];
    uint64_t row_bytes;
    uint64_t row_count;
} tonn_copy_shape;

/* For an operation's `queue`. After a failure, none of the rows is still queued. */
tonn_status tonn_queue_rows(const tonn_backend *backend, tonn_driver_stream *stream,
                            tonn_driver_location dst, tonn_driver_location src, uint64_t row_bytes,
                            uint64_t row_count);

/* staged_copy.c. The shape is checked, and `streams` has one for each side: the caller's, which is
 * pinned and on side `own`, and its proxy. */
tonn_status tonn_copy_staged(const tonn_copy_shape *shape, tonn_stream *streams[2], int own);

#endif
