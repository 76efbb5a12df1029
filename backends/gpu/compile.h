/* Compiles a user's source for one device. */
#ifndef TONN_GPU_COMPILE_H
#define TONN_GPU_COMPILE_H

#include "api.h"
#include "source/signatures.h"

/* Both pointers are from malloc. */
typedef struct tonn_gpu_code {
    char *image; /* for the driver to load */
    tonn_signature *signatures;
    size_t kernel_count;
} tonn_gpu_code;

/* The caller zeroes `out`, and frees its members even after a failure. */
tonn_status tonn_gpu_compile(const tonn_backend_host *host, const gpu_properties *properties,
                             const char *source, tonn_gpu_code *out);

#endif
