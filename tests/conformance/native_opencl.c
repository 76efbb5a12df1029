/* The application's own OpenCL work, on handles that the library gives out or is lent. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <string.h>

#include "support/fixture.h"
#include "support/pattern.h"
#include "support/target.h"

#define CHECK_CL(call) CHECK_EQ(-(call), CL_SUCCESS)

enum {
    BYTES = 1024
};

typedef struct application {
    fixture f;
    cl_context context;
    cl_device_id device;
    cl_program program;
    cl_kernel kernel;
    cl_mem memory;
} application;

static void release_objects(void *argument)
{
    application *app = argument;
    if (app->kernel)
        CHECK_CL(clReleaseKernel(app->kernel));
    if (app->program)
        CHECK_CL(clReleaseProgram(app->program));
    if (app->memory)
        CHECK_CL(clReleaseMemObject(app->memory));
}

static application *open_application(const char *options)
{
    application *app = case_memory(sizeof *app);
    app->f = open_target(options);
    if (strcmp(app->f.info.backend, "opencl") != 0)
        case_skip("%s is not an OpenCL device", app->f.info.name);
    void *device, *context;
    CHECK_OK(tonn_device_native(app->f.device, &device, &context));
    app->device = device;
    app->context = context;
    case_defer(release_objects, app);
    return app;
}

static cl_command_queue queue_of(tonn_stream *stream)
{
    void *queue;
    CHECK_OK(tonn_stream_native(stream, &queue));
    return queue;
}

static void build_kernel(application *app)
{
    const char *source = "kernel void invert(global uchar *memory, ulong offset)"
                         "{ memory[offset + get_global_id(0)] ^= 0xff; }";
    cl_int error;
    app->program = clCreateProgramWithSource(app->context, 1, &source, NULL, &error);
    CHECK_CL(error);
    CHECK_CL(clBuildProgram(app->program, 1, &app->device, "", NULL, NULL));
    app->kernel = clCreateKernel(app->program, "invert", &error);
    CHECK_CL(error);
}

static void queue_invert(const application *app, cl_command_queue queue, tonn_buffer buffer)
{
    tonn_buffer_info info = buffer_info(app->f.context, buffer);
    size_t items = info.bytes;
    CHECK_CL(clSetKernelArg(app->kernel, 0, sizeof(cl_mem), &info.memory));
    CHECK_CL(clSetKernelArg(app->kernel, 1, sizeof(cl_ulong), &info.offset));
    CHECK_CL(clEnqueueNDRangeKernel(queue, app->kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
}

static void check_inverted(unsigned char *bytes, unsigned seed)
{
    for (size_t i = 0; i < BYTES; i++)
        bytes[i] ^= 0xff;
    check_pattern(bytes, BYTES, seed);
}

CASE(native_opencl, queue_is_in_order_and_of_the_devices_context)
{
    application *app = open_application("");
    cl_command_queue queue = queue_of(new_stream(app->f.device));
    cl_context context;
    cl_device_id device;
    cl_command_queue_properties properties;
    CHECK_CL(clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL));
    CHECK_CL(clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL));
    CHECK_CL(
        clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL));
    CHECK(context == app->context && device == app->device);
    CHECK(!(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
}

CASE(native_opencl, properties_are_the_drivers_own)
{
    application *app = open_application("");
    cl_ulong total, largest;
    cl_uint alignment_bits;
    cl_device_id id = app->device;
    CHECK_CL(clGetDeviceInfo(id, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof total, &total, NULL));
    CHECK_CL(clGetDeviceInfo(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, NULL));
    CHECK_CL(clGetDeviceInfo(id, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof alignment_bits,
                             &alignment_bits, NULL));
    CHECK_EQ(app->f.info.total_bytes, total);
    CHECK_EQ(app->f.info.largest_allocation_bytes, largest);
    CHECK_EQ(app->f.info.alignment_bytes, alignment_bits / 8 > 256 ? alignment_bits / 8 : 256);
}

CASE(native_opencl, kernel_works_on_a_pooled_buffer_in_stream_order)
{
    application *app = open_application("");
    tonn_stream *stream = app->f.stream;
    build_kernel(app);
    tonn_buffer before = new_painted_buffer(stream, BYTES, 1), buffer = new_buffer(stream, BYTES);
    tonn_buffer after = new_painted_buffer(stream, BYTES, 3);
    CHECK(buffer_info(app->f.context, buffer).offset != 0);

    CHECK_OK(tonn_write_async(stream, buffer, 0, new_pattern(BYTES, 2), BYTES));
    queue_invert(app, queue_of(stream), buffer);
    check_inverted(read_back(stream, buffer, BYTES), 2);
    check_painted(stream, before, BYTES, 1);
    check_painted(stream, after, BYTES, 3);
}

CASE(native_opencl, kernel_works_on_the_applications_own_wrapped_memory)
{
    application *app = open_application("");
    tonn_stream *stream = app->f.stream;
    build_kernel(app);
    cl_int error;
    app->memory = clCreateBuffer(app->context, CL_MEM_READ_WRITE, 3 * BYTES, NULL, &error);
    CHECK_CL(error);
    tonn_buffer wrapped;
    CHECK_OK(tonn_buffer_wrap(app->f.device, app->memory, BYTES, BYTES, &wrapped));
    paint(stream, wrapped, BYTES, 1);
    queue_invert(app, queue_of(stream), wrapped);
    CHECK_OK(tonn_free(stream, wrapped));
    CHECK_OK(tonn_device_trim(app->f.device, 0));

    unsigned char seen[BYTES];
    CHECK_CL(clEnqueueReadBuffer(queue_of(stream), app->memory, CL_TRUE, BYTES, BYTES, seen, 0,
                                 NULL, NULL));
    check_inverted(seen, 1);
}

PAIR_CASE(native_opencl, memory_of_another_device_cannot_be_wrapped)
{
    application *app = open_application("");
    tonn_buffer buffer = new_dedicated_buffer(default_stream(second_device(&app->f)), BYTES);
    void *foreign = buffer_info(app->f.context, buffer).memory;
    CHECK_FAILS(tonn_buffer_wrap(app->f.device, foreign, 0, BYTES, &buffer), TONN_INVALID_ARGUMENT);
    CHECK_EQ(buffer.id, 0);
}

/* Work that the library cannot see, stalled until the event that this returns is set. */
static cl_event queue_stalled_read(const application *app, cl_command_queue queue,
                                   tonn_buffer buffer, void *host)
{
    tonn_buffer_info info = buffer_info(app->f.context, buffer);
    cl_int error;
    cl_event go = clCreateUserEvent(app->context, &error);
    CHECK_CL(error);
    CHECK_CL(
        clEnqueueReadBuffer(queue, info.memory, CL_FALSE, info.offset, BYTES, host, 1, &go, NULL));
    return go;
}

CASE(native_opencl, freed_buffer_is_kept_for_native_work_that_the_library_never_saw)
{
    application *app = open_application("");
    NEED(app->f.device, TONN_CAN_DEFER);
    tonn_stream *stream = app->f.stream, *other = new_stream(app->f.device);
    cl_command_queue queue = queue_of(stream);
    /* This also syncs, so that as far as the library has seen the stream is idle. */
    tonn_buffer buffer = new_painted_buffer(stream, 4 * MIB, 1);
    unsigned char *seen = case_memory(BYTES);

    cl_event go = queue_stalled_read(app, queue, buffer, seen);
    CHECK_OK(tonn_free(stream, buffer));
    new_painted_buffer(other, 4 * MIB, 2);
    CHECK_CL(clSetUserEventStatus(go, CL_COMPLETE));
    CHECK_OK(tonn_stream_sync(stream));
    CHECK_CL(clReleaseEvent(go));
    check_pattern(seen, BYTES, 1);
}

CASE(native_opencl, wait_covers_native_work_that_the_library_never_saw)
{
    application *app = open_application("");
    NEED(app->f.device, TONN_CAN_DEFER);
    tonn_stream *stream = app->f.stream, *waiter = new_stream(app->f.device);
    cl_command_queue queue = queue_of(stream);
    tonn_buffer buffer = new_painted_buffer(stream, BYTES, 1);
    unsigned char *seen = case_memory(BYTES);

    cl_event go = queue_stalled_read(app, queue, buffer, seen);
    CHECK_OK(tonn_stream_wait(waiter, stream));
    CHECK_OK(tonn_write_async(waiter, buffer, 0, new_pattern(BYTES, 2), BYTES));
    /* A round trip on a third stream gives an unordered write its chance to run. */
    check_usable(new_stream(app->f.device));
    CHECK_CL(clSetUserEventStatus(go, CL_COMPLETE));
    CHECK_OK(tonn_stream_sync(waiter));
    CHECK_CL(clReleaseEvent(go));
    check_pattern(seen, BYTES, 1);
}

static void release_context(void *context)
{
    CHECK_CL(clReleaseContext(context));
}

static void release_queue(void *queue)
{
    CHECK_CL(clReleaseCommandQueue(queue));
}

static cl_context new_cl_context(cl_device_id device)
{
    cl_int error;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    CHECK_CL(error);
    case_defer(release_context, context);
    return context;
}

static cl_command_queue new_queue(cl_context context, cl_device_id device,
                                  cl_command_queue_properties properties)
{
    cl_int error;
    cl_command_queue queue = clCreateCommandQueue(context, device, properties, &error);
    if (properties && error == CL_INVALID_QUEUE_PROPERTIES)
        case_skip("the driver has no out-of-order queue");
    CHECK_CL(error);
    case_defer(release_queue, queue);
    return queue;
}

static void check_queue_refused(const application *app, cl_command_queue queue, const char *reason)
{
    tonn_stream *lent = app->f.stream;
    CHECK_FAILS(tonn_stream_lend(app->f.device, queue, 0, &lent), TONN_INVALID_ARGUMENT);
    CHECK_SAYS(reason);
    CHECK(lent == NULL);
    check_usable(app->f.stream);
}

CASE(native_opencl, applications_context_and_queue_reach_pooled_buffers_and_outlive_the_close)
{
    cl_device_id id = open_application("")->device;
    cl_context own = new_cl_context(id);
    cl_command_queue queue = new_queue(own, id, 0);
    tonn_context *context;
    CHECK_OK(tonn_open(case_format("environment=off;%s", target_options()), &context));
    tonn_stream *lent;
    CHECK_OK(tonn_device_lend_context(tonn_device_at(context, 0), own));
    CHECK_OK(tonn_stream_lend(tonn_device_at(context, 0), queue, 0, &lent));
    CHECK(queue_of(lent) == queue);

    new_buffer(lent, BYTES);
    tonn_buffer buffer = new_buffer(lent, BYTES);
    tonn_buffer_info info = buffer_info(context, buffer);
    CHECK_CL(clEnqueueWriteBuffer(queue, info.memory, CL_FALSE, info.offset, BYTES,
                                  new_pattern(BYTES, 1), 0, NULL, NULL));
    check_painted(lent, buffer, BYTES, 1);
    CHECK_OK(tonn_close(context));
    CHECK_CL(clFinish(queue));
    CHECK_CL(clFinish(new_queue(own, id, 0)));
}

CASE(native_opencl, lent_queue_keeps_a_freed_buffer_for_its_work_even_once_it_is_released)
{
    application *app = open_application("");
    NEED(app->f.device, TONN_CAN_DEFER);
    cl_int error;
    cl_command_queue queue = clCreateCommandQueue(app->context, app->device, 0, &error);
    CHECK_CL(error);
    tonn_stream *lent;
    CHECK_OK(tonn_stream_lend(app->f.device, queue, 0, &lent));
    tonn_buffer buffer = new_painted_buffer(lent, 4 * MIB, 1);
    unsigned char *seen = case_memory(BYTES);

    cl_event go = queue_stalled_read(app, queue, buffer, seen);
    CHECK_OK(tonn_free(lent, buffer));
    CHECK_CL(clReleaseCommandQueue(queue));
    buffer = new_painted_buffer(app->f.stream, 4 * MIB, 2);
    CHECK_CL(clSetUserEventStatus(go, CL_COMPLETE));
    CHECK_OK(tonn_device_trim(app->f.device, 0));
    CHECK_CL(clReleaseEvent(go));
    check_pattern(seen, BYTES, 1);
    check_painted(app->f.stream, buffer, 4 * MIB, 2);
}

CASE(native_opencl, queue_of_another_context_cannot_be_lent)
{
    application *app = open_application("");
    check_queue_refused(app, new_queue(new_cl_context(app->device), app->device, 0),
                        "tonn_device_lend_context");
    check_queue_refused(app, NULL, "cl_command_queue");
}

CASE(native_opencl, out_of_order_queue_cannot_be_lent)
{
    application *app = open_application("");
    check_queue_refused(
        app, new_queue(app->context, app->device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
        "out of order");
}

CASE(native_opencl, context_cannot_be_lent_once_the_device_is_in_use)
{
    application *app = open_application("");
    CHECK_FAILS(tonn_device_lend_context(app->f.device, new_cl_context(app->device)),
                TONN_INVALID_ARGUMENT);
    CHECK_SAYS("before its first use");
    CHECK_OK(tonn_device_lend_context(app->f.device, app->context));
    check_usable(app->f.stream);
}

PAIR_CASE(native_opencl, queue_or_context_of_another_device_cannot_be_lent)
{
    application *app = open_application("");
    check_queue_refused(app, queue_of(default_stream(second_device(&app->f))), "another device");
    tonn_context *fresh = open_context(case_format("environment=off;%s", target_options()));
    tonn_device *unused = tonn_device_at(fresh, 1);
    CHECK_FAILS(tonn_device_lend_context(unused, app->context), TONN_INVALID_ARGUMENT);
    CHECK_SAYS("another device");
    check_usable(default_stream(unused));
}

CASE(native_opencl, device_can_be_found_by_its_id_and_then_lent_a_context)
{
    application *app = open_application("");
    tonn_context *fresh = open_context(case_format("environment=off;%s", target_options()));
    tonn_device *device = tonn_device_at(fresh, 0);
    void *id;
    CHECK_OK(tonn_device_native(device, &id, NULL));
    CHECK(id == (void *)app->device && tonn_device_context(device) == fresh);
    CHECK(tonn_device_context(NULL) == NULL);
    CHECK_OK(tonn_device_lend_context(device, app->context));
}
