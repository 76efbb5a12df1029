#include "lending.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* A VkDevice that is passed by mistake starts with a pointer, which is far above this. */
    MOST_STRUCT_BYTES = 4096
};

typedef struct {
    bool has_timelines;
    bool has_addresses;
    bool has_sparse_buffers;
} enabled_features;

static enabled_features features_of(const VkDeviceCreateInfo *info)
{
    enabled_features found = {0};
    const VkPhysicalDeviceFeatures *basic = info->pEnabledFeatures;
    for (const VkBaseInStructure *item = info->pNext; item; item = item->pNext) {
        const void *any = item;
        if (item->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2) {
            basic = &((const VkPhysicalDeviceFeatures2 *)any)->features;
        } else if (item->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES) {
            const VkPhysicalDeviceVulkan12Features *v12 = any;
            found.has_timelines = v12->timelineSemaphore;
            found.has_addresses = v12->bufferDeviceAddress;
        } else if (item->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES) {
            const VkPhysicalDeviceTimelineSemaphoreFeatures *one = any;
            found.has_timelines = one->timelineSemaphore;
        } else if (item->sType ==
                   VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES) {
            const VkPhysicalDeviceBufferDeviceAddressFeatures *one = any;
            found.has_addresses = one->bufferDeviceAddress;
        }
    }
    found.has_sparse_buffers = basic && basic->sparseBinding && basic->sparseResidencyBuffer;
    return found;
}

static const char *missing_member(const tonn_vulkan_context *lent)
{
    return !lent->instance                           ? "instance"
           : !lent->physical_device                  ? "physical_device"
           : !lent->device                           ? "device"
           : !lent->create_info                      ? "create_info"
           : !lent->queue                            ? "queue"
           : lent->unlock_queue && !lent->lock_queue ? "lock_queue"
           : lent->lock_queue && !lent->unlock_queue ? "unlock_queue"
                                                     : NULL;
}

/* The application's instance has handles of its own, so the UUIDs are compared. */
static tonn_status check_identity(const tonn_backend_host *host,
                                  const tonn_vk_properties *properties,
                                  const tonn_vulkan_context *lent)
{
    if (!vkGetDeviceProcAddr(lent->device, "vkWaitSemaphores"))
        return host->fail(TONN_UNSUPPORTED,
                          "its VkInstance must have an apiVersion of at least 1.2");
    VkPhysicalDeviceIDProperties ids = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &ids};
    TONN_VK_RUN(vkGetPhysicalDeviceProperties2(lent->physical_device, &all));
    if (memcmp(ids.deviceUUID, properties->info.uuid, VK_UUID_SIZE) == 0 &&
        memcmp(ids.driverUUID, properties->driver_uuid, VK_UUID_SIZE) == 0)
        return TONN_OK;
    return host->fail(TONN_INVALID_ARGUMENT,
                      "its VkPhysicalDevice (%s) is another device or has another driver; lend it "
                      "to the device that has its deviceUUID",
                      all.properties.deviceName);
}

static bool has_compute_queue(const tonn_vk_properties *properties, const tonn_vulkan_context *lent)
{
    const VkDeviceCreateInfo *info = lent->create_info;
    for (uint32_t i = 0;
         lent->queue_family < properties->family_count && i < info->queueCreateInfoCount; i++)
        if (info->pQueueCreateInfos[i].queueFamilyIndex == lent->queue_family)
            return properties->families[lent->queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT;
    return false;
}

tonn_status tonn_vk_check_lent(const tonn_backend_host *host, const tonn_vk_properties *properties,
                               const tonn_vulkan_context *lent, bool *can_bind)
{
    if (lent->struct_size < sizeof *lent || lent->struct_size > MOST_STRUCT_BYTES)
        return host->fail(TONN_INVALID_ARGUMENT,
                          "on Vulkan it must be a tonn_vulkan_context, with its struct_size set");
    const char *missing = missing_member(lent);
    if (missing)
        return host->fail(TONN_INVALID_ARGUMENT, "its %s is NULL", missing);
    tonn_status status = check_identity(host, properties, lent);
    if (status != TONN_OK)
        return status;
    if (!has_compute_queue(properties, lent))
        return host->fail(TONN_INVALID_ARGUMENT,
                          "its VkDevice has no queue of family %" PRIu64 " that can compute",
                          lent->queue_family);
    const enabled_features enabled = features_of(lent->create_info);
    bool needs_addresses = properties->info.capabilities & TONN_CAN_POINT;
    if (!enabled.has_timelines || (needs_addresses && !enabled.has_addresses))
        return host->fail(TONN_UNSUPPORTED,
                          "its VkDevice was created without the feature %s; enable that in "
                          "VkPhysicalDeviceVulkan12Features",
                          enabled.has_timelines ? "bufferDeviceAddress" : "timelineSemaphore");
    *can_bind = enabled.has_sparse_buffers &&
                (properties->families[lent->queue_family].queueFlags & VK_QUEUE_SPARSE_BINDING_BIT);
    return TONN_OK;
}
