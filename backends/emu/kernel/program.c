#include "emu/kernel/program.h"

#include "common/unwind.h"
#include "emu/host/fail.h"
#include "emu/kernel/launch.h"
#include "emu/stream/stream.h"
#include "emu/stream/work.h"
#include "util/numbers.h"

/* The owner's lock guards the first three members. The others do not change. */
struct tonn_driver_program {
    tonn_driver_program *next;
    size_t references;
    tonn_emu_library *idle_libraries; /* one more is loaded when all are running a kernel */
    tonn_emu_programs *owner;
    tonn_emu_image image;
    tonn_emu_layout layout;
    char source[];
};

static void free_program(tonn_driver_program *program)
{
    for (tonn_emu_library *each; (each = program->idle_libraries);) {
        program->idle_libraries = each->next;
        tonn_emu_library_unload(each);
    }
    tonn_emu_layout_free(&program->layout);
    free(program->image.start);
    free(program);
}

static tonn_driver_program *share_program(tonn_emu_programs *programs, const char *source)
{
    pthread_mutex_lock(&programs->lock);
    tonn_driver_program *program = programs->programs;
    while (program && strcmp(program->source, source) != 0)
        program = program->next;
    if (program)
        program->references++;
    pthread_mutex_unlock(&programs->lock);
    return program;
}

static tonn_status compile(const tonn_backend_host *host, tonn_driver_program *program)
{
    const int cancel_state = tonn_plugin_disable_cancel();
    tonn_status status = tonn_emu_compile(host, program->source, &program->image);
    if (status == TONN_OK)
        status = tonn_emu_library_load(host, program->image, &program->idle_libraries);
    if (status == TONN_OK)
        status =
            tonn_emu_layout_read(host, program->image, program->idle_libraries, &program->layout);
    tonn_plugin_restore_cancel(cancel_state);
    return status;
}

tonn_status tonn_emu_program_build(tonn_driver_device *device, const char *source,
                                   tonn_driver_program **out, size_t *kernel_count)
{
    tonn_emu_programs *programs = &device->driver->programs;
    tonn_driver_program *program = share_program(programs, source);
    if (!program) {
        if (!(program = malloc(sizeof *program + strlen(source) + 1)))
            return tonn_emu_no_host_memory(device->host, "a program");
        *program = (tonn_driver_program){.references = 1, .owner = programs};
        stpcpy(program->source, source);
        const tonn_status status = compile(device->host, program);
        if (status != TONN_OK) {
            free_program(program);
            return status;
        }
        pthread_mutex_lock(&programs->lock);
        program->next = programs->programs;
        programs->programs = program;
        pthread_mutex_unlock(&programs->lock);
    }
    *out = program;
    *kernel_count = program->layout.kernel_count;
    return TONN_OK;
}

void tonn_emu_program_describe(tonn_driver_program *program, size_t kernel, tonn_driver_kernel *out)
{
    tonn_driver_kernel described = program->layout.signatures[kernel].kernel;
    described.struct_size = out->struct_size;
    memcpy(out, &described, tonn_min(out->struct_size, sizeof described));
}

void tonn_emu_program_destroy(tonn_driver_program *program)
{
    tonn_emu_programs *programs = program->owner;
    pthread_mutex_lock(&programs->lock);
    const bool is_last = --program->references == 0;
    tonn_driver_program **link = &programs->programs;
    while (is_last && *link != program)
        link = &(*link)->next;
    if (is_last)
        *link = program->next;
    pthread_mutex_unlock(&programs->lock);
    if (is_last)
        free_program(program);
}

/* Whatever it stores must be put back, even if it fails. */
static tonn_status take(const tonn_backend_host *host, tonn_driver_program *program,
                        tonn_emu_library **library, tonn_emu_workspace **workspace)
{
    tonn_emu_programs *programs = program->owner;
    pthread_mutex_lock(&programs->lock);
    if ((*library = program->idle_libraries))
        program->idle_libraries = (*library)->next;
    if ((*workspace = programs->idle_workspaces))
        programs->idle_workspaces = (*workspace)->next;
    pthread_mutex_unlock(&programs->lock);
    if (!*workspace && !(*workspace = calloc(1, sizeof **workspace)))
        return tonn_emu_no_host_memory(host, "a kernel's work-items");
    return *library ? TONN_OK : tonn_emu_library_load(host, program->image, library);
}

static void put_back(tonn_driver_program *program, tonn_emu_library *library,
                     tonn_emu_workspace *workspace)
{
    tonn_emu_programs *programs = program->owner;
    pthread_mutex_lock(&programs->lock);
    if (library) {
        library->next = program->idle_libraries;
        program->idle_libraries = library;
    }
    if (workspace) {
        workspace->next = programs->idle_workspaces;
        programs->idle_workspaces = workspace;
    }
    pthread_mutex_unlock(&programs->lock);
}

tonn_status tonn_emu_program_run(tonn_driver_stream *stream, const tonn_driver_run *run)
{
    const tonn_driver_device *device = tonn_emu_stream_device(stream);
    const tonn_driver *driver = device->driver;
    tonn_emu_note_contained_kernel();
    tonn_emu_library *library;
    tonn_emu_workspace *workspace;
    tonn_status status = take(device->host, run->program, &library, &workspace);
    if (status == TONN_OK) {
        tonn_emu_checker checker = {
            .layout = &run->program->layout, .library = library, .workspace = workspace};
        uint64_t random = driver->order_seed;
        status = tonn_emu_launch(device->host, &checker, run, random ? &random : NULL);
        tonn_emu_workspace_tidy(workspace, status != TONN_OK);
    }
    put_back(run->program, library, workspace);
    return status;
}

void tonn_emu_programs_destroy(tonn_emu_programs *programs)
{
    for (tonn_emu_workspace *each; (each = programs->idle_workspaces);) {
        programs->idle_workspaces = each->next;
        tonn_emu_workspace_destroy(each);
    }
    pthread_mutex_destroy(&programs->lock);
}
