/* The cl_mems of tonn_buffer_native, as OpenCL sees them. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <string.h>

#include "support/arenas.h"

#define CHECK_CL(call) CHECK_EQ(-(call), CL_SUCCESS)
#define PART (4 * KIB)

static fixture open_opencl(void)
{
    fixture f = open_target("");
    if (strcmp(f.info.backend, "opencl") != 0)
        case_skip("%s is not an OpenCL device", f.info.name);
    return f;
}

static void release(void *memory)
{
    CHECK_CL(clReleaseMemObject(memory));
}

/* It is retained until the case ends, so that it can be asked about after the library's release. */
static cl_mem retained(tonn_context *context, tonn_buffer buffer, size_t offset)
{
    void *memory;
    CHECK_OK(tonn_buffer_native(context, buffer, offset, 0, &memory));
    CHECK_CL(clRetainMemObject(memory));
    case_defer(release, memory);
    return memory;
}

static bool is_released(cl_mem memory)
{
    cl_uint count;
    CHECK_CL(clGetMemObjectInfo(memory, CL_MEM_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count == 1;
}

CASE(native_opencl, sub_buffer_goes_with_a_free_a_resize_and_a_pause)
{
    fixture f = open_opencl();
    arena_stream in = new_arena_stream(f.device, NULL);
    tonn_buffer plain = new_buffer(f.stream, 2 * PART), wrapped;
    tonn_buffer growing = new_growing_buffer(f.stream, 2 * PART, MIB);
    cl_mem whole = retained(f.context, plain, 0), part = retained(f.context, plain, PART);
    CHECK_OK(tonn_buffer_wrap(f.device, whole, 0, 2 * PART, &wrapped));
    cl_mem of_wrapped = retained(f.context, wrapped, PART);
    cl_mem of_arena = retained(f.context, new_buffer(in.stream, 2 * PART), PART);
    CHECK(!is_released(whole) && !is_released(of_wrapped) && !is_released(of_arena));

    CHECK_OK(tonn_free(f.stream, wrapped));
    CHECK(is_released(of_wrapped) && !is_released(part));
    CHECK_OK(tonn_free(f.stream, plain));
    CHECK(is_released(whole) && is_released(part));
    for (size_t bytes = MIB; bytes >= MIB / 2; bytes /= 2) {
        cl_mem of_growing = retained(f.context, growing, PART);
        CHECK_OK(tonn_buffer_resize(f.stream, growing, bytes));
        CHECK(is_released(of_growing));
    }
    CHECK_OK(tonn_arena_pause(in.arena, TONN_PAUSE_DISCARD, FOREVER));
    CHECK(is_released(of_arena));
}

CASE(native_opencl, sub_buffer_goes_with_the_close)
{
    open_opencl();
    tonn_context *context;
    CHECK_OK(tonn_open(isolated_options(""), &context));
    tonn_buffer buffer = new_buffer(default_stream(tonn_device_at(context, 0)), 2 * PART);
    cl_mem part = retained(context, buffer, PART);
    CHECK_OK(tonn_close(context));
    CHECK(is_released(part));
}

CASE(native_opencl, sub_buffer_serves_work_that_was_queued_before_its_free)
{
    fixture f = open_opencl();
    NEED(f.device, TONN_CAN_DEFER);
    void *context, *memory, *queue = native_of(f.stream);
    CHECK_OK(tonn_device_native(f.device, NULL, &context));
    tonn_buffer buffer = new_buffer(f.stream, 2 * PART);
    CHECK_OK(tonn_fill(f.stream, buffer, PART, "x", 1, PART));
    CHECK_OK(tonn_buffer_native(f.context, buffer, PART, 0, &memory));
    unsigned char *seen = case_memory(PART);
    cl_event go = clCreateUserEvent(context, NULL);
    CHECK_CL(clEnqueueReadBuffer(queue, memory, CL_FALSE, 0, PART, seen, 1, &go, NULL));
    CHECK_OK(tonn_free(f.stream, buffer));
    CHECK_CL(clSetUserEventStatus(go, CL_COMPLETE));
    CHECK_OK(tonn_stream_sync(f.stream));
    CHECK_CL(clReleaseEvent(go));
    CHECK(all_bytes_are(seen, PART, 'x'));
}

CASE(native_opencl, sub_buffer_at_an_odd_offset_is_refused_with_the_alignment)
{
    fixture f = open_opencl();
    void *memory;
    CHECK_FAILS(tonn_buffer_native(f.context, new_buffer(f.stream, PART), 3, 0, &memory),
                TONN_INVALID_ARGUMENT);
    CHECK_SAYS("must start at a multiple of");
    CHECK(memory == NULL);
}
