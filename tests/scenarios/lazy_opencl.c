/* An OpenCL driver that accepts a buffer and fails on its first use. The program exports the two
 * calls below, so the plugin reaches the real driver through them. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <string.h>

#include "support/fixture.h"
#include "support/pattern.h"

#define EXPORTED __attribute__((visibility("default")))

/* Drivers report the shortage either as they queue the command or as its outcome. */
static enum {
    HAS_ROOM,
    FAILS_WHEN_QUEUED,
    FAILS_WHEN_RUN
} behaviour;
static cl_mem unbacked;

static void find_real(const char *name, void *function)
{
    void *address = dlsym(RTLD_NEXT, name);
    memcpy(function, &address, sizeof address);
}

EXPORTED cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                               cl_int *errcode_ret)
{
    __typeof__(clCreateBuffer) *real;
    find_real("clCreateBuffer", &real);
    cl_mem buffer = real(context, flags, size, host_ptr, errcode_ret);
    unbacked = behaviour == HAS_ROOM ? NULL : buffer;
    return buffer;
}

static cl_event failed_event(cl_command_queue queue)
{
    cl_context context = NULL;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    cl_event event = clCreateUserEvent(context, NULL);
    clSetUserEventStatus(event, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    return event;
}

EXPORTED cl_int clEnqueueWriteBuffer(cl_command_queue command_queue, cl_mem buffer,
                                     cl_bool blocking_write, size_t offset, size_t size,
                                     const void *ptr, cl_uint num_events_in_wait_list,
                                     const cl_event *event_wait_list, cl_event *event)
{
    if (buffer == unbacked) {
        if (behaviour == FAILS_WHEN_QUEUED || blocking_write || !event)
            return CL_MEM_OBJECT_ALLOCATION_FAILURE;
        *event = failed_event(command_queue);
        return CL_SUCCESS;
    }
    __typeof__(clEnqueueWriteBuffer) *real;
    find_real("clEnqueueWriteBuffer", &real);
    return real(command_queue, buffer, blocking_write, offset, size, ptr, num_events_in_wait_list,
                event_wait_list, event);
}

CASE(lazy_opencl, failure_on_first_use_surfaces_from_the_allocation)
{
    fixture f = open_target("budget=64M");
    if (strcmp(f.info.backend, "opencl") != 0)
        case_skip("%s is not an OpenCL device", f.info.name);
    tonn_buffer kept = new_painted_buffer(f.stream, KIB, 1), buffer;
    uint64_t reserved_bytes = stats_of(f.device).reserved_bytes;
    for (behaviour = FAILS_WHEN_RUN; behaviour != HAS_ROOM; behaviour--) {
        CHECK_FAILS(tonn_alloc(f.stream, 48 * MIB, &buffer), TONN_OUT_OF_MEMORY);
        CHECK_SAYS("CL_MEM_OBJECT_ALLOCATION_FAILURE");
        CHECK_EQ(stats_of(f.device).reserved_bytes, reserved_bytes);
    }
    check_painted(f.stream, new_painted_buffer(f.stream, 48 * MIB, 2), 48 * MIB, 2);
    check_painted(f.stream, kept, KIB, 1);
}
