/* Lists cases, and runs one with its clean-up. */
#include "support/case.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TEXT_BYTES = 2048
};

typedef struct deferred {
    void (*run)(void *);
    void *argument;
    struct deferred *next;
} deferred;

static test_case *first;
static test_case **last = &first;

static struct {
    jmp_buf end;
    case_outcome outcome;
    char message[3 * TEXT_BYTES];
    char note[TEXT_BYTES];
    deferred *clean_ups;
    deferred *memory;
} running;

void case_list(test_case *entry)
{
    *last = entry;
    last = &entry->next;
}

const test_case *case_first(void)
{
    return first;
}

static void push(deferred **stack, void (*run)(void *), void *argument)
{
    deferred *entry = malloc(sizeof *entry);
    if (!entry)
        abort();
    *entry = (deferred){run, argument, *stack};
    *stack = entry;
}

static void unwind(deferred **stack)
{
    while (*stack) {
        deferred entry = **stack;
        free(*stack);
        *stack = entry.next;
        entry.run(entry.argument);
    }
}

case_outcome case_run(const test_case *entry, const char **message)
{
    running.outcome = CASE_PASSED;
    running.message[0] = running.note[0] = '\0';
    if (setjmp(running.end) == 0)
        entry->run();
    /* A check that fails in a clean-up comes back here too, and the rest still run. */
    unwind(&running.clean_ups);
    unwind(&running.memory);
    *message = running.message;
    return running.outcome;
}

void case_fail(const char *file, int line, const char *format, ...)
{
    char text[TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (running.outcome != CASE_FAILED)
        snprintf(running.message, sizeof running.message, "%s:%d: %s%s", file, line, running.note,
                 text);
    running.outcome = CASE_FAILED;
    longjmp(running.end, 1);
}

void case_skip(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(running.message, sizeof running.message, format, arguments);
    va_end(arguments);
    running.outcome = CASE_SKIPPED;
    longjmp(running.end, 1);
}

void case_note(const char *format, ...)
{
    char text[TEXT_BYTES / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    snprintf(running.note, sizeof running.note, "(%s) ", text);
}

void case_defer(void (*clean_up)(void *), void *argument)
{
    push(&running.clean_ups, clean_up, argument);
}

typedef struct variable {
    const char *name;
    const char *value;
} variable;

static void set_variable(void *argument)
{
    const variable *wanted = argument;
    if ((wanted->value ? setenv(wanted->name, wanted->value, 1) : unsetenv(wanted->name)) != 0)
        case_fail(__FILE__, __LINE__, "cannot set %s", wanted->name);
}

void case_variable(const char *name, const char *value)
{
    const char *present = getenv(name);
    variable *old = case_memory(sizeof *old);
    *old = (variable){name, present ? case_format("%s", present) : NULL};
    case_defer(set_variable, old);
    set_variable(&(variable){name, value});
}

void *case_memory(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory)
        case_fail(__FILE__, __LINE__, "the host has no room for %zu bytes", bytes);
    push(&running.memory, free, memory);
    return memory;
}

const char *case_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        case_fail(__FILE__, __LINE__, "the host has no room for a line of text");
    push(&running.memory, free, text);
    return text;
}
