/* Heaps, memory types and limits. The driver has one type, which stands behind all of ours. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "state.h"

static uint32_t types_with(VkMemoryPropertyFlags wanted, VkMemoryPropertyFlags unwanted)
{
    uint32_t bits = 0;
    for (uint32_t i = 0; i < profile.memory.memoryTypeCount; i++) {
        VkMemoryPropertyFlags flags = profile.memory.memoryTypes[i].propertyFlags;
        bits |= (uint32_t)((flags & wanted) == wanted && !(flags & unwanted)) << i;
    }
    return bits;
}

static uint32_t types_for_host_pointers(void)
{
    return types_with(VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                      profile.is_unified ? 0 : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
}

static VkResult admit(const object *device, const VkMemoryAllocateInfo *info, bool is_imported)
{
    uint32_t type = info->memoryTypeIndex;
    if (type >= profile.memory.memoryTypeCount ||
        (is_imported && !(types_for_host_pointers() >> type & 1))) {
        violation("the memory type %u cannot be used", type);
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    if (device->device.allocations >= profile.most_allocations) {
        violation("an allocation goes past maxMemoryAllocationCount, %u", profile.most_allocations);
        return VK_ERROR_TOO_MANY_OBJECTS;
    }
    uint32_t heap = profile.memory.memoryTypes[type].heapIndex;
    VkDeviceSize bytes = info->allocationSize, size = profile.memory.memoryHeaps[heap].size;
    if (bytes > profile.largest_bytes || bytes > size) {
        violation("an allocation of %zu bytes is above maxMemoryAllocationSize or its heap's size",
                  (size_t)bytes);
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    return is_imported || device->device.heap_bytes[heap] + bytes <= size
               ? VK_SUCCESS
               : VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

/* `sign` is 1 or -1. */
static void account(const object *memory, uint64_t sign)
{
    uint32_t heap = memory->memory.type.heapIndex;
    memory->owner->device.allocations += sign;
    memory->owner->device.heap_bytes[heap] += sign * memory->memory.counted_bytes;
    counts.allocations += sign;
    counts.heap_bytes[heap] += sign * memory->memory.counted_bytes;
}

VkResult layer_AllocateMemory(VkDevice device, const VkMemoryAllocateInfo *asked,
                              const VkAllocationCallbacks *allocator, VkDeviceMemory *out)
{
    FAIL_IF_DUE();
    bool is_imported =
        find_in_chain(asked->pNext, VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT);
    VkMemoryAllocateInfo info = *asked;
    info.memoryTypeIndex = 0;
    pthread_mutex_lock(&layer_lock);
    VkResult result = admit(object_find(device), asked, is_imported);
    if (result == VK_SUCCESS)
        result = next.AllocateMemory(device, &info, allocator, out);
    if (result == VK_SUCCESS) {
        object *added = object_add("DeviceMemory", *out, device);
        added->memory.type = profile.memory.memoryTypes[asked->memoryTypeIndex];
        added->memory.bytes = info.allocationSize;
        added->memory.counted_bytes = is_imported ? 0 : info.allocationSize;
        account(added, 1);
    }
    pthread_mutex_unlock(&layer_lock);
    return result;
}

/* What was not flushed is lost. */
static void drop_cache(object *memory)
{
    if (memory->memory.cache)
        munmap(memory->memory.cache, 2 * memory->memory.bytes);
    memory->memory.cache = NULL;
}

void layer_FreeMemory(VkDevice device, VkDeviceMemory handle,
                      const VkAllocationCallbacks *allocator)
{
    pthread_mutex_lock(&layer_lock);
    object *memory = object_find(handle);
    if (memory) {
        drop_cache(memory);
        account(memory, (uint64_t)-1);
    }
    object_remove(handle);
    pthread_mutex_unlock(&layer_lock);
    next.FreeMemory(device, handle, allocator);
}

VkResult layer_MapMemory(VkDevice device, VkDeviceMemory handle, VkDeviceSize offset,
                         VkDeviceSize bytes, VkMemoryMapFlags flags, void **out)
{
    FAIL_IF_DUE();
    object *memory = object_of(handle);
    if (!(memory->memory.type.propertyFlags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT)) {
        violation("memory is mapped that the host cannot see");
        return VK_ERROR_MEMORY_MAP_FAILED;
    }
    if (memory->memory.type.propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)
        return next.MapMemory(device, handle, offset, bytes, flags, out);

    VkResult result = next.MapMemory(device, handle, 0, VK_WHOLE_SIZE, flags, out);
    if (result != VK_SUCCESS)
        return result;
    char *cache = mmap(NULL, 2 * memory->memory.bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (cache == MAP_FAILED)
        abort();
    memory->memory.real = *out;
    memory->memory.cache = cache;
    memory->memory.clean = cache + memory->memory.bytes;
    *out = cache + offset;
    return VK_SUCCESS;
}

void layer_UnmapMemory(VkDevice device, VkDeviceMemory handle)
{
    drop_cache(object_of(handle));
    next.UnmapMemory(device, handle);
}

/* As a CPU's cache does, a flush writes back only the atoms that the host has changed, but all of
 * each. An invalidate discards the host's changes. */
static void exchange(const VkMappedMemoryRange *range, bool is_flush)
{
    const object *memory = object_of(range->memory);
    uint64_t size = memory->memory.bytes;
    uint64_t end = range->size == VK_WHOLE_SIZE ? size : range->offset + range->size;
    if (range->offset % ATOM_BYTES || end > size || (end % ATOM_BYTES && end != size)) {
        violation("a mapped range does not consist of whole atoms of its memory");
        return;
    }
    char *real = memory->memory.real, *cache = memory->memory.cache, *clean = memory->memory.clean;
    for (uint64_t at = range->offset; cache && at < end; at += ATOM_BYTES) {
        size_t bytes = end - at < ATOM_BYTES ? end - at : ATOM_BYTES;
        if (!is_flush)
            memcpy(cache + at, real + at, bytes);
        else if (memcmp(cache + at, clean + at, bytes) != 0)
            memcpy(real + at, cache + at, bytes);
        memcpy(clean + at, cache + at, bytes);
    }
}

VkResult layer_FlushMappedMemoryRanges(VkDevice device, uint32_t count,
                                       const VkMappedMemoryRange *ranges)
{
    FAIL_IF_DUE();
    for (uint32_t i = 0; i < count; i++)
        exchange(&ranges[i], true);
    return next.FlushMappedMemoryRanges(device, count, ranges);
}

VkResult layer_InvalidateMappedMemoryRanges(VkDevice device, uint32_t count,
                                            const VkMappedMemoryRange *ranges)
{
    FAIL_IF_DUE();
    for (uint32_t i = 0; i < count; i++)
        exchange(&ranges[i], false);
    return next.InvalidateMappedMemoryRanges(device, count, ranges);
}

VkResult layer_GetMemoryHostPointerPropertiesEXT(VkDevice device,
                                                 VkExternalMemoryHandleTypeFlagBits kind,
                                                 const void *pointer,
                                                 VkMemoryHostPointerPropertiesEXT *out)
{
    FAIL_IF_DUE();
    VkResult result = next.GetMemoryHostPointerPropertiesEXT(device, kind, pointer, out);
    out->memoryTypeBits = types_for_host_pointers();
    return result;
}

VkResult layer_BindBufferMemory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory,
                                VkDeviceSize offset)
{
    FAIL_IF_DUE();
    if (offset % BUFFER_ALIGNMENT)
        violation("a buffer is bound at an offset that is not aligned");
    return next.BindBufferMemory(device, buffer, memory, offset);
}

static void require(VkMemoryRequirements *out, bool is_sparse)
{
    out->memoryTypeBits = types_with(0, 0);
    out->alignment = is_sparse ? SPARSE_PAGE_BYTES : BUFFER_ALIGNMENT;
    out->size = (out->size + out->alignment - 1) / out->alignment * out->alignment;
}

void layer_GetBufferMemoryRequirements(VkDevice device, VkBuffer buffer, VkMemoryRequirements *out)
{
    next.GetBufferMemoryRequirements(device, buffer, out);
    require(out, object_of(buffer)->buffer.is_sparse);
}

void layer_GetBufferMemoryRequirements2(VkDevice device,
                                        const VkBufferMemoryRequirementsInfo2 *info,
                                        VkMemoryRequirements2 *out)
{
    next.GetBufferMemoryRequirements2(device, info, out);
    require(&out->memoryRequirements, object_of(info->buffer)->buffer.is_sparse);
}

void layer_GetDeviceBufferMemoryRequirements(VkDevice device,
                                             const VkDeviceBufferMemoryRequirements *info,
                                             VkMemoryRequirements2 *out)
{
    next.GetDeviceBufferMemoryRequirements(device, info, out);
    require(&out->memoryRequirements,
            info->pCreateInfo->flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT);
}
