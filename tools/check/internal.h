/* The parts of tonnage check that run in the command's own process. */
#ifndef CHECK_INTERNAL_H
#define CHECK_INTERNAL_H

#include "channel.h"
#include "common/context.h"
#include "common/output.h"
#include "support/case.h"

/* report.c */
typedef struct totals {
    size_t passed;
    size_t failed;
    size_t skipped;
} totals;

typedef struct check_report {
    table tables[TABLE_COUNT];
    totals sum;
} check_report;

/* Where a case ran. A member that does not apply is NULL. */
typedef struct location {
    const char *device;
    const char *peer;
    const char *pool;
    const char *driver;
} location;

check_report report_create(void);
void report_free(check_report *report);
/* `output` is what the failed process printed. */
void report_failure(check_report *report, const char *name, location where, const char *message,
                    const char *output);
void report_skip(check_report *report, const char *reason);
void report_print(check_report *report, bool as_json);

/* jobs.c. A run is the cases of one device, or of one ordered pair, in one pool mode. */
typedef struct run {
    size_t device; /* a row of the table of devices */
    size_t peer;   /* equal to `device` unless the run is of a pair */
    bool remaps;
    totals sum;
} run;

/* The runs that have the same devices, and so can share a process. There is at least one. */
typedef struct job {
    run runs[4];
    size_t run_count;
    bool is_started;
} job;

typedef struct job_list {
    check_report *report;
    const char *patterns;
    job *jobs; /* from malloc; those of a single device come first */
    size_t job_count;
    size_t case_count; /* over all runs */
} job_list;

/* The report must list at least one device. */
job_list jobs_create(check_report *report, const char *patterns);
/* The first case from `entry` on that is of the given kind and matches a pattern, or NULL. */
const test_case *next_case(const test_case *entry, const char *patterns, bool needs_pair);
size_t count_cases(const char *patterns, bool needs_pair);
/* The options that a worker opens its context with, from malloc. */
char *run_options(const job_list *list, const run *wanted);
location run_location(const job_list *list, const run *wanted);

/* target.c. The command that a worker is executing, and a context that keeps the drivers' own alive
 * from case to case: CUDA takes 0.3 s to make one. */
extern packet worker_command;
extern tonn_context *worker_context;

/* runner.c. Runs the jobs in workers, and counts each case in its run and in the report. */
void jobs_run(job_list *list, uint32_t timeout_s);

#endif
