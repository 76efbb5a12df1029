/* A program as compiled for one device, and its list of kernels. */
#include "program/internal.h"

#include <stdio.h>

#include "text/text.h"
#include "util/grid_limits.h"
#include "util/numbers.h"

enum {
    POINTER_BYTES = 16, /* on OpenCL, a cl_mem and an offset */
    MOST_LISTED_KERNELS = 8
};

static int compare_names(const void *a, const void *b)
{
    const tonn_program_kernel *first = a;
    const tonn_program_kernel *second = b;
    return strcmp(first->described.name, second->described.name);
}

/* OpenCL promises no more than this, so no backend takes more. */
static tonn_status check_parameters(const tonn_driver_kernel *kernel)
{
    size_t bytes = 0;
    for (size_t i = 0; i < kernel->parameter_count; i++)
        bytes += kernel->parameters[i].access ? POINTER_BYTES : kernel->parameters[i].bytes;
    if (kernel->parameter_count <= TONN_MOST_PARAMETERS && bytes <= TONN_MOST_PARAMETER_BYTES)
        return TONN_OK;
    return TONN_DRIVER_FAIL(TONN_INVALID_ARGUMENT,
                            "the kernel %.200s has %zu parameters of %zu bytes, and the most is %d "
                            "of %d; pass the rest in a buffer",
                            kernel->name, kernel->parameter_count, bytes, TONN_MOST_PARAMETERS,
                            TONN_MOST_PARAMETER_BYTES);
}

static tonn_status list_kernels(tonn_module *module)
{
    if (!(module->kernels = calloc(module->kernel_count + 1, sizeof *module->kernels)))
        return TONN_DRIVER_FAIL_HOST_MEMORY();
    tonn_status status = TONN_OK;
    for (size_t i = 0; status == TONN_OK && i < module->kernel_count; i++) {
        tonn_driver_kernel *kernel = &module->kernels[i].described;
        kernel->struct_size = sizeof *kernel;
        module->kernels[i].index = i;
        module->device->driver.backend->program_describe(module->handle, i, kernel);
        kernel->most_group_items = tonn_min(kernel->most_group_items, TONN_MOST_GROUP_ITEMS);
        status = check_parameters(kernel);
    }
    if (status == TONN_OK)
        qsort(module->kernels, module->kernel_count, sizeof *module->kernels, compare_names);
    return status;
}

tonn_status tonn_module_create(tonn_device *device, const char *source, tonn_module **out)
{
    const tonn_backend *backend = device->driver.backend;
    if (!backend->program_build)
        return TONN_DRIVER_FAIL(TONN_UNSUPPORTED,
                                "the %s backend takes no source; use tonn_submit with a kernel of "
                                "its own",
                                device->entry->plugin->name);
    tonn_module *module = calloc(1, sizeof *module);
    if (!module)
        return TONN_DRIVER_FAIL_HOST_MEMORY();
    module->device = device;
    tonn_status status = backend->program_build(device->driver.device, source, &module->handle,
                                                &module->kernel_count);
    if (status != TONN_OK)
        free(module);
    else if ((status = list_kernels(module)) != TONN_OK)
        tonn_module_destroy(module);
    else
        *out = module;
    return status;
}

void tonn_module_destroy(tonn_module *module)
{
    module->device->driver.backend->program_destroy(module->handle);
    tonn_module_forget_users(module);
    free(module->kernels);
    free(module);
}

static tonn_status refuse_name(const tonn_module *module, const char *name)
{
    char list[MOST_LISTED_KERNELS * 64] = "none";
    size_t length = 0;
    for (size_t i = 0; i < tonn_min(module->kernel_count, MOST_LISTED_KERNELS); i++)
        length += (size_t)snprintf(list + length, sizeof list - length, "%s%.60s", i ? ", " : "",
                                   module->kernels[i].described.name);
    return TONN_FAIL(TONN_INVALID_ARGUMENT,
                     "tonn_run: the program has no kernel named %s on %s; it has %s%s",
                     TONN_QUOTE(tonn_span_of(name)), module->device->name, list,
                     module->kernel_count > MOST_LISTED_KERNELS ? " and more" : "");
}

tonn_status tonn_module_find(const tonn_module *module, const char *name,
                             const tonn_program_kernel **out)
{
    const tonn_program_kernel key = {.described.name = name};
    *out = bsearch(&key, module->kernels, module->kernel_count, sizeof key, compare_names);
    return *out ? TONN_OK : refuse_name(module, name);
}
