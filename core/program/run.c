/* tonn_run. A real backend queues the kernel; on emulation it runs in a call on the stream. */
#include "program/internal.h"

#include <string.h>

#define CALLER "tonn_run"

typedef struct launch {
    tonn_module *module;
    const tonn_program_kernel *kernel;
    tonn_grid grid;
    tonn_bound_arguments arguments;
} launch;

/* A launch that runs later. One allocation: this, the views, the values' addresses and the values.
 * Its module stays, since the stream is among that module's users. */
typedef struct job {
    tonn_cpu_kernel kernel;
    tonn_driver_stream *stream;
    tonn_driver_run run;
    tonn_status status;
    tonn_view views[];
} job;

static void run_now(void *argument)
{
    job *self = argument;
    self->status = self->kernel.device->driver.backend->program_run(self->stream, &self->run);
}

static void run_in_stream(void *argument)
{
    tonn_outcome *outcome = argument;
    job *self = tonn_outcome_call(outcome)->user_data;
    const tonn_cpu_kernel *kernel = &self->kernel;
    if (tonn_kernel_emulate(kernel, outcome) && self->status != TONN_OK)
        tonn_outcome_fail(outcome, self->status, "the kernel %.200s, queued at %s, failed: %s",
                          kernel->name, tonn_name_site(kernel->device->context, kernel->site).text,
                          tonn_driver_message());
    tonn_outcome_end(outcome);
    free(self);
}

static job *make_job(const tonn_driver_kernel *kernel, const tonn_driver_run *run,
                     size_t view_count)
{
    const size_t value_count = kernel->parameter_count - view_count;
    size_t value_bytes = 0;
    for (size_t i = 0; i < kernel->parameter_count; i++)
        value_bytes += kernel->parameters[i].access ? 0 : kernel->parameters[i].bytes;
    job *self = malloc(sizeof *self + view_count * sizeof(tonn_view) +
                       value_count * sizeof(void *) + value_bytes);
    if (!self)
        return NULL;
    *self = (job){.run = *run};
    const void **values = (const void **)(self->views + view_count);
    self->run.views = memcpy(self->views, run->views, view_count * sizeof(tonn_view));
    self->run.values = values;
    char *copy = (char *)(values + value_count);
    for (size_t i = 0, value = 0; i < kernel->parameter_count; i++) {
        if (kernel->parameters[i].access)
            continue;
        values[value] = memcpy(copy, run->values[value], kernel->parameters[i].bytes);
        copy += kernel->parameters[i].bytes;
        value++;
    }
    return self;
}

static tonn_status queue_job(const tonn_operation *operation, tonn_driver_stream *stream,
                             const tonn_driver_kernel *kernel, const tonn_driver_run *run)
{
    job *self = make_job(kernel, run, operation->access_count);
    if (!self)
        return TONN_DRIVER_FAIL_HOST_MEMORY();
    self->stream = stream;
    self->kernel = (tonn_cpu_kernel){.device = operation->stream->device,
                                     .name = kernel->name,
                                     .site = operation->site,
                                     .function = run_now,
                                     .user_data = self,
                                     .views = self->views,
                                     .view_count = operation->access_count};
    tonn_status status = tonn_operation_queue_call(operation, stream, run_in_stream,
                                                   (tonn_host_call){.user_data = self});
    if (status != TONN_OK)
        free(self);
    return status;
}

static tonn_status queue_launch(const tonn_operation *operation, const tonn_backend *backend,
                                tonn_driver_stream *stream)
{
    const launch *self = operation->details;
    const tonn_driver_kernel *kernel = &self->kernel->described;
    /* Only now are the buffers of peers resolved too. */
    tonn_status status = tonn_arguments_check_alignment(kernel, operation->accesses);
    if (status != TONN_OK)
        return status;
    tonn_view views[TONN_MOST_PARAMETERS];
    for (size_t i = 0; i < operation->access_count; i++)
        views[i] = tonn_view_of(&operation->accesses[i]);
    const tonn_driver_run run = {.struct_size = sizeof run,
                                 .program = self->module->handle,
                                 .kernel = self->kernel->index,
                                 .grid = self->grid,
                                 .views = views,
                                 .values = self->arguments.values};
    return backend->flags & TONN_BACKEND_EMULATED ? queue_job(operation, stream, kernel, &run)
                                                  : backend->program_run(stream, &run);
}

static tonn_status add_user(const tonn_operation *operation)
{
    const launch *self = operation->details;
    return tonn_module_add_user(self->module, operation->stream, operation->capture.id);
}

static tonn_status issue(tonn_stream *stream, launch *self, tonn_site site)
{
    tonn_operation operation = {.caller = CALLER,
                                .what = "run a kernel",
                                .site = site,
                                .label = self->kernel->described.name,
                                .stream = stream,
                                .accesses = self->arguments.accesses,
                                .access_count = self->arguments.access_count,
                                .argument_indexes = self->arguments.indexes,
                                .queue = queue_launch,
                                .check = add_user,
                                .details = self,
                                .is_empty = !self->grid.global[0]};
    TONN_SCOPED_PIN pin = {0};
    tonn_status status = tonn_stream_pin_capturable(stream, CALLER, &operation.capture, &pin);
    return status == TONN_OK ? tonn_kernel_issue(&operation) : status;
}

static void release_program(tonn_program *const *program)
{
    tonn_program_release(*program);
}

tonn_status tonn_run(tonn_stream *stream, tonn_program *program, const char *kernel,
                     const tonn_grid *grid, const tonn_arg *args, size_t arg_count)
{
    const char *missing = !stream              ? "stream"
                          : !kernel            ? "kernel"
                          : !grid              ? "grid"
                          : arg_count && !args ? "args"
                                               : NULL;
    if (missing)
        return TONN_FAIL_NULL(missing);
    tonn_device *device = stream->device;
    tonn_status status = tonn_program_retain(program, device, CALLER);
    if (status != TONN_OK)
        return status;
    TONN_CLEANUP(release_program) tonn_program *retained = program;
    launch self;
    /* The stream is pinned only after compiling, which its lender should not have to wait for. */
    if ((status = tonn_program_module(program, device, &self.module)) != TONN_OK ||
        (status = tonn_module_find(self.module, kernel, &self.kernel)) != TONN_OK)
        return status;
    const tonn_driver_kernel *described = &self.kernel->described;
    if ((status = tonn_grid_check(device, described, grid, &self.grid)) != TONN_OK ||
        (status = tonn_arguments_bind(device, described, args, arg_count, &self.arguments)) !=
            TONN_OK)
        return status;
    return issue(stream, &self, TONN_SITE);
}
