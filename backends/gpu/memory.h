/* Whole allocations: device, managed and pinned host memory. */
#ifndef TONN_GPU_MEMORY_H
#define TONN_GPU_MEMORY_H

#include <tonnage/backend.h>

tonn_status tonn_gpu_memory_alloc(tonn_driver_device *device, uint64_t bytes, tonn_memory_kind kind,
                                  void **memory);
void tonn_gpu_memory_free(tonn_driver_device *device, void *memory, uint64_t bytes);
tonn_status tonn_gpu_memory_check(tonn_driver_device *device, void *memory, uint64_t bytes);
tonn_status tonn_gpu_host_alloc(tonn_driver_device *device, uint64_t bytes, void **handle,
                                void **pointer);
void tonn_gpu_host_free(tonn_driver_device *device, void *handle, void *pointer, uint64_t bytes);

#endif
