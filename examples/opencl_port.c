/* An OpenCL program that keeps its own context, queue and kernels, and takes its buffers from
 * tonnage: SAXPY, then a sum. docs/getting-started.md walks through it. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <tonnage/tonnage.h>

enum {
    GROUPS = 256,
    COUNT = GROUPS * 256
};

static const char *source = "kernel void saxpy(float a, global const float *x, global float *y) {\n"
                            "    y[get_global_id(0)] += a * x[get_global_id(0)];\n"
                            "}\n"
                            "kernel void sum(global const float *y, global float *sums) {\n"
                            "    float total = 0;\n"
                            "    for (int i = 0; i < 256; i++)\n"
                            "        total += y[256 * get_global_id(0) + i];\n"
                            "    sums[get_global_id(0)] = total;\n"
                            "}\n";

typedef struct opencl {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
} opencl;

static void check_cl(cl_int error)
{
    if (error != CL_SUCCESS) {
        fprintf(stderr, "opencl_port: OpenCL error %d\n", error);
        exit(1);
    }
}

static void check(tonn_status status)
{
    if (status != TONN_OK) {
        fprintf(stderr, "opencl_port: %s\n", tonn_last_error());
        exit(1);
    }
}

/* ---- As it was before the port ---- */

static opencl start_opencl(void)
{
    opencl cl = {0};
    cl_platform_id platforms[8];
    cl_uint count = 0;
    check_cl(clGetPlatformIDs(8, platforms, &count));
    cl_int error = CL_DEVICE_NOT_FOUND;
    for (cl_uint i = 0; i < count && i < 8 && error != CL_SUCCESS; i++)
        error = clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &cl.device, NULL);
    check_cl(error);
    cl.context = clCreateContext(NULL, 1, &cl.device, NULL, NULL, &error);
    check_cl(error);
    cl.queue = clCreateCommandQueue(cl.context, cl.device, 0, &error);
    check_cl(error);
    cl.program = clCreateProgramWithSource(cl.context, 1, &source, NULL, &error);
    check_cl(error);
    check_cl(clBuildProgram(cl.program, 0, NULL, NULL, NULL, NULL));
    return cl;
}

static void enqueue_kernels(const opencl *cl, float a, cl_mem x, cl_mem y, cl_mem sums)
{
    cl_int error;
    cl_kernel saxpy = clCreateKernel(cl->program, "saxpy", &error);
    check_cl(error);
    check_cl(clSetKernelArg(saxpy, 0, sizeof a, &a));
    check_cl(clSetKernelArg(saxpy, 1, sizeof(cl_mem), &x));
    check_cl(clSetKernelArg(saxpy, 2, sizeof(cl_mem), &y));
    size_t items = COUNT;
    check_cl(clEnqueueNDRangeKernel(cl->queue, saxpy, 1, NULL, &items, NULL, 0, NULL, NULL));
    check_cl(clReleaseKernel(saxpy));

    cl_kernel sum = clCreateKernel(cl->program, "sum", &error);
    check_cl(error);
    check_cl(clSetKernelArg(sum, 0, sizeof(cl_mem), &y));
    check_cl(clSetKernelArg(sum, 1, sizeof(cl_mem), &sums));
    items = GROUPS;
    check_cl(clEnqueueNDRangeKernel(cl->queue, sum, 1, NULL, &items, NULL, 0, NULL, NULL));
    check_cl(clReleaseKernel(sum));
}

static void stop_opencl(const opencl *cl)
{
    check_cl(clReleaseProgram(cl->program));
    check_cl(clReleaseCommandQueue(cl->queue));
    check_cl(clReleaseContext(cl->context));
}

/* ---- The port ---- */

static tonn_stream *lend(tonn_context *context, const opencl *cl)
{
    tonn_device *device = NULL;
    void *id = NULL;
    for (size_t i = 0; id != cl->device; i++) {
        device = tonn_device_at(context, i);
        if (!device) {
            fprintf(stderr,
                    "tonnage does not list this OpenCL device; is another backend chosen?\n");
            exit(1);
        }
        check(tonn_device_native(device, &id, NULL));
    }
    tonn_stream *stream;
    check(tonn_device_lend_context(device, cl->context));
    check(tonn_stream_lend(device, cl->queue, TONN_LEND_STEADY, &stream));
    return stream;
}

typedef struct array {
    tonn_buffer buffer; /* for tonnage */
    cl_mem memory;      /* for kernels */
} array;

static array array_create(tonn_context *context, tonn_stream *stream, size_t bytes)
{
    array made;
    void *memory;
    check(tonn_alloc(stream, bytes, &made.buffer));
    check(tonn_buffer_native(context, made.buffer, 0, 0, &memory));
    made.memory = memory;
    return made;
}

int main(void)
{
    static float host_x[COUNT], host_y[COUNT], host_sums[GROUPS];
    for (int i = 0; i < COUNT; i++) {
        host_x[i] = (float)(i % 4);
        host_y[i] = 2;
    }

    const opencl cl = start_opencl();
    tonn_context *context;
    check(tonn_open("backend=opencl; budget=64MiB", &context));
    tonn_stream *stream = lend(context, &cl);

    const array x = array_create(context, stream, sizeof host_x);
    const array y = array_create(context, stream, sizeof host_y);
    const array sums = array_create(context, stream, sizeof host_sums);
    check(tonn_write(stream, x.buffer, 0, host_x, sizeof host_x));
    check(tonn_write(stream, y.buffer, 0, host_y, sizeof host_y));
    enqueue_kernels(&cl, 3, x.memory, y.memory, sums.memory);
    check(tonn_free(stream, x.buffer)); /* safe: it is reused only after the kernels have run */
    check(tonn_free(stream, y.buffer));
    check(tonn_read(stream, host_sums, sums.buffer, 0, sizeof host_sums));
    check(tonn_free(stream, sums.buffer));

    check(tonn_close(context)); /* before the lent context and queue are released */
    stop_opencl(&cl);

    double total = 0;
    for (int i = 0; i < GROUPS; i++)
        total += host_sums[i];
    printf("The sum is %.0f.\n", total);
    return total == COUNT * (3 * 1.5 + 2) ? 0 : 1;
}
