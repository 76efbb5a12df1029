/* One try of an allocation. It asks the pool, and again each time that other processes have trimmed
 * for it. */
#include "budget/internal.h"

void tonn_pressure_enter(tonn_device *device)
{
    if (device->pressure_count++ == 0)
        tonn_streams_update_fast_path(device);
}

void tonn_pressure_leave(tonn_device *device)
{
    device->pressure_count--;
}

static tonn_status check_stream(const tonn_retry *retry)
{
    if (TONN_UNLIKELY(retry->stream->device->graph_mailbox))
        tonn_graph_frees_collect(retry->stream->device);
    return tonn_stream_recheck(retry->stream, retry->generation, "tonn_alloc");
}

static tonn_status try_pool(tonn_retry *retry)
{
    tonn_stream *stream = retry->stream;
    tonn_status status = check_stream(retry);
    if (status != TONN_OK)
        return status;
    /* The pool may release the lock, and then make the stream wait for another. */
    tonn_pin pin = tonn_stream_pin_locked(stream);
    status = tonn_pool_alloc(stream->fast.pool, &stream->timeline, retry->request, &retry->ref);
    tonn_pin_release_locked(&pin);
    return status;
}

tonn_status tonn_retry_now(tonn_retry *retry)
{
    tonn_status status;
    do
        status = try_pool(retry);
    while (tonn_should_retry_after_trim(retry->stream->device, &retry->trim_request, status));
    return status;
}

tonn_status tonn_retry_in_turn(tonn_retry *retry)
{
    tonn_status status = check_stream(retry);
    if (status != TONN_OK)
        return status;
    retry->is_unexplained =
        tonn_retry_is_behind(retry) || tonn_retry_obstacle(retry).shortfall_bytes;
    return retry->is_unexplained ? TONN_OVER_BUDGET : tonn_retry_now(retry);
}
