/* Native work on OpenCL, and the cases that need kernels which really run. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "checks/checks.h"
#include "support/pattern.h"

int store_natively(void *native_stream, const tonn_view *view, int64_t offset, size_t bytes)
{
    return clEnqueueFillBuffer(native_stream, view->memory, &(char){STORED}, 1,
                               view->offset + (size_t)offset, bytes, 0, NULL, NULL);
}

void read_natively(void *native_stream, const tonn_buffer_info *where, void *out, size_t bytes)
{
    CHECK(clEnqueueReadBuffer(native_stream, where->memory, CL_TRUE, where->offset, bytes, out, 0,
                              NULL, NULL) == CL_SUCCESS);
}

CASE(opencl, the_guard_names_a_source_kernel_that_overruns)
{
    fixture f = open_target("check=on");
    tonn_program *program;
    CHECK_OK(tonn_program_create(
        f.context, "__kernel void ones(__global int *out) { out[get_global_id(0)] = 1; }", NULL,
        &program));
    const tonn_arg out = tonn_arg_buffer(new_buffer(f.stream, 256 * sizeof(int)));
    tonn_buffer neighbour = new_painted_buffer(f.stream, KIB, 1);
    CHECK_OK(tonn_run(f.stream, program, "ones", &(tonn_grid){{256}, {1}}, &out, 1));
    CHECK_OK(tonn_stream_sync(f.stream));
    CHECK_OK(tonn_run(f.stream, program, "ones", &(tonn_grid){{257}, {1}}, &out, 1));
    CHECK_FAILS(tonn_stream_sync(f.stream), TONN_DRIVER_ERROR);
    CHECK_SAYS("the kernel ones");
    CHECK_SAYS("at offset 1024 of a range of 1024 bytes");
    check_painted(f.stream, neighbour, KIB, 1);
}

CASE(opencl, a_sub_buffer_starts_after_the_margin)
{
    fixture f = open_target("check=guard");
    tonn_buffer_info own = {0};
    unsigned char contents[KIB];
    CHECK_OK(
        tonn_buffer_native(f.context, new_painted_buffer(f.stream, KIB, 1), 0, 0, &own.memory));
    read_natively(native_of(f.stream), &own, contents, KIB);
    check_pattern(contents, KIB, 1);
}
