/* What the files of this folder share. */
#ifndef TONN_ARENA_INTERNAL_H
#define TONN_ARENA_INTERNAL_H

#include "arena/arena.h"
#include "pause/pause.h"
#include "stream/stream.h"

/* Takes the device's lock, unless the arena is NULL or destroyed. */
tonn_status tonn_arena_lock(tonn_arena *arena, const char *caller);
/* The same, and then sets `is_changing`. If another thread is changing the arena, it waits: until
 * the deadline for one of the application's, and for as long as it takes for a yield. */
tonn_status tonn_arena_begin_change(tonn_arena *arena, uint64_t deadline_us, const char *caller);
/* Moves it to the end of its device's list, so that offered arenas are in the order of their
 * offers. Needs the lock. */
void tonn_arena_move_to_back(tonn_arena *arena);

#endif
