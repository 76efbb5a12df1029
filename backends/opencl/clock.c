/* Some drivers give a constant time: Rusticl 22 says that every command ends at 3 ns. So two equal
 * times are trusted only once the clock has been seen to advance. */
#include "clock.h"

#include "common/unwind.h"

#include <inttypes.h>
#include <time.h>

enum {
    NAP_NS = 4 * 1000 * 1000,
    MOST_NAPS = 5 /* together, longer than the tick of a coarse clock */
};

static tonn_status read_time_ns(const tonn_cl_api *api, cl_event marker, cl_ulong *out)
{
    cl_int error = TONN_CL_CALL(api, clGetEventProfilingInfo, marker, CL_PROFILING_COMMAND_END,
                                sizeof *out, out, NULL);
    if (error == CL_PROFILING_INFO_NOT_AVAILABLE)
        return api->host->fail(TONN_UNSUPPORTED, "its queue lacks CL_QUEUE_PROFILING_ENABLE");
    return tonn_cl_check(api, "clGetEventProfilingInfo", error);
}

static tonn_status read_clock_ns(const tonn_cl_api *api, cl_command_queue queue, cl_ulong *out)
{
    cl_event marker = NULL;
    tonn_status status = TONN_CL_CHECK(api, clEnqueueMarkerWithWaitList, queue, 0, NULL, &marker);
    if (status != TONN_OK)
        return status;
    status = TONN_CL_CHECK(api, clFinish, queue);
    if (status == TONN_OK)
        status = read_time_ns(api, marker, out);
    TONN_CL_CALL(api, clReleaseEvent, marker);
    return status;
}

/* Checks that the clock advances. It uses a new queue, so that no other work can delay it. */
static tonn_status check_clock_advances(tonn_driver_device *device, cl_ulong seen_ns)
{
    const tonn_cl_api *api = &device->api;
    cl_command_queue queue = NULL;
    tonn_status status = tonn_cl_queue_create(device, CL_QUEUE_PROFILING_ENABLE, &queue);
    if (status != TONN_OK)
        return status;
    cl_ulong now_ns = 0;
    status = read_clock_ns(api, queue, &now_ns);
    for (int naps = 0; status == TONN_OK && now_ns == seen_ns && naps < MOST_NAPS; naps++) {
        int cancel_state = tonn_plugin_disable_cancel();
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
        tonn_plugin_restore_cancel(cancel_state);
        status = read_clock_ns(api, queue, &now_ns);
    }
    TONN_CL_CALL(api, clReleaseCommandQueue, queue);
    if (status == TONN_OK && now_ns == seen_ns)
        return api->host->fail(TONN_UNSUPPORTED,
                               "the clock of the driver \"%s\" stands still, at %" PRIu64 " ns",
                               device->properties->info.driver, (uint64_t)now_ns);
    return status;
}

tonn_status tonn_cl_clock_elapsed_ms(tonn_driver_device *device, cl_event start, cl_event end,
                                     double *out)
{
    const tonn_cl_api *api = &device->api;
    cl_ulong start_ns = 0;
    cl_ulong end_ns = 0;
    tonn_status status = read_time_ns(api, start, &start_ns);
    if (status == TONN_OK)
        status = read_time_ns(api, end, &end_ns);
    if (status == TONN_OK && (start_ns == 0 || end_ns == 0))
        status = api->host->fail(TONN_UNSUPPORTED,
                                 "the clock of the driver \"%s\" gives markers no time",
                                 device->properties->info.driver);
    if (status == TONN_OK && start_ns == end_ns && !atomic_load(&device->clock_has_advanced))
        status = check_clock_advances(device, end_ns);
    if (status != TONN_OK)
        return status;
    atomic_store(&device->clock_has_advanced, true);
    *out = (double)(int64_t)(end_ns - start_ns) / 1e6;
    return TONN_OK;
}
