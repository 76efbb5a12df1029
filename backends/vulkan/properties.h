/* What a physical device is and can do, read once when the backend opens. */
#ifndef TONN_VULKAN_PROPERTIES_H
#define TONN_VULKAN_PROPERTIES_H

#include "api.h"
#include "common/cards.h"

enum {
    TONN_VK_REASON_BYTES = 400,
    TONN_VK_MOST_FAMILIES = 32,
    /* Of maxMemoryAllocationCount, these are kept for staging and timestamps. */
    TONN_VK_OWN_ALLOCATIONS = 8
};

#define TONN_VK_NO_FAMILY UINT32_MAX

/* Indexes of memory types, best first. */
typedef struct {
    uint32_t count;
    uint32_t items[VK_MAX_MEMORY_TYPES];
} tonn_vk_memory_types;

typedef struct {
    VkPhysicalDevice handle;
    tonn_driver_device_info info;
    uint32_t api_version; /* the lower of the device's and the instance's */
    uint32_t vendor_id;
    tonn_pci_location location; /* if `info` has a PCI address */
    uint8_t driver_uuid[VK_UUID_SIZE];
    VkPhysicalDeviceLimits limits;
    uint64_t largest_allocation_bytes; /* of a VkDeviceMemory */
    uint64_t largest_buffer_bytes;
    bool has_budget; /* VK_EXT_memory_budget */

    VkQueueFamilyProperties families[TONN_VK_MOST_FAMILIES];
    uint32_t family_count;
    uint32_t compute_family;
    uint32_t sparse_family; /* TONN_VK_NO_FAMILY without sparse buffers */

    VkPhysicalDeviceMemoryProperties memory;
    tonn_vk_memory_types device_types;
    tonn_vk_memory_types pinned_types; /* all of them host-visible and coherent */
    uint32_t device_heaps;             /* a bit for each heap that `device_types` lie in */
} tonn_vk_properties;

/* Fails, with no message but `reason`, for a device that the plugin cannot use. */
tonn_status tonn_vk_properties_read(VkPhysicalDevice handle, uint32_t instance_version,
                                    tonn_vk_properties *out, char *reason);

/* Needs `has_budget`. */
uint64_t tonn_vk_properties_free_bytes(const tonn_vk_properties *properties);

#endif
