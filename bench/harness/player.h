/* The state of one allocator playing one script. */
#ifndef BENCH_PLAYER_H
#define BENCH_PLAYER_H

#include "allocator.h"

typedef struct player {
    const allocator *allocator;
    const script *script;
    void *state;
    uint64_t *handles;
    size_t next_lap;
} player;

/* Returns a capacity so large that no allocator is ever short of memory. */
uint64_t player_capacity(const script *played);

/* Plays the setup and whole cycles to warm up, and checks on the way that no blocks overlap. */
player player_start(const allocator *driven, void *state, const script *played);

/* Plays one lap, and returns the number of allocations in it. */
size_t player_lap(player *self);

/* These are for measurements that go step by step. They make a player that has played nothing, play
 * steps by index, and check the blocks of the slots that have `live_bytes`. */
player player_make(const allocator *driven, void *state, const script *played);
void player_play(player *self, size_t first, size_t end);
void player_check_apart(const player *self, const uint64_t *live_bytes);

/* Leaves the allocator's state to the caller. */
void player_stop(player *self);

#endif
