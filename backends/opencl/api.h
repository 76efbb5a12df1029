/* How this plugin calls OpenCL: under one lock if the driver needs that, and with each error turned
 * into a status and a message. */
#ifndef TONN_OPENCL_API_H
#define TONN_OPENCL_API_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <tonnage/backend.h>

typedef struct {
    const tonn_backend_host *host;
    /* The driver runs commands inside the calls that queue or flush them, and is not thread-safe.
     * Every call to it takes the serial lock, which is last in the lock order. */
    bool serial;
} tonn_cl_api;

/* Call these around the application's own calls to the driver. */
void tonn_cl_lock(const tonn_cl_api *api);
void tonn_cl_unlock(const tonn_cl_api *api);

/* Call these around the plugin's calls to the driver. They also disable cancellation, and must not
 * nest. tonn_cl_leave returns `error`. */
void tonn_cl_enter(const tonn_cl_api *api);
cl_int tonn_cl_leave(const tonn_cl_api *api, cl_int error);

/* Under `tonnage run`, the layer must neither count the plugin's buffers again nor show it a budget
 * as the device's memory. Call the first once the loader has started, and the second with true and
 * false around such calls. */
void tonn_cl_find_layer(cl_platform_id platform);
void tonn_cl_mark_calls(bool are_own);

/* Calls a function that returns an error code. CALL gives that code, and CHECK a status. */
#define TONN_CL_CALL(api, function, ...)                                                           \
    (tonn_cl_enter(api), tonn_cl_leave(api, function(__VA_ARGS__)))
#define TONN_CL_CHECK(api, function, ...)                                                          \
    tonn_cl_check(api, #function, TONN_CL_CALL(api, function, __VA_ARGS__))

/* TONN_OK for CL_SUCCESS; else fails with the status that `error` stands for. */
tonn_status tonn_cl_check(const tonn_cl_api *api, const char *call, cl_int error);

/* Fails with `status`, naming the call and the error. */
tonn_status tonn_cl_fail(const tonn_cl_api *api, tonn_status status, const char *call,
                         cl_int error);

/* Fails with TONN_OUT_OF_HOST_MEMORY, saying that there was no memory for `what`. */
tonn_status tonn_cl_no_host_memory(const tonn_cl_api *api, const char *what);

tonn_status tonn_cl_status_of(cl_int error);
const char *tonn_cl_error_name(cl_int error);

/* CL_COMPLETE, a positive state while it is pending, or the negative error that it ended with. */
cl_int tonn_cl_state_of(const tonn_cl_api *api, cl_event event);

/* Waits for an event whose queue has been flushed. Returns CL_SUCCESS or its error. */
cl_int tonn_cl_await(const tonn_cl_api *api, cl_event event);

/* Completes a user event and releases it. Not for serial drivers, since it takes no lock. */
void tonn_cl_signal(cl_event user_event);

#endif
