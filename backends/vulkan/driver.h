/* The backend's VkInstance, and its physical devices. */
#ifndef TONN_VULKAN_DRIVER_H
#define TONN_VULKAN_DRIVER_H

#include "properties.h"

struct tonn_driver {
    const tonn_backend_host *host;
    VkInstance instance;
    tonn_vk_properties *devices;
    size_t device_count;
};

tonn_status tonn_vk_open(const tonn_backend_host *host, tonn_driver **out, size_t *device_count);
void tonn_vk_close(tonn_driver *driver);
tonn_status tonn_vk_device_describe(tonn_driver *driver, size_t ordinal,
                                    tonn_driver_device_info *out);
tonn_status tonn_vk_device_free_bytes(tonn_driver *driver, size_t ordinal, uint64_t *out);
void *tonn_vk_device_native(tonn_driver *driver, size_t ordinal);

#endif
