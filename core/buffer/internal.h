/* What the files of this folder share. Each function needs the device's lock, and releases it. */
#ifndef TONN_BUFFER_INTERNAL_H
#define TONN_BUFFER_INTERNAL_H

#include "buffer/buffer.h"

/* Whether the fast path could serve it. */
static inline bool tonn_request_is_plain(const tonn_pool_request *request, uint64_t timeout_ms)
{
    return !request->label && !request->alignment && !tonn_request_is_alone(request) &&
           !request->is_packed && !timeout_ms;
}

/* fast.c. tonn_alloc in a budget, which may be NULL. */
tonn_status tonn_alloc_locked(tonn_stream *stream, size_t bytes, tonn_buffer *out,
                              tonn_budget *budget, tonn_site site);

/* alloc.c and free.c: whatever the fast path leaves. */
tonn_status tonn_alloc_slowly(tonn_stream *stream, tonn_pool_request *request, uint64_t timeout_ms,
                              const char *caller, tonn_site site, tonn_buffer *out);
tonn_status tonn_free_slowly(tonn_stream *stream, tonn_buffer buffer, tonn_site site);

#endif
