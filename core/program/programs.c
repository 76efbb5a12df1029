/* Creating and destroying programs. */
#include "program/internal.h"

#include "util/numbers.h"

enum {
    QUARANTINED_PROGRAMS = 64
};

struct tonn_programs {
    tonn_lock lock;
    tonn_program **all;
    size_t count;
    size_t capacity;
    /* The destroyed ones that no call refers to, the oldest first. */
    tonn_program *first_vacant;
    tonn_program *last_vacant;
    size_t vacant_count;
    tonn_module *retired;
};

struct tonn_programs *tonn_programs_create(void)
{
    return calloc(1, sizeof(struct tonn_programs));
}

static void add_retired(struct tonn_programs *programs, tonn_module *module)
{
    tonn_lock_acquire(&programs->lock);
    module->next = programs->retired;
    programs->retired = module;
    tonn_lock_release(&programs->lock);
}

/* Unloading may wait for the device, so only tonn_program_destroy does it. */
static void destroy_idle_modules(struct tonn_programs *programs)
{
    tonn_lock_acquire(&programs->lock);
    tonn_module *module = programs->retired;
    programs->retired = NULL;
    tonn_lock_release(&programs->lock);
    for (tonn_module *next; module; module = next) {
        next = module->next;
        if (tonn_module_is_idle(module))
            tonn_module_destroy(module);
        else
            add_retired(programs, module);
    }
}

/* Leaves the program as a new one is, and passes each of its modules to `dispose`. */
static void empty(tonn_program *program, void (*dispose)(tonn_module *module))
{
    for (size_t i = 0; i < program->context->device_count; i++) {
        tonn_compilation *compilation = &program->compilations[i];
        if (compilation->module)
            dispose(compilation->module);
        free(compilation->error);
        *compilation = (tonn_compilation){0};
    }
    free(program->source);
    program->source = NULL;
}

static void retire(tonn_module *module)
{
    tonn_module_retire(module);
    add_retired(module->device->context->programs, module);
}

void tonn_programs_stop(tonn_context *context)
{
    struct tonn_programs *programs = context->programs;
    for (size_t i = 0; i < programs->count; i++) {
        empty(programs->all[i], tonn_module_destroy);
        free(programs->all[i]);
    }
    free(programs->all);
    for (tonn_module *module = programs->retired, *next; module; module = next) {
        next = module->next;
        tonn_module_destroy(module);
    }
}

static tonn_status refuse_stale(const char *caller)
{
    return TONN_FAIL(TONN_STALE_HANDLE, "%s: the program was destroyed", caller);
}

tonn_status tonn_program_retain(tonn_program *program, const tonn_device *device,
                                const char *caller)
{
    if (!program)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: program is NULL", caller);
    tonn_status status = tonn_device_check(device, caller);
    if (status != TONN_OK)
        return status;
    if (program->context != device->context)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: the program belongs to another context",
                         caller);
    tonn_lock_acquire(&program->lock);
    const bool is_open = program->is_open;
    program->reference_count += is_open;
    tonn_lock_release(&program->lock);
    return is_open ? TONN_OK : refuse_stale(caller);
}

void tonn_program_release(tonn_program *program)
{
    tonn_lock_acquire(&program->lock);
    const bool is_last = --program->reference_count == 0;
    tonn_lock_release(&program->lock);
    if (!is_last)
        return;
    empty(program, retire);
    struct tonn_programs *programs = program->context->programs;
    tonn_lock_acquire(&programs->lock);
    *(programs->vacant_count++ ? &programs->last_vacant->next : &programs->first_vacant) = program;
    programs->last_vacant = program;
    tonn_lock_release(&programs->lock);
}

/* Needs the list's lock. NULL if memory ran out. */
static tonn_program *take_vacant(tonn_context *context)
{
    struct tonn_programs *programs = context->programs;
    tonn_program *program = programs->first_vacant;
    if (programs->vacant_count > QUARANTINED_PROGRAMS) {
        programs->first_vacant = program->next;
        programs->vacant_count--;
        return program;
    }
    tonn_program **all = tonn_array_grow(programs->all, programs->count, &programs->capacity,
                                         sizeof(tonn_program *));
    if (!all)
        return NULL;
    programs->all = all;
    if (!(program = calloc(1, sizeof *program + context->device_count * sizeof(tonn_compilation))))
        return NULL;
    program->context = context;
    return all[programs->count++] = program;
}

tonn_status tonn_program_create(tonn_context *context, const char *source, const char *defines,
                                tonn_program **out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    *out = NULL;
    char *text = NULL;
    tonn_status status = tonn_context_check(context, __func__);
    if (status == TONN_OK)
        status = source ? tonn_program_text(source, defines, &text) : TONN_FAIL_NULL("source");
    if (status != TONN_OK)
        return status;
    tonn_lock_acquire(&context->programs->lock);
    tonn_program *program = take_vacant(context);
    tonn_lock_release(&context->programs->lock);
    if (!program) {
        free(text);
        return TONN_FAIL_HOST_MEMORY("a program");
    }
    tonn_lock_acquire(&program->lock);
    program->source = text;
    program->reference_count = 1;
    program->is_open = true;
    tonn_lock_release(&program->lock);
    *out = program;
    return TONN_OK;
}

tonn_status tonn_program_destroy(tonn_program *program)
{
    if (!program)
        return TONN_OK;
    tonn_status status = tonn_context_check(program->context, __func__);
    if (status != TONN_OK)
        return status;
    tonn_lock_acquire(&program->lock);
    const bool was_open = program->is_open;
    program->is_open = false;
    tonn_lock_release(&program->lock);
    if (!was_open)
        return refuse_stale(__func__);
    tonn_program_release(program);
    destroy_idle_modules(program->context->programs);
    return TONN_OK;
}
