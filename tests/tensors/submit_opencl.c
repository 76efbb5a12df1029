/* tonn_submit with a real OpenCL kernel. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <time.h>

#include "support/fixture.h"
#include "support/hold.h"
#include "support/pattern.h"

#define CHECK_CL(call) CHECK_EQ(-(call), CL_SUCCESS)

enum {
    BYTES = 1024
};

typedef struct copier {
    cl_kernel kernel;
    cl_event *done; /* may be NULL */
    cl_uint dimensions;
} copier;

static void release_kernel(void *kernel)
{
    CHECK_CL(clReleaseKernel(kernel));
}

static copier new_copier(tonn_device *device)
{
    const char *source = "kernel void copy(global uchar *to, ulong to_at, global uchar *from,"
                         "                 ulong from_at)"
                         "{ to[to_at + get_global_id(0)] = from[from_at + get_global_id(0)]; }";
    void *context;
    cl_int error;
    CHECK_OK(tonn_device_native(device, NULL, &context));
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
    CHECK_CL(error);
    CHECK_CL(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "copy", &error);
    CHECK_CL(error);
    CHECK_CL(clReleaseProgram(program));
    case_defer(release_kernel, kernel);
    return (copier){kernel, NULL, 1};
}

static int launch_copy(const tonn_launch *launch)
{
    const copier *arguments = launch->arguments;
    for (cl_uint i = 0; i < 2; i++) {
        clSetKernelArg(arguments->kernel, 2 * i, sizeof(cl_mem), &launch->views[i].memory);
        clSetKernelArg(arguments->kernel, 2 * i + 1, sizeof(cl_ulong), &launch->views[i].offset);
    }
    size_t items = launch->views[0].bytes;
    return clEnqueueNDRangeKernel(launch->native_stream, arguments->kernel, arguments->dimensions,
                                  NULL, &items, NULL, 0, NULL, arguments->done);
}

static tonn_status submit_copy(tonn_stream *stream, copier arguments, tonn_buffer dst,
                               size_t dst_offset, tonn_buffer src)
{
    const tonn_use uses[] = {{dst, TONN_WRITES, dst_offset, BYTES}, {src, TONN_READS, 0, BYTES}};
    return tonn_submit(stream, &(tonn_work){.struct_size = sizeof(tonn_work),
                                            .label = "copy",
                                            .kernels = &(tonn_kernel){"opencl", launch_copy},
                                            .kernel_count = 1,
                                            .uses = uses,
                                            .use_count = COUNT(uses),
                                            .arguments = &arguments,
                                            .argument_bytes = sizeof arguments});
}

CASE(submit_opencl, kernel_touches_only_its_views_of_a_shared_slab)
{
    fixture f = open_target("");
    tonn_buffer before = new_painted_buffer(f.stream, BYTES, 1),
                dst = new_painted_buffer(f.stream, 2 * BYTES, 2),
                src = new_painted_buffer(f.stream, BYTES, 3);
    CHECK(buffer_info(f.context, before).memory == buffer_info(f.context, dst).memory);
    CHECK_OK(submit_copy(f.stream, new_copier(f.device), dst, BYTES, src));
    unsigned char *back = read_back(f.stream, dst, 2 * BYTES);
    check_pattern(back, BYTES, 2);
    check_pattern(back + BYTES, BYTES, 3);
    check_painted(f.stream, before, BYTES, 1);
}

CASE(submit_opencl, kernel_reads_its_own_data_after_a_free_on_another_stream)
{
    fixture f = open_target("budget=10MiB");
    copier kernel = new_copier(f.device);
    tonn_stream *runner = new_stream(f.device);
    tonn_buffer dst = new_buffer(runner, BYTES), src = new_painted_buffer(f.stream, 6 * MIB, 1);
    hold *held = hold_stream(runner);
    CHECK_OK(submit_copy(runner, kernel, dst, 0, src));
    hold_release_soon(held);
    CHECK_OK(tonn_free(f.stream, src));
    new_painted_buffer(f.stream, 6 * MIB, 2);
    check_painted(runner, dst, BYTES, 1);
}

CASE(submit_opencl, kernel_on_a_lent_queue_starts_without_a_later_call)
{
    fixture f = open_target("");
    copier kernel = new_copier(f.device);
    cl_event done = NULL;
    kernel.done = &done;
    void *queue;
    tonn_stream *lent;
    CHECK_OK(tonn_stream_native(new_stream(f.device), &queue));
    CHECK_OK(tonn_stream_lend(f.device, queue, 0, &lent));
    tonn_buffer dst = new_buffer(lent, BYTES), src = new_painted_buffer(lent, BYTES, 1);
    CHECK_OK(submit_copy(lent, kernel, dst, 0, src));
    cl_int state = CL_QUEUED;
    for (int tries = 0; state > CL_COMPLETE && tries < 60000; tries++) {
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        CHECK_CL(clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, 0));
    }
    CHECK_CL(clReleaseEvent(done));
    CHECK_EQ(state, CL_COMPLETE);
    check_painted(lent, dst, BYTES, 1);
    CHECK_OK(tonn_stream_destroy(lent));
}

CASE(submit_opencl, launch_that_the_driver_refuses_gives_its_code)
{
    fixture f = open_target("");
    tonn_buffer dst = new_buffer(f.stream, BYTES), src = new_buffer(f.stream, BYTES);
    copier kernel = new_copier(f.device);
    kernel.dimensions = 0;
    CHECK_FAILS(submit_copy(f.stream, kernel, dst, 0, src), TONN_DRIVER_ERROR);
    CHECK_SAYS(case_format("returned %d", CL_INVALID_WORK_DIMENSION));
    check_usable(f.stream);
}
