#include "api.h"

#include "common/unwind.h"
#include "util/layer.h"

#include <pthread.h>
#include <stdlib.h>

/* The lock is process-wide, because Oclgrind shares unguarded tables between all its contexts. */
static pthread_mutex_t serial_lock = PTHREAD_MUTEX_INITIALIZER;

static _Thread_local int cancel_state;

void tonn_cl_lock(const tonn_cl_api *api)
{
    if (api->serial)
        pthread_mutex_lock(&serial_lock);
}

void tonn_cl_unlock(const tonn_cl_api *api)
{
    if (api->serial)
        pthread_mutex_unlock(&serial_lock);
}

void tonn_cl_enter(const tonn_cl_api *api)
{
    cancel_state = tonn_plugin_disable_cancel();
    tonn_cl_lock(api);
}

cl_int tonn_cl_leave(const tonn_cl_api *api, cl_int error)
{
    tonn_cl_unlock(api);
    tonn_plugin_restore_cancel(cancel_state);
    return error;
}

static _Atomic(tonn_layer_mark_function) mark_for_layer;

void tonn_cl_find_layer(cl_platform_id platform)
{
    if (secure_getenv("OPENCL_LAYERS"))
        mark_for_layer = __extension__(tonn_layer_mark_function)
            clGetExtensionFunctionAddressForPlatform(platform, TONN_LAYER_MARK_FUNCTION);
}

void tonn_cl_mark_calls(bool are_own)
{
    tonn_layer_mark_function mark = mark_for_layer;
    if (mark)
        mark(are_own);
}

const char *tonn_cl_error_name(cl_int error)
{
#define NAME(constant) [-(constant)] = #constant
    static const char *const names[] = {
        NAME(CL_DEVICE_NOT_FOUND),
        NAME(CL_DEVICE_NOT_AVAILABLE),
        NAME(CL_COMPILER_NOT_AVAILABLE),
        NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE),
        NAME(CL_OUT_OF_RESOURCES),
        NAME(CL_OUT_OF_HOST_MEMORY),
        NAME(CL_PROFILING_INFO_NOT_AVAILABLE),
        NAME(CL_MEM_COPY_OVERLAP),
        NAME(CL_IMAGE_FORMAT_MISMATCH),
        NAME(CL_IMAGE_FORMAT_NOT_SUPPORTED),
        NAME(CL_BUILD_PROGRAM_FAILURE),
        NAME(CL_MAP_FAILURE),
        NAME(CL_MISALIGNED_SUB_BUFFER_OFFSET),
        NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
        NAME(CL_COMPILE_PROGRAM_FAILURE),
        NAME(CL_LINKER_NOT_AVAILABLE),
        NAME(CL_LINK_PROGRAM_FAILURE),
        NAME(CL_DEVICE_PARTITION_FAILED),
        NAME(CL_KERNEL_ARG_INFO_NOT_AVAILABLE),
        NAME(CL_INVALID_VALUE),
        NAME(CL_INVALID_DEVICE_TYPE),
        NAME(CL_INVALID_PLATFORM),
        NAME(CL_INVALID_DEVICE),
        NAME(CL_INVALID_CONTEXT),
        NAME(CL_INVALID_QUEUE_PROPERTIES),
        NAME(CL_INVALID_COMMAND_QUEUE),
        NAME(CL_INVALID_HOST_PTR),
        NAME(CL_INVALID_MEM_OBJECT),
        NAME(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
        NAME(CL_INVALID_IMAGE_SIZE),
        NAME(CL_INVALID_SAMPLER),
        NAME(CL_INVALID_BINARY),
        NAME(CL_INVALID_BUILD_OPTIONS),
        NAME(CL_INVALID_PROGRAM),
        NAME(CL_INVALID_PROGRAM_EXECUTABLE),
        NAME(CL_INVALID_KERNEL_NAME),
        NAME(CL_INVALID_KERNEL_DEFINITION),
        NAME(CL_INVALID_KERNEL),
        NAME(CL_INVALID_ARG_INDEX),
        NAME(CL_INVALID_ARG_VALUE),
        NAME(CL_INVALID_ARG_SIZE),
        NAME(CL_INVALID_KERNEL_ARGS),
        NAME(CL_INVALID_WORK_DIMENSION),
        NAME(CL_INVALID_WORK_GROUP_SIZE),
        NAME(CL_INVALID_WORK_ITEM_SIZE),
        NAME(CL_INVALID_GLOBAL_OFFSET),
        NAME(CL_INVALID_EVENT_WAIT_LIST),
        NAME(CL_INVALID_EVENT),
        NAME(CL_INVALID_OPERATION),
        NAME(CL_INVALID_GL_OBJECT),
        NAME(CL_INVALID_BUFFER_SIZE),
        NAME(CL_INVALID_MIP_LEVEL),
        NAME(CL_INVALID_GLOBAL_WORK_SIZE),
        NAME(CL_INVALID_PROPERTY),
        NAME(CL_INVALID_IMAGE_DESCRIPTOR),
        NAME(CL_INVALID_COMPILER_OPTIONS),
        NAME(CL_INVALID_LINKER_OPTIONS),
        NAME(CL_INVALID_DEVICE_PARTITION_COUNT),
    };
#undef NAME
    int64_t index = -(int64_t)error;
    bool listed = index > 0 && index < (int64_t)(sizeof names / sizeof names[0]) && names[index];
    return listed ? names[index] : "an error of the driver's own";
}

/* CL_OUT_OF_RESOURCES does not count as out of memory here, because NVIDIA also returns it for a
 * kernel's fault. */
tonn_status tonn_cl_status_of(cl_int error)
{
    switch (error) {
    case CL_SUCCESS:
        return TONN_OK;
    case CL_OUT_OF_HOST_MEMORY:
        return TONN_OUT_OF_HOST_MEMORY;
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_INVALID_BUFFER_SIZE:
        return TONN_OUT_OF_MEMORY;
    case CL_DEVICE_NOT_AVAILABLE:
        return TONN_DEVICE_LOST;
    case CL_PROFILING_INFO_NOT_AVAILABLE:
        return TONN_UNSUPPORTED;
    default:
        return TONN_DRIVER_ERROR;
    }
}

tonn_status tonn_cl_fail(const tonn_cl_api *api, tonn_status status, const char *call, cl_int error)
{
    api->host->fail(status, "%s failed with %s (%d)", call, tonn_cl_error_name(error), (int)error);
    return status;
}

tonn_status tonn_cl_check(const tonn_cl_api *api, const char *call, cl_int error)
{
    return error == CL_SUCCESS ? TONN_OK : tonn_cl_fail(api, tonn_cl_status_of(error), call, error);
}

tonn_status tonn_cl_no_host_memory(const tonn_cl_api *api, const char *what)
{
    return api->host->fail(TONN_OUT_OF_HOST_MEMORY, "the host has no memory for %s", what);
}

cl_int tonn_cl_state_of(const tonn_cl_api *api, cl_event event)
{
    cl_int state = CL_QUEUED;
    cl_int error = TONN_CL_CALL(api, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                sizeof state, &state, NULL);
    return error == CL_SUCCESS ? state : error;
}

cl_int tonn_cl_await(const tonn_cl_api *api, cl_event event)
{
    /* The wait reports at most that the command failed. The event's state has the actual error. */
    cl_int error = TONN_CL_CALL(api, clWaitForEvents, 1, &event);
    cl_int state = tonn_cl_state_of(api, event);
    return state < 0 ? state : error;
}

void tonn_cl_signal(cl_event user_event)
{
    clSetUserEventStatus(user_event, CL_COMPLETE);
    clReleaseEvent(user_event);
}
