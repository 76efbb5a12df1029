/* What native kernels and those from source share: ranges of buffers that may lie on peers, and
 * running on an emulated device. */
#include <inttypes.h>

#include "util/numbers.h"
#include "work/internal.h"

static bool find_size(const tonn_context *context, tonn_buffer buffer, uint64_t *out)
{
    const tonn_pool *pool = tonn_buffer_pool(context, buffer);
    if (!pool)
        return false;
    tonn_device_lock(tonn_pool_device(pool));
    const tonn_ref ref = tonn_pool_lookup(pool, buffer.id);
    *out = ref ? tonn_pool_bytes_of(pool, ref) : 0;
    tonn_device_unlock(tonn_pool_device(pool));
    return ref != 0;
}

tonn_status tonn_kernel_take_use(const tonn_device *device, const tonn_use *use, const char *caller,
                                 tonn_access *out)
{
    uint64_t bytes = 0;
    if (use->buffer.id && !find_size(device->context, use->buffer, &bytes))
        return tonn_refuse_stale_buffer(device->context, use->buffer, caller);
    uint64_t rest = tonn_sub_or_zero(bytes, use->offset);
    *out = tonn_access_of(use->buffer, use->offset, use->bytes ? use->bytes : rest, use->access);
    return tonn_check_range(out, bytes, caller);
}

/* NULL for the zero buffer, and for one on the stream's own device. */
static const tonn_device *peer_of(const tonn_operation *operation, const tonn_access *access)
{
    const tonn_device *here = operation->stream->device;
    const tonn_device *home = tonn_buffer_device(here->context, access->buffer);
    return home == here ? NULL : home;
}

static tonn_status refuse_reach(const tonn_operation *operation, const tonn_access *access)
{
    tonn_device *here = operation->stream->device;
    const size_t index = (size_t)(access - operation->accesses);
    const uint8_t *arguments = operation->argument_indexes;
    tonn_error_set("%s: the buffer of %s %zu is on %s, which %s cannot reach; call "
                   "tonn_peer_enable, or copy it over",
                   operation->caller, arguments ? "argument" : "use",
                   arguments ? arguments[index] : index, peer_of(operation, access)->name,
                   here->name);
    return tonn_report_out_of_reach(here, access->buffer, operation->label, operation->site);
}

static void release_links(void *device)
{
    tonn_peer_release(device);
}

static tonn_status run_with_peers(tonn_operation *operation)
{
    tonn_device *here = operation->stream->device;
    const tonn_access *out_of_reach = NULL;
    tonn_peer_hold(here);
    TONN_UNWIND_GUARD guard = {release_links, here};
    for (size_t i = 0; !out_of_reach && i < operation->access_count; i++) {
        const tonn_device *peer = peer_of(operation, &operation->accesses[i]);
        if (peer && !tonn_peer_is_enabled(here, peer))
            out_of_reach = &operation->accesses[i];
    }
    tonn_status status = out_of_reach || operation->is_refused
                             ? TONN_OK
                             : tonn_operation_run_across(operation, NULL);
    tonn_unwind_guard_dismiss(&guard);
    tonn_peer_release(here);
    return out_of_reach ? refuse_reach(operation, out_of_reach) : status;
}

tonn_status tonn_kernel_issue(tonn_operation *operation)
{
    operation->is_kernel = true;
    bool has_peer = false;
    for (size_t i = 0; i < operation->access_count; i++)
        has_peer |= peer_of(operation, &operation->accesses[i]) != NULL;
    if (has_peer && operation->capture.id)
        return tonn_refuse_captured_peer(operation->caller);
    return tonn_operation_issue(operation, has_peer ? run_with_peers : tonn_operation_run);
}

bool tonn_kernel_emulate(const tonn_cpu_kernel *kernel, tonn_outcome *outcome)
{
    const tonn_driver_link *driver = &kernel->device->driver;
    tonn_driver_overrun overrun;
    if (!driver->backend->kernel_run) {
        kernel->function(kernel->user_data);
        return true;
    }
    if (driver->backend->kernel_run(driver->device, kernel->function, kernel->user_data,
                                    kernel->views, kernel->view_count, &overrun))
        return true;
    tonn_outcome_fail(outcome, TONN_DRIVER_ERROR,
                      "the kernel %s, submitted at %s, wrote outside its use %" PRIu64
                      ": at offset %" PRId64 " of a range of %" PRIu64 " bytes",
                      kernel->name, tonn_name_site(kernel->device->context, kernel->site).text,
                      overrun.view, overrun.offset, kernel->views[overrun.view].bytes);
    return false;
}
