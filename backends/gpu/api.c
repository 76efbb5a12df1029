/* Turns CUDA's and HIP's errors into a status and a message. */
#include "api.h"

#include "errors.h"

/* Error codes are written as numbers here, because no single version's header names them all. */
enum {
    UNLOADING = 4
};

static tonn_status status_of(int code)
{
    switch (code) {
    case 2: /* out of memory */
        return TONN_OUT_OF_MEMORY;
    case 3:   /* not initialised */
    case 34:  /* a stub library */
    case 35:  /* no driver, or an old one */
    case 46:  /* busy, or in exclusive use */
    case 100: /* no device */
    case 102: /* not licensed */
    case 802: /* the system is not ready */
    case 803: /* the driver's parts do not match */
    case 804: /* no forward compatibility */
    case 805: /* no MPS server */
        return TONN_UNAVAILABLE;
    case 36:  /* needs a newer driver */
    case 217: /* no peer access */
    case 711: /* too many peers */
    case 801: /* not supported */
        return TONN_UNSUPPORTED;
    default:
        return gpu_error_is_sticky(code) ? TONN_DEVICE_LOST : TONN_DRIVER_ERROR;
    }
}

tonn_status tonn_gpu_unloaded(const tonn_backend_host *host)
{
    host->fail(TONN_CLOSED, "the " GPU_TITLE " runtime has unloaded, as the process is exiting");
    return TONN_CLOSED;
}

tonn_status tonn_gpu_no_host_memory(const tonn_backend_host *host, const char *what)
{
    host->fail(TONN_OUT_OF_HOST_MEMORY, "the host has no memory for %s", what);
    return TONN_OUT_OF_HOST_MEMORY;
}

tonn_status tonn_gpu_fail(const tonn_backend_host *host, const char *call, int code,
                          const char *name, const char *text)
{
    if (code == UNLOADING)
        return tonn_gpu_unloaded(host);
    return host->fail(status_of(code), "%s failed with %s (%d): %s%s", call,
                      name ? name : "an unknown error", code, text ? text : "no description",
                      gpu_error_note(code));
}

bool tonn_gpu_clear_error(GPU(Error_t) error)
{
    /* Some results are not kept as the last error. If the last error is a different one, it is the
     * application's and must stay. */
    if (error != GPU(Success) && GPU(PeekAtLastError)() == error)
        (void)GPU(GetLastError)();
    return error == GPU(Success);
}

tonn_status tonn_gpu_check(const tonn_backend_host *host, const char *call, GPU(Error_t) error)
{
    if (tonn_gpu_clear_error(error))
        return TONN_OK;
    return tonn_gpu_fail(host, call, (int)error, GPU(GetErrorName)(error),
                         GPU(GetErrorString)(error));
}
