/* Device memory, where `memory` is a cl_mem, and pinned host memory. */
#ifndef TONN_OPENCL_MEMORY_H
#define TONN_OPENCL_MEMORY_H

#include <tonnage/backend.h>

tonn_status tonn_cl_memory_alloc(tonn_driver_device *device, uint64_t bytes, tonn_memory_kind kind,
                                 void **memory);
void tonn_cl_memory_free(tonn_driver_device *device, void *memory, uint64_t bytes);
tonn_status tonn_cl_memory_check(tonn_driver_device *device, void *memory, uint64_t bytes);

tonn_status tonn_cl_host_alloc(tonn_driver_device *device, uint64_t bytes, void **handle,
                               void **pointer);
void tonn_cl_host_free(tonn_driver_device *device, void *handle, void *pointer, uint64_t bytes);

#endif
