/* Compares the race checker with a brute-force oracle, over seeded random programs. Run it as
 * `tonnage-oracle emu|opencl FIRST_SEED PROGRAM_COUNT`. A program depends on the results of
 * tonn_event_query, so a failing seed may need a few runs to fail again. */
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "generator.h"

/* Minimum counts for each 1,000 programs. They are low enough for a run of 200 to reach them. */
enum {
    CALL_KIND_FLOOR = 14,
    LEAST_PROGRAMS_FOR_FLOORS = 200
};

static const struct {
    const char *name;
    size_t floor;
} features[FEATURE_COUNT] = {
    [CALLS] = {"calls", 35000},
    [RACES_WITH_ALLOCATION] = {"races with an allocation", 200},
    [RACES_OVER_BUFFER] = {"races over a buffer's bytes", 200},
    [RACES_OVER_HOST_MEMORY] = {"races over host memory alone", 100},
    [RACES_WITH_DESTROYED_STREAM] = {"races with a destroyed stream", 50},
    [RACES_BETWEEN_DEVICES] = {"races between devices", 100},
    [RACES_BETWEEN_BACKENDS] = {"races between backends", 100},
    [RACES_AFTER_REUSE] = {"races between streams that the pool ordered", 4},
    [THIRD_STREAM_ORDERS] = {"calls ordered only through a third stream", 100},
    [HOST_FUNCTION_WAIVERS] = {"calls that only a host function makes clean", 4},
    [UNORDERED_REUSES] = {"blocks reused with no order but the pool's", 50},
    [STALE_CALLS] = {"calls on a freed buffer", 30},
    [BYTES_COMPARED] = {"bytes compared", 50000},
    [CLEAN_PROGRAMS] = {"programs with no race", 100},
    [RACY_PROGRAMS] = {"programs with a race", 250},
};

static bool print_count(const char *name, const char *kind, size_t count, size_t floor)
{
    printf("%10zu %s%s", count, name, kind);
    if (count < floor)
        printf(": FAILED, the floor is %zu", floor);
    printf("\n");
    return count >= floor;
}

/* Agreement proves little unless the programs did each thing often. */
static bool print_coverage(const coverage *seen, size_t program_count, bool with_opencl)
{
    size_t scale = program_count < LEAST_PROGRAMS_FOR_FLOORS ? 0 : program_count;
    size_t call_kind_floor = CALL_KIND_FLOOR * scale / 1000;
    bool is_enough = true;
    for (size_t i = 0; i < RACY_CALL_KIND_COUNT; i++) {
        const char *name = call_function((call_kind)i);
        is_enough &= print_count(name, ", racy", seen->racy[i], call_kind_floor);
        is_enough &=
            print_count(name, ", clean by a wait or sync", seen->ordered[i], call_kind_floor);
    }
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        if (with_opencl || i != RACES_BETWEEN_BACKENDS)
            is_enough &= print_count(features[i].name, "", seen->features[i],
                                     features[i].floor * scale / 1000);
    return is_enough;
}

static bool parse_number(const char *text, uint64_t *out)
{
    char *end;
    *out = strtoull(text, &end, 10);
    return end > text && !*end;
}

/* The programs are short, so waking their streams' threads on other cores would take most of the
 * time. If this fails, the run is only slower. */
static void stay_on_this_core(void)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET((size_t)sched_getcpu(), &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

int main(int argc, char **argv)
{
    static trial run;
    uint64_t first_seed;
    uint64_t count;
    if (argc != 4 || (strcmp(argv[1], "emu") != 0 && strcmp(argv[1], "opencl") != 0) ||
        !parse_number(argv[2], &first_seed) || !parse_number(argv[3], &count) || count == 0) {
        fprintf(stderr, "usage: tonnage-oracle emu|opencl FIRST_SEED PROGRAM_COUNT\n");
        return 2;
    }
    bool with_opencl = strcmp(argv[1], "opencl") == 0;
    stay_on_this_core();
    for (uint64_t i = 0; i < count; i++)
        generator_run(&run, first_seed + i, with_opencl);
    printf("The checker agrees with the oracle on %" PRIu64 " programs.\n", count);
    return print_coverage(&run.seen, count, with_opencl) ? EXIT_SUCCESS : EXIT_FAILURE;
}
