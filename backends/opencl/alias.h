/* Aliases of device memory, which are sub-buffers. */
#ifndef TONN_OPENCL_ALIAS_H
#define TONN_OPENCL_ALIAS_H

#include <tonnage/backend.h>

tonn_status tonn_cl_alias_create(tonn_driver_device *device, const tonn_driver_location *start,
                                 uint64_t bytes, void **out);
void tonn_cl_alias_release(tonn_driver_device *device, void *alias);

#endif
