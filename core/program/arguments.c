/* A launch's arguments, and whether they suit the kernel's parameters. */
#include "program/internal.h"

#include <inttypes.h>

/* Zero is neither, so an argument that was never set is refused. */
enum {
    BUFFER = 1,
    VALUE = 2
};

#define REFUSE(format, ...)                                                                        \
    TONN_FAIL(TONN_INVALID_ARGUMENT, "tonn_run: argument %zu of %.200s " format, index,            \
              kernel->name, __VA_ARGS__)

tonn_arg tonn_arg_range(tonn_buffer buffer, size_t offset, size_t bytes)
{
    return (tonn_arg){.kind = BUFFER, .buffer = buffer, .offset = offset, .bytes = bytes};
}

tonn_arg tonn_arg_buffer(tonn_buffer buffer)
{
    return (tonn_arg){.kind = BUFFER, .buffer = buffer};
}

tonn_arg tonn_arg_value(const void *value, size_t bytes)
{
    return (tonn_arg){.kind = VALUE, .bytes = bytes, .value = value};
}

static tonn_status check_argument(const tonn_driver_kernel *kernel, size_t index,
                                  const tonn_arg *arg)
{
    const tonn_driver_parameter parameter = kernel->parameters[index];
    const char *maker = parameter.access ? "tonn_arg_buffer" : "tonn_arg_value";
    if (arg->kind != BUFFER && arg->kind != VALUE)
        return REFUSE("was never set; make it with %s", maker);
    if (parameter.access)
        return arg->kind == BUFFER
                   ? TONN_OK
                   : REFUSE("is a value, but its parameter is a pointer; use %s", maker);
    if (arg->kind == BUFFER)
        return REFUSE("is a buffer, but its parameter is a value of %" PRIu32 " bytes; use %s",
                      parameter.bytes, maker);
    if (arg->bytes != parameter.bytes)
        return REFUSE("has %" PRIu64 " bytes, but its parameter has %" PRIu32, arg->bytes,
                      parameter.bytes);
    return arg->value ? TONN_OK : REFUSE("is NULL; give %s the value's address", maker);
}

tonn_status tonn_arguments_bind(const tonn_device *device, const tonn_driver_kernel *kernel,
                                const tonn_arg *args, size_t count, tonn_bound_arguments *out)
{
    if (count != kernel->parameter_count)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "tonn_run: %.200s takes %zu argument%s, but was given %zu", kernel->name,
                         kernel->parameter_count, kernel->parameter_count == 1 ? "" : "s", count);
    out->access_count = 0;
    tonn_status status = TONN_OK;
    for (size_t i = 0; status == TONN_OK && i < count; i++) {
        if ((status = check_argument(kernel, i, &args[i])) != TONN_OK)
            break;
        const tonn_use use = {args[i].buffer, kernel->parameters[i].access, args[i].offset,
                              args[i].bytes};
        if (use.access) {
            out->indexes[out->access_count] = (uint8_t)i;
            status =
                tonn_kernel_take_use(device, &use, "tonn_run", &out->accesses[out->access_count++]);
        } else {
            out->values[i - out->access_count] = args[i].value;
        }
    }
    return status;
}

/* A GPU faults on a misaligned access, and its context is then lost. */
tonn_status tonn_arguments_check_alignment(const tonn_driver_kernel *kernel,
                                           const tonn_access *accesses)
{
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const tonn_driver_parameter parameter = kernel->parameters[i];
        if (!parameter.access)
            continue;
        const tonn_access *access = accesses++;
        const uint64_t start =
            access->start.address ? (uintptr_t)access->start.address : access->start.offset;
        if (start & (parameter.bytes - 1))
            return TONN_DRIVER_FAIL(TONN_INVALID_ARGUMENT,
                                    "argument %zu of %.200s starts at offset %" PRIu64
                                    " of its buffer, but its type must be aligned to %" PRIu32
                                    " bytes",
                                    i, kernel->name, access->offset, parameter.bytes);
    }
    return TONN_OK;
}
