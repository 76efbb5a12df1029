/* VkDeviceMemory, within the device's limits. Drivers need not enforce those, so they are counted
 * here. */
#ifndef TONN_VULKAN_ALLOCATION_H
#define TONN_VULKAN_ALLOCATION_H

#include "state.h"

typedef enum {
    TONN_VK_ON_DEVICE,
    TONN_VK_PINNED,
    TONN_VK_OWN /* pinned, for the plugin's own use */
} tonn_vk_purpose;

typedef struct {
    VkDeviceMemory handle;
    uint64_t bytes;
    uint32_t heap;
} tonn_vk_allocation;

/* Takes the best of the memory types in `type_bits` that has room. */
tonn_status tonn_vk_allocate(tonn_driver_device *device, tonn_vk_purpose purpose, uint64_t bytes,
                             uint32_t type_bits, tonn_vk_allocation *out);
/* It may be all zeros. */
void tonn_vk_deallocate(tonn_driver_device *device, const tonn_vk_allocation *allocation);

#endif
