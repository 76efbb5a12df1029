/* Clean-up for when a callback does not return, because a C++ exception or the thread's
 * cancellation unwinds the library's frames. The library is compiled with -fexceptions so that
 * clean-ups run.
 *
 * No device's lock is held during a callback, and so none is held as it unwinds. A clean-up that
 * needs one takes it and releases it. */
#ifndef TONN_BASE_UNWIND_H
#define TONN_BASE_UNWIND_H

#include <stdbool.h>
#include <stddef.h>

/* Calls `function` with the variable's address when it goes out of scope, in whatever way. */
#define TONN_CLEANUP(function) __attribute__((cleanup(function), unused))

typedef struct tonn_unwind_guard {
    void (*function)(void *argument);
    void *argument;
} tonn_unwind_guard;

static inline void tonn_unwind_guard_run(const tonn_unwind_guard *guard)
{
    if (guard->function)
        guard->function(guard->argument);
}

/* Declares a guard, which calls its function at the end of the scope unless it was dismissed. */
#define TONN_UNWIND_GUARD TONN_CLEANUP(tonn_unwind_guard_run) tonn_unwind_guard

static inline void tonn_unwind_guard_dismiss(tonn_unwind_guard *guard)
{
    guard->function = NULL;
}

/* Runs a callback on a stack with no application frame to unwind to, with cancellation disabled.
 * Returns false if it threw an exception, which is then discarded. */
bool tonn_call_catching(void (*callback)(void *argument), void *argument);

#endif
