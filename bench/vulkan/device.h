/* The Vulkan device that BENCH_VULKAN_DEVICE selects, or else the first. Both sides of each
 * comparison use the VkDevice that tonnage opens. */
#ifndef BENCH_VULKAN_DEVICE_H
#define BENCH_VULKAN_DEVICE_H

#include <tonnage/tonnage.h>

#include "allocator.h"

TONN_BEGIN_DECLS

/* A context with no other option set. */
tonn_context *vulkan_open(const tonn_vulkan_context **handles);

/* vmaCreateBuffer, with default settings. Closing it prints the most bytes that it held. */
extern const allocator bench_vma_buffers;

/* The best nanoseconds for a large copy and for many fills: by hand, and then through tonnage. */
void measure_work(size_t repeats);

TONN_END_DECLS

#endif
