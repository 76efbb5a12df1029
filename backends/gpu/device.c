#include "device.h"

#include "common/unwind.h"

/* What tonn_gpu_enter changed on this thread, for tonn_gpu_leave to restore. */
static _Thread_local struct {
    tonn_status status;
    gpu_context previous;
    bool has_switched;
    bool has_relaxed;
    enum GPU(StreamCaptureMode) previous_mode;
    int cancel_state;
} entered;

bool tonn_gpu_enter(const tonn_backend_host *host, gpu_context context)
{
    entered.cancel_state = tonn_plugin_disable_cancel();
    entered.status = tonn_vendor_enter(host, context, &entered.previous);
    if (entered.status != TONN_OK) {
        tonn_plugin_restore_cancel(entered.cancel_state);
        return false;
    }
    entered.has_switched = entered.previous != context;
    entered.previous_mode = GPU(StreamCaptureModeRelaxed);
    entered.has_relaxed = GPU_QUIET(ThreadExchangeStreamCaptureMode, &entered.previous_mode);
    return true;
}

tonn_status tonn_gpu_leave(tonn_status status)
{
    if (entered.has_relaxed)
        GPU_QUIET(ThreadExchangeStreamCaptureMode, &entered.previous_mode);
    if (entered.has_switched)
        tonn_vendor_restore(entered.previous);
    tonn_plugin_restore_cancel(entered.cancel_state);
    return status;
}

static void end_callback(const bool *has_returned)
{
    entered.cancel_state = tonn_plugin_disable_cancel();
    if (*has_returned)
        return;
    entered.has_switched = true; /* the callback may have changed the current device */
    (void)tonn_gpu_leave(TONN_OK);
}

void tonn_gpu_call_back(tonn_host_function callback, void *user_data)
{
    TONN_PLUGIN_CLEANUP(end_callback) bool has_returned = false;
    tonn_plugin_restore_cancel(entered.cancel_state);
    callback(user_data);
    has_returned = true; /* NOLINT(clang-analyzer-deadcode.DeadStores): the clean-up reads it */
}

tonn_status tonn_gpu_enter_status(void)
{
    return entered.status;
}
