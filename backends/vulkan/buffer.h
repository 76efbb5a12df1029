/* The plugin's VkBuffers. Each covers a whole allocation or a whole range of addresses, and the
 * pool's buffers are offsets in it. */
#ifndef TONN_VULKAN_BUFFER_H
#define TONN_VULKAN_BUFFER_H

#include "allocation.h"

typedef struct {
    VkBuffer handle;
    uint64_t bytes;
    VkMemoryRequirements needs;
    tonn_vk_allocation allocation; /* all zeros for a sparse buffer */
    /* The device address of its first byte, or NULL. If it is pinned, the host's address of the
     * byte at `start`. */
    char *address;
    uint64_t start; /* 0, unless the driver's mapping is poorly aligned */
} tonn_vk_buffer;

/* One that is on the device can be found afterwards. One that is sparse has no memory. */
tonn_status tonn_vk_buffer_create(tonn_driver_device *device, tonn_vk_purpose purpose,
                                  bool is_sparse, uint64_t bytes, tonn_vk_buffer **out);
/* It may be NULL. */
void tonn_vk_buffer_destroy(tonn_driver_device *device, tonn_vk_buffer *buffer);

/* These return NULL if there is no such buffer. */
tonn_vk_buffer *tonn_vk_buffer_with_handle(tonn_driver_device *device, VkBuffer handle);
tonn_vk_buffer *tonn_vk_buffer_around(tonn_driver_device *device, void *address);

#endif
