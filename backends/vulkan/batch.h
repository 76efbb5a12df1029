/* A batch is a command buffer that holds many operations. It starts with a barrier, so it follows
 * all earlier work in its queue, and ends with one that lets the host read what it wrote. Each has
 * a command pool of its own, so that threads can record into different batches at once. */
#ifndef TONN_VULKAN_BATCH_H
#define TONN_VULKAN_BATCH_H

#include "hazards.h"
#include "state.h"

typedef struct {
    VkCommandPool pool;
    VkCommandBuffer commands;
} tonn_vk_batch;

/* Where an operation records its commands. */
typedef struct {
    const tonn_vk_api *api;
    VkCommandBuffer commands;
    tonn_vk_hazards *hazards;
} tonn_vk_recorder;

/* Creates a batch that is all zeros. If that fails, it stays so. */
tonn_vk_error tonn_vk_batch_create(tonn_driver_device *device, tonn_vk_batch *batch);
/* It may be all zeros, and is so afterwards. */
void tonn_vk_batch_destroy(tonn_vk_api *api, tonn_vk_batch *batch);

/* Drops any earlier commands, which must have run. */
tonn_vk_error tonn_vk_batch_begin(tonn_vk_api *api, const tonn_vk_batch *batch);
tonn_vk_error tonn_vk_batch_end(tonn_vk_api *api, const tonn_vk_batch *batch);

/* Orders later commands after all earlier ones. */
void tonn_vk_record_barrier(const tonn_vk_recorder *recorder);

/* Call this before the commands of an operation. It records a barrier if they need one. `read` may
 * be NULL. */
void tonn_vk_record_access(const tonn_vk_recorder *recorder, const tonn_vk_range *written,
                           const tonn_vk_range *read);

/* Records a copy between ranges of one size, and any barrier that it needs. */
void tonn_vk_record_copy(const tonn_vk_recorder *recorder, tonn_vk_range dst, tonn_vk_range src);

#endif
