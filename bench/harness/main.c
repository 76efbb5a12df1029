/* The benchmark's harness. bench/run drives it; run it by hand to profile one case. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "measure.h"
#include "pool.h"
#include "support.h"

static const char usage[] =
    "usage: tonnage-bench [--repeats N] COMMAND\n"
    "  list                          the allocators that were built in\n"
    "  time WORKLOAD [ALLOCATOR]...  best and median ns for an allocation and its free\n"
    "  count WORKLOAD ALLOCATOR      warm laps, for valgrind --tool=callgrind --instr-atstart=no\n"
    "  footprint TRACE ALLOCATOR N   peak bytes over N passes, and driver calls in the last\n"
    "  time-on-streams TRACE ALLOCATOR...  as time, with each call on its own stream\n"
    "  threads WORKLOAD              tonnage with two threads, on one device and on two\n"
    "  streams                       tonnage with a producer and a consumer stream\n"
    "  copies                        tonn_copy between emulation and OpenCL\n"
    "  sleep OPTIONS MIB             best CPU ns to pause and resume an arena, and for copies\n"
    "  plans                         best ms to plan 100,000 layers on 64 devices\n"
    "  checker                       best ns for an operation under the race checker\n"
    "  scale THINGS COUNT OPTIONS    ns for operations beside many buffers, streams or devices\n"
    "  waiters LAYOUT COUNT          best ns for operations while many requests wait for room\n"
    "WORKLOAD is pair, churn, many or the path of a trace, all on one stream.\n"
    "TRACE is such a path, or serving:LAYOUT:SIZE:WORK:SEED with requests or workers; small,\n"
    "medium or large; idle, synced, native or ahead; and a number. With growing: in place of\n"
    "serving:, the caches are growing buffers.\n";

static const allocator *const built_in[] = {
    &bench_tonnage, &bench_tonnage_slabs,
#ifdef BENCH_HAVE_RMM
    &bench_rmm,
#endif
#ifdef BENCH_HAVE_UMF
    &bench_umf,
#endif
#ifdef BENCH_HAVE_VMA
    &bench_vma,
#endif
    &bench_nothing,
};

static const stream_allocator *const on_streams[] = {
    &bench_tonnage_on_streams,
    &bench_tonnage_slabs_on_streams,
#ifdef BENCH_HAVE_RMM
    &bench_rmm_on_streams,
#endif
    NULL,
};

enum {
    BUILT_IN_COUNT = sizeof built_in / sizeof built_in[0],
    DEFAULT_REPEATS = 15
};

static const allocator *find_allocator(const char *name)
{
    for (size_t i = 0; i < BUILT_IN_COUNT; i++)
        if (strcmp(built_in[i]->name, name) == 0)
            return built_in[i];
    if (strcmp(bench_by_pointer.name, name) == 0)
        return &bench_by_pointer;
    if (strcmp(bench_in_cpp.name, name) == 0)
        return &bench_in_cpp;
    for (size_t i = 0; i < ARENA_ARRANGEMENTS; i++)
        if (strcmp(bench_in_arena[i].name, name) == 0)
            return &bench_in_arena[i];
    for (size_t i = 0; i < BUDGET_ARRANGEMENTS; i++)
        if (strcmp(bench_with_budgets[i].name, name) == 0)
            return &bench_with_budgets[i];
    for (size_t i = 0; i < WATCHED_ARRANGEMENTS; i++)
        if (strcmp(bench_watched[i].name, name) == 0)
            return &bench_watched[i];
    die("no allocator is named %s: see tonnage-bench list", name);
}

static void time_workload(const char *workload, char **names, size_t count, size_t repeats)
{
    const allocator *chosen[ALLOCATOR_LIMIT];
    for (size_t i = 0; i < count; i++)
        chosen[i] = find_allocator(names[i]);
    script played = script_make(workload, 1);
    measure_time(&played, count ? chosen : built_in, count ? count : BUILT_IN_COUNT, repeats);
    script_free(&played);
}

static const stream_allocator *find_on_streams(const char *name)
{
    for (const stream_allocator *const *each = on_streams; *each; each++)
        if (strcmp((*each)->calls.name, name) == 0)
            return *each;
    die("no allocator that takes streams is named %s", name);
}

static void time_on_streams(const char *workload, char **names, size_t count, size_t repeats)
{
    const allocator *chosen[ALLOCATOR_LIMIT];
    for (size_t i = 0; i < count; i++)
        chosen[i] = &find_on_streams(names[i])->calls;
    script played = script_make_on_streams(workload);
    if (played.max_bytes)
        die("only footprint takes a script with growing buffers");
    measure_time(&played, chosen, count, repeats);
    script_free(&played);
}

static size_t read_count(const char *what, const char *text)
{
    char *end;
    size_t count = strtoul(text, &end, 10);
    if (*end || count == 0 || count > 1000000)
        die("%s takes a number from 1 to 1000000, not %s", what, text);
    return count;
}

static bool run_command(char **words, size_t count, size_t repeats)
{
    if (count == 1 && strcmp(words[0], "list") == 0) {
        for (size_t i = 0; i < BUILT_IN_COUNT; i++)
            puts(built_in[i]->name);
    } else if (count >= 2 && count - 2 <= ALLOCATOR_LIMIT && strcmp(words[0], "time") == 0) {
        time_workload(words[1], words + 2, count - 2, repeats);
    } else if (count == 3 && strcmp(words[0], "count") == 0) {
        script played = script_make(words[1], 1);
        measure_instructions(&played, find_allocator(words[2]));
        script_free(&played);
    } else if (count == 4 && strcmp(words[0], "footprint") == 0) {
        script played = script_make_on_streams(words[1]);
        measure_footprint(&played, find_on_streams(words[2]), read_count(words[0], words[3]));
        script_free(&played);
    } else if (count >= 3 && count - 2 <= ALLOCATOR_LIMIT &&
               strcmp(words[0], "time-on-streams") == 0) {
        time_on_streams(words[1], words + 2, count - 2, repeats);
    } else if (count == 2 && strcmp(words[0], "threads") == 0) {
        measure_threads(words[1], repeats);
    } else if (count == 1 && strcmp(words[0], "streams") == 0) {
        measure_streams(repeats);
    } else if (count == 1 && strcmp(words[0], "copies") == 0) {
        measure_copies(repeats);
    } else if (count == 3 && strcmp(words[0], "sleep") == 0) {
        measure_sleep(words[1], read_count(words[0], words[2]), repeats);
    } else if (count == 1 && strcmp(words[0], "plans") == 0) {
        measure_plans(repeats);
    } else if (count == 1 && strcmp(words[0], "checker") == 0) {
        measure_checker(repeats);
    } else if (count == 4 && strcmp(words[0], "scale") == 0) {
        measure_scale(words[1], strtoul(words[2], NULL, 10), words[3]);
    } else if (count == 3 && strcmp(words[0], "waiters") == 0) {
        measure_waiters(words[1], strtoul(words[2], NULL, 10), repeats);
    } else {
        return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    int first = 1;
    size_t repeats = DEFAULT_REPEATS;
    if (argc > 2 && strcmp(argv[1], "--repeats") == 0) {
        repeats = read_count(argv[1], argv[2]);
        first = 3;
    }
    become_threaded();
    if (run_command(argv + first, (size_t)(argc - first), repeats))
        return 0;
    fputs(usage, stderr);
    return 2;
}
