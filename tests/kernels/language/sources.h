/* The texts that the build embeds. */
#ifndef KERNELS_SOURCES_H
#define KERNELS_SOURCES_H

#include "support/programs.h"

extern const char language_check[], language_structure[], language_groups[], language_numbers[],
    language_functions[];

/* A source that checks itself, with its own line numbers. */
static inline const char *self_checking(const char *source)
{
    return case_format("%s#line 1\n%s", language_check, source);
}

/* Unlike new_program, this fails if there is no compiler. */
static inline tonn_program *must_compile(const fixture *f, const char *source)
{
    tonn_program *program = NULL;
    CHECK_OK(tonn_program_create(f->context, source, NULL, &program));
    CHECK_OK(tonn_program_compile(program, f->device));
    return program;
}

#endif
