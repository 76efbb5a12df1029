/* A copy between two devices: over a link from either to the other, or else staged. */
#include "runtime/buffer.h"
#include "runtime/peers.h"
#include "runtime/stream.h"
#include "runtime/transfer.h"

#define CALLER "tonn_copy"

/* The runner's device reaches the other buffer. The witness is on that buffer's device: it waits
 * for the copy, and so stands in that device's pool as the buffer's user. */
typedef struct direct_copy {
    tonn_stream *runner;
    tonn_stream *witness;
    tonn_access near;
    tonn_access far;
    bool far_is_dst;
    tonn_status status;
} direct_copy;

static tonn_status queue_near(const tonn_operation *operation, const tonn_backend *backend,
                              tonn_driver_stream *stream)
{
    const direct_copy *copy = operation->details;
    const tonn_access *dst = copy->far_is_dst ? &copy->far : &copy->near;
    const tonn_access *src = copy->far_is_dst ? &copy->near : &copy->far;
    return backend->copy(stream, dst->memory, dst->memory_offset, src->memory, src->memory_offset,
                         dst->bytes);
}

/* Runs while the far buffer is held. A failure has its sentence, so it is passed on aside. */
static tonn_status queue_far(const tonn_operation *operation, const tonn_backend *backend,
                             tonn_driver_stream *stream)
{
    (void)backend;
    (void)stream;
    direct_copy *copy = (direct_copy *)operation->details;
    copy->status = tonn_operation_run(&(tonn_operation){.caller = CALLER,
                                                        .what = "queue a copy",
                                                        .stream = copy->runner,
                                                        .accesses = &copy->near,
                                                        .access_count = 1,
                                                        .queue = queue_near,
                                                        .details = copy,
                                                        .reaches_peer = true});
    tonn_sentence earlier = tonn_error_save();
    if (copy->status == TONN_OK && tonn_stream_wait(copy->witness, copy->runner) != TONN_OK) {
        tonn_error_restore(&earlier);
        copy->status = tonn_stream_sync(copy->runner);
    }
    return TONN_OK;
}

static tonn_status copy_directly(direct_copy copy)
{
    tonn_status status = tonn_operation_run(&(tonn_operation){.caller = CALLER,
                                                              .stream = copy.witness,
                                                              .accesses = &copy.far,
                                                              .access_count = 1,
                                                              .queue = queue_far,
                                                              .details = &copy});
    return status == TONN_OK ? copy.status : status;
}

static tonn_status route(tonn_stream *stream, tonn_device *there, tonn_access dst, tonn_access src,
                         bool dst_is_here)
{
    tonn_device *here = stream->device;
    tonn_access own = dst_is_here ? dst : src, other = dst_is_here ? src : dst;
    tonn_stream *proxy = NULL;
    tonn_status status = tonn_stream_proxy(stream, there, &proxy);
    if (status != TONN_OK)
        return status;
    if (tonn_peer_acquire(here, there)) {
        status = copy_directly((direct_copy){stream, proxy, own, other, !dst_is_here, TONN_OK});
        tonn_peer_release(here);
    } else if (tonn_peer_acquire(there, here)) {
        status = tonn_stream_wait(proxy, stream);
        if (status == TONN_OK)
            status = copy_directly((direct_copy){proxy, stream, other, own, dst_is_here, TONN_OK});
        tonn_peer_release(there);
    } else {
        status = tonn_copy_staged(stream, proxy, dst, src, dst_is_here);
    }
    return status;
}

static tonn_status check_side(tonn_context *context, const tonn_access *side, tonn_device **device)
{
    tonn_buffer_info info;
    tonn_status status = tonn_buffer_inspect(context, side->buffer, CALLER, &info);
    if (status != TONN_OK)
        return status;
    *device = info.device;
    return tonn_check_range(side, info.bytes, CALLER);
}

tonn_status tonn_copy_across(tonn_stream *stream, tonn_access dst, tonn_access src)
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
    return src.bytes ? route(stream, here == to ? from : to, dst, src, here == to) : TONN_OK;
}
