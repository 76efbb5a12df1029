/* Tests whether the driver frees released pages. If it does not, the pool would fill the device
 * while reporting that it had returned the memory. */
#ifndef TONN_GPU_PAGE_PROBE_H
#define TONN_GPU_PAGE_PROBE_H

#include <tonnage/backend.h>

/* Call when the device has just opened. Fails only if its pool will remap and the driver is seen to
 * keep pages. */
tonn_status tonn_gpu_probe_pages(tonn_driver_device *device);

#endif
