#include "batch.h"

tonn_vk_error tonn_vk_batch_create(tonn_driver_device *device, tonn_vk_batch *batch)
{
    tonn_vk_api *api = &device->api;
    const VkCommandPoolCreateInfo pool_request = {.sType =
                                                      VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                                  .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                                                  .queueFamilyIndex = device->family};
    VkCommandBufferAllocateInfo request = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                           .commandBufferCount = 1};
    tonn_vk_error error = TONN_VK_CALL(api, vkCreateCommandPool, api->device, &pool_request, NULL,
                                       &request.commandPool);
    if (error.result)
        return error;
    batch->pool = request.commandPool;
    error = TONN_VK_CALL(api, vkAllocateCommandBuffers, api->device, &request, &batch->commands);
    if (error.result)
        tonn_vk_batch_destroy(api, batch);
    return error;
}

void tonn_vk_batch_destroy(tonn_vk_api *api, tonn_vk_batch *batch)
{
    if (batch->pool)
        TONN_VK_RUN(api->vkDestroyCommandPool(api->device, batch->pool, NULL));
    *batch = (tonn_vk_batch){0};
}

static void add_barrier(const tonn_vk_api *api, VkCommandBuffer commands, bool is_for_host)
{
    const VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = is_for_host ? VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT
                                     : VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    api->vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                              is_for_host ? VK_PIPELINE_STAGE_HOST_BIT
                                          : VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                              0, 1, &barrier, 0, NULL, 0, NULL);
}

tonn_vk_error tonn_vk_batch_begin(tonn_vk_api *api, const tonn_vk_batch *batch)
{
    const VkCommandBufferBeginInfo request = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                              .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    tonn_vk_error error = TONN_VK_CALL(api, vkResetCommandPool, api->device, batch->pool, 0);
    if (!error.result)
        error = TONN_VK_CALL(api, vkBeginCommandBuffer, batch->commands, &request);
    if (!error.result)
        TONN_VK_RUN(add_barrier(api, batch->commands, false));
    return error;
}

tonn_vk_error tonn_vk_batch_end(tonn_vk_api *api, const tonn_vk_batch *batch)
{
    TONN_VK_RUN(add_barrier(api, batch->commands, true));
    return TONN_VK_CALL(api, vkEndCommandBuffer, batch->commands);
}

void tonn_vk_record_barrier(const tonn_vk_recorder *recorder)
{
    add_barrier(recorder->api, recorder->commands, false);
    tonn_vk_hazards_clear(recorder->hazards);
}

void tonn_vk_record_access(const tonn_vk_recorder *recorder, const tonn_vk_range *written,
                           const tonn_vk_range *read)
{
    tonn_vk_hazards *hazards = recorder->hazards;
    if (!tonn_vk_hazards_have_room(hazards, 1) ||
        (read && tonn_vk_hazards_conflict(hazards, read, false)) ||
        !tonn_vk_hazards_try_write(hazards, written)) {
        tonn_vk_record_barrier(recorder);
        tonn_vk_hazards_add(hazards, written, true);
    }
    if (read)
        tonn_vk_hazards_add(hazards, read, false);
}

void tonn_vk_record_copy(const tonn_vk_recorder *recorder, tonn_vk_range dst, tonn_vk_range src)
{
    tonn_vk_record_access(recorder, &dst, &src);
    recorder->api->vkCmdCopyBuffer(recorder->commands, src.buffer, dst.buffer, 1,
                                   &(VkBufferCopy){src.start, dst.start, dst.end - dst.start});
}
