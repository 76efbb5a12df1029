/* Counts the calls that reach the runtime, with the stand-in's counters and not the library's. */
#include <inttypes.h>
#include <stdio.h>

#include "allocators.h"
#include "card.h"
#include "player.h"

typedef struct tally {
    const standin *runtime;
    uint64_t events;
    uint64_t events_in_frees;
} tally;

/* Plays one step at a time, to see which kind of step records each event. */
static void play_and_count(player *self, size_t first, size_t end, tally *counts)
{
    for (size_t i = first; i < end; i++) {
        player_play(self, i, i + 1);
        uint64_t events = counts->runtime->call_count("cudaEventRecord");
        if (self->script->steps[i].kind == STEP_FREE)
            counts->events_in_frees += events - counts->events;
        counts->events = events;
    }
}

void measure_calls(const script *played, const allocator *driven)
{
    tally counts = {.runtime = card_standin()};
    player self = player_make(driven, driven->open(player_capacity(played)), played);
    size_t first = played->setup_steps, end = script_step_count(played);
    for (size_t cycle = 0; cycle < played->warm_cycles; cycle++)
        play_and_count(&self, cycle ? first : 0, end, &counts);
    uint64_t cold_calls = counts.runtime->call_count(NULL), cold_events = counts.events;
    play_and_count(&self, first, end, &counts);
    printf("%s\t%zu\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n", driven->name,
           (end - first) / 2, counts.runtime->call_count(NULL) - cold_calls,
           counts.events - cold_events, counts.events_in_frees,
           counts.events - counts.events_in_frees);
    driven->close(self.state);
    player_stop(&self);
}
