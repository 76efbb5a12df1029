/* The legs of a staged copy, and the copy itself. All take locks themselves. */
#ifndef TONN_RUNTIME_TRANSFER_H
#define TONN_RUNTIME_TRANSFER_H

#include "runtime/operation.h"

/* These two return once the host memory may be used. */
tonn_status tonn_transfer_write(tonn_stream *stream, tonn_access dst, const void *src,
                                const char *caller);
tonn_status tonn_transfer_read(tonn_stream *stream, void *dst, tonn_access src, const char *caller);

/* A copy between buffers of two devices. */
tonn_status tonn_copy_staged(tonn_stream *stream, tonn_access dst, tonn_access src);

#endif
