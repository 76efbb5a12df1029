/* What HIP's error codes mean, where the vendors differ. */
#ifndef TONN_HIP_ERRORS_H
#define TONN_HIP_ERRORS_H

#include <hip/hip_runtime_api.h>
#include <stdbool.h>

/* Whether the error means that the device's work and memory are lost. */
static inline bool gpu_error_is_sticky(int code)
{
    return code == hipErrorECCNotCorrectable || code == hipErrorIllegalAddress ||
           code == hipErrorLaunchTimeOut || code == hipErrorAssert || code == hipErrorLaunchFailure;
}

/* What to add to the runtime's own text for an error. */
static inline const char *gpu_error_note(int code)
{
    return code == hipErrorContextIsDestroyed
               ? ", which HIP says of a stream or event that no longer exists"
               : "";
}

#endif
