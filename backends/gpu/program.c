#include "program.h"

#include "common/unwind.h"
#include "compile.h"
#include "source/grid.h"
#include "stream.h"
#include "util/grid_limits.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

/* Never changes once it is built. The image is kept, since HIP may read it after the load. */
struct tonn_driver_program {
    tonn_driver_device *device;
    tonn_gpu_code code;
    gpu_module module;
    gpu_function *functions; /* one for each signature */
};

static tonn_status find_function(tonn_driver_program *program, size_t index)
{
    const tonn_backend_host *host = program->device->host;
    tonn_signature *signature = &program->code.signatures[index];
    gpu_function *function = &program->functions[index];
    int most_items = 0;
    tonn_status status =
        GPU_DRIVER_CALL(host, ModuleGetFunction, function, program->module, signature->symbol);
    if (status == TONN_OK)
        status = GPU_DRIVER_CALL(host, FuncGetAttribute, &most_items, GPU_MOST_THREADS, *function);
    signature->kernel.most_group_items =
        tonn_min(signature->kernel.most_group_items, (size_t)most_items);
    return status;
}

static tonn_status load(tonn_driver_program *program)
{
    const tonn_backend_host *host = program->device->host;
    program->functions = calloc(program->code.kernel_count, sizeof(gpu_function));
    if (!program->functions)
        return tonn_gpu_no_host_memory(host, "a program");
    gpu_module module;
    tonn_status status = GPU_DRIVER_CALL(host, ModuleLoadData, &module, program->code.image);
    if (status == TONN_OK)
        program->module = module;
    for (size_t i = 0; status == TONN_OK && i < program->code.kernel_count; i++)
        status = find_function(program, i);
    return status;
}

tonn_status tonn_gpu_program_build(tonn_driver_device *device, const char *source,
                                   tonn_driver_program **out, size_t *kernel_count)
{
    const tonn_backend_host *host = device->host;
    tonn_driver_program *program = calloc(1, sizeof *program);
    if (!program)
        return tonn_gpu_no_host_memory(host, "a program");
    program->device = device;
    int cancel_state = tonn_plugin_disable_cancel();
    gpu_properties properties = {0};
    tonn_status status =
        GPU_ON(device, GPU_CALL(host, GetDeviceProperties, &properties, device->ordinal));
    if (status == TONN_OK)
        status = tonn_gpu_compile(host, &properties, source, &program->code);
    if (status == TONN_OK && program->code.kernel_count)
        status = GPU_ON(device, load(program));
    if (status == TONN_OK) {
        *out = program;
        *kernel_count = program->code.kernel_count;
    } else {
        tonn_gpu_program_destroy(program);
    }
    tonn_plugin_restore_cancel(cancel_state);
    return status;
}

void tonn_gpu_program_describe(tonn_driver_program *program, size_t kernel, tonn_driver_kernel *out)
{
    size_t struct_size = out->struct_size;
    memcpy(out, &program->code.signatures[kernel].kernel, tonn_min(struct_size, sizeof *out));
    out->struct_size = struct_size;
}

void tonn_gpu_program_destroy(tonn_driver_program *program)
{
    if (program->module)
        GPU_CLEAN_UP(program->device, GPU_DRIVER_QUIET(ModuleUnload, program->module));
    free(program->functions);
    free(program->code.signatures);
    free(program->code.image);
    free(program);
}

/* The driver copies each argument from the address in `list`. HIP reads some of them as integers,
 * so the values are aligned first. */
typedef struct arguments {
    uint64_t global[3]; /* TONN_GRID in prelude.hpp */
    uint64_t words[TONN_MOST_PARAMETER_BYTES / sizeof(uint64_t) + TONN_MOST_PARAMETERS];
    void *list[1 + TONN_MOST_PARAMETERS];
} arguments;

static void pack(const tonn_driver_kernel *kernel, const tonn_driver_run *run, arguments *out)
{
    for (size_t axis = 0; axis < 3; axis++)
        out->global[axis] = run->grid.global[axis];
    out->list[0] = out->global;
    const tonn_view *view = run->views;
    const void *const *value = run->values;
    uint64_t *word = out->words;
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const tonn_driver_parameter *parameter = &kernel->parameters[i];
        size_t bytes = parameter->access ? sizeof view->pointer : parameter->bytes;
        out->list[1 + i] = memcpy(word, parameter->access ? &view++->pointer : *value++, bytes);
        word += (bytes + sizeof *word - 1) / sizeof *word;
    }
}

static size_t group_count(const tonn_grid *grid, size_t axis)
{
    return (grid->global[axis] - 1) / grid->local[axis] + 1;
}

static tonn_status launch(const tonn_driver_stream *stream, gpu_function function,
                          const tonn_grid *grid, void **list)
{
    const tonn_backend_host *host = stream->device->host;
    tonn_status status = tonn_vendor_check_launch(host, stream->native);
    if (status != TONN_OK)
        return status;
    return GPU_LAUNCH(host, function, (unsigned)group_count(grid, 0),
                      (unsigned)group_count(grid, 1), (unsigned)group_count(grid, 2),
                      (unsigned)grid->local[0], (unsigned)grid->local[1], (unsigned)grid->local[2],
                      0, stream->native, list, NULL);
}

tonn_status tonn_gpu_program_run(tonn_driver_stream *stream, const tonn_driver_run *run)
{
    const tonn_backend_host *host = stream->device->host;
    const tonn_signature *signature = &run->program->code.signatures[run->kernel];
    tonn_grid grid = run->grid;
    tonn_status status =
        tonn_grid_choose(host, &grid, signature->kernel.most_group_items, signature->is_alone);
    if (status != TONN_OK)
        return status;
    /* The limit on groups keeps the other axes below this. */
    if (group_count(&grid, 0) * grid.local[0] > GPU_MOST_AXIS_ITEMS)
        return host->fail(TONN_UNSUPPORTED,
                          GPU_TITLE
                          " runs fewer than 2^32 work-items on one axis, in whole groups; "
                          "spread the %zu of axis 0 over two axes",
                          grid.global[0]);
    arguments packed;
    pack(&signature->kernel, run, &packed);
    return GPU_ON(stream->device,
                  launch(stream, run->program->functions[run->kernel], &grid, packed.list));
}
