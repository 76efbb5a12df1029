/* Queries through NVML, if it is installed. They need no CUDA context. Devices are matched by UUID,
 * because NVML and CUDA number them differently. */
#ifndef TONN_CUDA_NVML_H
#define TONN_CUDA_NVML_H

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdint.h>

/* Each returns false if NVML does not have the answer. */
bool tonn_nvml_free_bytes(const struct cudaDeviceProp *device, uint64_t *out);
bool tonn_nvml_has_nvlink(const struct cudaDeviceProp *from, const struct cudaDeviceProp *to,
                          bool *out);

#endif
