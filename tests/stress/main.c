/* Runs the stress model as the command line says, over the spy. */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "counters.h"
#include "spy.h"
#include "stress/stop.h"

static const char usage[] =
    "usage: tonnage-stress [FLAG]...\n"
    "  --options TEXT   as for tonn_open; the backend is \"spy\" unless they say otherwise\n"
    "  --plugin PATH    the plugin that the spy wraps (default: emu)\n"
    "  --hide MASK      TONN_CAN_* bits that the spy denies\n"
    "  --staged         the spy hides peer access\n"
    "  --handles        the plugin's memory has handles that are not its addresses\n"
    "  --seed N         (default: 1)\n"
    "  --steps N        over all threads (default: 20000)\n"
    "  --threads N      (default: 1)\n"
    "  --largest KIB    the largest request (default: 6144)\n"
    "  --tight          memory is short: require refusals and memory taken back.\n"
    "                   Without it, any refusal is a failure.\n"
    "  --bounded        serve requests too, and keep reserved bytes near those live or pending.\n"
    "                   It needs room, and a --largest of 16384 or so.\n"
    "  --bystander      stall other streams, which nothing may wait for. It needs room.\n"
    "  --decays         pool.decay is a few milliseconds: pause for it, and require it\n"
    "  --arenas         pause, offer and resume arenas too, and resize buffers.\n"
    "                   It goes with neither --bounded nor --bystander.\n"
    "TONNAGE_STRESS_SEED (a number, or random) and TONNAGE_STRESS_STEPS win over the flags, so "
    "that\n"
    "ctest can run its cases for longer.\n";

enum {
    LEAST_BOUNDED_BYTES = 256 << 20
};

static const char *overrides = "";
static stress_plan plan = {.seed = 1,
                           .steps = 20000,
                           .thread_count = 1,
                           .largest_bytes = 6 << 20,
                           .counters = &spy_counters};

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
        {"staged", no_argument, NULL, 'g'},
        {"seed", required_argument, NULL, 's'},
        {"steps", required_argument, NULL, 'n'},
        {"threads", required_argument, NULL, 't'},
        {"largest", required_argument, NULL, 'l'},
        {"tight", no_argument, NULL, 'r'},
        {"bounded", no_argument, NULL, 'b'},
        {"bystander", no_argument, NULL, 'y'},
        {"decays", no_argument, NULL, 'd'},
        {"arenas", no_argument, NULL, 'a'},
        {"handles", no_argument, NULL, 'k'},
        {0},
    };
    spy.plugin = EMU_PLUGIN;
    for (int flag; (flag = getopt_long(argc, argv, "", flags, NULL)) != -1;) {
        switch (flag) {
        case 'o':
            overrides = optarg;
            break;
        case 'p':
            spy.plugin = optarg;
            break;
        case 'h':
            spy.hidden_capabilities = (uint32_t)number_within(optarg, 0, UINT32_MAX);
            break;
        case 'g':
            spy.hides_peers = true;
            break;
        case 's':
            plan.seed = number_within(optarg, 0, UINT64_MAX);
            break;
        case 'n':
            plan.steps = number_within(optarg, 1, UINT32_MAX);
            break;
        case 't':
            plan.thread_count = number_within(optarg, 1, STRESS_MOST_THREADS);
            break;
        case 'l':
            plan.largest_bytes = number_within(optarg, 1, 1 << 20) << 10;
            break;
        case 'r':
            plan.may_refuse = true;
            break;
        case 'b':
            plan.bounds_footprint = true;
            break;
        case 'y':
            plan.has_bystander = true;
            break;
        case 'd':
            plan.decays = true;
            break;
        case 'k':
            plan.has_handles = true;
            break;
        case 'a':
            plan.has_arenas = true;
            break;
        default:
            refuse_usage();
        }
    }
    if (optind != argc ||
        ((plan.may_refuse || plan.has_arenas) && (plan.has_bystander || plan.bounds_footprint)))
        refuse_usage();
}

static void read_environment(void)
{
    const char *seed = getenv("TONNAGE_STRESS_SEED");
    const char *steps = getenv("TONNAGE_STRESS_STEPS");
    if (seed && strcmp(seed, "random") == 0)
        CHECK(getentropy(&plan.seed, sizeof plan.seed) == 0, "there is no random seed to be had");
    else if (seed)
        plan.seed = number_within(seed, 0, UINT64_MAX);
    if (steps)
        plan.steps = number_within(steps, 1, UINT32_MAX);
}

static void check_totals(const stress_totals *sum, const tonn_device_info *first, bool is_spied)
{
    printf("%" PRIu64 " allocations (%" PRIu64 " unmapped pages, %" PRIu64
           " released memory, %" PRIu64 " waited), %" PRIu64 " refusals, %" PRIu64
           " handovers, %" PRIu64 " reads verified\n",
           sum->allocations, sum->slow_paths.unmaps, sum->slow_paths.releases,
           sum->slow_paths.waits, sum->refusals, sum->handovers, sum->verified_reads);
    printf("%" PRIu64 " managed buffers, %" PRIu64 " calls on destroyed streams (%" PRIu64
           " lost a race)\n",
           sum->managed_allocations, sum->stale_calls, sum->raced_calls);
    if (plan.bounds_footprint)
        printf("%" PRIu64 " MiB live or pending, and %" PRIu64 "%% of the bound reserved\n",
               sum->peak_demand_bytes >> 20, sum->footprint_percent);
    if (plan.has_arenas)
        printf("%" PRIu64 " pauses, %" PRIu64 " yields, %" PRIu64 " resumes, %" PRIu64 " resizes\n",
               sum->pauses, sum->yields, sum->resumes, sum->resizes);
    fflush(stdout);
    CHECK(!plan.has_arenas || (sum->pauses && sum->resumes && sum->resizes),
          "no arena was paused and resumed, or no buffer was resized");
    CHECK(plan.may_refuse || sum->yields == 0, "an arena yielded, though there was room");
    CHECK(sum->stale_calls > 0, "no call met a destroyed stream");
    CHECK(sum->managed_allocations > 0 || !(first->capabilities & TONN_CAN_MANAGE),
          "no managed buffer was allocated");
    CHECK(!plan.bounds_footprint || sum->peak_demand_bytes >= LEAST_BOUNDED_BYTES,
          "the run was too small for the bound on its footprint to mean much");
    if (!plan.may_refuse)
        return;
    CHECK(sum->refusals > 0, "the run was meant to be tight, but nothing was refused");
    CHECK(!plan.has_arenas || first->unified_memory || sum->yields > 0,
          "the run was meant to be tight, but no arena yielded");
    if (is_spied)
        CHECK(first->page_bytes ? sum->slow_paths.unmaps > 0 : sum->slow_paths.releases > 0,
              "the run was meant to be tight, but no allocation took memory back");
}

int main(int argc, char **argv)
{
    parse_flags(argc, argv);
    read_environment();
    stop_set_seed(plan.seed);
    printf("--seed %" PRIu64 "\n",
           plan.seed); /* printed first, since a sanitizer's report lacks it */
    fflush(stdout);

    tonn_open_options options = {.struct_size = sizeof options,
                                 .options = "environment=off;backend=spy;backend.path=" SPY_FOLDER,
                                 .overrides = overrides};
    tonn_context *context;
    CHECK_OK(tonn_open_with(&options, &context));
    tonn_device_info first = {.struct_size = sizeof first};
    CHECK_OK(tonn_device_describe(tonn_device_at(context, 0), &first));
    bool is_spied = strcmp(first.backend, spy_counters.backend) == 0;

    stress_totals sum = stress_run(context, &plan);
    CHECK(!spy_leak(), "the driver still has %s after the close", spy_leak());
    check_totals(&sum, &first, is_spied);
    return 0;
}
