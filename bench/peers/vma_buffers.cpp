/* The Vulkan Memory Allocator as programs use it: a VkBuffer for each allocation, on a real driver.
 * vma.cpp has its implementation. */
#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <vector>

#include <vk_mem_alloc.h>

#include "../vulkan/device.h"
#include "support.h"

namespace
{

struct item {
    VkBuffer buffer;
    VmaAllocation allocation;
};

struct vma_state {
    tonn_context *context = nullptr;
    VmaAllocator allocator = nullptr;
    std::vector<item> items; /* a handle is an index */
    std::vector<uint64_t> vacant;
    uint64_t held_bytes = 0;
    uint64_t peak_held_bytes = 0;
};

void note_allocation(VmaAllocator, uint32_t, VkDeviceMemory, VkDeviceSize bytes, void *state)
{
    auto *self = static_cast<vma_state *>(state);
    self->held_bytes += bytes;
    self->peak_held_bytes = std::max(self->peak_held_bytes, self->held_bytes);
}

void note_free(VmaAllocator, uint32_t, VkDeviceMemory, VkDeviceSize bytes, void *state)
{
    static_cast<vma_state *>(state)->held_bytes -= bytes;
}

void *open_vma(uint64_t)
{
    auto *self = new vma_state;
    const tonn_vulkan_context *vulkan;
    self->context = vulkan_open(&vulkan);
    VmaVulkanFunctions functions{};
    functions.vkGetInstanceProcAddr = vkGetInstanceProcAddr;
    functions.vkGetDeviceProcAddr = vkGetDeviceProcAddr;
    const VmaDeviceMemoryCallbacks callbacks{note_allocation, note_free, self};
    VmaAllocatorCreateInfo info{};
    info.vulkanApiVersion = VK_API_VERSION_1_2;
    info.instance = vulkan->instance;
    info.physicalDevice = vulkan->physical_device;
    info.device = vulkan->device;
    info.pVulkanFunctions = &functions;
    info.pDeviceMemoryCallbacks = &callbacks;
    if (vmaCreateAllocator(&info, &self->allocator) != VK_SUCCESS)
        die("VMA made no allocator");
    return self;
}

void close_vma(void *state)
{
    auto *self = static_cast<vma_state *>(state);
    std::printf("vma held\t%" PRIu64 "\n", self->peak_held_bytes);
    for (const item &each : self->items)
        vmaDestroyBuffer(self->allocator, each.buffer, each.allocation);
    vmaDestroyAllocator(self->allocator);
    must(tonn_close(self->context));
    delete self;
}

bool allocate(void *state, uint64_t bytes, uint64_t *handle)
{
    auto *self = static_cast<vma_state *>(state);
    if (self->vacant.empty()) {
        self->vacant.push_back(self->items.size());
        self->items.emplace_back();
    }
    *handle = self->vacant.back();
    self->vacant.pop_back();
    VkBufferCreateInfo buffer{};
    buffer.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO;
    buffer.size = std::max<uint64_t>(bytes, 1);
    buffer.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                   VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    VmaAllocationCreateInfo memory{};
    memory.usage = VMA_MEMORY_USAGE_AUTO;
    item &made = self->items[*handle];
    return vmaCreateBuffer(self->allocator, &buffer, &memory, &made.buffer, &made.allocation,
                           nullptr) == VK_SUCCESS;
}

bool release(void *state, uint64_t, uint64_t handle)
{
    auto *self = static_cast<vma_state *>(state);
    item &gone = self->items[handle];
    vmaDestroyBuffer(self->allocator, gone.buffer, gone.allocation);
    gone = {};
    self->vacant.push_back(handle);
    return true;
}

bool play(void *state, const step *first, const step *end, uint64_t *handles)
{
    return play_steps(state, first, end, handles, allocate, release);
}

} // namespace

const allocator bench_vma_buffers = {"vma", open_vma, close_vma, play, nullptr};
