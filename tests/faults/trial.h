/* A trial is one run of the workload with an injected failure, in a process of its own, which it
 * ends. These are the rules that each of its calls must follow. */
#ifndef TESTS_TRIAL_H
#define TESTS_TRIAL_H

#include <tonnage/tonnage.h>

#include "spy.h"

typedef enum trial_source {
    TRIAL_HOST,   /* allocations and thread starts, in the core and in emulation */
    TRIAL_DRIVER, /* backend calls, as TONN_DRIVER_ERROR */
    TRIAL_FULL    /* the same, but those for memory as "out of memory" */
} trial_source;

typedef enum trial_span {
    TRIAL_ONCE,           /* the Nth call fails */
    TRIAL_UNTIL_REPORTED, /* and all later ones, until the API reports a failure */
    TRIAL_PERMANENT       /* and all later ones; the first failure reported leads to the close */
} trial_span;

/* Shared with the process that sweeps, and summed over its trials. */
typedef struct trial_totals {
    uint64_t fired;    /* trials that reached their Nth call */
    uint64_t reported; /* failures that the API reported; it may recover from the others */
    char call[160];    /* the latest call begun, to name a crash or a hang */
} trial_totals;

typedef struct trial {
    trial_source source;
    trial_span span;
    spy_call call; /* the kind of driver call that `nth` counts */
    uint64_t nth;
    bool remap;
    bool has_arenas; /* it runs the workload of arenas.c */
    trial_totals *totals;
    tonn_context *context;                   /* NULL until the workload has opened it */
    struct DLManagedTensorVersioned *export; /* that the workload holds, or NULL */
    tonn_arena *arena;                       /* whose state a failed call must leave, or NULL */
    /* The call may pause that arena for room, and be refused if the pause fails. */
    bool may_yield;
    bool may_move; /* the call claims its bytes before a copy that can fail, so the peak can rise */
} trial;

/* Whether the devices lack peer access. For each source and span, one pool mode stages its copies
 * and the other does not, which covers both kinds of copy without doubling the runs. */
static inline bool trial_is_staged(const trial *run)
{
    return (run->span == TRIAL_ONCE) == run->remap;
}

void trial_begin(trial *run);

/* Closes the context, looks for leaks and exits. */
_Noreturn void trial_end(trial *run);

_Noreturn void trial_fail(const trial *run, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

void trial_before_call(trial *run, const char *call);

/* False if the call failed properly, and is to be made again. */
bool trial_after_call(trial *run, tonn_status status, tonn_status expected, bool outputs_are_clear);

/* Makes a call that must give `expected`, at the second try if not at the first. `dirty` fills its
 * outputs with garbage, and `are_clear` must be true if it fails. */
#define TRY_FOR(run, expected, call, dirty, are_clear)                                             \
    for (bool settled_ = false; !settled_;) {                                                      \
        trial_before_call(run, #call);                                                             \
        (void)(dirty);                                                                             \
        tonn_status status_ = (call);                                                              \
        settled_ = trial_after_call(run, status_, expected, are_clear);                            \
    }

#define TRY(run, call) TRY_FOR(run, TONN_OK, call, 0, true)
#define TRY_POINTER(run, call, out) TRY_FOR(run, TONN_OK, call, (out) = (void *)(run), !(out))
#define TRY_BUFFER(run, call, out) TRY_FOR(run, TONN_OK, call, (out).id = 1, (out).id == 0)

#endif
