/* Entering and leaving the simulated machine. One lock guards all of its state. Every function in
 * this folder runs under that lock, and releases it only to wait, to move bytes or to run a host
 * function. */
#ifndef MACHINE_CALLS_H
#define MACHINE_CALLS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "standins/machine/codes.h"

/* What a call needs before its work may run. */
enum {
    NEEDS_NOTHING = 0,
    NEEDS_DEVICES = 1 << 0,
    /* A runtime call that takes a handle. On CUDA it still creates a context on the thread's
     * device. */
    NEEDS_RUNTIME = 1 << 1 | NEEDS_DEVICES,
    /* It acts on the thread's device, and makes a context there if the thread has none. */
    NEEDS_CONTEXT = 1 << 2 | NEEDS_RUNTIME,
    /* A driver call: it fails if the thread has no context. */
    NEEDS_CURRENT = 1 << 3 | NEEDS_DEVICES,
    /* A call that the global and thread-local capture modes forbid. */
    UNSAFE = 1 << 4
};

/* Runs `work` under the lock if the call is admitted, and yields an error code. */
#define MACHINE_CALL(name, needs, work)                                                            \
    (call_begin(name, needs) ? call_end(work) : this_thread.refusal)

bool call_begin(const char *name, unsigned needs);
int call_end(int code);

enum {
    MOST_STACKED_CONTEXTS = 8
};

typedef struct thread_state {
    uint64_t id;
    uint64_t epoch; /* a restart of the machine resets this state */
    const char *call;
    int refusal;
    int last_error;
    int capture_mode;
    int device; /* if the stack is empty */
    int depth;
    struct context *stack[MOST_STACKED_CONTEXTS];
    bool in_host_function;
} thread_state;

extern _Thread_local thread_state this_thread;

/* Locking for code that is not a runtime call. machine_lock also reads the settings the first
 * time. */
void machine_lock(void);
void machine_unlock(void);
void machine_relock(void);
void machine_wait(pthread_cond_t *condition);

uint64_t calls_count(const char *name);
void calls_fail(const char *name, unsigned skip, int code);
void calls_cancel_failures(void);
void calls_unload(void);
bool calls_are_unloaded(void);
void calls_reset(void);

_Noreturn void misuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
