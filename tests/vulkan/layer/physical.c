/* What a physical device says about itself. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "state.h"

#define IN_CHAIN(out, type) find_in_chain((out)->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type)

typedef struct lookup {
    VkPhysicalDevice physical;
    uint32_t index;
    VkDeviceSize heap_bytes[3];
} lookup;

static void find_index(object *instance, void *argument)
{
    lookup *wanted = argument;
    VkPhysicalDevice all[MOST_CARDS];
    uint32_t count = MOST_CARDS;
    next.EnumeratePhysicalDevices(instance->handle, &count, all);
    for (uint32_t i = 0; i < count; i++)
        if (all[i] == wanted->physical)
            wanted->index = i;
}

static void add_usage(object *device, void *argument)
{
    lookup *wanted = argument;
    for (size_t i = 0; device->device.physical == wanted->physical && i < 3; i++)
        wanted->heap_bytes[i] += device->device.heap_bytes[i];
}

static lookup look_up(VkPhysicalDevice physical, const char *kind, void (*visit)(object *, void *))
{
    lookup found = {.physical = physical};
    pthread_mutex_lock(&layer_lock);
    objects_visit(kind, visit, &found);
    pthread_mutex_unlock(&layer_lock);
    return found;
}

static const card *card_of(VkPhysicalDevice physical)
{
    return &profile.cards[look_up(physical, "Instance", find_index).index];
}

void layer_GetPhysicalDeviceProperties(VkPhysicalDevice physical, VkPhysicalDeviceProperties *out)
{
    const card *self = card_of(physical);
    next.GetPhysicalDeviceProperties(physical, out);
    snprintf(out->deviceName, sizeof out->deviceName, "Vulkan stand-in%s", self->model);
    out->vendorID = self->vendor;
    out->deviceType = profile.is_unified ? VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU
                                         : VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    out->limits.maxMemoryAllocationCount = profile.most_allocations;
    out->limits.nonCoherentAtomSize = ATOM_BYTES;
    out->limits.minStorageBufferOffsetAlignment = BUFFER_ALIGNMENT;
}

void layer_GetPhysicalDeviceProperties2(VkPhysicalDevice physical, VkPhysicalDeviceProperties2 *out)
{
    const card *self = card_of(physical);
    next.GetPhysicalDeviceProperties2(physical, out);
    layer_GetPhysicalDeviceProperties(physical, &out->properties);

    VkPhysicalDeviceVulkan11Properties *v11 = IN_CHAIN(out, VULKAN_1_1_PROPERTIES);
    VkPhysicalDeviceVulkan13Properties *v13 = IN_CHAIN(out, VULKAN_1_3_PROPERTIES);
    VkPhysicalDeviceIDProperties *id = IN_CHAIN(out, ID_PROPERTIES);
    VkPhysicalDeviceMaintenance3Properties *third = IN_CHAIN(out, MAINTENANCE_3_PROPERTIES);
    VkPhysicalDeviceMaintenance4Properties *fourth = IN_CHAIN(out, MAINTENANCE_4_PROPERTIES);
    VkPhysicalDevicePCIBusInfoPropertiesEXT *pci = IN_CHAIN(out, PCI_BUS_INFO_PROPERTIES_EXT);
    if (v11) {
        memset(v11->deviceUUID, (int)self->bus, VK_UUID_SIZE);
        v11->maxMemoryAllocationSize = profile.largest_bytes;
    }
    if (v13)
        v13->maxBufferSize = profile.largest_bytes;
    if (id)
        memset(id->deviceUUID, (int)self->bus, VK_UUID_SIZE);
    if (third)
        third->maxMemoryAllocationSize = profile.largest_bytes;
    if (fourth)
        fourth->maxBufferSize = profile.largest_bytes;
    if (pci)
        *pci = (VkPhysicalDevicePCIBusInfoPropertiesEXT){pci->sType, pci->pNext,   self->domain,
                                                         self->bus,  self->device, self->function};
}

void layer_GetPhysicalDeviceMemoryProperties(VkPhysicalDevice physical,
                                             VkPhysicalDeviceMemoryProperties *out)
{
    (void)physical;
    *out = profile.memory;
}

void layer_GetPhysicalDeviceMemoryProperties2(VkPhysicalDevice physical,
                                              VkPhysicalDeviceMemoryProperties2 *out)
{
    out->memoryProperties = profile.memory;
    VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget = IN_CHAIN(out, MEMORY_BUDGET_PROPERTIES_EXT);
    if (!budget)
        return;
    lookup used = look_up(physical, "Device", add_usage);
    *budget =
        (VkPhysicalDeviceMemoryBudgetPropertiesEXT){.sType = budget->sType, .pNext = budget->pNext};
    for (uint32_t i = 0; i < profile.memory.memoryHeapCount; i++) {
        budget->heapBudget[i] = profile.memory.memoryHeaps[i].size;
        budget->heapUsage[i] = used.heap_bytes[i];
    }
}

/* As on AMD's cards. Only the first family binds sparse memory, if the driver can at all. */
VkQueueFlags family_flags(uint32_t family)
{
    static const VkQueueFlags flags[MOST_FAMILIES] = {
        ~0U, VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT, VK_QUEUE_TRANSFER_BIT};
    return flags[family];
}

static VkQueueFamilyProperties describe_family(VkPhysicalDevice physical, uint32_t family)
{
    VkQueueFamilyProperties properties;
    uint32_t one = 1;
    next.GetPhysicalDeviceQueueFamilyProperties(physical, &one, &properties);
    properties.queueFlags &= family_flags(family);
    properties.queueCount = profile.queue_count;
    return properties;
}

/* The convention for lists: returns how many items to write, and stores the count. */
static uint32_t room_for(uint32_t total, uint32_t *count, const void *out)
{
    if (!out || *count > total)
        *count = total;
    return out ? *count : 0;
}

void layer_GetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice physical, uint32_t *count,
                                                  VkQueueFamilyProperties *out)
{
    for (uint32_t i = room_for(profile.family_count, count, out); i-- > 0;)
        out[i] = describe_family(physical, i);
}

void layer_GetPhysicalDeviceQueueFamilyProperties2(VkPhysicalDevice physical, uint32_t *count,
                                                   VkQueueFamilyProperties2 *out)
{
    for (uint32_t i = room_for(profile.family_count, count, out); i-- > 0;)
        out[i].queueFamilyProperties = describe_family(physical, i);
}

VkResult layer_EnumerateDeviceExtensionProperties(VkPhysicalDevice physical, const char *layer,
                                                  uint32_t *count, VkExtensionProperties *out)
{
    static const VkExtensionProperties own[] = {{VK_EXT_MEMORY_BUDGET_EXTENSION_NAME, 1},
                                                {VK_EXT_PCI_BUS_INFO_EXTENSION_NAME, 2}};
    enum {
        OWN = sizeof own / sizeof *own
    };
    if (layer)
        return next.EnumerateDeviceExtensionProperties(physical, layer, count, out);
    FAIL_IF_DUE();
    uint32_t listed = 0, kept = 0;
    next.EnumerateDeviceExtensionProperties(physical, NULL, &listed, NULL);
    VkExtensionProperties *all = allocate((OWN + listed) * sizeof *all);
    memcpy(all, own, sizeof own);
    next.EnumerateDeviceExtensionProperties(physical, NULL, &listed, all + OWN);
    for (uint32_t i = 0; i < OWN + listed; i++) {
        const char *name = all[i].extensionName;
        bool is_repeat = i >= OWN && (!strcmp(name, own[0].extensionName) ||
                                      !strcmp(name, own[1].extensionName));
        if (!is_repeat && !strstr(profile.without, name))
            all[kept++] = all[i];
    }
    for (uint32_t i = room_for(kept, count, out); i-- > 0;)
        out[i] = all[i];
    free(all);
    return *count < kept ? VK_INCOMPLETE : VK_SUCCESS;
}
