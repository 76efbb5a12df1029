/* Buffers: allocating, freeing, describing, wrapping and exporting them. These take locks
 * themselves, and are for the public functions that are made of others. `caller` names that
 * function in messages. */
#ifndef TONN_BUFFER_BUFFER_H
#define TONN_BUFFER_BUFFER_H

#include "stream/stream.h"

/* As tonn_alloc_with. */
tonn_status tonn_alloc_at(tonn_stream *stream, size_t bytes, const tonn_alloc_options *options,
                          const char *caller, tonn_site site, tonn_buffer *out);
/* Leaves no room between small buffers and large ones. */
tonn_status tonn_alloc_packed(tonn_stream *stream, size_t bytes, const char *label,
                              const char *caller, tonn_site site, tonn_buffer *out);

/* As tonn_buffer_describe, for a buffer that is not the zero buffer. */
tonn_status tonn_buffer_inspect(tonn_context *context, tonn_buffer buffer, const char *caller,
                                tonn_buffer_info *out);

/* As tonn_buffer_wrap. If `producer` has a release function, the buffer is an import, which must
 * have a nonzero size. */
tonn_status tonn_buffer_wrap_at(tonn_device *device, void *memory, size_t offset, size_t bytes,
                                tonn_producer producer, tonn_site site, tonn_buffer *out);
/* For a buffer of the stream's device. With `on_stream`, the consumer may leave work pending there.
 */
tonn_status tonn_export_buffer(tonn_stream *stream, tonn_buffer buffer, bool on_stream,
                               const char *caller, tonn_export *out);

/* These two need the lock. The first looks a buffer up once it is not held, and may release the
 * lock. The second stamps and fences a use on a stream that fences every call, since the pool may
 * touch that only during the call. `what` is for the message: "free on a lent stream". */
tonn_status tonn_buffer_await(tonn_pool *pool, tonn_buffer buffer, const char *caller,
                              tonn_ref *out);
tonn_status tonn_fence_use(tonn_stream *stream, tonn_pool *pool, tonn_ref ref, const char *what);

#endif
