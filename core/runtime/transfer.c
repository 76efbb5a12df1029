/* Writes, reads, copies and fills. */
#include "runtime/transfer.h"

#include "base/numbers.h"
#include "runtime/host_memory.h"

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

tonn_status tonn_transfer_write(tonn_stream *stream, tonn_access dst, const void *src,
                                const char *caller)
{
    return with_host(stream, dst, src, queue_write, true, caller);
}

tonn_status tonn_transfer_read(tonn_stream *stream, void *dst, tonn_access src, const char *caller)
{
    return with_host(stream, src, dst, queue_read, true, caller);
}

tonn_status tonn_write(tonn_stream *stream, tonn_buffer dst, size_t offset, const void *src,
                       size_t bytes)
{
    return tonn_transfer_write(stream, range(dst, offset, bytes), src, __func__);
}

tonn_status tonn_read(tonn_stream *stream, void *dst, tonn_buffer src, size_t offset, size_t bytes)
{
    return tonn_transfer_read(stream, dst, range(src, offset, bytes), __func__);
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

/* Two wrapped buffers can be one memory, so this looks at memory and not at handles. */
static bool overlap(const tonn_access *a, const tonn_access *b, bool has_pointers)
{
    if (!has_pointers && a->memory != b->memory)
        return false;
    uint64_t a_start = (uintptr_t)a->memory + a->memory_offset;
    uint64_t b_start = (uintptr_t)b->memory + b->memory_offset;
    return tonn_max(a_start, b_start) - tonn_min(a_start, b_start) < a->bytes;
}

static tonn_status queue_copy(const tonn_operation *operation, const tonn_backend *backend,
                              tonn_driver_stream *stream)
{
    const tonn_access *dst = &operation->accesses[0], *src = &operation->accesses[1];
    if (overlap(dst, src, tonn_device_can(operation->stream->device, TONN_CAN_POINT)))
        return TONN_DRIVER_FAIL(TONN_INVALID_ARGUMENT, "its two ranges overlap");
    return backend->copy(stream, dst->memory, dst->memory_offset, src->memory, src->memory_offset,
                         dst->bytes);
}

tonn_status tonn_copy(tonn_stream *stream, tonn_buffer dst, size_t dst_offset, tonn_buffer src,
                      size_t src_offset, size_t bytes)
{
    tonn_access accesses[] = {range(dst, dst_offset, bytes), range(src, src_offset, bytes)};
    if (dst.id && src.id && tonn_id_tag(dst.id) != tonn_id_tag(src.id))
        return tonn_copy_across(stream, accesses[0], accesses[1]);
    return tonn_operation_run(&(tonn_operation){.caller = __func__,
                                                .what = "queue a copy",
                                                .stream = stream,
                                                .accesses = accesses,
                                                .access_count = TONN_COUNT_OF(accesses),
                                                .queue = queue_copy,
                                                .is_empty = !bytes});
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
