/* What NVIDIA's management library, if it is installed, can tell with no context. A device is named
 * by its UUID, since the two libraries number devices differently. */
#ifndef TONN_CUDA_NVML_H
#define TONN_CUDA_NVML_H

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdint.h>

/* Each gives false if it does not know. */
bool tonn_nvml_free_bytes(const struct cudaDeviceProp *device, uint64_t *out);
bool tonn_nvml_has_nvlink(const struct cudaDeviceProp *from, const struct cudaDeviceProp *to,
                          bool *out);

#endif
