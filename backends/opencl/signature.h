/* A kernel from source, and what the driver says of its parameters. */
#ifndef TONN_OPENCL_SIGNATURE_H
#define TONN_OPENCL_SIGNATURE_H

#include "device.h"

/* A pointer is two of the kernel's arguments: a cl_mem and an offset. */
typedef struct tonn_cl_binding {
    bool is_constant;
    bool has_offset; /* whether that argument has been set */
    cl_ulong offset;
} tonn_cl_binding;

typedef struct tonn_cl_kernel {
    cl_kernel handle;
    tonn_driver_kernel described;
    tonn_driver_parameter *parameters;
    bool is_alone; /* see source/translate.h */
    /* Guards the handle's arguments, and the bindings, from the first being set until the launch is
     * queued. Take it after a stream's submit_lock. */
    pthread_mutex_t lock;
    tonn_cl_binding *bindings; /* for each parameter */
} tonn_cl_kernel;

/* Fills in a kernel that has its handle and name, with the help of the one that describes it; see
 * source/opencl_prelude.cl. The caller frees the arrays, also after a failure. */
tonn_status tonn_cl_signature_read(const tonn_driver_device *device, cl_kernel describer,
                                   tonn_cl_kernel *kernel);

#endif
