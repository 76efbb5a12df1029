/* Runs each listed case as a Criterion test, in a process of its own. */
#include <criterion/criterion.h>
#include <criterion/hooks.h>
#include <criterion/options.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/case.h"

typedef struct described_test {
    struct criterion_test test;
    struct criterion_test_extra_data data;
} described_test;

static size_t passed_count;

/* The worker is a fresh process that is told only the test's names. */
static void run_current_case(void)
{
    const test_case *entry = case_first();
    while (strcmp(entry->group, criterion_current_test->category) != 0 ||
           strcmp(entry->name, criterion_current_test->name) != 0)
        entry = entry->next;
    const char *message;
    case_outcome outcome = case_run(entry, &message);
    if (outcome == CASE_SKIPPED)
        cr_skip_test("%s", message);
    cr_assert(outcome == CASE_PASSED, "%s", message);
}

static void run_in_worker(void)
{
    criterion_internal_test_setup();
    criterion_internal_test_main(run_current_case);
    criterion_internal_test_teardown();
}

/* Criterion gives the reason for a skip only when it is verbose. */
ReportHook(POST_FINI)(struct criterion_test_stats *stats)
{
    if (stats->test_status == CR_STATUS_PASSED)
        passed_count++;
    else if (stats->test_status == CR_STATUS_SKIPPED)
        fprintf(stderr, "[SKIP] %s::%s: %s\n", stats->test->category, stats->test->name,
                stats->message);
}

/* Exported, because Criterion starts a worker by patching the `main` that dlsym finds. */
__attribute__((visibility("default"))) int main(int argc, char **argv)
{
    struct criterion_test_set *set = criterion_initialize();
    size_t count = 1;
    for (const test_case *entry = case_first(); entry; entry = entry->next)
        count++;
    described_test *tests = calloc(count, sizeof *tests);
    if (!tests)
        return EXIT_FAILURE;

    described_test *next = tests;
    for (const test_case *entry = case_first(); entry; entry = entry->next, next++) {
        next->data = (struct criterion_test_extra_data){
            .identifier_ = entry->identifier, .file_ = entry->file, .line_ = entry->line};
        next->test = (struct criterion_test){.name = entry->name,
                                             .category = entry->group,
                                             .test = run_in_worker,
                                             .data = &next->data};
        criterion_register_test(set, &next->test);
    }

    bool ok = true;
    if (criterion_handle_args(argc, argv, true)) {
        ok = criterion_run_all_tests(set);
        if (ok && passed_count == 0) {
            fputs("No test ran: each was skipped or filtered out.\n", stderr);
            ok = false;
        }
    }
    criterion_finalize(set);
    free(tests);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
