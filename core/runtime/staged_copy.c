/* A copy between two devices: read a chunk into pinned memory, write it out, and wait for each. */
#include "base/numbers.h"
#include "runtime/buffer.h"
#include "runtime/stream.h"
#include "runtime/transfer.h"

#define CALLER "tonn_copy"
#define CHUNK_BYTES (4 * TONN_MIB)

static tonn_status check_side(tonn_context *context, const tonn_access *side, tonn_device **device)
{
    tonn_buffer_info info;
    tonn_status status = tonn_buffer_inspect(context, side->buffer, CALLER, &info);
    if (status != TONN_OK)
        return status;
    *device = info.device;
    return tonn_check_range(side, info.bytes, CALLER);
}

static tonn_status copy_chunks(tonn_stream *writer, tonn_access dst, tonn_stream *reader,
                               tonn_access src, void *staging)
{
    tonn_status status = TONN_OK;
    for (uint64_t left = src.bytes; status == TONN_OK && left; left -= src.bytes) {
        src.bytes = dst.bytes = tonn_min(left, CHUNK_BYTES);
        status = tonn_transfer_read(reader, staging, src, CALLER);
        if (status == TONN_OK)
            status = tonn_transfer_write(writer, dst, staging, CALLER);
        src.offset += src.bytes;
        dst.offset += dst.bytes;
    }
    return status;
}

tonn_status tonn_copy_staged(tonn_stream *stream, tonn_access dst, tonn_access src)
{
    tonn_status status = tonn_stream_lock(stream, CALLER);
    if (status != TONN_OK)
        return status;
    tonn_device *here = stream->device, *to = NULL, *from = NULL;
    tonn_device_unlock(here);
    if ((status = check_side(here->context, &dst, &to)) != TONN_OK ||
        (status = check_side(here->context, &src, &from)) != TONN_OK)
        return status;
    if (here != to && here != from)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         CALLER ": the stream is on %s, but must be on %s or %s", here->name,
                         from->name, to->name);
    if (!src.bytes)
        return TONN_OK;

    tonn_stream *proxy = NULL;
    void *staging = NULL;
    status = tonn_stream_proxy(stream, here == to ? from : to, &proxy);
    if (status == TONN_OK)
        status = tonn_stream_sync(stream);
    if (status == TONN_OK)
        status = tonn_host_alloc(here, tonn_min(src.bytes, CHUNK_BYTES), &staging);
    if (status == TONN_OK)
        status = here == to ? copy_chunks(stream, dst, proxy, src, staging)
                            : copy_chunks(proxy, dst, stream, src, staging);
    tonn_status freed = tonn_host_free(here, staging);
    return status == TONN_OK ? freed : status;
}
