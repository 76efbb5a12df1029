/* tonnage sweep: runs the user's command once clean, then once with each allocation refused. */
#include "sweep.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/progress.h"

enum {
    MAX_FULL_REPORTS = 10, /* one bug in a loop fails many runs alike */
    MAX_DIGITS = 12
};

typedef struct sweep_request {
    const char *range;
    uint32_t max_runs; /* 0 for no limit */
    uint32_t timeout_s;
    bool require_success;
} sweep_request;

static sweep_request request = {.range = "1-", .timeout_s = 60};

static const flag flags[] = {
    {"range", "A-B", "only these allocations, counted from 1: 7, 10-20 or 100-",
     .text = &request.range},
    {"most", "N", "at most N of them, evenly spread", .count = &request.max_runs},
    {"timeout", "SECONDS", "how long a run may take before it counts as hung (default 60)",
     .count = &request.timeout_s},
    {"require-success", "", "a run also fails if its exit status is not 0",
     .is_set = &request.require_success},
    {0},
};

typedef struct sweep {
    const arguments *args;
    launcher runs;
    environment set;
    criteria expected;
    run_log *found; /* of the latest run */
    uint64_t first;
    uint64_t last;
    uint64_t allocation_count; /* of the clean run */
    uint64_t passed;
    uint64_t failed;
    uint64_t unreached;
    json_t *clean;
    json_t *failures;
} sweep;

/* 0 if `text` starts with no number, or too long a one. */
static uint64_t take_number(const char **text)
{
    size_t digits = strspn(*text, "0123456789");
    uint64_t number = digits && digits <= MAX_DIGITS ? strtoull(*text, NULL, 10) : 0;
    *text += digits;
    return number;
}

static exit_code read_range(const char *text, uint64_t *first, uint64_t *last)
{
    const char *rest = text;
    *last = *first = take_number(&rest);
    if (*rest == '-')
        *last = *++rest ? take_number(&rest) : UINT64_MAX;
    return *first && *first <= *last && !*rest
               ? EXIT_OK
               : complain("--range takes allocations counted from 1, such as 7, 10-20 or 100-, "
                          "not \"%s\"",
                          text);
}

static exit_code run(sweep *job, uint64_t allocation)
{
    memset(job->found, 0, sizeof *job->found);
    job->found->allocation = allocation;
    environment_set_fault(&job->set, job->runs.folder, allocation);
    return launcher_run(&job->runs, job->args->command, request.timeout_s, job->found);
}

/* With --json, returns the latest run as JSON. Otherwise prints it if it is a failure. */
static json_t *report_run(sweep *job, bool is_failure)
{
    char *line = repeat_command(&job->set, job->args->command, job->found->allocation);
    json_t *entry = job->args->json ? run_json(job->found, &job->expected, line) : NULL;
    if (!entry && is_failure) {
        progress_clear();
        run_print(job->found, &job->expected, job->failed <= MAX_FULL_REPORTS ? line : NULL);
    }
    free(line);
    return entry;
}

static exit_code run_clean(sweep *job)
{
    job->runs.activity = short_format("the clean run");
    exit_code code = run(job, 0);
    if (code != EXIT_OK)
        return code;
    job->allocation_count = job->found->allocation_count;
    job->set.needs_layer = job->found->called_opencl;
    job->expected = (criteria){job->found->leaks.count, request.timeout_s, true};
    bool has_failed = run_failures(job->found, &job->expected);
    job->clean = report_run(job, has_failed || !job->allocation_count);
    job->expected.needs_success = request.require_success;
    if (!has_failed && job->allocation_count)
        return EXIT_OK;
    if (has_failed)
        put_message("the clean run failed, so nothing was swept");
    else
        put_message("no allocation was counted, so nothing was swept. The command must allocate "
                    "device buffers through tonnage or OpenCL, and heed TONNAGE_OPTIONS, which "
                    "environment=off or a cleared environment prevents");
    if (job->set.error)
        put_message("the options may be why: %s", job->set.error);
    return EXIT_CHECK_FAILED;
}

static exit_code run_refused(sweep *job, uint64_t allocation)
{
    exit_code code = run(job, allocation);
    if (code != EXIT_OK)
        return code;
    if (run_failures(job->found, &job->expected)) {
        job->failed++;
        json_t *entry = report_run(job, true);
        if (entry)
            add_item(job->failures, entry);
    } else if (job->found->allocation_count < allocation) {
        job->unreached++;
    } else {
        job->passed++;
    }
    return EXIT_OK;
}

static exit_code run_range(sweep *job)
{
    if (job->first > job->allocation_count)
        return complain("--range starts at %" PRIu64
                        ", but the command's last allocation is %" PRIu64,
                        job->first, job->allocation_count);
    uint64_t last = job->last < job->allocation_count ? job->last : job->allocation_count;
    uint64_t span = last - job->first;
    uint64_t most = request.max_runs;
    uint64_t steps = most && most <= span ? most - 1 : span;
    for (uint64_t step = 0; step <= steps; step++) {
        uint64_t allocation = job->first + (steps == span || !step ? step : step * span / steps);
        job->runs.activity = short_format("run %" PRIu64 " of %" PRIu64 "; %" PRIu64 " failed",
                                          step + 1, steps + 1, job->failed);
        exit_code code = run_refused(job, allocation);
        if (code != EXIT_OK)
            return code;
    }
    progress_clear();
    if (job->unreached)
        put_message("%" PRIu64 " run%s ended before the allocation to refuse: the command does not "
                    "allocate the same each time",
                    job->unreached, plural(job->unreached));
    if (!job->args->json)
        printf("Swept %" PRIu64 " of %" PRIu64 " allocation%s: %" PRIu64 " passed, %" PRIu64
               " failed.\n",
               job->passed + job->failed, job->allocation_count, plural(job->allocation_count),
               job->passed, job->failed);
    return job->failed || !job->passed ? EXIT_CHECK_FAILED : EXIT_OK;
}

static exit_code run_sweep(const arguments *args)
{
    sweep job = {.args = args};
    if (read_range(request.range, &job.first, &job.last) != EXIT_OK)
        return EXIT_ERROR;
    job.found = or_exit(malloc(sizeof *job.found));
    job.failures = or_exit(json_array());
    exit_code code = launcher_open(&job.runs);
    if (code == EXIT_OK) {
        job.set = environment_prepare(args->overrides, job.runs.folder);
        code = run_clean(&job);
    }
    if (code == EXIT_OK)
        code = run_range(&job);
    launcher_close(&job.runs);
    if (code != EXIT_ERROR && args->json)
        put_json(OBJECT({
            {"allocation_count", NUMBER(job.allocation_count)},
            {"passed", NUMBER(job.passed)},
            {"failed", NUMBER(job.failed)},
            {"unreached", NUMBER(job.unreached)},
            {"clean", json_incref(job.clean)},
            {"failures", json_incref(job.failures)},
        }));
    json_decref(job.clean);
    json_decref(job.failures);
    free(job.set.options);
    free(job.set.error);
    free(job.found);
    return code;
}

const subcommand sweep_subcommand = {
    .name = "sweep",
    .usage = "[FLAGS] -- COMMAND ARGUMENT...",
    .summary = "run a test once with each of its allocations refused",
    .help =
        "Runs a command once clean, then once with each allocation refused, on emulation\n"
        "unless a backend is named. A run fails if it crashes, hangs, leaks, has a race or\n"
        "gets a sanitizer's report. An unmodified OpenCL program works too, as in tonnage run.\n",
    .examples = "    tonnage sweep -- ./my_test\n"
                "    tonnage sweep --most 100 --require-success -- ctest\n",
    .takes_command = true,
    .flags = flags,
    .run = run_sweep,
};
