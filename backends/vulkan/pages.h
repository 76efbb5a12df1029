/* Remapping, by sparse binding. A range is a sparse VkBuffer, and a group of pages is one
 * VkDeviceMemory. */
#ifndef TONN_VULKAN_PAGES_H
#define TONN_VULKAN_PAGES_H

#include "api.h"

tonn_status tonn_vk_range_reserve(tonn_driver_device *device,
                                  const tonn_driver_memory_request *request,
                                  tonn_driver_memory *out);
void tonn_vk_range_release(tonn_driver_device *device, tonn_driver_memory range, uint64_t bytes);
tonn_status tonn_vk_pages_create(tonn_driver_device *device,
                                 const tonn_driver_memory_request *request, uint64_t *pages);
void tonn_vk_pages_destroy(tonn_driver_device *device, size_t count, const uint64_t *pages);
tonn_status tonn_vk_pages_map(tonn_driver_device *device, tonn_driver_memory range, uint64_t offset,
                              size_t count, const uint64_t *pages);
tonn_status tonn_vk_pages_unmap(tonn_driver_device *device, tonn_driver_memory range,
                                uint64_t offset, size_t count);

#endif
