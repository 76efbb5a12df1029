/* Times one allocator. One lap can take cudaMalloc a minute, so both the warm-up and the timing may
 * stop in mid-lap. */
#include <stdlib.h>

#include "allocators.h"
#include "card.h"
#include "cells.h"
#include "player.h"
#include "support.h"

enum {
    WARM_UP_FACTOR = 4, /* a driver can take seconds to map a large trace's pages */
    MOST_SLICE_STEPS = 4096,
    QUICK_SLICE_NS = 100000
};

typedef struct trial {
    player player;
    const cuda_allocator *cuda_allocator;
    size_t next_step;
    uint64_t peak_live_bytes; /* of the warm-up, as far as it came */
} trial;

/* Stops at the end of the cycle, and returns how many steps it played. */
static size_t advance(trial *self, size_t most_steps)
{
    const script *played = self->player.script;
    size_t left = script_step_count(played) - self->next_step;
    size_t count = most_steps < left ? most_steps : left;
    player_play(&self->player, self->next_step, self->next_step + count);
    self->next_step = count == left ? played->setup_steps : self->next_step + count;
    return count;
}

/* False if the time ran out first. */
static bool warm_up(trial *self, double seconds)
{
    const script *played = self->player.script;
    size_t left = script_step_count(played) + (played->warm_cycles - 1) * played->lap_steps;
    uint64_t *slot_bytes = zeroed(played->slot_count, sizeof *slot_bytes);
    uint64_t live_bytes = 0;
    double end_ns = now_ns() + seconds * 1e9;
    do {
        step taken = played->steps[self->next_step];
        left -= advance(self, 1);
        slot_bytes[taken.slot] = taken.kind == STEP_FREE ? 0 : taken.bytes;
        live_bytes = taken.kind == STEP_FREE ? live_bytes - taken.bytes : live_bytes + taken.bytes;
        if (live_bytes > self->peak_live_bytes) {
            self->peak_live_bytes = live_bytes;
            self->cuda_allocator->peak_held_bytes(self->player.state);
        }
    } while (left && now_ns() < end_ns);
    player_check_apart(&self->player, slot_bytes);
    free(slot_bytes);
    return left == 0;
}

/* Plays in batches that grow while they are quick, so that reading the clock neither slows a fast
 * allocator nor comes too late for a slow one. Returns the number of allocations played. */
static size_t play_until(trial *self, double end_ns)
{
    size_t steps = 0, slice_steps = 2;
    for (double now = now_ns(); steps < 2 || now < end_ns;) {
        double before = now;
        steps += advance(self, slice_steps);
        now = now_ns();
        if (now - before < QUICK_SLICE_NS && slice_steps < MOST_SLICE_STEPS)
            slice_steps *= 2;
    }
    return steps / 2;
}

void measure_trial(const script *played, const cuda_allocator *driven, double seconds)
{
    card_need_room(played->peak_live_bytes / 4 * 5);
    const allocator *calls = &driven->calls;
    trial self = {.player = player_make(calls, calls->open(0), played), .cuda_allocator = driven};
    bool is_warm = warm_up(&self, WARM_UP_FACTOR * seconds);
    uint64_t held_bytes = driven->peak_held_bytes(self.player.state);

    /* Start and end with an idle device, so that queued frees are counted. */
    CUDA_MUST(cudaDeviceSynchronize());
    double start_ns = now_ns();
    size_t pairs = play_until(&self, start_ns + seconds * 1e9);
    CUDA_MUST(cudaDeviceSynchronize());
    double pair_ns = (now_ns() - start_ns) / (double)pairs;

    print_cell("ns a pair", "%.1f", pair_ns);
    print_cell("pairs timed", "%zu", pairs);
    print_peaks(held_bytes, self.peak_live_bytes);
    print_cell("warm-up", "%s", is_warm ? "whole" : "cut short");
    calls->close(self.player.state);
    player_stop(&self.player);
}
