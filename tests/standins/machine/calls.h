/* The way in and out of the machine. One lock guards all of it: every function of this folder runs
 * under that lock, and lets go of it only to wait, to move bytes or to run a host function. */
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
    /* A runtime call on a handle: with CUDA it makes a context on the thread's device all the same.
     */
    NEEDS_RUNTIME = 1 << 1 | NEEDS_DEVICES,
    /* It acts on the thread's device, and makes a context there if the thread has none. */
    NEEDS_CONTEXT = 1 << 2 | NEEDS_RUNTIME,
    /* A driver call: it fails if the thread has no context. */
    NEEDS_CURRENT = 1 << 3 | NEEDS_DEVICES,
    /* What the capture modes forbid. */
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
    uint64_t epoch; /* the state is void once the machine has restarted */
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

/* For what is not a call of the runtime. The first reads the settings if nothing has yet. */
void machine_lock(void);
void machine_unlock(void);
void machine_relock(void);
void machine_wait(pthread_cond_t *condition);

uint64_t calls_count(const char *name);
void calls_fail(const char *name, unsigned skip, int code);
void calls_unload(void);
bool calls_are_unloaded(void);
void calls_reset(void);

_Noreturn void misuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
