/* The harness on CUDA's device 0. ci/hardware drives it on a card, bench/run on the stand-in. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "allocators.h"
#include "card.h"
#include "measure.h"
#include "measurements.h"
#include "support.h"

static const cuda_allocator *find_cuda_allocator(const char *name)
{
    static const cuda_allocator *const all[] = {&bench_own,         &bench_own_slabs,
                                                &bench_steady,      &bench_lent,
                                                &bench_cuda_malloc, &bench_cuda_malloc_async};
    for (size_t i = 0; i < sizeof all / sizeof all[0]; i++)
        if (strcmp(all[i]->calls.name, name) == 0)
            return all[i];
    die("no allocator is named %s", name);
}

static double read_seconds(const char *text)
{
    char *end;
    double seconds = strtod(text, &end);
    if (*end || !(seconds > 0 && seconds <= 3600))
        die("SECONDS is above 0 and at most 3600, not %s", text);
    return seconds;
}

static uint64_t read_bytes(const char *text)
{
    char *end;
    uint64_t bytes = strtoull(text, &end, 10);
    if (*end || bytes == 0 || bytes > UINT32_MAX)
        die("a block has 1 to %u bytes, not %s", UINT32_MAX, text);
    return bytes;
}

/* True for the second of the two words. */
static bool read_choice(const char *text, const char *first, const char *second)
{
    if (strcmp(text, first) != 0 && strcmp(text, second) != 0)
        die("expected %s or %s, not %s", first, second, text);
    return strcmp(text, second) == 0;
}

static void run_card(char **words)
{
    (void)words;
    card_describe();
}

static void run_trial(char **words)
{
    script played = script_make(words[0], 1);
    measure_trial(&played, find_cuda_allocator(words[1]), read_seconds(words[2]));
    script_free(&played);
}

static void run_count(char **words)
{
    script played = script_make(words[0], 1);
    measure_instructions(&played, &find_cuda_allocator(words[1])->calls);
    script_free(&played);
}

static void run_calls(char **words)
{
    script played = script_make(words[0], 1);
    measure_calls(&played, &find_cuda_allocator(words[1])->calls);
    script_free(&played);
}

static void run_fill(char **words)
{
    measure_fill(&find_cuda_allocator(words[0])->calls, read_bytes(words[1]), read_bytes(words[2]));
}

static void run_handles(char **words)
{
    measure_handles(read_bytes(words[0]), read_choice(words[1], "plain", "rdma"),
                    read_seconds(words[2]));
}

static void run_growth(char **words)
{
    measure_growth(stream_pool_open(words[0]), read_bytes(words[1]), read_seconds(words[2]));
}

static void run_peak(char **words)
{
    measure_peak(stream_pool_open(words[0]), read_choice(words[1], "idle", "busy"),
                 read_seconds(words[2]));
}

static script read_serving(const char *name)
{
    script played = script_make_on_streams(name);
    if (played.max_bytes)
        die("%s has growing buffers, which only tonnage-bench can play", name);
    return played;
}

static void run_sleep(char **words)
{
    bool has_slabs = read_choice(words[0], "tonnage", "tonnage-slabs");
    measure_model_sleep(has_slabs ? CARD_OPTIONS "pool.remap=off" : CARD_OPTIONS,
                        read_bytes(words[1]) << 20, read_choice(words[2], "discard", "keep"));
}

static void run_serve(char **words)
{
    script played = read_serving(words[0]);
    measure_serving(stream_pool_open(words[1]), &played, read_seconds(words[2]));
    script_free(&played);
}

static void run_steps(char **words)
{
    static const char *const kinds[] = {[STEP_ALLOCATE] = "allocate",
                                        [STEP_FREE] = "free",
                                        [STEP_CREATE_STREAM] = "create",
                                        [STEP_DESTROY_STREAM] = "destroy",
                                        [STEP_TAKE_NATIVE] = "native",
                                        [STEP_QUEUE_WORK] = "work",
                                        [STEP_SYNC] = "sync"};
    script played = read_serving(words[0]);
    for (const step *next = played.steps; next < played.steps + script_step_count(&played); next++)
        printf("%s %u %u %" PRIu64 "\n", kinds[next->kind], next->stream, next->slot, next->bytes);
    script_free(&played);
}

static void run_launches(char **words)
{
    measure_launches(words[0], read_bytes(words[1]), read_seconds(words[2]));
}

static void run_waits(char **words)
{
    (void)words;
    measure_waits();
}

static void run_rdma(char **words)
{
    (void)words;
    measure_rdma();
}

static const struct command {
    const char *name;
    int word_count;
    const char *words;
    const char *help;
    void (*run)(char **words);
} commands[] = {
    {"card", 0, "", "the toolkit, the driver and the card", run_card},
    {"trial", 3, "WORKLOAD ALLOCATOR SECONDS", "time and memory; the warm-up may take 4 x that",
     run_trial},
    {"count", 2, "WORKLOAD ALLOCATOR", "warm laps, for callgrind with --instr-atstart=no",
     run_count},
    {"calls", 2, "WORKLOAD ALLOCATOR", "calls and events that reach the stand-in", run_calls},
    {"fill", 3, "ALLOCATOR LEAST MOST", "such calls, to fill it with blocks of so many bytes",
     run_fill},
    {"handles", 3, "BYTES plain|rdma SECONDS", "a fill and release through the driver itself",
     run_handles},
    {"growth", 3, "POOL BYTES SECONDS", "a pool's first growth, and its trim", run_growth},
    {"peak", 3, "POOL idle|busy SECONDS", "the sync after a one-off peak", run_peak},
    {"serve", 3, "SERVING POOL SECONDS", "time and memory on many streams", run_serve},
    {"sleep", 3, "POOL MIB keep|discard", "an arena's pause and resume", run_sleep},
    {"steps", 1, "SERVING", "each step's kind, stream, slot and bytes", run_steps},
    {"launches", 3, "CUBIN BYTES SECONDS", "tonn_run beside a kernel built by nvcc", run_launches},
    {"waits", 0, "", "which calls wait for a busy stream", run_waits},
    {"rdma", 0, "", "which memory RDMA can use", run_rdma},
};

int main(int argc, char **argv)
{
    const struct command *end = commands + sizeof commands / sizeof commands[0];
    for (const struct command *each = commands; each < end; each++) {
        if (argc == 2 + each->word_count && strcmp(argv[1], each->name) == 0) {
            become_threaded();
            each->run(argv + 2);
            return 0;
        }
    }
    fputs("usage: tonnage-bench-cuda COMMAND\n", stderr);
    for (const struct command *each = commands; each < end; each++)
        fprintf(stderr, "  %-8s %-26s  %s\n", each->name, each->words, each->help);
    fputs("WORKLOAD is pair, churn, many or the path of a trace. ALLOCATOR is tonnage,\n"
          "tonnage-slabs, tonnage-steady, tonnage-lent, cudaMalloc or cudaMallocAsync.\n"
          "SERVING is a name such as serving:workers:medium:synced:1. POOL is tonnage,\n"
          "tonnage-slabs, cudaMallocAsync or cudaMallocAsync-default.\n"
          "The exit status is 77 if the card cannot give the figure.\n",
          stderr);
    return 2;
}
