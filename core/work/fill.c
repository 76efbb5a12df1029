/* Fills. */
#include <string.h>

#include "work/internal.h"

enum {
    WIDEST_PATTERN_BYTES = 16,
    FILL_CHUNK_BYTES = 1 << 20
};

typedef struct fill_pattern {
    const void *at;
    size_t bytes;
} fill_pattern;

static tonn_status check_fill(const tonn_operation *operation)
{
    const fill_pattern *pattern = operation->details;
    if (operation->accesses->start.offset % pattern->bytes)
        return TONN_DRIVER_FAIL(TONN_INVALID_ARGUMENT,
                                "the wrapped buffer is not aligned to the pattern's %zu bytes",
                                pattern->bytes);
    return TONN_OK;
}

/* For a backend that cannot fill. It waits, since the writes read a temporary chunk. */
static tonn_status fill_by_writing(const tonn_backend *backend, tonn_driver_stream *stream,
                                   tonn_driver_location dst, uint64_t bytes,
                                   const fill_pattern *pattern)
{
    uint64_t chunk_bytes = tonn_min(bytes, FILL_CHUNK_BYTES);
    char *chunk = malloc(chunk_bytes);
    if (!chunk)
        return TONN_DRIVER_FAIL(TONN_OUT_OF_HOST_MEMORY, "the host has no memory left for it");
    for (uint64_t at = 0; at < chunk_bytes; at += pattern->bytes)
        memcpy(chunk + at, pattern->at, pattern->bytes);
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
                         : fill_by_writing(backend, stream, dst, bytes,
                                           &(fill_pattern){pattern, pattern_bytes});
}

static tonn_status queue_fill(const tonn_operation *operation, const tonn_backend *backend,
                              tonn_driver_stream *stream)
{
    const tonn_access *dst = operation->accesses;
    const fill_pattern *pattern = operation->details;
    return tonn_queue_fill(backend, stream, dst->start, dst->bytes, pattern->at, pattern->bytes);
}

tonn_status tonn_fill(tonn_stream *stream, tonn_buffer dst, size_t offset, const void *pattern,
                      size_t pattern_bytes, size_t bytes)
{
    if (!pattern)
        return TONN_FAIL_NULL("pattern");
    if (!tonn_is_power_of_two(pattern_bytes) || pattern_bytes > WIDEST_PATTERN_BYTES)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "tonn_fill: a pattern has 1, 2, 4, 8 or 16 bytes, not %zu", pattern_bytes);
    if ((offset | bytes) % pattern_bytes)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "tonn_fill: %zu bytes at offset %zu are not whole patterns of %zu bytes",
                         bytes, offset, pattern_bytes);
    tonn_access access = tonn_access_of(dst, offset, bytes, TONN_WRITES);
    tonn_operation operation = {.caller = __func__,
                                .what = "queue a fill",
                                .site = TONN_SITE,
                                .stream = stream,
                                .accesses = &access,
                                .access_count = 1,
                                .queue = queue_fill,
                                .check = check_fill,
                                .details = &(fill_pattern){pattern, pattern_bytes},
                                .is_empty = !bytes};
    return tonn_operation_pin_and_issue(&operation, tonn_operation_run);
}
