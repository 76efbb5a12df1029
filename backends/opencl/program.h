/* Programs from source, which the driver compiles. */
#ifndef TONN_OPENCL_PROGRAM_H
#define TONN_OPENCL_PROGRAM_H

#include "signature.h"

struct tonn_driver_program {
    const tonn_driver_device *device;
    cl_program handle;
    char *names; /* the kernels' point into it */
    tonn_cl_kernel *kernels;
    size_t kernel_count;
};

tonn_status tonn_cl_program_build(tonn_driver_device *device, const char *source,
                                  tonn_driver_program **out, size_t *kernel_count);
void tonn_cl_program_describe(tonn_driver_program *program, size_t kernel, tonn_driver_kernel *out);
void tonn_cl_program_destroy(tonn_driver_program *program);

#endif
