/* Runs the listed cases in one process, without Criterion, whose runner ThreadSanitizer cannot
 * host. An argument is a pattern, such as "pool/trim*", that picks some. */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/case.h"

int main(int argc, char **argv)
{
    static const char *const words[] = {
        [CASE_PASSED] = "passed", [CASE_FAILED] = "FAILED", [CASE_SKIPPED] = "skipped"};
    size_t counts[COUNT(words)] = {0};
    for (const test_case *entry = case_first(); entry; entry = entry->next) {
        if (argc > 1 && fnmatch(argv[1], entry->identifier, FNM_EXTMATCH) != 0)
            continue;
        /* Before it runs, so that a crash shows where it was. */
        printf("%s: ", entry->identifier);
        fflush(stdout);
        const char *message;
        case_outcome outcome = case_run(entry, &message);
        printf("%s%s%s\n", words[outcome], *message ? ": " : "", message);
        counts[outcome]++;
    }
    printf("%zu passed, %zu failed, %zu skipped\n", counts[CASE_PASSED], counts[CASE_FAILED],
           counts[CASE_SKIPPED]);
    return counts[CASE_FAILED] == 0 && counts[CASE_PASSED] > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
