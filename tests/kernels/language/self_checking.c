/* Runs the sources that check themselves. */
#include "kernels/language/sources.h"
#include "support/pattern.h"

static tonn_program *run_checks(fixture f, const char *source, const tonn_grid *grid,
                                int least_check_count)
{
    tonn_program *program = must_compile(&f, self_checking(source));
    tonn_buffer outcome = new_zeroed_buffer(f.stream, 4 * sizeof(int));
    CHECK_OK(tonn_run(f.stream, program, "run", grid, ARGS(BUFFER(outcome), VALUE(int, 1))));
    const int *words = (const void *)read_back(f.stream, outcome, 2 * sizeof(int));
    if (words[1])
        FAIL("the check on line %d failed", words[1]);
    CHECK_AT_LEAST(words[0], least_check_count);
    return program;
}

CASE(language, declarations_statements_and_names)
{
    fixture f = open_target("");
    tonn_program *program = run_checks(f, language_structure, GRID(.global = {1}), 14);
    /* PoCL has a macro of the first name, and C++ a keyword of the second. */
    tonn_buffer out = new_buffer(f.stream, sizeof(int));
    for (int i = 1; i <= 2; i++) {
        CHECK_OK(tonn_run(f.stream, program, i == 1 ? "dot" : "delete", GRID(.global = {1}),
                          ARGS(BUFFER(out))));
        CHECK_EQ(*(const int *)(const void *)read_back(f.stream, out, sizeof(int)), i);
    }
}

CASE(language, work_items_local_memory_and_atomics)
{
    run_checks(open_target(""), language_groups, GRID({8, 6, 4}, {4, 3, 2}), 8 * 6 * 4 * 9 + 7);
}

CASE(language, constants_conversions_and_half)
{
    run_checks(open_target(""), language_numbers, GRID(.global = {1}), 34);
}
