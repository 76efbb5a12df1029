/* Makes callgrind count only the warm laps. Run it with --instr-atstart=no. */
#include <stdio.h>

#include "measure.h"
#include "player.h"
#include "support.h"

#if __has_include(<valgrind/callgrind.h>)
#include <valgrind/callgrind.h>

enum {
    LEAST_PAIRS = 30000
};

void measure_instructions(const script *played, const allocator *driven)
{
    if (!RUNNING_ON_VALGRIND)
        die("run this under: valgrind --tool=callgrind --instr-atstart=no");
    player self = player_start(driven, driven->open(player_capacity(played)), played);
    size_t pairs = 0;
    CALLGRIND_START_INSTRUMENTATION;
    while (pairs < LEAST_PAIRS)
        pairs += player_lap(&self);
    CALLGRIND_STOP_INSTRUMENTATION;
    printf("%s\t%zu\n", driven->name, pairs);
    driven->close(self.state);
    player_stop(&self);
}

#else

void measure_instructions(const script *played, const allocator *driven)
{
    (void)played;
    (void)driven;
    die("this was built without Valgrind's headers");
}

#endif
