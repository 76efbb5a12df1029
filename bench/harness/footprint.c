/* What an allocator takes from the driver, starting from nothing. */
#include <inttypes.h>
#include <stdio.h>

#include "measure.h"
#include "meter.h"
#include "player.h"
#include "support.h"

void measure_footprint(const script *played, const stream_allocator *driven, size_t passes)
{
    const allocator *calls = &driven->calls;
    player self = player_make(calls, calls->open(player_capacity(played)), played);
    if (driven->set_max_bytes)
        driven->set_max_bytes(self.state, played->max_bytes);
    else if (played->max_bytes)
        die("%s has no growing buffers", calls->name);
    player_play(&self, 0, played->setup_steps);
    driver_usage before = {0};
    double own_ns = 0;
    for (size_t pass = 0; pass < passes; pass++) {
        before = driven->usage(self.state);
        double start_ns = now_ns() - meter_driver_ns();
        player_lap(&self);
        own_ns = now_ns() - meter_driver_ns() - start_ns;
    }
    driver_usage after = driven->usage(self.state);
    printf("%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64, calls->name, played->peak_live_bytes,
           played->peak_in_use_bytes, after.peak_reserved_bytes);
    printf("\t%zu\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%.2f", played->lap_allocations,
           after.memory_calls - before.memory_calls, after.event_calls - before.event_calls,
           after.stream_waits - before.stream_waits, own_ns / (double)played->lap_allocations);
    printf("\t%zu\t%" PRIu64 "\n", played->peak_growing_count, after.copied_bytes);
    calls->close(self.state);
    player_stop(&self);
}
