/* Times copies and fills through tonnage, beside one hand-recorded command buffer. Each time runs
 * from the first command to the end of the wait. */
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#include "device.h"
#include "support.h"

enum {
    COPY_BYTES = 256 << 20,
    FILLS = 10000,
    FILL_BYTES = 256,
    FILL_PITCH = 2 * FILL_BYTES, /* so that no two fills touch */
    SCATTER = 7919               /* shares no factor with FILLS */
};

typedef enum task {
    COPY,
    FILLS_IN_ORDER,
    FILLS_SCATTERED,
    TASK_COUNT
} task;

typedef struct rig {
    const tonn_vulkan_context *vulkan;
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkFence fence;
    tonn_stream *stream;
    tonn_buffer buffers[2];
    VkBuffer handles[2];
} rig;

static void must_vulkan(VkResult result)
{
    if (result != VK_SUCCESS)
        die("a Vulkan call gave %d", result);
}

static size_t offset_of(task what, uint32_t fill)
{
    return (size_t)(what == FILLS_SCATTERED ? fill * SCATTER % FILLS : fill) * FILL_PITCH;
}

static void by_hand(const rig *self, task what)
{
    const tonn_vulkan_context *vulkan = self->vulkan;
    /* As a tuned program does, it goes past the loader's trampoline. */
    PFN_vkCmdFillBuffer fill =
        (PFN_vkCmdFillBuffer)vkGetDeviceProcAddr(vulkan->device, "vkCmdFillBuffer");
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                            .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    must_vulkan(vkResetCommandPool(vulkan->device, self->pool, 0));
    must_vulkan(vkBeginCommandBuffer(self->commands, &begin));
    if (what == COPY)
        vkCmdCopyBuffer(self->commands, self->handles[0], self->handles[1], 1,
                        &(VkBufferCopy){0, 0, COPY_BYTES});
    for (uint32_t i = 0; what != COPY && i < FILLS; i++)
        fill(self->commands, self->handles[0], offset_of(what, i), FILL_BYTES, i);
    must_vulkan(vkEndCommandBuffer(self->commands));
    const VkSubmitInfo work = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .commandBufferCount = 1,
                               .pCommandBuffers = &self->commands};
    vulkan->lock_queue(vulkan->user_data);
    must_vulkan(vkQueueSubmit(vulkan->queue, 1, &work, self->fence));
    vulkan->unlock_queue(vulkan->user_data);
    must_vulkan(vkWaitForFences(vulkan->device, 1, &self->fence, VK_TRUE, UINT64_MAX));
    must_vulkan(vkResetFences(vulkan->device, 1, &self->fence));
}

static void through_tonnage(const rig *self, task what)
{
    if (what == COPY)
        must(tonn_copy(self->stream, self->buffers[1], 0, self->buffers[0], 0, COPY_BYTES));
    for (uint32_t i = 0; what != COPY && i < FILLS; i++)
        must(tonn_fill(self->stream, self->buffers[0], offset_of(what, i), &i, sizeof i,
                       FILL_BYTES));
    must(tonn_stream_sync(self->stream));
}

static void check_results(const rig *self)
{
    uint32_t *words = zeroed(FILLS, FILL_PITCH);
    must(tonn_fill(self->stream, self->buffers[0], 0, "x", 1, COPY_BYTES));
    through_tonnage(self, FILLS_SCATTERED);
    through_tonnage(self, COPY);
    must(tonn_read(self->stream, words, self->buffers[1], 0, (size_t)FILLS * FILL_PITCH));
    for (uint32_t i = 0; i < FILLS; i++)
        if (words[offset_of(FILLS_SCATTERED, i) / sizeof i] != i)
            die("the fills or the copy delivered wrong bytes");
    free(words);
}

static void set_up(rig *self, tonn_context *context)
{
    VkDevice device = self->vulkan->device;
    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .queueFamilyIndex = (uint32_t)self->vulkan->queue_family};
    must_vulkan(vkCreateCommandPool(device, &pool, NULL, &self->pool));
    const VkCommandBufferAllocateInfo commands = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = self->pool,
        .commandBufferCount = 1};
    must_vulkan(vkAllocateCommandBuffers(device, &commands, &self->commands));
    const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    must_vulkan(vkCreateFence(device, &fence, NULL, &self->fence));
    must(tonn_device_stream(tonn_device_at(context, 0), &self->stream));
    const tonn_alloc_options options = {.struct_size = sizeof options, .dedicated = 1};
    for (size_t i = 0; i < 2; i++) {
        tonn_buffer_info info = {.struct_size = sizeof info};
        must(tonn_alloc_with(self->stream, COPY_BYTES, &options, &self->buffers[i]));
        must(tonn_buffer_describe(context, self->buffers[i], &info));
        self->handles[i] = info.memory;
    }
}

void measure_work(size_t repeats)
{
    static const char *const names[] = {"copy", "fills in order", "fills scattered"};
    rig self = {0};
    tonn_context *context = vulkan_open(&self.vulkan);
    set_up(&self, context);
    check_results(&self);
    for (task what = 0; what < TASK_COUNT; what++) {
        double best[2] = {0};
        for (size_t sample = 0; sample < 2 * (repeats + 1); sample++) {
            double start_ns = now_ns();
            (sample % 2 ? through_tonnage : by_hand)(&self, what);
            keep_least(&best[sample % 2], now_ns() - start_ns);
        }
        printf("%s\t%.0f\t%.0f\n", names[what], best[0], best[1]);
    }
    vkDestroyFence(self.vulkan->device, self.fence, NULL);
    vkDestroyCommandPool(self.vulkan->device, self.pool, NULL);
    must(tonn_close(context));
}
