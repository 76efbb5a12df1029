/* Copies between buffers, and the choice of route for those between devices. */
#include "work/internal.h"

#include "util/numbers.h"

/* Two wrapped buffers can be the same memory, so this compares addresses and not buffers. */
static bool overlaps(const tonn_copy_shape *shape)
{
    const tonn_access *dst = &shape->sides[TONN_DST], *src = &shape->sides[TONN_SRC];
    bool has_pointers = dst->start.address && src->start.address;
    uint64_t written = has_pointers ? (uintptr_t)dst->start.address : dst->start.offset;
    uint64_t read = has_pointers ? (uintptr_t)src->start.address : src->start.offset;
    uint64_t written_end = written + dst->bytes, read_end = read + src->bytes;
    if ((!has_pointers && dst->start.handle != src->start.handle) || written_end <= read ||
        read_end <= written)
        return false;
    while (written < written_end && read < read_end) {
        if (tonn_max(written, read) - tonn_min(written, read) < shape->row_bytes)
            return true;
        if (written < read)
            written += shape->pitches[TONN_DST];
        else
            read += shape->pitches[TONN_SRC];
    }
    return false;
}

static tonn_status check_copy(const tonn_operation *operation)
{
    if (!operation->reaches_peer && overlaps(operation->details))
        return TONN_DRIVER_FAIL(TONN_INVALID_ARGUMENT, "its two ranges overlap");
    return TONN_OK;
}

static tonn_status queue_copy(const tonn_operation *operation, const tonn_backend *backend,
                              tonn_driver_stream *stream)
{
    const tonn_copy_shape *shape = operation->details;
    tonn_driver_location rows[2];
    for (int side = 0; side < 2; side++) {
        rows[side] = shape->sides[side].start;
        rows[side].pitch = shape->pitches[side];
    }
    return tonn_queue_rows(operation, backend, stream, rows[TONN_DST], rows[TONN_SRC],
                           shape->row_bytes, shape->row_count);
}

static tonn_operation operation_on(tonn_stream *stream, tonn_copy_shape *shape)
{
    return (tonn_operation){.caller = shape->caller,
                            .what = "queue a copy",
                            .site = shape->site,
                            .stream = stream,
                            .accesses = shape->sides,
                            .access_count = TONN_COUNT_OF(shape->sides),
                            .queue = queue_copy,
                            .check = check_copy,
                            .details = shape,
                            .is_empty = !shape->row_bytes};
}

static tonn_status route(tonn_stream *stream, tonn_device *there, tonn_copy_shape *shape, int own)
{
    tonn_device *here = stream->device;
    tonn_stream *streams[2];
    streams[own] = stream;
    tonn_status status = tonn_stream_proxy(stream, there, &streams[!own]);
    if (status != TONN_OK)
        return status;
    if (tonn_peer_acquire(here, there)) {
        tonn_operation operation = operation_on(stream, shape);
        status = tonn_operation_run_across(&operation, NULL);
        tonn_peer_release(here);
    } else if (tonn_peer_acquire(there, here)) {
        tonn_operation operation = operation_on(streams[!own], shape);
        status = tonn_stream_follow(streams[!own], stream);
        if (status == TONN_OK)
            status = tonn_operation_run_across(&operation, stream);
        tonn_peer_release(there);
    } else {
        status = tonn_copy_staged(shape, streams, own);
    }
    return status;
}

static tonn_status copy_across(tonn_operation *whole)
{
    tonn_stream *stream = whole->stream;
    tonn_copy_shape *shape = (tonn_copy_shape *)whole->details;
    tonn_device *here = stream->device;
    tonn_buffer_info infos[2];
    for (int side = 0; side < 2; side++) {
        const tonn_access *access = &shape->sides[side];
        tonn_status status =
            tonn_buffer_inspect(here->context, access->buffer, shape->caller, &infos[side]);
        if (status == TONN_OK)
            status = tonn_check_range(access, infos[side].bytes, shape->caller);
        if (status == TONN_OK)
            status = tonn_check_mode(access, infos[side].read_only, shape->caller);
        if (status != TONN_OK)
            return status;
    }
    int own = infos[TONN_DST].device == here ? TONN_DST : TONN_SRC;
    if (infos[own].device != here)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: the stream is on %s, but must be on %s or %s",
                         shape->caller, here->name, infos[TONN_SRC].device->name,
                         infos[TONN_DST].device->name);
    if (whole->capture.id)
        return tonn_refuse_captured_peer(shape->caller);
    return shape->row_bytes && !whole->is_refused ? route(stream, infos[!own].device, shape, own)
                                                  : TONN_OK;
}

static tonn_status run_copy(tonn_operation *operation)
{
    const tonn_context *context = operation->stream->device->context;
    tonn_buffer dst = operation->accesses[TONN_DST].buffer,
                src = operation->accesses[TONN_SRC].buffer;
    bool is_across =
        dst.id && src.id && tonn_buffer_device(context, dst) != tonn_buffer_device(context, src);
    return is_across ? copy_across(operation) : tonn_operation_run(operation);
}

static tonn_status copy(tonn_stream *stream, tonn_copy_shape *shape)
{
    for (int side = 0; side < 2; side++) {
        shape->sides[side].mode = side == TONN_DST ? TONN_WRITES : TONN_READS;
        shape->sides[side].row_bytes = shape->row_bytes;
        shape->sides[side].pitch = shape->pitches[side];
    }
    tonn_operation operation = operation_on(stream, shape);
    return tonn_operation_pin_and_issue(&operation, run_copy);
}

tonn_status tonn_copy(tonn_stream *stream, tonn_buffer dst, size_t dst_offset, tonn_buffer src,
                      size_t src_offset, size_t bytes)
{
    return copy(stream,
                &(tonn_copy_shape){.caller = __func__,
                                   .site = TONN_SITE,
                                   .sides = {{.buffer = dst, .offset = dst_offset, .bytes = bytes},
                                             {.buffer = src, .offset = src_offset, .bytes = bytes}},
                                   .pitches = {bytes, bytes},
                                   .row_bytes = bytes,
                                   .row_count = 1});
}

tonn_status tonn_copy_2d(tonn_stream *stream, tonn_buffer dst, size_t dst_offset, size_t dst_pitch,
                         tonn_buffer src, size_t src_offset, size_t src_pitch, size_t row_bytes,
                         size_t row_count)
{
    tonn_copy_shape shape = {
        .caller = __func__,
        .site = TONN_SITE,
        .sides = {{.buffer = dst, .offset = dst_offset}, {.buffer = src, .offset = src_offset}},
        .pitches = {dst_pitch, src_pitch},
        .row_bytes = row_count ? row_bytes : 0,
        .row_count = row_count};
    for (int side = 0; shape.row_bytes && side < 2; side++) {
        size_t pitch = side == TONN_DST ? dst_pitch : src_pitch;
        if (pitch < row_bytes)
            return TONN_FAIL(TONN_INVALID_ARGUMENT,
                             "%s: a pitch of %zu bytes is less than a row of %zu", __func__, pitch,
                             row_bytes);
        if (pitch > PTRDIFF_MAX || row_count - 1 > (PTRDIFF_MAX - row_bytes) / pitch)
            return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: %zu rows, %zu bytes apart, overflow",
                             __func__, row_count, pitch);
        shape.sides[side].bytes = (row_count - 1) * pitch + row_bytes;
    }
    return copy(stream, &shape);
}
