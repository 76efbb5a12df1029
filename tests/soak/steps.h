/* What a thread of the soak does. */
#ifndef SOAK_STEPS_H
#define SOAK_STEPS_H

#include "soak.h"

/* Makes its streams and its named budgets. */
void worker_start(worker *self, size_t index);

/* A thread's body: random steps until the worker has reached its goal, and then a sync. */
void *worker_run(void *argument);

/* Verifies and frees its items, and the one in the mailbox. */
void worker_clear(worker *self);

#endif
