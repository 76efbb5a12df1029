/* tonnage check: lists the machine, runs the cases on it, and prints the report. Only the worker
 * processes load a driver, so this one survives whatever a driver does. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "child.h"
#include "internal.h"

typedef struct check_request {
    const char *device;
    const char *cases;
    uint32_t timeout_s;
} check_request;

static check_request request = {.cases = "*", .timeout_s = 60};

static const flag flags[] = {
    {"device", "SELECTOR", "only this one: an index, a name like cuda:1, a PCI address or a UUID",
     .text = &request.device},
    {"cases", "PATTERNS", "only the cases whose names match, such as 'transfers/*,stress/*'",
     .text = &request.cases},
    {"timeout", "SECONDS", "how long a case may take before it counts as hung (default 60)",
     .count = &request.timeout_s},
    {0},
};

static void fail_listing(check_report *report, const char *reason, const char *output)
{
    report_failure(report, "process/lists_the_devices", (location){0}, reason, output);
}

/* A driver's failure goes into the report. Only a mistake by the user gives EXIT_ERROR. */
static exit_code list_machine(const arguments *args, check_report *report)
{
    child worker;
    packet reply;
    if (!child_start(&worker, request.timeout_s))
        return complain("cannot start a process: %s", strerror(errno));
    child_send(&worker, COMMAND_LIST, args->overrides, request.device);
    exit_code code = EXIT_OK;
    while (worker.pid) {
        children_wait(&worker, 1);
        child_state state = child_poll(&worker, &reply);
        if (state == CHILD_REPLIED && reply.type < TABLE_COUNT) {
            table_add(&report->tables[reply.type], reply.fields);
        } else if (state == CHILD_REPLIED) {
            if (reply.type == RESULT_BAD_OPTIONS)
                code = complain("%s", reply.fields[0]);
            else if (reply.type != RESULT_PASSED)
                fail_listing(report, reply.fields[0], worker.output);
            child_stop(&worker);
        } else if (!worker.pid && state != CHILD_EXITED) {
            fail_listing(report, worker.error, worker.output);
        }
    }
    return code;
}

static void check_devices(check_report *report)
{
    job_list list = jobs_create(report, request.cases);
    jobs_run(&list, request.timeout_s);
    for (const job *done = list.jobs; done < list.jobs + list.job_count; done++) {
        for (const run *each = done->runs; each < done->runs + done->run_count; each++) {
            location where = run_location(&list, each);
            TABLE_ADD(&report->tables[RUNS], where.device, where.peer, where.pool,
                      NUMBER_CELL(each->sum.passed), NUMBER_CELL(each->sum.failed),
                      NUMBER_CELL(each->sum.skipped));
        }
    }
    free(list.jobs);
    if (report->tables[DEVICES].row_count == 1)
        for (size_t left = count_cases(request.cases, true); left > 0; left--)
            report_skip(report, "the case needs two devices");
}

static exit_code run_check(const arguments *args)
{
#ifndef HAVE_JANSSON
    if (args->json)
        return complain("--json " NEEDS_JANSSON);
#endif
    if (!count_cases(request.cases, false) && !count_cases(request.cases, true))
        return complain("--cases \"%s\" matches no case; it takes a name from a report, or a "
                        "pattern such as \"transfers/*\"",
                        request.cases);
    children_prepare();
    check_report report = report_create();
    exit_code code = list_machine(args, &report);
    if (code == EXIT_OK) {
        if (report.tables[DEVICES].row_count)
            check_devices(&report);
        else if (!report.sum.failed)
            fail_listing(&report,
                         "there is no device to check; the backends' reasons say what each lacks. "
                         "To check emulation: tonnage check -o backend=emu -o emu.devices=2x1GiB",
                         "");
        report_print(&report, args->json);
        /* Skipping every case proves nothing, so that is a failure too. */
        code = report.sum.failed || !report.sum.passed ? EXIT_CHECK_FAILED : EXIT_OK;
    }
    report_free(&report);
    return code;
}

const subcommand check_subcommand = {
    .name = "check",
    .usage = "[FLAGS]",
    .summary = "test every device, and print a report to attach to a bug",
    .help = "Tests every device and every pair of devices, and prints a report to attach to a\n"
            "bug. It exits with 0 if something passed and nothing failed.\n",
    .examples = "    tonnage check -o backend=emu --cases 'transfers/*'\n"
                "    tonnage check --device cuda:1 > report.txt\n",
    .flags = flags,
    .run = run_check,
};
