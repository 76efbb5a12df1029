/* Checks the handles that an application lends. */
#ifndef TONN_VULKAN_LENDING_H
#define TONN_VULKAN_LENDING_H

#include "properties.h"

#include <tonnage/vulkan.h>

/* Sets `can_bind` if the device and the queue can serve sparse buffers. */
tonn_status tonn_vk_check_lent(const tonn_backend_host *host, const tonn_vk_properties *properties,
                               const tonn_vulkan_context *lent, bool *can_bind);

#endif
