/* Queues and timeline semaphores. No submission waits for a semaphore: it would hold up all later
 * work in its queue, which other streams may share. Work is submitted only once it can run. */
#ifndef TONN_VULKAN_QUEUE_H
#define TONN_VULKAN_QUEUE_H

#include "state.h"

/* They take a tonn_vk_queue. */
void tonn_vk_queue_lock(void *queue);
void tonn_vk_queue_unlock(void *queue);

/* Gives a stream the queue that has the fewest. */
tonn_vk_queue *tonn_vk_queue_join(tonn_driver_device *device);
void tonn_vk_queue_leave(tonn_driver_device *device, tonn_vk_queue *queue);

/* The semaphore gets `value` once `commands`, which may be null, and all earlier work in the queue
 * have run. */
tonn_vk_error tonn_vk_queue_submit(tonn_vk_api *api, tonn_vk_queue *queue, VkCommandBuffer commands,
                                   VkSemaphore semaphore, uint64_t value);

/* Returns once the bindings have taken effect, which may be after earlier work in the queue. */
tonn_vk_error tonn_vk_queue_bind(tonn_vk_api *api, tonn_vk_queue *queue,
                                 const VkSparseBufferMemoryBindInfo *binds);

tonn_vk_error tonn_vk_semaphore_create(tonn_vk_api *api, VkSemaphore *out);
void tonn_vk_semaphore_destroy(tonn_vk_api *api, VkSemaphore semaphore);

/* Waits for a value whose signal has been submitted. After an error, the device counts as lost or
 * the process is exiting, so no work will touch memory again. */
tonn_vk_error tonn_vk_semaphore_await(tonn_vk_api *api, VkSemaphore semaphore, uint64_t value);

#endif
