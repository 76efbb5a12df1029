/* The Vulkan Memory Allocator's virtual block, under a mutex because it has no lock of its own. */
#include <mutex>

#define VMA_IMPLEMENTATION
#define VMA_STATIC_VULKAN_FUNCTIONS 0
#define VMA_DYNAMIC_VULKAN_FUNCTIONS 1
#include <vk_mem_alloc.h>

#include "allocator.h"
#include "support.h"

namespace
{

struct vma_state {
    std::mutex lock;
    VmaVirtualBlock block = nullptr;
};

void *open_vma(uint64_t capacity_bytes)
{
    auto *self = new vma_state;
    VmaVirtualBlockCreateInfo info{};
    info.size = capacity_bytes;
    if (vmaCreateVirtualBlock(&info, &self->block) != VK_SUCCESS)
        die("VMA made no virtual block");
    return self;
}

void close_vma(void *state)
{
    auto *self = static_cast<vma_state *>(state);
    vmaClearVirtualBlock(self->block);
    vmaDestroyVirtualBlock(self->block);
    delete self;
}

/* Rounding the size keeps every offset aligned, which is faster than asking for alignment. */
bool allocate(void *state, uint64_t bytes, uint64_t *handle)
{
    auto *self = static_cast<vma_state *>(state);
    VmaVirtualAllocationCreateInfo request{};
    request.size = (bytes + 255) / 256 * 256;
    VmaVirtualAllocation allocation;
    std::lock_guard<std::mutex> guard(self->lock);
    VkResult result = vmaVirtualAllocate(self->block, &request, &allocation, nullptr);
    *handle = reinterpret_cast<uintptr_t>(allocation);
    return result == VK_SUCCESS;
}

bool release(void *state, uint64_t, uint64_t handle)
{
    auto *self = static_cast<vma_state *>(state);
    std::lock_guard<std::mutex> guard(self->lock);
    vmaVirtualFree(self->block, reinterpret_cast<VmaVirtualAllocation>(handle));
    return true;
}

bool play(void *state, const step *first, const step *end, uint64_t *handles)
{
    return play_steps(state, first, end, handles, allocate, release);
}

uint64_t address(void *state, uint64_t handle)
{
    VmaVirtualAllocationInfo info;
    vmaGetVirtualAllocationInfo(static_cast<vma_state *>(state)->block,
                                reinterpret_cast<VmaVirtualAllocation>(handle), &info);
    return info.offset;
}

} // namespace

const allocator bench_vma = {"vma", open_vma, close_vma, play, address};
