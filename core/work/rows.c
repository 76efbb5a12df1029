/* Handing a copy of rows to a driver, in one call if it can. */
#include "work/internal.h"

static tonn_status queue_row(const tonn_backend *backend, tonn_driver_stream *stream,
                             const tonn_driver_location *dst, const tonn_driver_location *src,
                             uint64_t bytes)
{
    return (dst->on_host   ? backend->read
            : src->on_host ? backend->write
                           : backend->copy)(stream, dst, src, bytes);
}

tonn_status tonn_queue_rows(const tonn_operation *operation, const tonn_backend *backend,
                            tonn_driver_stream *stream, tonn_driver_location dst,
                            tonn_driver_location src, uint64_t row_bytes, uint64_t row_count)
{
    if (row_count == 1 || (dst.pitch == row_bytes && src.pitch == row_bytes))
        return queue_row(backend, stream, &dst, &src, row_bytes * row_count);
    tonn_status status = backend->copy_rows
                             ? backend->copy_rows(stream, &dst, &src, row_bytes, row_count)
                             : TONN_UNSUPPORTED;
    if (status != TONN_UNSUPPORTED)
        return status;
    for (uint64_t row = 0; row < row_count; row++) {
        if ((status = queue_row(backend, stream, &dst, &src, row_bytes)) != TONN_OK) {
            /* A capture has queued no rows, and a wait would invalidate it. */
            if (row > 0 && !operation->capture.id)
                (void)backend->stream_sync(stream);
            break;
        }
        dst = tonn_location_after(dst, dst.pitch);
        src = tonn_location_after(src, src.pitch);
    }
    return status;
}
