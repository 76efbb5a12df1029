#include "mock.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    OWN_PARAMETERS = 3,
    MOST_PARAMETERS = 100,
    MOST_PROGRAMS = 4096
};

mock_state mock;

/* They are never reused, so that a launch after the unload shows. */
struct tonn_driver_program {
    atomic_bool is_loaded;
};

static tonn_driver_program programs[MOST_PROGRAMS];
static tonn_driver_parameter parameters[MOST_PARAMETERS] = {
    {TONN_READS | TONN_WRITES, 4}, {TONN_READS, 4}, {0, 4}};
static const tonn_backend *emulator;
static tonn_status (*_Atomic fail)(tonn_status status, const char *format, ...);

static tonn_status open_driver(const tonn_backend_host *host, tonn_driver **out, size_t *count)
{
    fail = host->fail;
    return emulator->open(host, out, count);
}

static tonn_status build(tonn_driver_device *device, const char *source, tonn_driver_program **out,
                         size_t *kernel_count)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    (void)device;
    const int number = mock.build_count++;
    pthread_mutex_lock(&lock);
    snprintf(mock.source, sizeof mock.source, "%s", source);
    pthread_mutex_unlock(&lock);
    while (mock.is_stalled)
        usleep(100);
    if (mock.build_status != TONN_OK)
        return fail(mock.build_status, "build %d failed", number);
    *out = &programs[number % MOST_PROGRAMS];
    (*out)->is_loaded = true;
    mock.loaded_count++;
    *kernel_count = 1;
    return TONN_OK;
}

static void describe(tonn_driver_program *program, size_t kernel, tonn_driver_kernel *out)
{
    (void)program;
    (void)kernel;
    for (size_t i = 0; i < mock.extra_count; i++)
        parameters[OWN_PARAMETERS + i].bytes = mock.extra_bytes;
    out->name = "store";
    out->parameters = parameters;
    out->parameter_count = OWN_PARAMETERS + mock.extra_count;
    out->most_group_items = 256;
}

static void destroy(tonn_driver_program *program)
{
    program->is_loaded = false;
    mock.loaded_count--;
}

static tonn_status run(tonn_driver_stream *stream, const tonn_driver_run *launch)
{
    (void)stream;
    uint32_t add = 0;
    memcpy(&add, launch->values[0], sizeof add);
    if (!launch->program->is_loaded)
        return fail(TONN_DRIVER_ERROR, "its program was unloaded");
    if (!launch->views[1].pointer)
        return fail(TONN_DRIVER_ERROR, "it read through null");
    *(uint32_t *)launch->views[0].pointer = *(const uint32_t *)launch->views[1].pointer + add;
    return TONN_OK;
}

tonn_status mock_reset(void)
{
    const tonn_backend *(*entry)(void) = NULL;
    void *plugin = dlopen(EMU_PLUGIN, RTLD_NOW);
    if (!plugin || !(*(void **)&entry = dlsym(plugin, "tonn_backend_entry")))
        return TONN_UNAVAILABLE;
    emulator = entry();
    tonn_backend table = *emulator;
    table.open = open_driver;
    table.program_build = build;
    table.program_describe = describe;
    table.program_destroy = destroy;
    table.program_run = run;
    table.option_count = 0;
    mock = (mock_state){0};
    return tonn_backend_register("mock", &table);
}

tonn_status mock_store(tonn_stream *stream, tonn_program *program, tonn_buffer to, tonn_buffer from,
                       uint32_t add)
{
    const tonn_arg args[] = {tonn_arg_buffer(to), tonn_arg_buffer(from),
                             tonn_arg_value(&add, sizeof add)};
    return tonn_run(stream, program, "store", &(tonn_grid){.global = {1}}, args, 3);
}
