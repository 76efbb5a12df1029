/* The native context of a Vulkan device. This header does not need Vulkan's own. */
#ifndef TONNAGE_VULKAN_H
#define TONNAGE_VULKAN_H

#include <tonnage/types.h>

TONN_BEGIN_DECLS

struct VkInstance_T;
struct VkPhysicalDevice_T;
struct VkDevice_T;
struct VkDeviceCreateInfo;
struct VkQueue_T;

/* tonn_device_native and tonn_launch give a pointer to one of these as the `native_context`. To
 * lend your own handles, fill one in and pass it to tonn_device_lend_context. It must then stay
 * valid and unchanged until tonn_close has returned.
 *
 * A lent instance must be for Vulkan 1.2 or later. The device must have the feature
 * timelineSemaphore enabled and, with TONN_CAN_POINT, bufferDeviceAddress. For pages it also needs
 * sparseBinding, sparseResidencyBuffer, and a queue that can bind sparse memory. */
typedef struct tonn_vulkan_context {
    size_t struct_size;
    struct VkInstance_T *instance;              /* a VkInstance */
    struct VkPhysicalDevice_T *physical_device; /* a VkPhysicalDevice of that instance */
    struct VkDevice_T *device;                  /* a VkDevice */
    /* What `device` was created with, which shows its features. If you lend it, it is read only
     * during that call. */
    const struct VkDeviceCreateInfo *create_info;
    struct VkQueue_T *queue; /* a VkQueue that can compute */
    uint64_t queue_family;   /* the index of its family */

    /* Only one thread at a time may use a queue, and tonnage submits work from threads of its own
     * too. So both sides call these around each use of `queue`, which includes vkDeviceWaitIdle. Do
     * not call tonnage between them. If you lend a queue that only tonnage will use, both may be
     * NULL. */
    void (*lock_queue)(void *user_data);
    void (*unlock_queue)(void *user_data);
    void *user_data;
} tonn_vulkan_context;

TONN_END_DECLS

#endif
