/* A copy between two devices: read a chunk into pinned memory, write it out, and wait for each. */
#include "base/numbers.h"
#include "runtime/transfer.h"

#define CALLER "tonn_copy"
#define CHUNK_BYTES (4 * TONN_MIB)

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

tonn_status tonn_copy_staged(tonn_stream *stream, tonn_stream *proxy, tonn_access dst,
                             tonn_access src, bool dst_is_here)
{
    tonn_device *here = stream->device;
    void *staging = NULL;
    tonn_status status = tonn_stream_sync(stream);
    if (status == TONN_OK)
        status = tonn_host_alloc(here, tonn_min(src.bytes, CHUNK_BYTES), &staging);
    if (status == TONN_OK)
        status = dst_is_here ? copy_chunks(stream, dst, proxy, src, staging)
                             : copy_chunks(proxy, dst, stream, src, staging);
    tonn_status freed = tonn_host_free(here, staging);
    return status == TONN_OK ? freed : status;
}
