/* Compiling a program once for each device. One thread does it, with no lock held, and any others
 * that need the same result wait for it. */
#include "program/internal.h"

#include <stdlib.h>

enum {
    WAIT_US = 1000 * 1000
};

typedef struct attempt {
    const tonn_program *program;
    tonn_device *device;
    tonn_module *module;
    tonn_status status;
} attempt;

static void compile(void *argument)
{
    attempt *self = argument;
    self->status = tonn_module_create(self->device, self->program->source, &self->module);
}

/* The compiler is not cancelled, or the threads that wait for it would wait for ever. */
static tonn_status compile_unlocked(const tonn_program *program, tonn_device *device,
                                    tonn_compilation *out)
{
    attempt self = {.program = program, .device = device};
    if (!tonn_call_catching(compile, &self))
        self.status = TONN_DRIVER_FAIL(TONN_DRIVER_ERROR, "the compiler threw an exception");
    tonn_status status = tonn_device_explain(device, self.status, "compile the program");
    *out = (tonn_compilation){.module = self.module};
    if (status == TONN_INVALID_ARGUMENT && (out->error = malloc(sizeof *out->error)))
        *out->error = tonn_error_save();
    return status;
}

tonn_status tonn_program_module(tonn_program *program, tonn_device *device, tonn_module **out)
{
    tonn_status status = tonn_device_open(device);
    if (status != TONN_OK)
        return status;
    tonn_compilation *compilation = &program->compilations[device->index];
    tonn_lock_acquire(&program->lock);
    while (compilation->is_running)
        tonn_signal_wait(&program->compiled, &program->lock, WAIT_US);
    if (compilation->error) {
        tonn_error_restore(compilation->error);
        status = TONN_INVALID_ARGUMENT;
    } else if (!compilation->module) {
        compilation->is_running = true;
        tonn_lock_release(&program->lock);
        tonn_compilation result;
        status = compile_unlocked(program, device, &result);
        tonn_lock_acquire(&program->lock);
        *compilation = result;
        tonn_signal_raise(&program->compiled);
    }
    *out = compilation->module;
    tonn_lock_release(&program->lock);
    return status;
}

tonn_status tonn_program_compile(tonn_program *program, tonn_device *device)
{
    tonn_status status = tonn_program_retain(program, device, __func__);
    if (status != TONN_OK)
        return status;
    tonn_module *module = NULL;
    status = tonn_program_module(program, device, &module);
    tonn_program_release(program);
    return status;
}
