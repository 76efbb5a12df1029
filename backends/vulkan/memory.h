/* The backend's operations on whole allocations. The handle of device memory is its VkBuffer, and
 * that of pinned memory is its tonn_vk_buffer. */
#ifndef TONN_VULKAN_MEMORY_H
#define TONN_VULKAN_MEMORY_H

#include "buffer.h"
#include "hazards.h"

tonn_status tonn_vk_memory_alloc(tonn_driver_device *device,
                                 const tonn_driver_memory_request *request,
                                 tonn_driver_memory *out);
void tonn_vk_memory_free(tonn_driver_device *device, const tonn_driver_memory_request *request,
                         tonn_driver_memory memory);
tonn_status tonn_vk_memory_check(tonn_driver_device *device, tonn_driver_location *start,
                                 uint64_t bytes);

/* `at` must have a handle. */
static inline tonn_vk_range tonn_vk_range_at(const tonn_driver_location *at, uint64_t bytes)
{
    const tonn_vk_buffer *pinned = at->on_host ? at->handle : NULL;
    uint64_t start = at->offset + (pinned ? pinned->start : 0);
    return (tonn_vk_range){pinned ? pinned->handle : at->handle, start, start + bytes};
}

#endif
