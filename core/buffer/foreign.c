/* Buffers that cross the library's edge: the application's own memory, imports and exports. */
#include "buffer/internal.h"

tonn_status tonn_buffer_wrap_at(tonn_device *device, void *memory, size_t offset, size_t bytes,
                                tonn_producer producer, tonn_site site, tonn_buffer *out)
{
    if (offset > PTRDIFF_MAX || bytes > PTRDIFF_MAX - offset ||
        offset + bytes > UINTPTR_MAX - (uintptr_t)memory)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "cannot wrap memory: %zu bytes at offset %zu overflow", bytes, offset);
    tonn_status status = bytes ? tonn_device_open(device) : TONN_OK;
    if (!bytes || status != TONN_OK)
        return status;
    const tonn_driver_link *driver = &device->driver;
    void *address = tonn_device_can(device, TONN_CAN_POINT) ? memory : NULL;
    tonn_driver_location start = tonn_location_in((tonn_driver_memory){memory, address}, offset);
    if (driver->backend->memory_check)
        status = driver->backend->memory_check(driver->device, &start, bytes);
    if (status != TONN_OK)
        return tonn_device_explain(device, status, "wrap that memory");
    tonn_driver_memory wrapped = {start.handle,
                                  start.address ? (char *)start.address - start.offset : NULL};
    tonn_ref ref;
    tonn_device_lock(device);
    status = tonn_pool_wrap(device->pool, wrapped, start.offset, bytes, &ref);
    if (status == TONN_OK && producer.release && !tonn_share_import(device->pool, ref, producer)) {
        (void)tonn_pool_free(device->pool, NULL, ref);
        status = TONN_FAIL_HOST_MEMORY("an imported buffer");
    }
    if (status == TONN_OK) {
        out->id = tonn_pool_id_of(device->pool, ref);
        tonn_on_wrap(device->pool, ref, site);
    }
    tonn_device_unlock(device);
    return status;
}

tonn_status tonn_buffer_wrap(tonn_device *device, void *memory, size_t offset, size_t bytes,
                             tonn_buffer *out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    out->id = 0;
    if (!device || (bytes && !memory))
        return TONN_FAIL_NULL(device ? "memory" : "device");
    return tonn_buffer_wrap_at(device, memory, offset, bytes, (tonn_producer){0}, TONN_SITE, out);
}

tonn_status tonn_export_buffer(tonn_stream *stream, tonn_buffer buffer, bool on_stream,
                               const char *caller, tonn_export *out)
{
    tonn_status status = tonn_stream_lock(stream, caller);
    if (status != TONN_OK)
        return status;
    tonn_context *context = stream->device->context;
    tonn_pool *pool = tonn_buffer_pool(context, buffer);
    tonn_ref ref =
        pool && tonn_pool_device(pool) == stream->device ? tonn_pool_lookup(pool, buffer.id) : 0;
    status = ref ? tonn_pool_check_awake(pool, caller)
                 : tonn_refuse_stale_buffer(context, buffer, caller);
    if (status == TONN_OK)
        status = tonn_share_export(pool, ref, on_stream ? &stream->timeline : NULL, out);
    tonn_device_unlock(stream->device);
    return status;
}
