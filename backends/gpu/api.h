/* How the code that CUDA and HIP share calls the runtime. Each plugin's names.h maps the calls that
 * are alike in both, and its vendor.c implements those that differ. */
#ifndef TONN_GPU_API_H
#define TONN_GPU_API_H

#include "names.h"

#include <tonnage/backend.h>

/* Each calls a runtime function, named without its prefix. GPU_CALL returns a status and sets the
 * error message. GPU_QUIET is for clean-up: it returns whether the call succeeded, and keeps the
 * message of an earlier failure. */
#define GPU_CALL(host, name, ...) tonn_gpu_check(host, GPU_PREFIX #name, GPU(name)(__VA_ARGS__))
#define GPU_QUIET(name, ...) tonn_gpu_clear_error(GPU(name)(__VA_ARGS__))

/* Both clear a failure from the runtime's last error, so that the application does not see it. The
 * second returns whether `error` is a success. */
tonn_status tonn_gpu_check(const tonn_backend_host *host, const char *call, GPU(Error_t) error);
bool tonn_gpu_clear_error(GPU(Error_t) error);

/* Sets the error message and returns the status for a nonzero `code`. The CUDA runtime, the CUDA
 * driver and HIP use the same numbers for most errors. */
tonn_status tonn_gpu_fail(const tonn_backend_host *host, const char *call, int code,
                          const char *name, const char *text);
tonn_status tonn_gpu_unloaded(const tonn_backend_host *host);
tonn_status tonn_gpu_no_host_memory(const tonn_backend_host *host, const char *what);

#endif
