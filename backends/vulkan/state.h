/* An open device. The lock order is: a stream's lock, the timestamps' lock, `lock`, a queue's. */
#ifndef TONN_VULKAN_STATE_H
#define TONN_VULKAN_STATE_H

#include "properties.h"

#include <tonnage/vulkan.h>

enum {
    TONN_VK_MOST_QUEUES = 8
};

typedef struct {
    VkQueue handle;
    pthread_mutex_t lock;
    const tonn_vulkan_context *lender; /* whose lock is taken too; NULL if there is none */
    size_t stream_count;               /* guarded by the device's lock */
} tonn_vk_queue;

/* What the plugin's own VkDevice was created with. The application may read it. */
typedef struct {
    VkDeviceCreateInfo info;
    VkDeviceQueueCreateInfo queues[2];
    float priorities[TONN_VK_MOST_QUEUES];
    VkPhysicalDeviceFeatures2 features;
    VkPhysicalDeviceVulkan11Features v11;
    VkPhysicalDeviceVulkan12Features v12;
    VkPhysicalDeviceVulkan13Features v13;
} tonn_vk_recipe;

struct tonn_driver_device {
    tonn_vk_api api;
    const tonn_vk_properties *properties;
    tonn_vulkan_context *context; /* &own_context, unless it is lent */
    tonn_vulkan_context own_context;
    tonn_vk_recipe recipe;

    uint32_t family; /* of the streams' queues */
    /* All that the VkDevice has queues of. They share every buffer. */
    uint32_t families[TONN_VK_MOST_FAMILIES];
    uint32_t family_count;
    /* The streams' queues, and after them any that only binds sparse memory. */
    tonn_vk_queue queues[TONN_VK_MOST_QUEUES + 1];
    size_t queue_count;
    tonn_vk_queue *sparse_queue; /* NULL without sparse buffers */
    /* The memory types that can back a sparse buffer. The first range shows them. */
    _Atomic uint32_t page_type_bits;

    struct tonn_vk_stages *stages;
    struct tonn_vk_clock *clock;

    /* It guards the rest, and is not held during a call to the driver. */
    pthread_mutex_t lock;
    uint64_t allocation_count;
    uint64_t range_bytes;
    uint64_t heap_bytes[VK_MAX_MEMORY_HEAPS];
    void *buffers_by_handle; /* tsearch trees of tonn_vk_buffer */
    void *buffers_by_address;
};

#endif
