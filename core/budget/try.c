/* One try of a demand. It asks the pool, and again each time that an arena has yielded or other
 * processes have trimmed for it. */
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

static tonn_status check_demand(const tonn_retry *retry)
{
    const tonn_stream *stream = retry->demand->stream;
    if (TONN_UNLIKELY(retry->device->graph_mailbox))
        tonn_graphs_collect(retry->device);
    if (retry->demand->update)
        return retry->demand->update(retry->demand);
    return stream ? tonn_stream_recheck(stream, retry->generation, "tonn_alloc") : TONN_OK;
}

static tonn_status try_pool(tonn_retry *retry)
{
    tonn_demand *demand = retry->demand;
    tonn_status status = check_demand(retry);
    if (status != TONN_OK)
        return status;
    if (!demand->stream)
        return demand->try_once(demand);
    /* The pool may release the lock, and then make the stream wait for another. */
    tonn_pin pin = tonn_stream_pin_locked(demand->stream);
    status = demand->try_once(demand);
    tonn_pin_release_locked(&pin);
    return status;
}

tonn_status tonn_retry_now(tonn_retry *retry)
{
    tonn_status status;
    do
        status = try_pool(retry);
    while (tonn_should_retry(retry->demand->pool, retry->request, &retry->trim_request, status));
    return status;
}

tonn_status tonn_retry_in_turn(tonn_retry *retry)
{
    for (;;) {
        tonn_status status = check_demand(retry);
        if (status != TONN_OK)
            return status;
        bool is_behind = tonn_retry_is_behind(retry);
        retry->is_unexplained = is_behind || tonn_retry_obstacle(retry).shortfall_bytes;
        if (!retry->is_unexplained)
            return tonn_retry_now(retry);
        if (is_behind || !retry->device->arenas)
            return TONN_OVER_BUDGET;
        if (!tonn_should_retry_obstructed(retry->demand->pool, retry->request,
                                          &retry->trim_request))
            return TONN_OVER_BUDGET;
        /* A shared budget may be keeping room for it, which only a try gives back. */
        if (retry->trim_request.wait_count) {
            retry->is_unexplained = false;
            return tonn_retry_now(retry);
        }
    }
}
