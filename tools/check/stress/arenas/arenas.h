/* The steps that create, choose, pause, offer, resume and destroy a walker's arenas. */
#ifndef STRESS_ARENAS_ARENAS_H
#define STRESS_ARENAS_ARENAS_H

#include "stress/world.h"

void arenas_step(walker *self);

/* Destroys them all. Those of their buffers that can still be used are then the walker's items. */
void arenas_finish(walker *self);

#endif
