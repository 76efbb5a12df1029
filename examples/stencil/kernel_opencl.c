/* For OpenCL, where a view is a cl_mem and an offset. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "kernel.h"

static const char *source =
    "kernel void diffuse(global float *to, ulong to_offset,\n"
    "                    global const float *from, ulong from_offset, int pitch)\n"
    "{\n"
    "    to += to_offset / sizeof(float);\n"
    "    from += from_offset / sizeof(float);\n"
    "    int i = (1 + get_global_id(1)) * pitch + 1 + get_global_id(0);\n"
    "    to[i] = 0.25f * ((from[i - 1] + from[i + 1]) + (from[i - pitch] + from[i + pitch]));\n"
    "}\n";

static cl_int build(cl_context context, cl_kernel *out)
{
    cl_int error;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
    if (error)
        return error;
    error = clBuildProgram(program, 0, NULL, "", NULL, NULL);
    if (!error)
        *out = clCreateKernel(program, "diffuse", &error);
    clReleaseProgram(program);
    return error;
}

int stencil_launch(const tonn_launch *launch)
{
    /* Each device has a context of its own. A cl_kernel serves one thread at a time. */
    static cl_kernel kernels[MOST_DEVICES];
    cl_kernel *kernel = &kernels[launch->device_index];
    cl_int error = *kernel ? CL_SUCCESS : build(launch->native_context, kernel);
    if (error)
        return error;

    /* The launch reports an argument that could not be set. */
    const grid_size *size = launch->arguments;
    for (cl_uint i = 0; i < 2; i++) {
        clSetKernelArg(*kernel, 2 * i, sizeof(cl_mem), &launch->views[i].memory);
        clSetKernelArg(*kernel, 2 * i + 1, sizeof(cl_ulong), &launch->views[i].offset);
    }
    clSetKernelArg(*kernel, 4, sizeof(cl_int), &size->columns);
    size_t cells[] = {(size_t)size->columns - 2, (size_t)size->rows - 2};
    return clEnqueueNDRangeKernel(launch->native_stream, *kernel, 2, NULL, cells, NULL, 0, NULL,
                                  NULL);
}
