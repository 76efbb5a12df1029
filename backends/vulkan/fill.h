/* Fills. Vulkan's own takes only a pattern of four bytes, and only whole aligned words. */
#ifndef TONN_VULKAN_FILL_H
#define TONN_VULKAN_FILL_H

#include "api.h"

tonn_status tonn_vk_fill(tonn_driver_stream *stream, const tonn_driver_location *dst,
                         const void *pattern, size_t pattern_bytes, uint64_t bytes);

#endif
