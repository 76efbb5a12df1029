/* A walker is one thread of the run. It makes a random sequence of API calls. */
#ifndef STRESS_WALKER_H
#define STRESS_WALKER_H

#include "world.h"

void walker_start(walker *self, world *shared, uint64_t seed);
void walker_step(walker *self);

/* Waits for each of its streams. */
void walker_sync(walker *self);

/* Verifies and frees its buffers and those in the mailbox. It waits only for its read slots. */
void walker_finish(walker *self);

#endif
