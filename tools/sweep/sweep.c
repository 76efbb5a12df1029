/* tonnage sweep: the user's test command, once clean and then once with each allocation refused. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "../output.h"
#include "launch.h"
#include "report.h"
#include "variables.h"

enum {
    MOST_FULL_REPORTS = 10, /* one bug in a loop fails many runs alike */
    MOST_DIGITS = 12
};

typedef struct sweep {
    const request *asked;
    launcher runs;
    variables set;
    standard expected;
    findings *found; /* of the latest run */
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
    uint64_t number = digits && digits <= MOST_DIGITS ? strtoull(*text, NULL, 10) : 0;
    *text += digits;
    return number;
}

static exit_code read_range(const char *text, uint64_t *first, uint64_t *last)
{
    const char *rest = text ? text : "1-";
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
    variables_refuse(&job->set, job->runs.folder, allocation);
    return launcher_run(&job->runs, job->asked->command, job->asked->timeout_s, job->found);
}

/* Returns the latest run's JSON, or else prints it if it is a failure. */
static json_t *tell(sweep *job, bool is_failure)
{
    char *line = variables_repeat_line(&job->set, job->asked->command, job->found->allocation);
    json_t *told = job->asked->json ? or_exit(run_json(job->found, &job->expected, line)) : NULL;
    if (!told && is_failure) {
        progress_clear(&job->runs.line);
        run_print(job->found, &job->expected, job->failed <= MOST_FULL_REPORTS ? line : NULL);
    }
    free(line);
    return told;
}

static exit_code run_clean(sweep *job)
{
    snprintf(job->runs.activity, sizeof job->runs.activity, "the clean run");
    exit_code code = run(job, 0);
    if (code != EXIT_OK)
        return code;
    job->allocation_count = job->found->allocation_count;
    job->expected = (standard){job->found->leaks.count, job->asked->timeout_s, true};
    bool has_failed = run_has_failed(job->found, &job->expected);
    job->clean = tell(job, has_failed || !job->allocation_count);
    job->expected.needs_success = job->asked->require_success;
    if (!has_failed && job->allocation_count)
        return EXIT_OK;
    progress_clear(&job->runs.line);
    if (has_failed)
        put_message("the clean run failed, so nothing was swept");
    else
        put_message("no allocation was counted, so nothing was swept. The command must allocate "
                    "device buffers through tonnage and heed TONNAGE_OPTIONS, which "
                    "environment=off or a cleared environment prevents");
    if (job->set.trouble)
        put_message("the options may be why: %s", job->set.trouble);
    return EXIT_CHECK_FAILED;
}

static exit_code run_refused(sweep *job, uint64_t allocation)
{
    exit_code code = run(job, allocation);
    if (code != EXIT_OK)
        return code;
    if (run_has_failed(job->found, &job->expected)) {
        job->failed++;
        json_t *told = tell(job, true);
        if (told)
            job->failures = or_exit(with_item(job->failures, told));
    } else if (job->found->allocation_count < allocation) {
        job->unreached++;
    } else {
        job->passed++;
    }
    return EXIT_OK;
}

static exit_code run_range(sweep *job)
{
    if (job->first > job->allocation_count) {
        progress_clear(&job->runs.line);
        return complain("--range starts at %" PRIu64
                        ", but the command's last allocation is %" PRIu64,
                        job->first, job->allocation_count);
    }
    uint64_t last = job->last < job->allocation_count ? job->last : job->allocation_count;
    uint64_t span = last - job->first;
    uint64_t most = job->asked->most_runs;
    uint64_t steps = most && most <= span ? most - 1 : span;
    for (uint64_t step = 0; step <= steps; step++) {
        uint64_t allocation = job->first + (steps == span || !step ? step : step * span / steps);
        snprintf(job->runs.activity, sizeof job->runs.activity,
                 "run %" PRIu64 " of %" PRIu64 "; %" PRIu64 " failed", step + 1, steps + 1,
                 job->failed);
        exit_code code = run_refused(job, allocation);
        if (code != EXIT_OK)
            return code;
    }
    progress_clear(&job->runs.line);
    if (job->unreached)
        put_message("%" PRIu64 " run%s ended before the allocation to refuse: the command does not "
                    "allocate the same each time",
                    job->unreached, job->unreached == 1 ? "" : "s");
    if (!job->asked->json)
        printf("Swept %" PRIu64 " of %" PRIu64 " allocation%s: %" PRIu64 " passed, %" PRIu64
               " failed.\n",
               job->passed + job->failed, job->allocation_count,
               job->allocation_count == 1 ? "" : "s", job->passed, job->failed);
    return job->failed || !job->passed ? EXIT_CHECK_FAILED : EXIT_OK;
}

static exit_code put_summary(const sweep *job)
{
    json_t *summary = with_fields(
        json_object(), (field[]){{"allocation_count", figure_if(true, job->allocation_count)},
                                 {"passed", figure_if(true, job->passed)},
                                 {"failed", figure_if(true, job->failed)},
                                 {"unreached", figure_if(true, job->unreached)},
                                 {"clean", json_incref(job->clean)},
                                 {"failures", json_incref(job->failures)},
                                 {NULL, NULL}});
    exit_code code = put_json(or_exit(summary));
    json_decref(summary);
    return code;
}

exit_code answer_sweep(const request *asked)
{
    sweep job = {.asked = asked};
    if (read_range(asked->range, &job.first, &job.last) != EXIT_OK)
        return EXIT_TROUBLE;
    job.found = or_exit(malloc(sizeof *job.found));
    job.failures = or_exit(json_array());
    exit_code code = launcher_open(&job.runs);
    if (code == EXIT_OK) {
        job.set = variables_prepare(asked, job.runs.folder);
        code = run_clean(&job);
    }
    if (code == EXIT_OK)
        code = run_range(&job);
    launcher_close(&job.runs);
    if (code != EXIT_TROUBLE && asked->json && put_summary(&job) != EXIT_OK)
        code = EXIT_TROUBLE;
    json_decref(job.clean);
    json_decref(job.failures);
    variables_free(&job.set);
    free(job.found);
    return code;
}
