#include "program.h"

#include "source/log.h"
#include "source/translate.h"

#include <stdlib.h>
#include <string.h>

#define DESCRIBER "tonn_describe_"
#define POCL_PREFIX "_cl_" /* its macros add this to a name such as dot or step */
#define OPTIONS "-cl-std=CL1.2 -cl-kernel-arg-info -w -DTONN_OPENCL"

extern const char tonn_opencl_prelude[];

static tonn_status no_room(const tonn_driver_program *program)
{
    return tonn_cl_no_host_memory(&program->device->api, "a program");
}

static tonn_status refuse_source(const tonn_driver_program *program, const char *text)
{
    const tonn_cl_api *api = &program->device->api;
    cl_device_id id = program->device->properties->id;
    size_t bytes = 0;
    TONN_CL_CALL(api, clGetProgramBuildInfo, program->handle, id, CL_PROGRAM_BUILD_LOG, 0, NULL,
                 &bytes);
    char *log = calloc(bytes + 1, 1);
    if (!log)
        return no_room(program);
    TONN_CL_CALL(api, clGetProgramBuildInfo, program->handle, id, CL_PROGRAM_BUILD_LOG, bytes, log,
                 NULL);
    char *renumbered = tonn_source_renumber(log, text);
    tonn_status status = renumbered ? tonn_source_refuse(api->host, renumbered) : no_room(program);
    free(renumbered);
    free(log);
    return status;
}

static tonn_status compile(tonn_driver_program *program, const char *text)
{
    const tonn_driver_device *device = program->device;
    cl_int error = CL_SUCCESS;
    tonn_cl_enter(&device->api);
    program->handle =
        clCreateProgramWithSource(device->context, 1, (const char *[]){text}, NULL, &error);
    tonn_cl_leave(&device->api, error);
    if (error != CL_SUCCESS)
        return tonn_cl_check(&device->api, "clCreateProgramWithSource", error);
    error = TONN_CL_CALL(&device->api, clBuildProgram, program->handle, 1, &device->properties->id,
                         OPTIONS, NULL, NULL);
    if (error == CL_COMPILER_NOT_AVAILABLE)
        return tonn_cl_fail(&device->api, TONN_UNAVAILABLE, "clBuildProgram", error);
    return error == CL_BUILD_PROGRAM_FAILURE ? refuse_source(program, text)
                                             : tonn_cl_check(&device->api, "clBuildProgram", error);
}

static tonn_status read_names(tonn_driver_program *program, size_t *count)
{
    const tonn_cl_api *api = &program->device->api;
    size_t bytes = 0;
    tonn_status status = TONN_CL_CHECK(api, clGetProgramInfo, program->handle,
                                       CL_PROGRAM_NUM_KERNELS, sizeof *count, count, NULL);
    if (status != TONN_OK || !*count)
        return status;
    status = TONN_CL_CHECK(api, clGetProgramInfo, program->handle, CL_PROGRAM_KERNEL_NAMES, 0, NULL,
                           &bytes);
    if (status != TONN_OK)
        return status;
    if (!(program->names = calloc(bytes + 1, 1)))
        return no_room(program);
    return TONN_CL_CHECK(api, clGetProgramInfo, program->handle, CL_PROGRAM_KERNEL_NAMES, bytes,
                         program->names, NULL);
}

static tonn_status create_kernel(const tonn_driver_program *program, const char *name,
                                 cl_kernel *out)
{
    const tonn_cl_api *api = &program->device->api;
    cl_int error = CL_SUCCESS;
    tonn_cl_enter(api);
    *out = clCreateKernel(program->handle, name, &error);
    return tonn_cl_check(api, "clCreateKernel", tonn_cl_leave(api, error));
}

/* Each of the user's kernels has a second one that describes it, and is never run. */
static tonn_status add_kernel(tonn_driver_program *program, const char *describer_name)
{
    tonn_cl_kernel *kernel = &program->kernels[program->kernel_count++];
    const char *name = describer_name + strlen(DESCRIBER);
    const bool is_renamed = strncmp(name, POCL_PREFIX, strlen(POCL_PREFIX)) == 0;
    *kernel = (tonn_cl_kernel){.described.name = name + (is_renamed ? strlen(POCL_PREFIX) : 0),
                               .lock = PTHREAD_MUTEX_INITIALIZER};
    cl_kernel describer = NULL;
    tonn_status status = create_kernel(program, name, &kernel->handle);
    if (status == TONN_OK)
        status = create_kernel(program, describer_name, &describer);
    if (status != TONN_OK)
        return status;
    status = tonn_cl_signature_read(program->device, describer, kernel);
    TONN_CL_CALL(&program->device->api, clReleaseKernel, describer);
    return status;
}

static tonn_status list_kernels(tonn_driver_program *program)
{
    size_t count = 0;
    tonn_status status = read_names(program, &count);
    if (status != TONN_OK || !count)
        return status;
    if (!(program->kernels = calloc(count, sizeof *program->kernels)))
        return no_room(program);
    char *rest = program->names;
    for (char *name; status == TONN_OK && count-- && (name = strsep(&rest, ";"));)
        if (strncmp(name, DESCRIBER, strlen(DESCRIBER)) == 0)
            status = add_kernel(program, name);
    return status;
}

tonn_status tonn_cl_program_build(tonn_driver_device *device, const char *source,
                                  tonn_driver_program **out, size_t *kernel_count)
{
    tonn_driver_program *program = calloc(1, sizeof *program);
    if (!program)
        return tonn_cl_no_host_memory(&device->api, "a program");
    program->device = device;
    char *text = tonn_source_translate(tonn_opencl_prelude, source, TONN_DIALECT_OPENCL);
    tonn_status status = text ? compile(program, text) : no_room(program);
    free(text);
    if (status == TONN_OK)
        status = list_kernels(program);
    if (status != TONN_OK) {
        tonn_cl_program_destroy(program);
        return status;
    }
    *out = program;
    *kernel_count = program->kernel_count;
    return TONN_OK;
}

void tonn_cl_program_describe(tonn_driver_program *program, size_t kernel, tonn_driver_kernel *out)
{
    const size_t struct_size = out->struct_size;
    memcpy(out, &program->kernels[kernel].described,
           struct_size < sizeof *out ? struct_size : sizeof *out);
    out->struct_size = struct_size;
}

void tonn_cl_program_destroy(tonn_driver_program *program)
{
    const tonn_cl_api *api = &program->device->api;
    for (size_t i = 0; i < program->kernel_count; i++) {
        tonn_cl_kernel *kernel = &program->kernels[i];
        if (kernel->handle)
            TONN_CL_CALL(api, clReleaseKernel, kernel->handle);
        pthread_mutex_destroy(&kernel->lock);
        free(kernel->parameters);
        free(kernel->bindings);
    }
    if (program->handle)
        TONN_CL_CALL(api, clReleaseProgram, program->handle);
    free(program->kernels);
    free(program->names);
    free(program);
}
