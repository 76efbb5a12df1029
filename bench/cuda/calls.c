/* Counts what reaches the runtime, by the stand-in's own tally and not by the library's. */
#include <inttypes.h>
#include <stdio.h>

#include "card.h"
#include "entrants.h"
#include "player.h"
#include "support.h"

static uint64_t events_recorded(const standin *runtime)
{
    return runtime->call_count("cudaEventRecord");
}

void measure_calls(const script *played, const allocator *driven)
{
    const standin *runtime = card_standin();
    if (!runtime)
        die("only the stand-in counts calls: put its folder in LD_LIBRARY_PATH");
    player self = player_start(driven, driven->open(player_capacity(played)), played);
    uint64_t cold_calls = runtime->call_count(NULL), cold_events = events_recorded(runtime);
    size_t pairs = 0;
    for (size_t lap = 0; lap < played->lap_count; lap++)
        pairs += player_lap(&self);
    uint64_t events = events_recorded(runtime);
    printf("%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%zu\n", driven->name,
           runtime->call_count(NULL) - cold_calls, events - cold_events, events, pairs);
    driven->close(self.state);
    player_stop(&self);
}
