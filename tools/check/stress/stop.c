/* Reports a failed check and ends the process. */
#include "stop.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static unsigned long long run_seed;
static _Thread_local size_t thread_step;

void stop_set_seed(unsigned long long seed)
{
    run_seed = seed;
}

void stop_set_step(size_t step)
{
    thread_step = step;
}

void stop_run(const char *file, int line, const char *format, ...)
{
    flockfile(stderr); /* never unlocked, so that only the first failure is printed */
    fprintf(stderr, "%s:%d: FAILED with seed %llu", file, line, run_seed);
    if (thread_step)
        fprintf(stderr, " at step %zu", thread_step);
    fputs(": ", stderr);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    _Exit(1); /* other threads are still running, so no exit handlers */
}

void stop_unless_ok(tonn_status status, const char *call, const char *file, int line)
{
    if (status != TONN_OK)
        stop_run(file, line, "%s gave %s: %s", call, tonn_status_name(status), tonn_last_error());
}

void *checked_alloc(size_t bytes)
{
    void *memory = calloc(1, bytes);
    CHECK(memory, "the test itself ran out of memory");
    return memory;
}
