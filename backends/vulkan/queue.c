#include "queue.h"

enum {
    /* A wait looks up this often, to see whether the process is exiting. */
    WAIT_SLICE_NS = 100 * 1000 * 1000
};

void tonn_vk_queue_lock(void *queue)
{
    tonn_vk_queue *self = queue;
    pthread_mutex_lock(&self->lock);
    if (self->lender)
        self->lender->lock_queue(self->lender->user_data);
}

void tonn_vk_queue_unlock(void *queue)
{
    tonn_vk_queue *self = queue;
    if (self->lender)
        self->lender->unlock_queue(self->lender->user_data);
    pthread_mutex_unlock(&self->lock);
}

tonn_vk_queue *tonn_vk_queue_join(tonn_driver_device *device)
{
    tonn_vk_queue *best = device->queues;
    pthread_mutex_lock(&device->lock);
    for (size_t i = 1; i < device->queue_count; i++)
        if (device->queues[i].stream_count < best->stream_count)
            best = &device->queues[i];
    best->stream_count++;
    pthread_mutex_unlock(&device->lock);
    return best;
}

void tonn_vk_queue_leave(tonn_driver_device *device, tonn_vk_queue *queue)
{
    pthread_mutex_lock(&device->lock);
    queue->stream_count--;
    pthread_mutex_unlock(&device->lock);
}

static VkResult call_locked(tonn_vk_api *api, tonn_vk_queue *queue, const VkSubmitInfo *work,
                            const VkBindSparseInfo *bindings)
{
    tonn_vk_queue_lock(queue);
    VkResult result = work ? api->vkQueueSubmit(queue->handle, 1, work, VK_NULL_HANDLE)
                           : api->vkQueueBindSparse(queue->handle, 1, bindings, VK_NULL_HANDLE);
    tonn_vk_queue_unlock(queue);
    return result;
}

/* One of `work` and `bindings` is NULL. */
static tonn_vk_error enqueue(tonn_vk_api *api, tonn_vk_queue *queue, const VkSubmitInfo *work,
                             const VkBindSparseInfo *bindings)
{
    tonn_vk_error error;
    unsigned try_count = 0;
    do {
        VkResult result =
            tonn_vk_enter() ? call_locked(api, queue, work, bindings) : TONN_VK_EXITING;
        error = tonn_vk_leave_with(api, work ? "vkQueueSubmit" : "vkQueueBindSparse", result);
    } while (tonn_vk_should_retry(error, &try_count));
    return error;
}

static VkTimelineSemaphoreSubmitInfo signal_of(const uint64_t *value)
{
    return (VkTimelineSemaphoreSubmitInfo){.sType =
                                               VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                           .signalSemaphoreValueCount = 1,
                                           .pSignalSemaphoreValues = value};
}

tonn_vk_error tonn_vk_queue_submit(tonn_vk_api *api, tonn_vk_queue *queue, VkCommandBuffer commands,
                                   VkSemaphore semaphore, uint64_t value)
{
    const VkTimelineSemaphoreSubmitInfo signal = signal_of(&value);
    const VkSubmitInfo work = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .pNext = &signal,
                               .commandBufferCount = commands ? 1 : 0,
                               .pCommandBuffers = &commands,
                               .signalSemaphoreCount = 1,
                               .pSignalSemaphores = &semaphore};
    return enqueue(api, queue, &work, NULL);
}

/* Bindings may finish in any order, so each has a semaphore of its own. */
tonn_vk_error tonn_vk_queue_bind(tonn_vk_api *api, tonn_vk_queue *queue,
                                 const VkSparseBufferMemoryBindInfo *binds)
{
    const uint64_t value = 1;
    VkSemaphore semaphore = VK_NULL_HANDLE;
    const VkTimelineSemaphoreSubmitInfo signal = signal_of(&value);
    const VkBindSparseInfo bindings = {.sType = VK_STRUCTURE_TYPE_BIND_SPARSE_INFO,
                                       .pNext = &signal,
                                       .bufferBindCount = 1,
                                       .pBufferBinds = binds,
                                       .signalSemaphoreCount = 1,
                                       .pSignalSemaphores = &semaphore};
    tonn_vk_error error = tonn_vk_check_alive(api);
    if (!error.result)
        error = tonn_vk_semaphore_create(api, &semaphore);
    if (!error.result)
        error = enqueue(api, queue, NULL, &bindings);
    if (!error.result)
        error = tonn_vk_semaphore_await(api, semaphore, value);
    tonn_vk_semaphore_destroy(api, semaphore);
    return error;
}

tonn_vk_error tonn_vk_semaphore_create(tonn_vk_api *api, VkSemaphore *out)
{
    const VkSemaphoreTypeCreateInfo type = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                            .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo request = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                           .pNext = &type};
    tonn_vk_error error = TONN_VK_CALL(api, vkCreateSemaphore, api->device, &request, NULL, out);
    if (error.result)
        *out = VK_NULL_HANDLE;
    return error;
}

void tonn_vk_semaphore_destroy(tonn_vk_api *api, VkSemaphore semaphore)
{
    if (semaphore)
        TONN_VK_RUN(api->vkDestroySemaphore(api->device, semaphore, NULL));
}

tonn_vk_error tonn_vk_semaphore_await(tonn_vk_api *api, VkSemaphore semaphore, uint64_t value)
{
    const VkSemaphoreWaitInfo request = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                         .semaphoreCount = 1,
                                         .pSemaphores = &semaphore,
                                         .pValues = &value};
    tonn_vk_error error;
    unsigned try_count = 0;
    do
        error = TONN_VK_CALL(api, vkWaitSemaphores, api->device, &request, WAIT_SLICE_NS);
    while (error.result == VK_TIMEOUT ? !api->lost_in : tonn_vk_should_retry(error, &try_count));
    /* Nothing can be reused on a device whose work cannot be waited for. */
    if (error.result && error.result != TONN_VK_EXITING && !api->lost_in)
        api->lost_in = error.call;
    return error.result ? tonn_vk_check_alive(api) : error;
}
