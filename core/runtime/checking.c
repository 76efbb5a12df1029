#include "runtime/checking.h"

/* An emulated stream can only be lent by its owner, and the two are then one queue. */
static tonn_actor *lender_of(const tonn_device *device, const void *handle)
{
    for (size_t i = 0; i < device->stream_count; i++) {
        tonn_stream *other = device->streams[i];
        if (other->actor && tonn_native_stream(&device->driver, other->timeline.stream) == handle)
            return other->actor;
    }
    return NULL;
}

bool tonn_check_new_stream(tonn_stream *stream, tonn_stream_kind kind,
                           const tonn_stream_origin *origin)
{
    const tonn_device *device = stream->device;
    tonn_checker *checker = device->context->checker;
    bool is_lent = kind != TONN_STREAM_OWN;
    stream->is_opaque = is_lent && !tonn_device_is_emulated(device);
    if (!checker || !origin || stream->is_opaque)
        return true;
    stream->actor =
        tonn_checker_add_stream(checker, is_lent ? lender_of(device, origin->lent_handle) : NULL,
                                device->index, origin->site);
    return stream->actor != NULL;
}

void tonn_check_end_stream(tonn_stream *stream)
{
    tonn_actor *actor = atomic_exchange(&stream->actor, NULL);
    if (actor)
        tonn_checker_drop_stream(stream->device->context->checker, actor);
}

void tonn_check_expose_stream(tonn_stream *stream)
{
    if (!stream->actor || tonn_device_is_emulated(stream->device))
        return;
    tonn_clock mark = tonn_check_mark(stream);
    stream->is_opaque = true;
    tonn_checker_waive(stream->device->context->checker, &mark);
    tonn_check_end_stream(stream);
    free(mark.entries);
}

tonn_status tonn_check_wait(tonn_stream *waiter, const tonn_clock *mark, tonn_status status)
{
    if (status != TONN_OK || !mark->count)
        return status;
    tonn_checker *checker = waiter->device->context->checker;
    if (waiter->is_opaque)
        tonn_checker_waive(checker, mark);
    else
        tonn_order_follow(tonn_checker_order(checker), waiter->actor, mark);
    return status;
}

tonn_status tonn_check_sync(tonn_context *context, const tonn_clock *mark, const char *caller,
                            tonn_site site, tonn_status status)
{
    if (!context->checker)
        return status;
    if (status == TONN_OK)
        return tonn_checker_see(context->checker, mark, caller, site);
    /* Work that failed has ended too. */
    tonn_checker_waive(context->checker, mark);
    return status;
}
