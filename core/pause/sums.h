/* Which arenas can yield. Everything here needs the device's lock. */
#ifndef TONN_PAUSE_SUMS_H
#define TONN_PAUSE_SUMS_H

#include "pause/pause.h"

/* On unified memory, a pause would only move the contents from one part of the host's memory to
 * another. That is not so for an integrated GPU that allocates only from the firmware's carve-out.
 */
bool tonn_device_is_unified(const tonn_device *device);
/* What arena.host_limit has left. */
uint64_t tonn_arenas_host_room(const tonn_device *device);

/* Walks the arenas that can yield, the longest idle first, from NULL until it gives NULL. It takes
 * from `host_room` what each would need. */
tonn_arena *tonn_arenas_next_yieldable(const tonn_device *device, const tonn_arena *arena,
                                       const tonn_budget *budget, uint64_t *host_room);

#endif
