/* Virtual memory: address ranges, and the mapping of pages in them. */
#ifndef TONN_GPU_PAGES_H
#define TONN_GPU_PAGES_H

#include <tonnage/backend.h>

tonn_status tonn_gpu_range_reserve(tonn_driver_device *device,
                                   const tonn_driver_memory_request *request,
                                   tonn_driver_memory *out);
void tonn_gpu_range_release(tonn_driver_device *device, tonn_driver_memory range, uint64_t bytes);
tonn_status tonn_gpu_pages_map(tonn_driver_device *device, tonn_driver_memory range,
                               uint64_t offset, size_t count, const uint64_t *pages);
tonn_status tonn_gpu_pages_unmap(tonn_driver_device *device, tonn_driver_memory range,
                                 uint64_t offset, size_t count);

/* Grants or revokes a peer's access to all pages, including those mapped later. Enabling peer
 * access in the driver does not cover them. */
tonn_status tonn_gpu_pages_share(tonn_driver_device *device, int peer, bool shared);

#endif
