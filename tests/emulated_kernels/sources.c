#include "emulated_kernels/sources.h"

fixture open_emulator(const char *options)
{
    return open_fixture(case_format("backend=emu;%s", options));
}

static tonn_program *created(const fixture *f, const char *source)
{
    tonn_program *program = NULL;
    CHECK_OK(tonn_program_create(f->context, source, NULL, &program));
    return program;
}

tonn_status compile_status(const fixture *f, const char *source)
{
    return tonn_program_compile(created(f, source), f->device);
}

tonn_program *compiled(const fixture *f, const char *source)
{
    tonn_program *program = created(f, source);
    CHECK_OK(tonn_program_compile(program, f->device));
    return program;
}

void check_reported(const fixture *f, const char *kernel, const char *message)
{
    CHECK_FAILS(tonn_stream_sync(f->stream), TONN_DRIVER_ERROR);
    CHECK_SAYS(case_format("the kernel %s,", kernel));
    CHECK_SAYS(message);
}
