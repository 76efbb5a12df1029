/* The host memory that a running kernel needs. It is kept for later launches of any program. */
#ifndef TONN_EMU_KERNEL_WORKSPACE_H
#define TONN_EMU_KERNEL_WORKSPACE_H

#include "emu/compile/runtime.h"
#include "emu/kernel/mirror.h"
#include "util/grid_limits.h"

#include <stddef.h>

/* A work-item that waits at a barrier. */
typedef struct {
    char *stack_top;
    void *context;
} tonn_emu_waiter;

/* Between launches, the shadow is all zeros. */
typedef struct tonn_emu_workspace {
    struct tonn_emu_workspace *next; /* for its owner */
    char *stacks;
    uint64_t stacks_bytes;
    /* One byte for each 8 of the stacks. Compiled code marks the gaps between private arrays there:
     * 0 allows all 8 bytes, 1 to 7 that many, and a negative number none. */
    signed char *shadow;
    tonn_emu_waiter waiters[TONN_MOST_GROUP_ITEMS];
    tonn_emu_mirror mirrors[TONN_EMU_MOST_PARAMETERS];
} tonn_emu_workspace;

/* Makes the stacks at least that large. False if the host has no room. */
bool tonn_emu_workspace_reserve(tonn_emu_workspace *workspace, uint64_t stacks_bytes);
/* Call after a launch. `is_abandoned` says that work-items were left unfinished. */
void tonn_emu_workspace_tidy(tonn_emu_workspace *workspace, bool is_abandoned);
void tonn_emu_workspace_destroy(tonn_emu_workspace *workspace);

#endif
