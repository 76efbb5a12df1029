/* A seeded, model-based test of the pool through the public API. A seed fixes each thread's
 * choices; how far the streams have got when it makes them is up to the scheduler. */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "check.h"
#include "worker.h"

enum {
    ROUND_COUNT = 8 /* between rounds all threads are still, and statistics are exact */
};

static const char usage[] =
    "usage: tonnage-stress [FLAG]...\n"
    "  --options TEXT   as for tonn_open; the backend is \"spy\" unless they say otherwise\n"
    "  --plugin PATH    the plugin that the spy wraps (default: emu)\n"
    "  --hide MASK      TONN_CAN_* bits that the spy denies\n"
    "  --seed N         (default: 1)\n"
    "  --steps N        over all threads (default: 20000)\n"
    "  --threads N      (default: 1)\n"
    "  --largest KIB    the largest request (default: 6144)\n"
    "  --tight          memory is short: require refusals and memory taken back.\n"
    "                   Without it, any refusal is a failure.\n"
    "TONNAGE_STRESS_SEED (a number, or random) and TONNAGE_STRESS_STEPS win over the flags, so "
    "that\n"
    "ctest can run its cases for longer.\n";

typedef struct settings {
    const char *options;
    uint64_t seed;
    size_t steps;
} settings;

static world shared = {
    .thread_count = 1, .largest_bytes = 6 << 20, .mailbox_lock = PTHREAD_MUTEX_INITIALIZER};
static worker workers[THREAD_LIMIT];
static settings run = {.options = "", .seed = 1, .steps = 20000};

_Noreturn static void refuse_usage(void)
{
    fputs(usage, stderr);
    exit(2);
}

static uint64_t number_within(const char *text, uint64_t least, uint64_t most)
{
    char *end;
    uint64_t number = strtoull(text, &end, 0);
    if (end == text || *end || number < least || number > most)
        refuse_usage();
    return number;
}

static void parse_flags(int argc, char **argv)
{
    static const struct option flags[] = {
        {"options", required_argument, NULL, 'o'},
        {"plugin", required_argument, NULL, 'p'},
        {"hide", required_argument, NULL, 'h'},
        {"seed", required_argument, NULL, 's'},
        {"steps", required_argument, NULL, 'n'},
        {"threads", required_argument, NULL, 't'},
        {"largest", required_argument, NULL, 'l'},
        {"tight", no_argument, NULL, 'r'},
        {0},
    };
    spy.plugin = EMU_PLUGIN;
    for (int flag; (flag = getopt_long(argc, argv, "", flags, NULL)) != -1;) {
        switch (flag) {
        case 'o':
            run.options = optarg;
            break;
        case 'p':
            spy.plugin = optarg;
            break;
        case 'h':
            spy.hidden_capabilities = (uint32_t)number_within(optarg, 0, UINT32_MAX);
            break;
        case 's':
            run.seed = number_within(optarg, 0, UINT64_MAX);
            break;
        case 'n':
            run.steps = number_within(optarg, 1, UINT32_MAX);
            break;
        case 't':
            shared.thread_count = number_within(optarg, 1, THREAD_LIMIT);
            break;
        case 'l':
            shared.largest_bytes = number_within(optarg, 1, 1 << 20) << 10;
            break;
        case 'r':
            shared.may_refuse = true;
            break;
        default:
            refuse_usage();
        }
    }
    if (optind != argc)
        refuse_usage();
}

static void read_environment(void)
{
    const char *seed = getenv("TONNAGE_STRESS_SEED");
    const char *steps = getenv("TONNAGE_STRESS_STEPS");
    if (seed && strcmp(seed, "random") == 0)
        CHECK(getentropy(&run.seed, sizeof run.seed) == 0, "there is no random seed to be had");
    else if (seed)
        run.seed = number_within(seed, 0, UINT64_MAX);
    if (steps)
        run.steps = number_within(steps, 1, UINT32_MAX);
}

static void open_world(void)
{
    tonn_open_options options = {.struct_size = sizeof options,
                                 .options = "environment=off;backend=spy;backend.path=" SPY_FOLDER,
                                 .overrides = run.options};
    CHECK_OK(tonn_open_with(&options, &shared.context));
    size_t count = tonn_device_count(shared.context);
    CHECK(count > 0, "there is no device");
    shared.device_count = count < DEVICE_LIMIT ? count : DEVICE_LIMIT;
    for (size_t i = 0; i < shared.device_count; i++)
        model_init(&shared.devices[i], tonn_device_at(shared.context, i));
}

static void check_every_device(void)
{
    for (size_t i = 0; i < shared.device_count; i++)
        model_check_stats(&shared.devices[i], shared.thread_count == 1);
}

static void *walk(void *argument)
{
    worker *self = argument;
    if (self->step == 0) /* here, so that threads race to open each device */
        worker_start(self, &shared, random_bits(&self->random));
    for (size_t left = run.steps / shared.thread_count / ROUND_COUNT + 1; left > 0; left--) {
        worker_step(self);
        if (is_alone(self))
            check_every_device();
    }
    return NULL;
}

static void run_round(void)
{
    pthread_t threads[THREAD_LIMIT];
    size_t count = shared.thread_count;
    for (size_t i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, walk, &workers[i]) == 0, "no thread");
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    check_every_device();
    for (size_t i = 0; i < shared.device_count; i++)
        model_reset_peaks(&shared.devices[i]);
}

static void close_world(void)
{
    for (size_t i = 0; i < shared.thread_count; i++)
        worker_finish(&workers[i]);
    for (size_t i = 0; i < shared.device_count; i++) {
        CHECK_OK(tonn_device_trim(shared.devices[i].device, 0));
        tonn_stats stats = model_check_limits(&shared.devices[i]);
        CHECK_ORDER(stats.reserved_bytes, ==, 0);
        CHECK_ORDER(stats.host_reserved_bytes, ==, 0);
    }
    check_every_device();
    CHECK_OK(tonn_close(shared.context));
    CHECK_ORDER(RELAXED_GET(shared.finished_checks), ==, RELAXED_GET(shared.queued_checks));
    CHECK(!spy_leak(), "the driver still has %s after the close", spy_leak());
}

static void check_tally(void)
{
    tally sum = {0};
    for (size_t i = 0; i < shared.thread_count; i++) {
        sum.allocations += workers[i].tally.allocations;
        sum.refusals += workers[i].tally.refusals;
        sum.unmaps += workers[i].tally.unmaps;
        sum.releases += workers[i].tally.releases;
        sum.waits += workers[i].tally.waits;
        sum.handovers += workers[i].tally.handovers;
    }
    printf("%" PRIu64 " allocations (%" PRIu64 " unmapped pages, %" PRIu64
           " released memory, %" PRIu64 " waited), %" PRIu64 " refusals, %" PRIu64
           " handovers, %" PRIu64 " reads verified\n",
           sum.allocations, sum.unmaps, sum.releases, sum.waits, sum.refusals, sum.handovers,
           RELAXED_GET(shared.finished_checks));
    fflush(stdout);
    if (!shared.may_refuse)
        return;
    CHECK(sum.refusals > 0, "the run was meant to be tight, but nothing was refused");
    if (shared.devices[0].driver)
        CHECK(shared.devices[0].info.page_bytes ? sum.unmaps > 0 : sum.releases > 0,
              "the run was meant to be tight, but no allocation took memory back");
}

int main(int argc, char **argv)
{
    parse_flags(argc, argv);
    read_environment();
    check_set_seed(run.seed);
    printf("--seed %" PRIu64 "\n", run.seed); /* first, since a sanitizer's report will not say */
    fflush(stdout);

    open_world();
    rng seeds = {run.seed};
    for (size_t i = 0; i < shared.thread_count; i++)
        workers[i].random.state = random_bits(&seeds);
    for (size_t round = 0; round < ROUND_COUNT; round++)
        run_round();
    close_world();
    check_tally();
    return 0;
}
