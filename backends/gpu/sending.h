/* Pages that pass between processes. */
#ifndef TONN_GPU_SENDING_H
#define TONN_GPU_SENDING_H

#include "device.h"

/* As tonn_gpu_pages_map, but it clears new shareable pages. The driver may have filled them with
 * the bytes of this process's earlier buffers. */
tonn_status tonn_gpu_pages_map_cleared(tonn_driver_device *device, tonn_driver_memory range,
                                       uint64_t offset, size_t count, const uint64_t *pages);

tonn_status tonn_gpu_pages_export(tonn_driver_device *device, uint64_t page, bool is_read_only,
                                  int *descriptor);
tonn_status tonn_gpu_pages_import(tonn_driver_device *device,
                                  const tonn_driver_memory_request *request, int descriptor,
                                  uint64_t *pages);

#endif
