/* Listing and describing devices, which creates no context. */
#ifndef TONN_GPU_DRIVER_H
#define TONN_GPU_DRIVER_H

#include <tonnage/backend.h>

tonn_status tonn_gpu_open(const tonn_backend_host *host, tonn_driver **out, size_t *device_count);
void tonn_gpu_close(tonn_driver *driver);
tonn_status tonn_gpu_device_describe(tonn_driver *driver, size_t ordinal,
                                     tonn_driver_device_info *out);
tonn_status tonn_gpu_device_free_bytes(tonn_driver *driver, size_t ordinal, uint64_t *out);

#endif
