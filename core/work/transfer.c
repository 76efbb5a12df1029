/* Writes and reads. */
#include "work/internal.h"

#include "util/numbers.h"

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
        .host = tonn_byte_access_of((uintptr_t)host,
                                    tonn_min(access.bytes, UINTPTR_MAX - (uintptr_t)host), reads)};
    TONN_SCOPED_PIN pin = {0};
    tonn_status status = tonn_stream_pin(stream, caller, &pin);
    if (status == TONN_OK)
        status = tonn_operation_issue(&operation, tonn_operation_run);
    if (status != TONN_OK || !access.bytes)
        return status;
    if (!blocks)
        return tonn_host_note_use(stream, host);
    /* A driver may read the source early, so a write promises no order, and the checker is not told
     * of this sync. */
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
