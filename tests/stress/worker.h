/* One thread's random walk through the API. */
#ifndef STRESS_WORKER_H
#define STRESS_WORKER_H

#include "world.h"

void worker_start(worker *self, world *shared, uint64_t seed);
void worker_step(worker *self);

/* Verifies and frees all that it holds and all that the mailbox does, without waiting. */
void worker_finish(worker *self);

#endif
