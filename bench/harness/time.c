/* Times allocators side by side. They take turns, so that noise on the machine affects them all. */
#include <stdio.h>
#include <stdlib.h>

#include "measure.h"
#include "meter.h"
#include "player.h"
#include "support.h"

static double sample(player *self)
{
    size_t pairs = 0;
    double driver_start = meter_driver_ns();
    double start = now_ns();
    double elapsed;
    do {
        pairs += player_lap(self);
        elapsed = now_ns() - start;
    } while (elapsed < SAMPLE_NS);
    return (elapsed - (meter_driver_ns() - driver_start)) / (double)pairs;
}

void measure_time(const script *played, const allocator *const *allocators, size_t count,
                  size_t repeats)
{
    player players[ALLOCATOR_LIMIT];
    double *samples = zeroed(count * repeats, sizeof *samples);
    for (size_t i = 0; i < count; i++)
        players[i] =
            player_start(allocators[i], allocators[i]->open(player_capacity(played)), played);
    for (size_t repeat = 0; repeat < repeats; repeat++)
        for (size_t i = 0; i < count; i++)
            samples[i * repeats + repeat] = sample(&players[i]);
    for (size_t i = 0; i < count; i++) {
        double *own = samples + i * repeats;
        sort_ascending(own, repeats);
        printf("%s\t%.2f\t%.2f\n", allocators[i]->name, own[0], own[repeats / 2]);
        allocators[i]->close(players[i].state);
        player_stop(&players[i]);
    }
    free(samples);
}
