/* Fails the Nth host allocation or driver call of a workload, for every N. Each trial is a process
 * of its own, so that a crash or a hang does not end the sweep. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

enum {
    HANG_SECONDS = 30,
    FINDING_LIMIT = 10, /* in a series */
    /* The number of calls varies a little with timing, so a series ends only after this many trials
     * in a row have not reached their Nth call. */
    MISS_LIMIT = 3
};

static const char *const sources[] = {"host", "driver", "full", NULL};
static const char *const modes[] = {"slabs", "remap", NULL};
static const char *const spans[] = {"once", "until-reported", "permanent", NULL};

static int choose(const char *word, const char *const *choices)
{
    for (int i = 0; word && choices[i]; i++)
        if (strcmp(word, choices[i]) == 0)
            return i;
    fputs("usage: tonnage-sweep [--arenas] host|driver|full slabs|remap "
          "once|until-reported|permanent [N [CALL]]\n"
          "With N, and for a driver the name of its call, runs that trial alone and in this "
          "process.\n",
          stderr);
    exit(2);
}

_Noreturn static void run_trial(trial *run)
{
    (run->has_arenas ? workload_run_arenas : workload_run)(run);
    trial_end(run);
}

static bool passes(trial *run)
{
    pid_t child = fork();
    if (child == 0) {
        alarm(HANG_SECONDS);
        run_trial(run);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child) {
        perror("cannot run a trial");
        exit(1);
    }
    if (WIFSIGNALED(status))
        fprintf(stderr, "%s: %s\n", run->totals->call,
                WTERMSIG(status) == SIGALRM ? "it hung" : strsignal(WTERMSIG(status)));
    if (status != 0)
        fprintf(stderr, "  FAILED: tonnage-sweep %s%s %s %s %" PRIu64 " %s\n",
                run->has_arenas ? "--arenas " : "", sources[run->source], modes[run->remap],
                spans[run->span], run->nth,
                run->source == TRIAL_HOST ? "" : spy_call_name(run->call));
    return status == 0;
}

/* Tries N = 1, 2, ... until the workload ends first. Returns how many trials went wrong. */
static size_t sweep_series(trial *run)
{
    size_t findings = 0;
    run->nth = 0;
    for (size_t misses = 0; misses < MISS_LIMIT && findings < FINDING_LIMIT;) {
        uint64_t fired = run->totals->fired;
        run->nth++;
        if (passes(run))
            misses = run->totals->fired == fired ? misses + 1 : 0;
        else
            findings++;
    }
    return findings;
}

/* Each kind of call has its own series. In a single series, timing could make it miss rare
 * kinds. */
static size_t sweep_driver(trial *run)
{
    size_t findings = 0;
    spy_call end = run->remap ? (spy_call)SPY_FALLIBLE_COUNT : SPY_range_reserve;
    for (run->call = 0; run->call < end; run->call++) {
        if (trial_is_staged(run) && run->call >= SPY_peer_describe && run->call <= SPY_peer_disable)
            continue;
        if (run->has_arenas && !workload_arenas_reach(run, run->call))
            continue;
        uint64_t fired = run->totals->fired;
        size_t found = sweep_series(run);
        if (!found && run->totals->fired == fired) {
            fprintf(stderr, "FAILED: the workload never reached %s\n", spy_call_name(run->call));
            found = 1;
        }
        findings += found;
    }
    return findings;
}

static bool sweep(trial *run)
{
    size_t findings = run->source == TRIAL_HOST ? sweep_series(run) : sweep_driver(run);
    const trial_totals *totals = run->totals;
    printf("%" PRIu64 " failures were reported, %" PRIu64 " absorbed, and %zu went wrong\n",
           totals->reported, totals->fired - totals->reported, findings);
    return findings == 0 && totals->reported > 0;
}

static spy_call call_named(const char *name)
{
    const char *names[SPY_FALLIBLE_COUNT + 1] = {0};
    for (spy_call call = 0; call < (spy_call)SPY_FALLIBLE_COUNT; call++)
        names[call] = spy_call_name(call);
    return (spy_call)choose(name, names);
}

int main(int argc, char **argv)
{
    trial run = {.has_arenas = argc > 1 && strcmp(argv[1], "--arenas") == 0};
    argc -= run.has_arenas;
    argv += run.has_arenas;
    run.source = (trial_source)choose(argc >= 4 && argc <= 6 ? argv[1] : NULL, sources);
    run.remap = choose(argv[2], modes);
    run.span = (trial_span)choose(argv[3], spans);
    run.totals =
        mmap(NULL, sizeof *run.totals, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (run.totals == MAP_FAILED) {
        perror("cannot share the totals");
        return 1;
    }
    spy.plugin = WRAPPED_EMU_PLUGIN;
    if (argc > 4) {
        if (run.source != TRIAL_HOST)
            run.call = call_named(argv[5]);
        run.nth = strtoull(argv[4], NULL, 10);
        run_trial(&run);
    }
    return sweep(&run) ? 0 : 1;
}
