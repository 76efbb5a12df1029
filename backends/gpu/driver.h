/* Listing, describing, opening and closing devices. Only opening one creates a context. */
#ifndef TONN_GPU_DRIVER_H
#define TONN_GPU_DRIVER_H

#include <tonnage/backend.h>

tonn_status tonn_gpu_open(const tonn_backend_host *host, tonn_driver **out, size_t *device_count);
void tonn_gpu_close(tonn_driver *driver);
tonn_status tonn_gpu_device_describe(tonn_driver *driver, size_t ordinal,
                                     tonn_driver_device_info *out);
tonn_status tonn_gpu_device_free_bytes(tonn_driver *driver, size_t ordinal, uint64_t *out);

tonn_status tonn_gpu_device_open(tonn_driver *driver, size_t ordinal, tonn_driver_device **out);
tonn_status tonn_gpu_device_borrow(tonn_driver *driver, size_t ordinal, void *native_context,
                                   tonn_driver_device **out);
void tonn_gpu_device_close(tonn_driver_device *device);
void *tonn_gpu_device_native(tonn_driver *driver, size_t ordinal);
void *tonn_gpu_device_context(tonn_driver_device *device);

#endif
