/* Queues fills and host functions, which a backend need not have. Without them, the caller waits
 * for the stream. */
#include <string.h>

#include "work/internal.h"

enum {
    FILL_CHUNK_BYTES = 1 << 20
};

/* For a backend that cannot fill. It waits, since the writes read a temporary chunk. */
static tonn_status fill_by_writing(const tonn_backend *backend, tonn_driver_stream *stream,
                                   tonn_driver_location dst, uint64_t bytes, const void *pattern,
                                   size_t pattern_bytes)
{
    uint64_t chunk_bytes = tonn_min(bytes, FILL_CHUNK_BYTES);
    char *chunk = malloc(chunk_bytes);
    if (!chunk)
        return TONN_DRIVER_FAIL_HOST_MEMORY();
    for (uint64_t at = 0; at < chunk_bytes; at += pattern_bytes)
        memcpy(chunk + at, pattern, pattern_bytes);
    const tonn_driver_location src = tonn_location_on_host(chunk);
    tonn_status status = TONN_OK;
    for (uint64_t at = 0; status == TONN_OK && at < bytes; at += chunk_bytes) {
        const tonn_driver_location part = tonn_location_after(dst, at);
        status = backend->write(stream, &part, &src, tonn_min(chunk_bytes, bytes - at));
    }
    tonn_status synced = backend->stream_sync(stream);
    free(chunk);
    return status == TONN_OK ? synced : status;
}

tonn_status tonn_queue_fill(const tonn_backend *backend, tonn_driver_stream *stream,
                            tonn_driver_location dst, uint64_t bytes, const void *pattern,
                            size_t pattern_bytes)
{
    if (!bytes)
        return TONN_OK;
    return backend->fill ? backend->fill(stream, &dst, pattern, pattern_bytes, bytes)
                         : fill_by_writing(backend, stream, dst, bytes, pattern, pattern_bytes);
}

tonn_status tonn_operation_queue_call(const tonn_operation *operation, tonn_driver_stream *native,
                                      tonn_host_function runner, tonn_host_call call)
{
    tonn_outcome *outcome = tonn_outcome_create(operation->stream);
    if (!outcome)
        return TONN_DRIVER_FAIL_HOST_MEMORY();
    *tonn_outcome_call(outcome) = call;
    const tonn_backend *backend = operation->stream->device->driver.backend;
    tonn_status status =
        backend->call ? backend->call(native, runner, outcome) : backend->stream_sync(native);
    if (status == TONN_OK && !backend->call)
        runner(outcome);
    if (status == TONN_OK)
        tonn_outcome_append(outcome);
    else
        tonn_outcome_cancel(outcome);
    return status;
}
