/* Finds every usable device of every platform, without creating a context. */
#ifndef TONN_OPENCL_DRIVER_H
#define TONN_OPENCL_DRIVER_H

#include "properties.h"

/* Does not change once it is open. */
struct tonn_driver {
    const tonn_backend_host *host;
    tonn_cl_properties *devices;
    size_t device_count;
};

tonn_status tonn_cl_open(const tonn_backend_host *host, tonn_driver **out, size_t *device_count);
void tonn_cl_close(tonn_driver *driver);

tonn_status tonn_cl_device_describe(tonn_driver *driver, size_t ordinal,
                                    tonn_driver_device_info *out);
tonn_status tonn_cl_device_free_bytes(tonn_driver *driver, size_t ordinal, uint64_t *out);

#endif
