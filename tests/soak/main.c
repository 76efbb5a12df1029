/* The soak test: rounds of random calls on many threads, with statistics and host memory checked
 * between rounds. */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "memory_watch.h"
#include "spy.h"
#include "steps.h"
#include "support/clock.h"
#include "support/heap_bytes.h"

static const char usage[] =
    "usage: tonnage-soak [FLAG]...\n"
    "  --calls N        of the library, half in each pool mode (default: 100000000)\n"
    "  --seed N         (default: 1)\n"
    "  --options TEXT   as for tonn_open, such as \"emu.check=on; record=soak.trace\"\n"
    "  --sabotage WHAT  data, budget, heap or resident: shows that check failing\n";

enum {
    MOST_ROUNDS = 40, /* of each half; the first quarter are its warm-up */
    LEAST_ROUNDS = 4,
    LEAST_ROUND_CALLS = 20000,
    /* Tables and spare streams take about this many calls to reach their full size, so a run with a
     * shorter warm-up gets more slack. The resident set gets twice the heap's slack. */
    SETTLING_CALLS = 1000000,
    SLACK_BYTES = 1 << 20,
    UNSETTLED_SLACK_BYTES = 8 << 20
};

/* The driver of one half of the run. */
typedef struct machine {
    const char *name;
    bool remaps;
    bool has_links; /* or else copies between devices are staged, and waits go through gates */
} machine;

static uint64_t call_goal = 100000000;
static uint64_t seed = 1;
static const char *overrides = "";
static const char *sabotage = "";

static mailbox the_mailbox = {.lock = PTHREAD_MUTEX_INITIALIZER};
static worker workers[THREADS];

_Noreturn static void refuse_usage(void)
{
    fputs(usage, stderr);
    exit(2);
}

static bool sabotages(const char *what)
{
    return strcmp(sabotage, what) == 0;
}

static uint64_t parse_number(const char *text)
{
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end)
        refuse_usage();
    return number;
}

static void parse_flags(int argc, char **argv)
{
    static const struct option flags[] = {{"calls", required_argument, NULL, 'n'},
                                          {"seed", required_argument, NULL, 's'},
                                          {"options", required_argument, NULL, 'o'},
                                          {"sabotage", required_argument, NULL, 'x'},
                                          {0}};
    for (int flag; (flag = getopt_long(argc, argv, "", flags, NULL)) != -1;) {
        if (flag == 'n')
            call_goal = parse_number(optarg);
        else if (flag == 's')
            seed = parse_number(optarg);
        else if (flag == 'o')
            overrides = optarg;
        else if (flag == 'x')
            sabotage = optarg;
        else
            refuse_usage();
    }
    if (optind != argc || !(sabotages("") || sabotages("data") || sabotages("budget") ||
                            sabotages("heap") || sabotages("resident")))
        refuse_usage();
}

static tonn_context *open_machine(const machine *chosen)
{
    spy.plugin = EMU_PLUGIN;
    spy.hides_peers = !chosen->has_links;
    spy.hidden_capabilities = chosen->has_links ? 0 : TONN_CAN_SHARE_EVENTS;
    for (size_t i = 0; i < DEVICES; i++)
        RELAXED_SET(spy.devices[i].peak_held_bytes, 0);
    char text[sizeof SPY_FOLDER + 256];
    snprintf(text, sizeof text,
             "environment=off; backend=spy; backend.path=%s; emu.check=off; emu.devices=%dx1GiB;"
             "budget=%d; pool.remap=%s",
             SPY_FOLDER, DEVICES, sabotages("budget") ? 4 * BUDGET_BYTES : BUDGET_BYTES,
             chosen->remaps ? "on" : "off");
    tonn_open_options options = {
        .struct_size = sizeof options, .options = text, .overrides = overrides};
    tonn_context *context;
    CHECK_OK(tonn_open_with(&options, &context));
    return context;
}

static void run_threads(uint64_t calls_each)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        workers[i].goal += calls_each;
        CHECK(pthread_create(&threads[i], NULL, worker_run, &workers[i]) == 0,
              "a thread would not start");
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* Emulation maps large pinned memory apart from the heap. */
static void misbehave_if_asked(tonn_context *context, size_t bytes)
{
    static void *volatile forgotten;
    if (sabotages("heap"))
        forgotten = checked_alloc(bytes);
    if (sabotages("resident")) {
        void *pinned;
        CHECK_OK(tonn_host_alloc(tonn_device_at(context, 0), bytes, &pinned));
        forgotten = memset(pinned, 1, bytes);
    }
    (void)forgotten;
    if (sabotages("budget"))
        CHECK_OK(tonn_device_reserve(tonn_device_at(context, 0), (size_t)2 * BUDGET_BYTES));
}

/* Call with no live buffers. The spy's peak covers every moment, and is independent of the
 * library. */
static void audit_device(tonn_device *device, const spy_device *counters)
{
    uint64_t peak = RELAXED_GET(counters->peak_held_bytes);
    CHECK(peak <= BUDGET_BYTES, "a device held %" PRIu64 " bytes, past its budget", peak);
    for (size_t i = 0; i < THREADS; i++) {
        tonn_budget_info named = {.struct_size = sizeof named};
        CHECK_OK(tonn_budget_describe(device, workers[i].budget, &named));
        CHECK_ORDER(named.peak_live_bytes, <=, NAMED_BUDGET_BYTES);
        CHECK_ORDER(named.live_bytes, ==, 0);
    }
    CHECK_OK(tonn_device_trim(device, 0));
    tonn_stats stats = {.struct_size = sizeof stats};
    CHECK_OK(tonn_device_stats(device, &stats));
    CHECK_ORDER(stats.live_bytes + stats.reserved_bytes + stats.charged_bytes, ==, 0);
    /* The pool's background thread may still be releasing memory that no longer counts as
     * reserved. */
    for (int64_t since_ms = now_ms(); RELAXED_GET(counters->held_bytes);)
        CHECK(keep_polling(since_ms), "the driver still holds memory after a trim");
}

static void report(const machine *chosen, const memory_watch *heap, const memory_watch *resident)
{
#define NAME(name) #name,
    static const char *const names[] = {SOAK_KINDS(NAME)};
    totals sum = {0};
    for (const worker *each = workers; each < workers + THREADS; each++) {
        for (size_t kind = 0; kind < KIND_COUNT; kind++)
            sum.calls[kind] += each->totals.calls[kind];
        sum.call_count += each->totals.call_count;
        sum.refusals += each->totals.refusals;
        sum.handovers += each->totals.handovers;
        sum.verified_bytes += each->totals.verified_bytes;
    }
    printf("%s: %" PRIu64 " calls, %" PRIu64 " refusals, %" PRIu64 " handovers, %" PRIu64
           " bytes compared\n",
           chosen->name, sum.call_count, sum.refusals, sum.handovers, (uint64_t)sum.verified_bytes);
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        printf("  %-24s%12" PRIu64 "\n", names[kind], sum.calls[kind]);
    printf("  most held on device 0: %" PRIu64 " of %d bytes\n",
           RELAXED_GET(spy.devices[0].peak_held_bytes), BUDGET_BYTES);
    printf("  most KiB, warming up and since: heap %zu and %zu, resident %zu and %zu\n",
           heap->warm_bytes >> 10, heap->later_bytes >> 10, resident->warm_bytes >> 10,
           resident->later_bytes >> 10);
    CHECK(sum.verified_bytes, "nothing was compared");
    CHECK(sum.refusals || sum.call_count < SETTLING_CALLS, "no budget was ever in the way");
}

static uint64_t round_count(uint64_t calls)
{
    uint64_t rounds = calls / LEAST_ROUND_CALLS;
    if (rounds < LEAST_ROUNDS)
        return LEAST_ROUNDS;
    return rounds < MOST_ROUNDS ? rounds : MOST_ROUNDS;
}

/* Memory is sampled with the pools trimmed, since emulated memory is part of the process's. */
static void soak(const machine *chosen, uint64_t calls, rng *random)
{
    tonn_context *context = open_machine(chosen);
    for (size_t i = 0; i < THREADS; i++) {
        workers[i] = (worker){.context = context,
                              .mailbox = &the_mailbox,
                              .random = {random_bits(random)},
                              .corrupts_data = sabotages("data")};
        worker_start(&workers[i], i);
    }
    size_t slack = calls / 4 < SETTLING_CALLS ? UNSETTLED_SLACK_BYTES : SLACK_BYTES;
    memory_watch heap = {.name = "the heap", .slack_bytes = slack};
    memory_watch resident = {.name = "the resident set", .slack_bytes = 2 * slack};
    uint64_t rounds = round_count(calls);
    for (uint64_t round = 0; round < rounds; round++) {
        run_threads(calls / rounds / THREADS + 1);
        misbehave_if_asked(context, slack);
        for (size_t i = 0; i < THREADS; i++)
            worker_clear(&workers[i]);
        for (size_t i = 0; i < DEVICES; i++)
            audit_device(tonn_device_at(context, i), &spy.devices[i]);
        size_t heap_sample = heap_bytes();
        size_t resident_sample = resident_bytes();
        printf("%s, round %" PRIu64 " of %" PRIu64 ": heap %zu KiB, resident %zu KiB, CPU %.0f s\n",
               chosen->name, round + 1, rounds, heap_sample >> 10, resident_sample >> 10,
               (double)clock() / CLOCKS_PER_SEC);
        memory_watch_add(&heap, heap_sample, round < rounds / 4);
        memory_watch_add(&resident, resident_sample, round < rounds / 4);
    }
    CHECK_OK(tonn_close(context));
    CHECK(!spy_leak(), "the driver still has %s after the close", spy_leak());
    report(chosen, &heap, &resident);
}

int main(int argc, char **argv)
{
    static const machine remapping = {"remapping", true, true};
    static const machine slabs = {"slabs", false, false};
    parse_flags(argc, argv);
    memory_watch_prepare();
    stop_set_seed(seed);
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (!resident_bytes() && sabotages("resident")) {
        puts("a sanitizer keeps freed memory resident: skipped");
        return 0;
    }
    rng random = {seed};
    soak(&remapping, call_goal / 2, &random);
    soak(&slabs, call_goal - call_goal / 2, &random);
    return 0;
}
