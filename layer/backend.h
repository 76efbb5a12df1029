/* A backend that has the OpenCL plugin's name and devices, and allocates nothing. So the layer's
 * buffers only count, and a shared budget knows its devices as it knows the plugin's. */
#ifndef TONN_LAYER_BACKEND_H
#define TONN_LAYER_BACKEND_H

#include <tonnage/backend.h>

#define BACKEND_NAME "opencl"

extern const tonn_backend counting_backend;

/* A listed device. Its ordinal is the same in every context of the process. */
typedef struct listed_device {
    size_t ordinal;
    uint64_t total_bytes;
    uint64_t largest_allocation_bytes; /* as the driver reports it */
} listed_device;

/* Looks a cl_device_id up, once a context has been opened. */
bool backend_find(const void *id, listed_device *out);

#endif
