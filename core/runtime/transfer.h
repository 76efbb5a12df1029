/* Copies between devices, and the legs of a staged one. All take locks themselves. */
#ifndef TONN_RUNTIME_TRANSFER_H
#define TONN_RUNTIME_TRANSFER_H

#include "runtime/operation.h"

/* These two return once the host memory may be used. */
tonn_status tonn_transfer_write(tonn_stream *stream, tonn_access dst, const void *src,
                                const char *caller);
tonn_status tonn_transfer_read(tonn_stream *stream, void *dst, tonn_access src, const char *caller);

/* Between two devices. */
tonn_status tonn_copy_across(tonn_stream *stream, tonn_access dst, tonn_access src);
/* The ranges are checked, and `proxy` stands in for `stream` on the other device. */
tonn_status tonn_copy_staged(tonn_stream *stream, tonn_stream *proxy, tonn_access dst,
                             tonn_access src, bool dst_is_here);

#endif
