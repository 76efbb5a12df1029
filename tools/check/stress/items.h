/* The steps that allocate, look up, hand over and free buffers. */
#ifndef STRESS_ITEMS_H
#define STRESS_ITEMS_H

#include "world.h"

void items_allocate(walker *self);
void items_free(walker *self, size_t index);

/* Allocates on a new stream, and checks that it does not wait. */
void items_allocate_first(walker *self, model *home, tonn_stream *stream);

/* Allocates, fills and frees a buffer, on a stream that has no pending free yet. */
void items_use_scratch(walker *self, model *home, tonn_stream *stream, size_t bytes);

/* Fills a tight device with ever smaller buffers, and then frees as many items as it made. */
void items_crowd(walker *self, model *home);

/* A run of managed buffers of one size, each freed while the work on it is still queued. */
void items_cycle_managed(walker *self);

/* For a stream that may have been destroyed; they return TONN_OK or TONN_STALE_HANDLE. The first
 * appends the new item, if any. If the stream is stale, the second frees on another one. */
tonn_status items_try_allocate(walker *self, model *home, tonn_stream *stream, item **out);
tonn_status items_try_free(walker *self, size_t index, tonn_stream *stream);

/* Puts an item back in the model, after a resume or a resize. Its `info` has the expected size. */
void items_place_again(walker *self, item *target, bool may_have_moved);

/* Checks that the library still describes and finds the buffer as it did at first. */
void items_look_up(walker *self, const item *target);

/* Forgets which streams use the item, so that only the library's tracking protects their work. */
void items_make_free_only(item *target);

/* Removes a stream from the item's order: records events on it, or makes the item free-only. */
void items_detach(walker *self, item *target, tonn_stream *stream);

/* An item in an arena stays, since only the arena's walker knows when that sleeps. */
void items_send(walker *self, size_t index);
/* False if there was nothing to take, or no room. */
bool items_receive(walker *self);

#endif
