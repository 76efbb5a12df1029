/* Writes, reads and fills. */
#include "base/numbers.h"
#include "runtime/host_memory.h"
#include "runtime/operation.h"

enum {
    WIDEST_PATTERN_BYTES = 16
};

typedef tonn_status queue_function(const tonn_operation *, const tonn_backend *,
                                   tonn_driver_stream *);

static tonn_access range(tonn_buffer buffer, size_t offset, size_t bytes)
{
    return (tonn_access){.buffer = buffer, .offset = offset, .bytes = bytes};
}

static tonn_status queue_write(const tonn_operation *operation, const tonn_backend *backend,
                               tonn_driver_stream *stream)
{
    const tonn_access *dst = operation->accesses;
    return backend->write(stream, dst->memory, dst->memory_offset, operation->details, dst->bytes);
}

static tonn_status queue_read(const tonn_operation *operation, const tonn_backend *backend,
                              tonn_driver_stream *stream)
{
    const tonn_access *src = operation->accesses;
    return backend->read(stream, (void *)operation->details, src->memory, src->memory_offset,
                         src->bytes);
}

static tonn_status with_host(tonn_stream *stream, tonn_access access, const void *host,
                             queue_function *queue, bool wait, const char *caller)
{
    if (!host && access.bytes)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: the host pointer is NULL", caller);
    tonn_status status = tonn_operation_run(
        &(tonn_operation){.caller = caller,
                          .what = queue == queue_write ? "queue a write" : "queue a read",
                          .stream = stream,
                          .accesses = &access,
                          .access_count = 1,
                          .queue = queue,
                          .details = host,
                          .is_empty = !access.bytes});
    if (status != TONN_OK || !access.bytes)
        return status;
    return wait ? tonn_stream_sync(stream) : tonn_host_note_use(stream, host);
}

tonn_status tonn_write(tonn_stream *stream, tonn_buffer dst, size_t offset, const void *src,
                       size_t bytes)
{
    return with_host(stream, range(dst, offset, bytes), src, queue_write, true, __func__);
}

tonn_status tonn_read(tonn_stream *stream, void *dst, tonn_buffer src, size_t offset, size_t bytes)
{
    return with_host(stream, range(src, offset, bytes), dst, queue_read, true, __func__);
}

tonn_status tonn_write_async(tonn_stream *stream, tonn_buffer dst, size_t offset, const void *src,
                             size_t bytes)
{
    return with_host(stream, range(dst, offset, bytes), src, queue_write, false, __func__);
}

tonn_status tonn_read_async(tonn_stream *stream, void *dst, tonn_buffer src, size_t offset,
                            size_t bytes)
{
    return with_host(stream, range(src, offset, bytes), dst, queue_read, false, __func__);
}

typedef struct fill_pattern {
    const void *at;
    size_t bytes;
} fill_pattern;

static tonn_status queue_fill(const tonn_operation *operation, const tonn_backend *backend,
                              tonn_driver_stream *stream)
{
    const tonn_access *dst = operation->accesses;
    const fill_pattern *pattern = operation->details;
    if (dst->memory_offset % pattern->bytes)
        return TONN_DRIVER_FAIL(TONN_INVALID_ARGUMENT,
                                "the wrapped buffer is not aligned to the pattern's %zu bytes",
                                pattern->bytes);
    return backend->fill(stream, dst->memory, dst->memory_offset, pattern->at, pattern->bytes,
                         dst->bytes);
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
    tonn_access access = range(dst, offset, bytes);
    return tonn_operation_run(&(tonn_operation){.caller = __func__,
                                                .what = "queue a fill",
                                                .stream = stream,
                                                .accesses = &access,
                                                .access_count = 1,
                                                .queue = queue_fill,
                                                .details = &(fill_pattern){pattern, pattern_bytes},
                                                .is_empty = !bytes});
}
