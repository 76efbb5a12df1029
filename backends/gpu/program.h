/* Kernels from source: loading a compiled program, and launching its kernels. */
#ifndef TONN_GPU_PROGRAM_H
#define TONN_GPU_PROGRAM_H

#include <tonnage/backend.h>

tonn_status tonn_gpu_program_build(tonn_driver_device *device, const char *source,
                                   tonn_driver_program **out, size_t *kernel_count);
void tonn_gpu_program_describe(tonn_driver_program *program, size_t kernel,
                               tonn_driver_kernel *out);
void tonn_gpu_program_destroy(tonn_driver_program *program);
tonn_status tonn_gpu_program_run(tonn_driver_stream *stream, const tonn_driver_run *run);

#endif
