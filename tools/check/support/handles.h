/* Where the public headers give a backend's native handles a meaning of their own. */
#ifndef TONN_CHECK_HANDLES_H
#define TONN_CHECK_HANDLES_H

#include <string.h>
#include <tonnage/device.h>

/* Its buffers' `memory` is a VkBuffer, and its launches get a command buffer. */
static inline bool is_vulkan(const tonn_device_info *device)
{
    return strcmp(device->backend, "vulkan") == 0;
}

static inline bool memory_is_a_pointer(const tonn_device_info *device)
{
    return (device->capabilities & TONN_CAN_POINT) && !is_vulkan(device);
}

#endif
