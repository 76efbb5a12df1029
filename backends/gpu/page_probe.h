/* Tests whether the driver frees released pages. If it does not, a trim or a pause would fill the
 * device while reporting that it had returned the memory. Only programs that use pages are probed,
 * because the probe may wait for the whole device, and loses a few pages on such a driver. */
#ifndef TONN_GPU_PAGE_PROBE_H
#define TONN_GPU_PAGE_PROBE_H

#include <tonnage/backend.h>

/* Call when the device has just opened. Fails only if its pool must remap and the driver is seen to
 * keep pages. */
tonn_status tonn_gpu_probe_pages(tonn_driver_device *device);

/* As tonn_gpu_range_reserve, but TONN_UNSUPPORTED if the driver is seen to keep pages. */
tonn_status tonn_gpu_range_reserve_probed(tonn_driver_device *device,
                                          const tonn_driver_memory_request *request,
                                          tonn_driver_memory *out);

#endif
