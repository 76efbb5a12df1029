/* Transfers with pageable host memory, which the device cannot reach. They pass through pinned
 * buffers that the device's streams share. One exists from the start, so a transfer never fails
 * for want of memory. */
#ifndef TONN_VULKAN_STAGING_H
#define TONN_VULKAN_STAGING_H

#include "hazards.h"
#include "state.h"

typedef struct {
    tonn_vk_range range;
    char *host;
} tonn_vk_transfer;

/* Transfers in one direction, in order. */
typedef struct {
    tonn_vk_transfer *items;
    size_t count;
    size_t capacity;
    bool is_to_host;
} tonn_vk_transfers;

tonn_status tonn_vk_staging_open(tonn_driver_device *device);
void tonn_vk_staging_close(tonn_driver_device *device);

/* Returns once they have all run. The work that they follow must have run already. */
tonn_vk_error tonn_vk_staging_run(tonn_driver_device *device, tonn_vk_queue *queue,
                                  const tonn_vk_transfers *transfers);

/* A buffer of 256 bytes, in which each byte holds its own index. */
tonn_vk_range tonn_vk_byte_table(const tonn_driver_device *device);

#endif
