/* What the files of this folder share. Each function needs the device's lock, and releases it,
 * unless it says otherwise. */
#ifndef TONN_BUFFER_INTERNAL_H
#define TONN_BUFFER_INTERNAL_H

#include "buffer/buffer.h"

/* Whether the fast path could serve it. */
static inline bool tonn_request_is_plain(const tonn_pool_request *request, uint64_t timeout_ms)
{
    return !request->label && !request->alignment && !tonn_request_is_alone(request) &&
           !request->is_packed && !request->is_ready && !timeout_ms;
}

/* fast.c. tonn_alloc in a budget, which may be NULL. */
tonn_status tonn_alloc_locked(tonn_stream *stream, size_t bytes, tonn_buffer *out,
                              tonn_budget *budget, tonn_site site);

/* alloc.c, free.c and pointers.c: whatever the fast path leaves. `arena` may be NULL. */
tonn_status tonn_alloc_slowly(tonn_stream *stream, tonn_arena *arena, tonn_pool_request *request,
                              uint64_t timeout_ms, const char *caller, tonn_site site,
                              tonn_buffer *out);
tonn_status tonn_free_slowly(tonn_stream *stream, tonn_buffer buffer, tonn_site site);
tonn_status tonn_malloc_slowly(tonn_stream *stream, size_t bytes, void **out, tonn_site site);

/* pointers.c. The buffer that tonn_free_pointer is to free. It releases the lock only meanwhile. */
tonn_status tonn_find_to_free(tonn_stream *stream, const void *pointer, tonn_buffer *out);

/* pointers.c. Hold no lock. Gives the pointer of a buffer that the stream has just allocated, or
 * else frees it. */
tonn_status tonn_point_to_new(tonn_stream *stream, tonn_buffer buffer, const char *caller,
                              tonn_site site, void **out);

/* describe.c. Hold no lock. The first refuses a device that has no pointers. The second finds the
 * allocated buffer of the stream's context that holds an address. */
tonn_status tonn_check_pointers(const tonn_device *device, const char *caller);
tonn_status tonn_find_allocated(tonn_stream *stream, const void *pointer, const char *caller,
                                tonn_buffer *out, size_t *offset);

/* recorded.c. Before a free, counts the work of the buffer's other recorded streams as uses. Needs
 * the lock of the pool's device, and releases it only meanwhile. */
tonn_status tonn_cover_recorded_streams(const tonn_stream *freeing, tonn_pool *pool,
                                        tonn_buffer buffer);

#endif
