/* The steps that allocate, look up, hand over and free buffers. */
#ifndef STRESS_ITEMS_H
#define STRESS_ITEMS_H

#include "world.h"

void items_allocate(walker *self);
void items_free(walker *self, size_t index);

/* Checks that the library still describes and finds the buffer as it did at first. */
void items_look_up(walker *self, const item *target);

/* Lets go of one of the walker's own streams, by events or by sealing the item. */
void items_detach(walker *self, item *target, tonn_stream *stream);

void items_send(walker *self, size_t index);
/* False if there was nothing to take, or no room. */
bool items_receive(walker *self);

#endif
