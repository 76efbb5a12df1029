#include "properties.h"

#include "util/compiler.h"
#include "util/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT_BYTES = 256, /* the most that Vulkan may ask of a descriptor's offset */
    /* Drivers round a buffer's size up, which must not take it past their limit. */
    SIZE_UNIT_BYTES = 64 * 1024,
    LEAST_PAGE_BYTES = 2 << 20,
    MOST_PAGE_BYTES = 64 << 20
};

/* Memory that needs a feature or an extension, or that is not for buffers, has other flags. */
#define PLAIN_MEMORY_FLAGS                                                                         \
    (VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |                   \
     VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT)

/* Families for video or optical flow have other flags, and belong to extensions. */
#define PLAIN_QUEUE_FLAGS                                                                          \
    (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT |                        \
     VK_QUEUE_SPARSE_BINDING_BIT | VK_QUEUE_PROTECTED_BIT)

static const char *vendor_name(uint32_t id)
{
    static const struct {
        uint32_t id;
        const char *name;
    } vendors[] = {{0x1002, "AMD"},
                   {0x1010, "Imagination"},
                   {0x106B, "Apple"},
                   {0x10DE, "NVIDIA"},
                   {0x13B5, "Arm"},
                   {0x1414, "Microsoft"},
                   {0x14E4, "Broadcom"},
                   {0x1AE0, "Google"},
                   {0x5143, "Qualcomm"},
                   {0x8086, "Intel"},
                   {VK_VENDOR_ID_MESA, "Mesa"}};
    for (size_t i = 0; i < TONN_COUNT_OF(vendors); i++)
        if (vendors[i].id == id)
            return vendors[i].name;
    return NULL;
}

static tonn_vk_error find_extensions(tonn_vk_properties *out, bool *has_pci_address)
{
    uint32_t count = 0;
    tonn_vk_error error =
        TONN_VK_CALL_LOADER(vkEnumerateDeviceExtensionProperties, out->handle, NULL, &count, NULL);
    if (error.result)
        return error;
    VkExtensionProperties *items = calloc(count + 1, sizeof *items);
    if (!items)
        return TONN_VK_NO_HOST_MEMORY;
    error =
        TONN_VK_CALL_LOADER(vkEnumerateDeviceExtensionProperties, out->handle, NULL, &count, items);
    for (uint32_t i = 0; !error.result && i < count; i++) {
        out->has_budget |= !strcmp(items[i].extensionName, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);
        *has_pci_address |= !strcmp(items[i].extensionName, VK_EXT_PCI_BUS_INFO_EXTENSION_NAME);
    }
    free(items);
    return error;
}

static void read_identity_and_limits(tonn_vk_properties *out, bool has_pci_address)
{
    VkPhysicalDevicePCIBusInfoPropertiesEXT pci = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
    VkPhysicalDeviceVulkan13Properties v13 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES,
        .pNext = has_pci_address ? &pci : NULL};
    VkPhysicalDeviceVulkan12Properties v12 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES,
        .pNext = out->api_version >= VK_API_VERSION_1_3 ? &v13 : v13.pNext};
    VkPhysicalDeviceVulkan11Properties v11 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES, .pNext = &v12};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &v11};
    vkGetPhysicalDeviceProperties2(out->handle, &all);

    tonn_driver_device_info *info = &out->info;
    VkPhysicalDeviceType type = all.properties.deviceType;
    out->vendor_id = all.properties.vendorID;
    const char *vendor = vendor_name(out->vendor_id);
    snprintf(info->name, sizeof info->name, "%s", all.properties.deviceName);
    if (vendor)
        snprintf(info->vendor, sizeof info->vendor, "%s", vendor);
    else
        snprintf(info->vendor, sizeof info->vendor, "vendor 0x%04x", out->vendor_id);
    snprintf(info->driver, sizeof info->driver, "%.50s %.70s", v12.driverName, v12.driverInfo);
    out->location = (tonn_pci_location){pci.pciDomain, pci.pciBus, pci.pciDevice, pci.pciFunction};
    if (has_pci_address)
        tonn_pci_address_set(info, out->location);
    memcpy(info->uuid, v11.deviceUUID, sizeof info->uuid);
    memcpy(out->driver_uuid, v11.driverUUID, sizeof out->driver_uuid);
    info->type = type == VK_PHYSICAL_DEVICE_TYPE_CPU     ? TONN_DEVICE_CPU
                 : type == VK_PHYSICAL_DEVICE_TYPE_OTHER ? TONN_DEVICE_ACCELERATOR
                                                         : TONN_DEVICE_GPU;
    info->unified_memory =
        type == VK_PHYSICAL_DEVICE_TYPE_CPU || type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
    info->free_is_limit = 1;
    info->frees_promptly = 1;
    info->alignment_bytes = ALIGNMENT_BYTES;

    out->limits = all.properties.limits;
    out->largest_allocation_bytes = v11.maxMemoryAllocationSize;
    out->largest_buffer_bytes = v13.maxBufferSize ? v13.maxBufferSize : v11.maxMemoryAllocationSize;
}

/* Compute work prefers a family without graphics, where it does not queue behind the desktop. */
static void choose_families(tonn_vk_properties *out, bool has_sparse_buffers)
{
    out->family_count = TONN_VK_MOST_FAMILIES;
    vkGetPhysicalDeviceQueueFamilyProperties(out->handle, &out->family_count, out->families);
    out->compute_family = out->sparse_family = TONN_VK_NO_FAMILY;
    for (uint32_t i = 0; i < out->family_count; i++) {
        VkQueueFlags flags = out->families[i].queueFlags;
        if ((flags & VK_QUEUE_COMPUTE_BIT) &&
            (out->compute_family == TONN_VK_NO_FAMILY ||
             (out->families[out->compute_family].queueFlags & ~flags & VK_QUEUE_GRAPHICS_BIT)))
            out->compute_family = i;
    }
    /* In a family of its own, a binding waits for no stream's work. */
    for (uint32_t i = 0; has_sparse_buffers && i < out->family_count; i++) {
        VkQueueFlags flags = out->families[i].queueFlags;
        bool is_better = i != out->compute_family && !(flags & ~(VkQueueFlags)PLAIN_QUEUE_FLAGS);
        if ((flags & VK_QUEUE_SPARSE_BINDING_BIT) &&
            (out->sparse_family == TONN_VK_NO_FAMILY || is_better))
            out->sparse_family = i;
    }
}

/* Appends the types in `heaps` whose flags, of those in `mask`, are `wanted`. */
static void add_types(const tonn_vk_properties *properties, tonn_vk_memory_types *types,
                      uint32_t heaps, VkMemoryPropertyFlags mask, VkMemoryPropertyFlags wanted)
{
    for (uint32_t i = 0; i < properties->memory.memoryTypeCount; i++) {
        const VkMemoryType *type = &properties->memory.memoryTypes[i];
        if ((heaps >> type->heapIndex & 1) && (type->propertyFlags & mask) == wanted &&
            !(type->propertyFlags & ~(VkMemoryPropertyFlags)PLAIN_MEMORY_FLAGS))
            types->items[types->count++] = i;
    }
}

static uint32_t largest_local_heap(const VkPhysicalDeviceMemoryProperties *memory)
{
    uint32_t best = 0;
    uint64_t best_bytes = 0;
    for (uint32_t i = 0; i < memory->memoryHeapCount; i++) {
        const VkMemoryHeap *heap = &memory->memoryHeaps[i];
        if ((heap->flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) && heap->size > best_bytes) {
            best = i;
            best_bytes = heap->size;
        }
    }
    return best;
}

/* A card's memory is its largest local heap; a smaller one is the window that the host can map. An
 * integrated GPU's heaps are all parts of the host's memory, so it uses them all. */
static void choose_memory(tonn_vk_properties *out)
{
    const VkMemoryPropertyFlags local = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
                                visible = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT,
                                coherent = visible | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                                cached = coherent | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    vkGetPhysicalDeviceMemoryProperties(out->handle, &out->memory);
    bool is_unified = out->info.unified_memory;
    uint32_t largest = 1U << largest_local_heap(&out->memory);
    add_types(out, &out->device_types, largest, local | visible, local);
    add_types(out, &out->device_types, largest, local | visible, local | visible);
    if (is_unified)
        add_types(out, &out->device_types, ~largest, 0, 0);

    /* The host reads uncached memory slowly, and a card's own memory more slowly still. */
    add_types(out, &out->pinned_types, ~0U, local | cached, cached);
    if (is_unified)
        add_types(out, &out->pinned_types, ~0U, local | cached, local | cached);
    add_types(out, &out->pinned_types, ~0U, local | cached, coherent);
    if (is_unified)
        add_types(out, &out->pinned_types, ~0U, local | cached, local | coherent);
    if (!out->pinned_types.count)
        add_types(out, &out->pinned_types, ~0U, coherent, coherent);

    uint64_t largest_heap_bytes = 0;
    for (uint32_t i = 0; i < out->device_types.count; i++) {
        uint32_t heap = out->memory.memoryTypes[out->device_types.items[i]].heapIndex;
        uint64_t bytes = out->memory.memoryHeaps[heap].size;
        out->info.total_bytes += out->device_heaps >> heap & 1 ? 0 : bytes;
        out->device_heaps |= 1U << heap;
        largest_heap_bytes = tonn_max(largest_heap_bytes, bytes);
    }
    uint64_t most_bytes = tonn_min(out->largest_allocation_bytes, out->largest_buffer_bytes);
    out->info.largest_allocation_bytes =
        tonn_round_down(tonn_min(most_bytes, largest_heap_bytes), SIZE_UNIT_BYTES);
}

/* Each page of a growing buffer is an allocation, so pages are large enough to fill the device
 * within the limit on those. The device's own pool keeps to slabs unless it is asked: one VkBuffer
 * may be too small for it, and a binding may wait for a queue's work. */
static void choose_pages(tonn_vk_properties *out)
{
    tonn_driver_device_info *info = &out->info;
    uint64_t page_bytes = LEAST_PAGE_BYTES;
    while (page_bytes <= MOST_PAGE_BYTES &&
           info->total_bytes / page_bytes > out->limits.maxMemoryAllocationCount)
        page_bytes *= 2;
    uint64_t range_bytes = tonn_round_down(
        tonn_min(out->largest_buffer_bytes, out->limits.sparseAddressSpaceSize), page_bytes);
    if (out->sparse_family == TONN_VK_NO_FAMILY || page_bytes > MOST_PAGE_BYTES || !range_bytes)
        return;
    info->capabilities |= TONN_CAN_REMAP;
    info->remap_on_request = 1;
    info->page_bytes = page_bytes;
    info->largest_range_bytes = range_bytes;
    info->total_range_bytes = out->limits.sparseAddressSpaceSize;
}

/* Returns what the device lacks, or NULL. */
static const char *read_abilities(tonn_vk_properties *out)
{
    VkPhysicalDeviceVulkan12Features v12 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    VkPhysicalDeviceFeatures2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                     .pNext = &v12};
    vkGetPhysicalDeviceFeatures2(out->handle, &all);
    choose_families(out, all.features.sparseBinding && all.features.sparseResidencyBuffer);
    choose_memory(out);
    out->info.capabilities = TONN_CAN_DEFER | TONN_CAN_GATE | TONN_CAN_SHARE_EVENTS |
                             (v12.bufferDeviceAddress ? TONN_CAN_POINT : 0);
    choose_pages(out);
    if (!v12.timelineSemaphore)
        return "timeline semaphores";
    if (out->compute_family == TONN_VK_NO_FAMILY)
        return "queue that can compute";
    return out->device_types.count && out->pinned_types.count ? NULL : "memory for buffers";
}

static tonn_status read_all(tonn_vk_properties *out, uint32_t instance_version, char *reason)
{
    VkPhysicalDeviceProperties basic;
    vkGetPhysicalDeviceProperties(out->handle, &basic);
    out->api_version = (uint32_t)tonn_min(basic.apiVersion, instance_version);
    if (out->api_version < VK_API_VERSION_1_2) {
        snprintf(reason, TONN_VK_REASON_BYTES, "%s has Vulkan 1.%u, and tonnage needs 1.2",
                 basic.deviceName, VK_API_VERSION_MINOR(out->api_version));
        return TONN_UNAVAILABLE;
    }
    bool has_pci_address = false;
    tonn_vk_error error = find_extensions(out, &has_pci_address);
    if (error.result == VK_ERROR_OUT_OF_HOST_MEMORY)
        return TONN_OUT_OF_HOST_MEMORY;
    if (error.result) {
        snprintf(reason, TONN_VK_REASON_BYTES, "%s failed with %s on %s", error.call,
                 tonn_vk_result_name(error.result), basic.deviceName);
        return TONN_UNAVAILABLE;
    }
    read_identity_and_limits(out, has_pci_address);
    const char *lack = read_abilities(out);
    if (lack)
        snprintf(reason, TONN_VK_REASON_BYTES, "%s has no %s", basic.deviceName, lack);
    return lack ? TONN_UNAVAILABLE : TONN_OK;
}

tonn_status tonn_vk_properties_read(VkPhysicalDevice handle, uint32_t instance_version,
                                    tonn_vk_properties *out, char *reason)
{
    *out = (tonn_vk_properties){.handle = handle};
    tonn_status status = TONN_UNAVAILABLE;
    TONN_VK_RUN(status = read_all(out, instance_version, reason));
    return status;
}

uint64_t tonn_vk_properties_free_bytes(const tonn_vk_properties *properties)
{
    VkPhysicalDeviceMemoryBudgetPropertiesEXT heaps = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    VkPhysicalDeviceMemoryProperties2 all = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, .pNext = &heaps};
    TONN_VK_RUN(vkGetPhysicalDeviceMemoryProperties2(properties->handle, &all));
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < properties->memory.memoryHeapCount; i++)
        if (properties->device_heaps >> i & 1)
            bytes += tonn_sub_or_zero(heaps.heapBudget[i], heaps.heapUsage[i]);
    return tonn_min(bytes, properties->info.total_bytes);
}
