/* An operation on the buffers of several devices, such as a copy over a peer link.
 *
 * Each pool must see a use of its own blocks, by a stream of its own device, and no two devices'
 * locks may be held together. So the operations nest. For each other device, an outer operation
 * holds that device's buffers, and the real operation runs innermost. On the way out, each outer
 * stream is made to wait for it, and is stamped as the user of those buffers.
 *
 * The outer stream is usually the proxy of the one that does the work. Where a copy runs on a
 * proxy, it is the application's own stream. */
#include "work/internal.h"

typedef struct crossing {
    tonn_operation *operation;
    tonn_stream *given_outer;
    /* Of the inner operations. It is kept here, since they have set the last error already. */
    tonn_status status;
} crossing;

static tonn_status run_beyond(crossing *whole, const tonn_device *last);

static TONN_NOINLINE tonn_status follow(tonn_stream *outer, tonn_stream *runner)
{
    tonn_error_message earlier = tonn_error_save();
    if (tonn_stream_follow(outer, runner) == TONN_OK)
        return TONN_OK;
    tonn_error_restore(&earlier);
    return tonn_stream_drain(runner);
}

/* The launch callback may have queued work before it threw. */
static void follow_unwound(void *argument)
{
    const tonn_operation *operation = argument;
    (void)follow(operation->stream, ((const crossing *)operation->details)->operation->stream);
}

static tonn_status queue_inner(const tonn_operation *operation, const tonn_backend *backend,
                               tonn_driver_stream *stream)
{
    (void)backend;
    (void)stream;
    crossing *whole = (crossing *)operation->details;
    TONN_UNWIND_GUARD guard = {follow_unwound, (void *)operation};
    whole->status = run_beyond(whole, operation->stream->device);
    tonn_unwind_guard_dismiss(&guard);
    if (whole->status == TONN_OK)
        whole->status = follow(operation->stream, whole->operation->stream);
    return TONN_OK;
}

/* The first other device after `last` that holds one of the buffers. */
static tonn_device *next_device(const tonn_operation *operation, const tonn_device *last)
{
    tonn_device *here = operation->stream->device, *next = NULL;
    for (size_t i = 0; i < operation->access_count; i++) {
        tonn_device *home = tonn_buffer_device(here->context, operation->accesses[i].buffer);
        if (home && home != here && (!last || home > last) && (!next || home < next))
            next = home;
    }
    return next;
}

static tonn_status run_beyond(crossing *whole, const tonn_device *last)
{
    tonn_operation *inner = whole->operation;
    tonn_device *device = next_device(inner, last);
    if (!device)
        return tonn_operation_run(inner);
    tonn_stream *outer = whole->given_outer;
    tonn_status status = TONN_OK;
    if (tonn_stream_device(outer) != device)
        status = tonn_stream_proxy(inner->stream, device, &outer);
    if (status == TONN_OK)
        status = tonn_operation_run(&(tonn_operation){.caller = inner->caller,
                                                      .stream = outer,
                                                      .accesses = inner->accesses,
                                                      .access_count = inner->access_count,
                                                      .queue = queue_inner,
                                                      .details = whole,
                                                      .reaches_peer = true,
                                                      .is_proxy_use = true});
    return status == TONN_OK ? whole->status : status;
}

tonn_status tonn_operation_run_across(tonn_operation *operation, tonn_stream *outer)
{
    operation->reaches_peer = true;
    return run_beyond(&(crossing){operation, outer, TONN_OK}, NULL);
}
