/* Checks launches as the vendors document them, and runs those that are code for the CPU. */
#include "standins/machine/modules.h"

#include <stdlib.h>
#include <string.h>

#include "standins/machine/images.h"
#include "standins/machine/memory.h"
#include "standins/machine/streams.h"
#include "standins/machine/windows.h"

/* It lasts until it is unloaded and no graph has a launch of it. */
typedef struct module {
    context *context; /* NULL once it is unloaded */
    image image;
    unsigned reference_count;
    unsigned queued_count;
} module;

typedef struct function {
    module *module;
    const standin_kernel *kernel; /* NULL if it cannot run */
} function;

typedef struct launch {
    function function;
    unsigned reference_count;
    unsigned sizes[6];
    void *values[STANDIN_MOST_PARAMETERS]; /* a copy of each argument */
    size_t count;
    void **pointers[STANDIN_MOST_PARAMETERS]; /* those of the copies that are pointers, not NULL */
    size_t pointer_count;
} launch;

static table modules = TABLE(7, "module");
static table functions = TABLE(8, "function");

/* Kernels run one at a time. */
static bool is_any_running;
static pthread_cond_t ended = PTHREAD_COND_INITIALIZER;

int module_load(const void *start, void **out)
{
    image opened;
    int code = start && out ? image_open(start, &opened) : INVALID_VALUE;
    if (code)
        return code;
    module *m = new_zeroed(sizeof *m);
    *m = (module){.context = context_current(), .image = opened, .reference_count = 1};
    *out = table_add(&modules, m);
    return OK;
}

static void release(module *m)
{
    if (--m->reference_count == 0)
        free(m);
}

static void unload(module *m)
{
    if (m->queued_count)
        misuse("queued work still uses the module");
    for (size_t slot = 0; slot < functions.slot_count; slot++)
        if (functions.objects[slot] && ((function *)functions.objects[slot])->module == m)
            free(table_take(&functions, table_handle(&functions, slot)));
    image_close(&m->image);
    m->context = NULL;
    release(m);
    if (!table_count(&modules)) {
        table_clear(&modules);
        table_clear(&functions);
    }
}

int module_unload(void *handle)
{
    const module *m = table_get(&modules, handle);
    if (m->context != context_current())
        misuse("the module is not of the current context");
    if (settings.blocking)
        queue_drain(m->context);
    unload(table_take(&modules, handle));
    return OK;
}

int module_function(void *handle, const char *name, void **out)
{
    function found = {.module = table_get(&modules, handle)};
    if (!name || !out)
        return INVALID_VALUE;
    if (!image_find(&found.module->image, name, &found.kernel))
        return NOT_FOUND;
    *out = table_add(&functions, memcpy(new_zeroed(sizeof found), &found, sizeof found));
    return OK;
}

static unsigned most_threads(const function *f)
{
    unsigned bound = f->kernel ? f->kernel->most_threads : 0;
    return bound && bound < settings.block_threads ? bound : settings.block_threads;
}

int function_most_threads(void *handle, int *out)
{
    *out = (int)most_threads(table_get(&functions, handle));
    return OK;
}

static int check_sizes(const function *f, const unsigned sizes[6])
{
    static const unsigned most[6] = {INT32_MAX, UINT16_MAX, UINT16_MAX, 1024, 1024, 64};
    for (size_t i = 0; i < 6; i++)
        if (!sizes[i] || sizes[i] > most[i])
            return INVALID_VALUE;
    if (!vendor.has_contexts && (uint64_t)sizes[0] * sizes[3] > UINT32_MAX)
        return INVALID_VALUE;
    return sizes[3] * sizes[4] * sizes[5] <= most_threads(f) ? OK : OUT_OF_RESOURCES;
}

static launch *new_launch(const function *f, const unsigned sizes[6], void **arguments)
{
    launch *self = new_zeroed(sizeof *self);
    *self = (launch){.function = *f, .reference_count = 1, .count = f->kernel->parameter_count};
    memcpy(self->sizes, sizes, sizeof self->sizes);
    f->module->reference_count++;
    for (size_t i = 0; i < self->count; i++) {
        size_t bytes = f->kernel->parameters[i].bytes;
        void **copy = self->values[i] = memcpy(resized(NULL, bytes), arguments[i], bytes);
        if (f->kernel->parameters[i].is_pointer && *copy)
            self->pointers[self->pointer_count++] = copy;
    }
    return self;
}

static bool can_reach(const launch *self)
{
    for (size_t i = 0; i < self->pointer_count; i++)
        if (memory_route(self->function.module->context, *self->pointers[i], 1, false) > ROUTE_LINK)
            return false;
    return true;
}

int function_launch(void *handle, const unsigned sizes[6], void *stream_handle, void **arguments)
{
    const function *f = table_get(&functions, handle);
    stream *s;
    int code = stream_use(stream_handle, &s);
    if (!code && (s->context != f->module->context || s->context != context_current()))
        code = INVALID_HANDLE;
    if (!code)
        code = !arguments ? INVALID_VALUE : check_sizes(f, sizes);
    if (code || !f->kernel)
        return code ? code : NOT_SUPPORTED;
    if (s->capture && settings.version < vendor.captures_launches_since)
        misuse("this version would run the kernel now, and not capture it");
    launch *self = new_launch(f, sizes, arguments);
    code = stream_submit(s, can_reach(self) ? &(step){.kind = STEP_LAUNCH, .launch = self}
                                            : &(step){.kind = STEP_FAULT});
    launch_share(self, -1);
    return code;
}

void launch_share(launch *self, int change)
{
    if (!self || (self->reference_count += (unsigned)change))
        return;
    for (size_t i = 0; i < self->count; i++)
        free(self->values[i]);
    release(self->function.module);
    free(self);
}

/* Only the kernel knows how far it goes from each pointer, so this holds the first byte. */
void launch_hold(launch *self, int change)
{
    if (!self)
        return;
    if (change > 0 && !self->function.module->context)
        misuse("the graph uses a module that has been unloaded");
    if (change > 0 && !can_reach(self))
        misuse("the graph uses memory that has been freed or unmapped");
    self->function.module->queued_count += (unsigned)change;
    for (size_t i = 0; i < self->pointer_count; i++)
        memory_use(*self->pointers[i], 1, change);
    launch_share(self, change);
}

void launch_run(const step *s)
{
    while (is_any_running)
        machine_wait(&ended);
    is_any_running = true;

    const launch *self = s->launch;
    window *windows = NULL;
    void *arguments[STANDIN_MOST_PARAMETERS], *pointers[STANDIN_MOST_PARAMETERS];
    for (size_t i = 0, next = 0; i < self->count; i++) {
        arguments[i] = self->values[i];
        if (next < self->pointer_count && self->pointers[next] == arguments[i]) {
            pointers[i] = window_onto(&windows, *self->pointers[next++]);
            arguments[i] = &pointers[i];
        }
    }
    const standin_image *code = self->function.module->image.code;
    machine_unlock();
    bool is_sound = code->run(self->function.kernel, self->sizes, self->sizes + 3, arguments);
    machine_relock();
    if (!is_sound)
        misuse("only some threads of a block reach a barrier in %s", self->function.kernel->name);
    windows_close(windows);

    is_any_running = false;
    pthread_cond_signal(&ended);
}

void modules_abandon(const context *c)
{
    for (size_t slot = 0; slot < modules.slot_count; slot++)
        if (modules.objects[slot] && ((module *)modules.objects[slot])->context == c) {
            unload(table_take(&modules, table_handle(&modules, slot)));
            abandoned.modules++;
        }
}

void modules_count(standin_usage *usage)
{
    usage->modules += table_count(&modules);
}
