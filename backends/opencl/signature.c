#include "signature.h"

#include <stdlib.h>
#include <string.h>

enum {
    POINTER_MARK = 1 << 20 /* as in the prelude */
};

/* The length in a type such as "char[24]*". */
static tonn_status read_figure(const tonn_cl_api *api, cl_kernel describer, cl_uint index,
                               uint32_t *out)
{
    char type[128] = "";
    tonn_status status = TONN_CL_CHECK(api, clGetKernelArgInfo, describer, index,
                                       CL_KERNEL_ARG_TYPE_NAME, sizeof type - 1, type, NULL);
    if (status != TONN_OK)
        return status;
    const char *bracket = strchr(type, '[');
    if (!bracket)
        return api->host->fail(TONN_UNSUPPORTED,
                               "the driver names the type of a kernel's parameter \"%s\", which "
                               "does not give its size",
                               type);
    *out = (uint32_t)strtoul(bracket + 1, NULL, 10);
    return TONN_OK;
}

/* `*argument` counts the kernel's own arguments, of which a pointer takes two. */
static tonn_status read_parameter(const tonn_cl_api *api, cl_kernel describer,
                                  tonn_cl_kernel *kernel, cl_uint index, cl_uint *argument)
{
    uint32_t figure = 0;
    cl_kernel_arg_address_qualifier space = 0;
    cl_kernel_arg_type_qualifier qualifiers = 0;
    tonn_status status = read_figure(api, describer, 2 + 2 * index, &figure);
    if (status == TONN_OK)
        status = TONN_CL_CHECK(api, clGetKernelArgInfo, kernel->handle, *argument,
                               CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL);
    if (status == TONN_OK)
        status = TONN_CL_CHECK(api, clGetKernelArgInfo, kernel->handle, *argument,
                               CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers, NULL);
    if (status != TONN_OK)
        return status;
    const bool is_pointer = figure > POINTER_MARK;
    if (!is_pointer && space != CL_KERNEL_ARG_ADDRESS_PRIVATE)
        return api->host->fail(TONN_INVALID_ARGUMENT,
                               "parameter %u of %.200s is an image, or a pointer that a typedef or "
                               "a macro hides; write each pointer with its *",
                               index, kernel->described.name);
    const bool is_constant = space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
    const bool only_reads = is_constant || (qualifiers & CL_KERNEL_ARG_TYPE_CONST);
    kernel->bindings[index].is_constant = is_constant;
    kernel->parameters[index] =
        is_pointer ? (tonn_driver_parameter){TONN_READS | (only_reads ? 0 : TONN_WRITES),
                                             figure - POINTER_MARK}
                   : (tonn_driver_parameter){0, figure};
    *argument += is_pointer ? 2 : 1;
    return TONN_OK;
}

static tonn_status read_group_limits(const tonn_driver_device *device, tonn_cl_kernel *kernel)
{
    tonn_driver_kernel *out = &kernel->described;
    cl_device_id id = device->properties->id;
    tonn_status status = TONN_CL_CHECK(&device->api, clGetKernelWorkGroupInfo, kernel->handle, id,
                                       CL_KERNEL_WORK_GROUP_SIZE, sizeof out->most_group_items,
                                       &out->most_group_items, NULL);
    if (status != TONN_OK)
        return status;
    return TONN_CL_CHECK(&device->api, clGetKernelWorkGroupInfo, kernel->handle, id,
                         CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof out->required_local,
                         out->required_local, NULL);
}

tonn_status tonn_cl_signature_read(const tonn_driver_device *device, cl_kernel describer,
                                   tonn_cl_kernel *kernel)
{
    const tonn_cl_api *api = &device->api;
    cl_uint described_count = 0;
    uint32_t alone = 0;
    tonn_status status = TONN_CL_CHECK(api, clGetKernelInfo, describer, CL_KERNEL_NUM_ARGS,
                                       sizeof described_count, &described_count, NULL);
    if (status != TONN_OK || (status = read_figure(api, describer, 0, &alone)) != TONN_OK)
        return status;
    const cl_uint count = described_count / 2;
    kernel->is_alone = alone == 2;
    kernel->parameters = calloc(count + 1, sizeof *kernel->parameters);
    kernel->bindings = calloc(count + 1, sizeof *kernel->bindings);
    if (!kernel->parameters || !kernel->bindings)
        return tonn_cl_no_host_memory(api, "a program");
    kernel->described.parameters = kernel->parameters;
    kernel->described.parameter_count = count;
    for (cl_uint i = 0, argument = 0; status == TONN_OK && i < count; i++)
        status = read_parameter(api, describer, kernel, i, &argument);
    return status == TONN_OK ? read_group_limits(device, kernel) : status;
}
