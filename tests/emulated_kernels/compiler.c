/* How the emulator finds and runs clang. */
#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "emulated_kernels/sources.h"

#define GOOD "__kernel void k(__global int *x) { x[0] = VALUE; }"

static void remove_folder(void *path)
{
    CHECK(rmdir(path) == 0);
}

/* The case fails if anything is left in it. */
static const char *new_folder(void)
{
    char *path = (char *)case_format("/tmp/tonnage test $(x) XXXXXX");
    CHECK(mkdtemp(path));
    case_defer(remove_folder, path);
    return path;
}

CASE(compiler, a_missing_or_wrong_compiler_says_what_to_install)
{
    static const char *const named[][2] = {{"/no/such/clang", "emu.compiler is \"/no/such/clang\""},
                                           {"false", "apt install clang"},
                                           {"true", "apt install clang"},
                                           {"gcc", "clang 14 or later"}};
    for (size_t i = 0; i < COUNT(named); i++) {
        const fixture f = open_emulator(case_format("emu.compiler=%s", named[i][0]));
        CHECK_FAILS(compile_status(&f, "#define VALUE 1\n" GOOD), TONN_UNAVAILABLE);
        CHECK_SAYS(named[i][1]);
    }
    const fixture f = open_emulator("");
    case_variable("PATH", new_folder());
    CHECK_FAILS(compile_status(&f, "#define VALUE 1\n" GOOD), TONN_UNAVAILABLE);
    CHECK_SAYS("apt install clang");
}

static void restore_signal(void *unused)
{
    (void)unused;
    (void)signal(SIGCHLD, SIG_DFL);
}

static void check_value(const fixture *f, int value)
{
    const tonn_buffer x = new_buffer(f->stream, sizeof value);
    tonn_program *program = compiled(f, case_format("#define VALUE %d\n" GOOD, value));
    CHECK_OK(tonn_run(f->stream, program, "k", GRID(.global = {1}), ARGS(BUFFER(x))));
    check_words(f->stream, x, &value, 1);
}

static size_t count_descriptors(void)
{
    size_t count = 0;
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

CASE(compiler, the_applications_settings_do_not_reach_it_and_it_leaves_nothing)
{
    const fixture f = open_emulator("");
    const size_t descriptor_count = count_descriptors();
    (void)signal(SIGCHLD, SIG_IGN);
    case_defer(restore_signal, NULL);
    case_variable("TMPDIR", new_folder());
    case_variable("CCC_OVERRIDE_OPTIONS", "+--no-such-flag");
    check_value(&f, 1);
    CHECK_FAILS(compile_status(&f, GOOD), TONN_INVALID_ARGUMENT);
    CHECK_SAYS("source:1: error: use of undeclared identifier 'VALUE'");
    /* This one is loaded through the same descriptor's number. */
    case_variable("TMPDIR", "/no/such/folder");
    check_value(&f, 2);
    CHECK(count_descriptors() == descriptor_count);
}

CASE(compiler, only_the_first_errors_are_given)
{
    const fixture f = open_emulator("");
    const char *source = "";
    for (int i = 0; i < 40; i++)
        source = case_format("%sint f%d(void) { return a_long_name_that_is_missing_%d; }\n", source,
                             i, i);
    CHECK_FAILS(compile_status(&f, source), TONN_INVALID_ARGUMENT);
    CHECK_SAYS("source:1: ");
    CHECK_SAYS("source:5: ");
    CHECK(strlen(tonn_last_error()) < 950);
}
