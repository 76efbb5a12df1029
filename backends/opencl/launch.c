#include "launch.h"

#include "command.h"
#include "program.h"
#include "source/grid.h"
#include "util/grid_limits.h"

enum {
    WAVE_ITEMS = 64,
    ROUND_ITEMS = 1024,
    LARGE_GRID_ITEMS = 64 * 1024 /* from here on, small groups cost more than a second launch */
};

/* The sub-buffers of a launch. The driver keeps them until it has run. */
typedef struct windows {
    cl_mem items[TONN_MOST_PARAMETERS];
    size_t count;
} windows;

/* A GPU limits the size of the whole cl_mem behind a __constant pointer, often to 64 KiB. So such a
 * pointer gets a sub-buffer. If there can be none, the memory is a wrapped sub-buffer already. */
static void narrow(const tonn_driver_device *device, tonn_view *view, windows *made)
{
    const size_t skipped = view->offset % device->properties->info.alignment_bytes;
    const cl_buffer_region region = {view->offset - skipped, skipped + view->bytes};
    cl_mem window = clCreateSubBuffer(view->memory, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
    if (window)
        *view = (tonn_view){.memory = made->items[made->count++] = window, .offset = skipped};
}

static cl_int bind_pointer(const tonn_cl_kernel *kernel, tonn_cl_binding *binding, cl_uint argument,
                           const tonn_view *view)
{
    cl_int error = clSetKernelArg(kernel->handle, argument, sizeof(cl_mem), &view->memory);
    if (error != CL_SUCCESS || (binding->has_offset && binding->offset == view->offset))
        return error;
    binding->offset = view->offset;
    error = clSetKernelArg(kernel->handle, argument + 1, sizeof binding->offset, &binding->offset);
    binding->has_offset = error == CL_SUCCESS;
    return error;
}

/* Call it between tonn_cl_enter and tonn_cl_leave. */
static cl_int bind(const tonn_driver_run *run, const tonn_cl_kernel *kernel, windows *made)
{
    const tonn_view *views = run->views;
    const void *const *values = run->values;
    cl_int error = CL_SUCCESS;
    cl_uint argument = 0;
    for (size_t i = 0; error == CL_SUCCESS && i < kernel->described.parameter_count; i++) {
        const tonn_driver_parameter parameter = kernel->parameters[i];
        if (!parameter.access) {
            error = clSetKernelArg(kernel->handle, argument++, parameter.bytes, *values++);
            continue;
        }
        tonn_view view = *views++;
        if (kernel->bindings[i].is_constant && view.bytes)
            narrow(run->program->device, &view, made);
        error = bind_pointer(kernel, &kernel->bindings[i], argument, &view);
        argument += 2;
    }
    return error;
}

static bool has_local(const tonn_grid *grid)
{
    return grid->local[0] || grid->local[1] || grid->local[2];
}

/* A driver chooses a local that divides the global, which for a prime is 1. So if the kernel cannot
 * tell, the last few work-items get a launch of their own. */
static size_t tail_items(const tonn_cl_kernel *kernel, const tonn_grid *grid)
{
    const size_t count = grid->global[0];
    return kernel->is_alone && !has_local(grid) && count >= LARGE_GRID_ITEMS && count % WAVE_ITEMS
               ? count % ROUND_ITEMS
               : 0;
}

/* Runs `count` work-items of the first axis, from `first` on. */
static cl_int enqueue(const tonn_driver_stream *stream, const tonn_cl_kernel *kernel,
                      const tonn_grid *grid, size_t first, size_t count, cl_event *event)
{
    const cl_uint axes = grid->global[2] > 1 ? 3 : grid->global[1] > 1 ? 2 : 1;
    return TONN_CL_CALL(stream->api, clEnqueueNDRangeKernel, stream->queue, kernel->handle, axes,
                        first ? (const size_t[]){first, 0, 0} : NULL,
                        (const size_t[]){count, grid->global[1], grid->global[2]},
                        has_local(grid) ? grid->local : NULL, 0, NULL, event);
}

static tonn_status bind_and_enqueue(tonn_driver_stream *stream, const tonn_cl_kernel *kernel,
                                    const tonn_driver_run *run, windows *made, cl_event *event)
{
    tonn_cl_enter(stream->api);
    cl_int error = tonn_cl_leave(stream->api, bind(run, kernel, made));
    /* The sizes are its own compiler's, but Rusticl 22 takes no struct by value. */
    if (error == CL_INVALID_ARG_SIZE)
        return stream->api->host->fail(TONN_UNSUPPORTED,
                                       "the driver \"%s\" refuses the size of a value; pass "
                                       "structs in a buffer",
                                       stream->device->properties->info.driver);
    if (error != CL_SUCCESS)
        return tonn_cl_check(stream->api, "clSetKernelArg", error);
    const size_t tail = tail_items(kernel, &run->grid);
    const size_t bulk = run->grid.global[0] - tail;
    if ((error = enqueue(stream, kernel, &run->grid, 0, bulk, event)) != CL_SUCCESS)
        return tonn_cl_check(stream->api, "clEnqueueNDRangeKernel", error);
    if (tail && (error = enqueue(stream, kernel, &run->grid, bulk, tail, NULL)) != CL_SUCCESS)
        tonn_cl_journal_fail(&stream->journal, "clEnqueueNDRangeKernel", error);
    return TONN_OK;
}

tonn_status tonn_cl_program_run(tonn_driver_stream *stream, const tonn_driver_run *run)
{
    tonn_cl_kernel *kernel = &run->program->kernels[run->kernel];
    tonn_driver_run ready = *run;
    tonn_status status = has_local(&ready.grid)
                             ? tonn_grid_choose(stream->api->host, &ready.grid,
                                                kernel->described.most_group_items, false)
                             : TONN_OK;
    if (status != TONN_OK)
        return status;
    tonn_cl_command *command = tonn_cl_command_begin(stream, "a kernel (clEnqueueNDRangeKernel)");
    if (!command)
        return tonn_cl_no_room_for_work(stream);
    windows made;
    made.count = 0;
    pthread_mutex_lock(&kernel->lock);
    status = bind_and_enqueue(stream, kernel, &ready, &made, &command->event);
    pthread_mutex_unlock(&kernel->lock);
    while (made.count)
        TONN_CL_CALL(stream->api, clReleaseMemObject, made.items[--made.count]);
    return tonn_cl_command_end(stream, command, status);
}
