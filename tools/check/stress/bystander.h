/* A bystander is a set of streams that are stalled for a whole round, with frees pending on them.
 * No walker uses them, so nothing should wait for them. Anything that does waits forever, and the
 * run fails once no thread has made progress for a long time. */
#ifndef STRESS_BYSTANDER_H
#define STRESS_BYSTANDER_H

#include "world.h"

typedef struct bystander bystander;

/* The devices must have room, and their drivers must run other work while a host function waits. */
bystander *bystander_stall(world *shared, uint64_t seed);

/* Lets the stalled work run, which verifies that its memory was not reused. */
void bystander_finish(bystander *stalled);

#endif
