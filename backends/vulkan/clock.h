/* Timestamps. The device copies each to pinned memory, because vkGetQueryPoolResults waits for the
 * whole device on some drivers. */
#ifndef TONN_VULKAN_CLOCK_H
#define TONN_VULKAN_CLOCK_H

#include "state.h"

typedef struct tonn_vk_timestamp tonn_vk_timestamp;

/* It leaves the device with no clock if its queues have none. */
tonn_vk_error tonn_vk_clock_open(tonn_driver_device *device);
void tonn_vk_clock_close(tonn_driver_device *device);

/* Needs a clock. The timestamp has one reference. */
tonn_status tonn_vk_timestamp_create(tonn_driver_device *device, tonn_vk_timestamp **out);
/* Adds a reference, which the batch must hold until it has run. */
void tonn_vk_timestamp_record(tonn_vk_timestamp *timestamp, VkCommandBuffer commands);
/* It may be NULL. */
void tonn_vk_timestamp_release(tonn_vk_timestamp *timestamp);

/* The batches of both must have run. */
double tonn_vk_timestamp_elapsed_ms(const tonn_vk_timestamp *start, const tonn_vk_timestamp *end);

#endif
