/* The step that resizes a growing buffer. */
#ifndef STRESS_ARENAS_GROWING_H
#define STRESS_ARENAS_GROWING_H

#include "stress/world.h"

void growing_step(walker *self);

#endif
