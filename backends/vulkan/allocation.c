#include "allocation.h"

#include "util/numbers.h"

#include <inttypes.h>

/* A small limit is shared in proportion. */
static uint64_t most_allocations(const tonn_vk_properties *properties, tonn_vk_purpose purpose)
{
    uint64_t count = properties->limits.maxMemoryAllocationCount;
    return purpose == TONN_VK_OWN ? count : count - tonn_min(TONN_VK_OWN_ALLOCATIONS, count / 4);
}

static tonn_status claim(tonn_driver_device *device, tonn_vk_purpose purpose,
                         const tonn_vk_allocation *allocation)
{
    const tonn_vk_properties *properties = device->properties;
    const tonn_backend_host *host = device->api.host;
    uint64_t heap_bytes = properties->memory.memoryHeaps[allocation->heap].size;
    pthread_mutex_lock(&device->lock);
    bool has_count = device->allocation_count < most_allocations(properties, purpose);
    uint64_t left_bytes = heap_bytes - device->heap_bytes[allocation->heap];
    if (has_count && allocation->bytes <= left_bytes) {
        device->allocation_count++;
        device->heap_bytes[allocation->heap] += allocation->bytes;
    }
    pthread_mutex_unlock(&device->lock);
    if (!has_count)
        return host->fail(TONN_OUT_OF_MEMORY,
                          "the driver allows only %u allocations (maxMemoryAllocationCount); use "
                          "fewer dedicated or growing buffers",
                          properties->limits.maxMemoryAllocationCount);
    if (allocation->bytes > left_bytes)
        return host->fail(TONN_OUT_OF_MEMORY,
                          "its Vulkan heap has %" PRIu64 " of %" PRIu64 " bytes left", left_bytes,
                          heap_bytes);
    return TONN_OK;
}

static void unclaim(tonn_driver_device *device, const tonn_vk_allocation *allocation)
{
    pthread_mutex_lock(&device->lock);
    device->allocation_count--;
    device->heap_bytes[allocation->heap] -= allocation->bytes;
    pthread_mutex_unlock(&device->lock);
}

static tonn_status allocate_type(tonn_driver_device *device, tonn_vk_purpose purpose, uint32_t type,
                                 tonn_vk_allocation *allocation)
{
    tonn_vk_api *api = &device->api;
    tonn_status status = claim(device, purpose, allocation);
    if (status != TONN_OK)
        return status;
    const VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                             .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    bool has_address =
        purpose == TONN_VK_ON_DEVICE && (device->properties->info.capabilities & TONN_CAN_POINT);
    const VkMemoryAllocateInfo request = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                          .pNext = has_address ? &flags : NULL,
                                          .allocationSize = allocation->bytes,
                                          .memoryTypeIndex = type};
    tonn_vk_error error =
        TONN_VK_CALL(api, vkAllocateMemory, api->device, &request, NULL, &allocation->handle);
    if (error.result)
        unclaim(device, allocation);
    return tonn_vk_report(api->host, error);
}

tonn_status tonn_vk_allocate(tonn_driver_device *device, tonn_vk_purpose purpose, uint64_t bytes,
                             uint32_t type_bits, tonn_vk_allocation *out)
{
    const tonn_vk_properties *properties = device->properties;
    const tonn_backend_host *host = device->api.host;
    if (bytes > properties->largest_allocation_bytes)
        return host->fail(TONN_OUT_OF_MEMORY,
                          "the driver's largest allocation is %" PRIu64
                          " bytes (maxMemoryAllocationSize)",
                          properties->largest_allocation_bytes);
    const tonn_vk_memory_types *types =
        purpose == TONN_VK_ON_DEVICE ? &properties->device_types : &properties->pinned_types;
    uint32_t tried_heaps = 0;
    tonn_status status = TONN_OUT_OF_MEMORY;
    for (uint32_t i = 0; status == TONN_OUT_OF_MEMORY && i < types->count; i++) {
        uint32_t type = types->items[i];
        tonn_vk_allocation made = {.bytes = bytes,
                                   .heap = properties->memory.memoryTypes[type].heapIndex};
        if (!(type_bits >> type & 1) || (tried_heaps >> made.heap & 1))
            continue;
        tried_heaps |= 1U << made.heap;
        if ((status = allocate_type(device, purpose, type, &made)) == TONN_OK)
            *out = made;
    }
    return tried_heaps ? status
                       : host->fail(TONN_UNSUPPORTED, "none of the driver's memory types suits it");
}

void tonn_vk_deallocate(tonn_driver_device *device, const tonn_vk_allocation *allocation)
{
    if (!allocation->handle)
        return;
    TONN_VK_RUN(device->api.vkFreeMemory(device->api.device, allocation->handle, NULL));
    unclaim(device, allocation);
}
