/* A Vulkan layer that makes lavapipe behave as the drivers of GPUs do. It was written from the
 * specification. The variable TEST_GPU describes the device, and is read with the first instance:
 *
 *   layout=discrete    device memory that the host cannot map, a host heap, and a small heap that
 *                      is both; or `unified`, one heap for everything
 *   heap=1024 host_heap=1024 small_heap=16     their sizes in MiB, which are enforced
 *   coherent=0         cached memory is stale without a flush or an invalidate, in atoms of 256
 * bytes allocations=4096   maxMemoryAllocationCount largest=1024       maxMemoryAllocationSize and
 * maxBufferSize, in MiB families=1         graphics; then compute; then transfer queues=1 in each
 * family. A batch that waits holds up its own queue, and no other. without=NAME,...   extensions to
 * hide cards=10de@0000:3b:00.0[/MODEL],...   each device's vendor and address. Its UUID repeats its
 * bus.
 *
 * The values above are the defaults, apart from `coherent`. The process aborts if the application
 * breaks one of these limits, or leaks an object. */
#ifndef TEST_VULKAN_LAYER_H
#define TEST_VULKAN_LAYER_H

#include <stdbool.h>
#include <stdint.h>
#include <vulkan/vulkan.h>

#define LAYER_EXPORT __attribute__((visibility("default")))

typedef struct layer_counts {
    uint64_t objects; /* alive now, instances and devices included */
    uint64_t allocations;
    uint64_t heap_bytes[3];     /* in the order of `layout=discrete` */
    uint64_t busy_queues;       /* that have had work */
    uint64_t exclusive_buffers; /* ever created */
    uint64_t violations;
} layer_counts;

LAYER_EXPORT layer_counts layer_count(void);

/* Violations are then counted, and do not abort. */
LAYER_EXPORT void layer_tolerate_violations(bool tolerates);

/* The functions that can be made to fail; NULL past the end. */
LAYER_EXPORT const char *layer_function(size_t index);
/* Makes the Nth call of a function from now on fail, once; 0 fails none. VK_ERROR_DEVICE_LOST also
 * loses the devices. */
LAYER_EXPORT void layer_fail(const char *function, uint64_t nth, VkResult result);
LAYER_EXPORT bool layer_has_failed(void);

/* Loses every open device, for good. Work that still waits never runs. */
LAYER_EXPORT void layer_lose_devices(void);

#endif
