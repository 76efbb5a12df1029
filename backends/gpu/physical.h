/* Physical memory. The drivers map only whole allocations, so each group of pages is one
 * allocation, and all the pages of a group have the same number. Where mappings must all be of one
 * size, each page is an allocation instead.
 *
 * Pages are RDMA-capable if the device offers that. Some drivers offer it and then fail to create
 * such a page, or to set its access. After such a failure the device uses ordinary pages. */
#ifndef TONN_GPU_PHYSICAL_H
#define TONN_GPU_PHYSICAL_H

#include "device.h"

/* The page size, or 0 if the query fails. Needs no context. */
uint64_t tonn_gpu_page_bytes(int ordinal);

tonn_status tonn_gpu_pages_create(tonn_driver_device *device,
                                  const tonn_driver_memory_request *request, uint64_t *pages);
void tonn_gpu_pages_destroy(tonn_driver_device *device, size_t count, const uint64_t *pages);
/* Call when the device closes. Frees the records of pages that could not be unmapped, because the
 * device was lost or the runtime had unloaded. */
void tonn_gpu_pages_abandon(tonn_driver_device *device);

/* Zero for ordinary pages. */
typedef struct tonn_gpu_sharing {
    bool is_shareable;
    bool is_imported;
    bool is_read_only;
    /* If it is imported, what it came from. Neither driver promises to export such a handle. */
    int descriptor;
} tonn_gpu_sharing;

gpu_page tonn_gpu_page_handle(uint64_t page);
tonn_gpu_sharing tonn_gpu_page_sharing(uint64_t page);
/* Makes a page of an imported handle. On success it takes over the handle and the descriptor. */
tonn_status tonn_gpu_page_adopt(tonn_driver_device *device, gpu_page handle, size_t bytes,
                                tonn_gpu_sharing sharing, uint64_t *page);

/* Call with the device current and the `status` of mapping the pages. If RDMA may have caused a
 * failure, this replaces them with ordinary pages and returns true, so that the caller maps them
 * again. If replacing them fails, `status` says why, and the pages can only be destroyed. */
bool tonn_gpu_pages_retry_without_rdma(tonn_driver_device *device, size_t count,
                                       const uint64_t *pages, tonn_status *status);

#endif
