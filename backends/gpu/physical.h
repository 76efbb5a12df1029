/* Physical memory. An allocation is mapped only whole, so each page or group of pages is one, and
 * the pages of a group are all the same number.
 *
 * Pages are RDMA-capable where the device offers that. Some drivers then refuse, when such a page
 * is created or only when it is opened for access; the device does without from then on. */
#ifndef TONN_GPU_PHYSICAL_H
#define TONN_GPU_PHYSICAL_H

#include "device.h"

/* 0 if the driver will not say. Needs no context. */
uint64_t tonn_gpu_page_bytes(int ordinal);

tonn_status tonn_gpu_pages_create(tonn_driver_device *device,
                                  const tonn_driver_memory_request *request, uint64_t *pages);
void tonn_gpu_pages_destroy(tonn_driver_device *device, size_t count, const uint64_t *pages);
/* At the close: forgets the pages that a lost device or an unloaded runtime would not unmap. */
void tonn_gpu_pages_abandon(tonn_driver_device *device);

gpu_page tonn_gpu_page_handle(uint64_t page);

/* Call with the device current, and how mapping the pages went. True if they now have new handles,
 * and are worth mapping again. If that failed, `status` says why: they can then only be destroyed.
 */
bool tonn_gpu_pages_retry_without_rdma(tonn_driver_device *device, size_t count,
                                       const uint64_t *pages, tonn_status *status);

#endif
