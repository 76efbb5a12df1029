/* The application's host functions. One runs on a thread of the driver's or a plugin's, where an
 * exception would end the process. So that is caught, and reported as a failure of queued work. */
#include "base/unwind.h"
#include "work/internal.h"

static void run(void *argument)
{
    tonn_outcome *outcome = argument;
    const tonn_host_call *call = tonn_outcome_call(outcome);
    if (!tonn_call_catching(call->function, call->user_data))
        tonn_outcome_fail(outcome, TONN_DRIVER_ERROR, "a host function threw an exception");
    tonn_outcome_end(outcome);
}

static tonn_status queue_call(const tonn_operation *operation, const tonn_backend *backend,
                              tonn_driver_stream *stream)
{
    (void)backend;
    return tonn_operation_queue_call(operation, stream, run,
                                     *(const tonn_host_call *)operation->details);
}

tonn_status tonn_stream_call(tonn_stream *stream, tonn_host_function function, void *user_data)
{
    if (!function)
        return TONN_FAIL_NULL("function");
    tonn_operation operation = {.caller = __func__,
                                .what = "queue a host function",
                                .site = TONN_SITE,
                                .stream = stream,
                                .queue = queue_call,
                                .details = &(tonn_host_call){function, user_data},
                                .runs_host_code = true};
    return tonn_operation_pin_and_issue(&operation, tonn_operation_run);
}
