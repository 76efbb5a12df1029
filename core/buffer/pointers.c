/* The calls by pointer, apart from their fast paths. */
#include "buffer/internal.h"

/* Its arena may have been paused since the lock was released, and then the buffer is of no use. */
tonn_status tonn_point_to_new(tonn_stream *stream, tonn_buffer buffer, const char *caller,
                              tonn_site site, void **out)
{
    tonn_device *device = stream->device;
    if (!buffer.id)
        return TONN_OK;
    tonn_pool *pool = tonn_buffer_pool(device->context, buffer);
    tonn_device_lock(device);
    tonn_status status = tonn_pool_check_awake(pool, caller);
    if (status != TONN_OK) {
        (void)tonn_free_slowly(stream, buffer, site);
        return status;
    }
    *out = tonn_pool_note_start(pool, tonn_id_ref(buffer.id));
    tonn_device_unlock(device);
    return TONN_OK;
}

tonn_status tonn_malloc_slowly(tonn_stream *stream, size_t bytes, void **out, tonn_site site)
{
    static const char caller[] = "tonn_malloc";
    *out = NULL;
    tonn_status status = tonn_check_pointers(stream->device, caller);
    if (status != TONN_OK) {
        tonn_device_unlock(stream->device);
        return status;
    }
    tonn_buffer buffer;
    tonn_pool_request request = {.bytes = bytes, .budget = stream->budget};
    status = tonn_alloc_slowly(stream, NULL, &request, 0, caller, site, &buffer);
    return status == TONN_OK ? tonn_point_to_new(stream, buffer, caller, site, out) : status;
}

tonn_status tonn_find_to_free(tonn_stream *stream, const void *pointer, tonn_buffer *out)
{
    static const char caller[] = "tonn_free_pointer";
    tonn_pool *pool = stream->fast.pool;
    if (!stream->is_open)
        return tonn_stream_refuse_stale(caller);
    const bool is_settled = pointer && !tonn_pool_is_frozen(pool);
    out->id = is_settled ? tonn_pool_id_of(pool, tonn_pool_find_start(pool, pointer)) : 0;
    if (!pointer || out->id)
        return TONN_OK;
    size_t offset = 0;
    tonn_device_unlock(stream->device);
    tonn_status status = tonn_find_allocated(stream, pointer, caller, out, &offset);
    tonn_device_lock(stream->device);
    if (status == TONN_OK && offset)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "%s: %p is %zu bytes into a buffer; pass its first address", caller,
                         pointer, offset);
    return status;
}
