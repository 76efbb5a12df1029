/* Opens a device, with a VkDevice of the plugin's own or of the application's. */
#ifndef TONN_VULKAN_DEVICE_H
#define TONN_VULKAN_DEVICE_H

#include "api.h"

tonn_status tonn_vk_device_open(tonn_driver *driver, size_t ordinal, tonn_driver_device **out);
tonn_status tonn_vk_device_borrow(tonn_driver *driver, size_t ordinal, void *native_context,
                                  tonn_driver_device **out);
void tonn_vk_device_close(tonn_driver_device *device);
void *tonn_vk_device_context(tonn_driver_device *device);

#endif
