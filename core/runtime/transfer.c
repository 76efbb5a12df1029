/* Writes, reads and fills. */
#include "runtime/transfer.h"

#include <string.h>

#include "runtime/host_memory.h"
#include "runtime/stream.h"
#include "util/numbers.h"

enum {
    WIDEST_PATTERN_BYTES = 16,
    FILL_CHUNK_BYTES = 1 << 20
};

static tonn_status queue_transfer(const tonn_operation *operation, const tonn_backend *backend,
                                  tonn_driver_stream *stream)
{
    const tonn_access *access = operation->accesses;
    const tonn_driver_location host =
        tonn_host_location(operation->stream->device, operation->details, access->bytes);
    return access->mode == TONN_READS
               ? backend->read(stream, &host, &access->start, access->bytes)
               : backend->write(stream, &access->start, &host, access->bytes);
}

tonn_status tonn_transfer(tonn_stream *stream, tonn_access access, const void *host, bool blocks,
                          const char *caller, tonn_site site)
{
    if (!host && access.bytes)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: the host pointer is NULL", caller);
    bool reads = access.mode == TONN_READS;
    tonn_operation operation = {
        .caller = caller,
        .what = reads ? "queue a read" : "queue a write",
        .site = site,
        .stream = stream,
        .accesses = &access,
        .access_count = 1,
        .queue = queue_transfer,
        .details = host,
        .is_empty = !access.bytes,
        .blocks = blocks,
        .host = tonn_touch_of((uintptr_t)host,
                              tonn_min(access.bytes, UINTPTR_MAX - (uintptr_t)host), reads)};
    TONN_SCOPED_PIN pin = {0};
    tonn_status status = tonn_stream_pin(stream, caller, &pin);
    if (status == TONN_OK)
        status = tonn_operation_issue(&operation, tonn_operation_run);
    if (status != TONN_OK || !access.bytes)
        return status;
    if (!blocks)
        return tonn_host_note_use(stream, host);
    /* A write promises only that its source has been read, which a driver may do early. */
    return reads ? tonn_stream_sync_pinned(&pin, caller, site) : tonn_stream_finish(&pin);
}

tonn_status tonn_write(tonn_stream *stream, tonn_buffer dst, size_t offset, const void *src,
                       size_t bytes)
{
    return tonn_transfer(stream, tonn_access_of(dst, offset, bytes, TONN_WRITES), src, true,
                         __func__, TONN_SITE);
}

tonn_status tonn_read(tonn_stream *stream, void *dst, tonn_buffer src, size_t offset, size_t bytes)
{
    return tonn_transfer(stream, tonn_access_of(src, offset, bytes, TONN_READS), dst, true,
                         __func__, TONN_SITE);
}

tonn_status tonn_write_async(tonn_stream *stream, tonn_buffer dst, size_t offset, const void *src,
                             size_t bytes)
{
    return tonn_transfer(stream, tonn_access_of(dst, offset, bytes, TONN_WRITES), src, false,
                         __func__, TONN_SITE);
}

tonn_status tonn_read_async(tonn_stream *stream, void *dst, tonn_buffer src, size_t offset,
                            size_t bytes)
{
    return tonn_transfer(stream, tonn_access_of(src, offset, bytes, TONN_READS), dst, false,
                         __func__, TONN_SITE);
}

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
                                   const tonn_access *dst, const fill_pattern *pattern)
{
    uint64_t chunk_bytes = tonn_min(dst->bytes, FILL_CHUNK_BYTES);
    char *chunk = malloc(chunk_bytes);
    if (!chunk)
        return TONN_DRIVER_FAIL(TONN_OUT_OF_HOST_MEMORY, "the host has no memory left for it");
    for (uint64_t at = 0; at < chunk_bytes; at += pattern->bytes)
        memcpy(chunk + at, pattern->at, pattern->bytes);
    const tonn_driver_location src = tonn_location_on_host(chunk);
    tonn_status status = TONN_OK;
    for (uint64_t at = 0; status == TONN_OK && at < dst->bytes; at += chunk_bytes) {
        const tonn_driver_location part = tonn_location_after(dst->start, at);
        status = backend->write(stream, &part, &src, tonn_min(chunk_bytes, dst->bytes - at));
    }
    tonn_status synced = backend->stream_sync(stream);
    free(chunk);
    return status == TONN_OK ? synced : status;
}

static tonn_status queue_fill(const tonn_operation *operation, const tonn_backend *backend,
                              tonn_driver_stream *stream)
{
    const tonn_access *dst = operation->accesses;
    const fill_pattern *pattern = operation->details;
    return backend->fill
               ? backend->fill(stream, &dst->start, pattern->at, pattern->bytes, dst->bytes)
               : fill_by_writing(backend, stream, dst, pattern);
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
