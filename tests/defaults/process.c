/* The pool's background thread does not break a fork or an exit. */
#include <stdlib.h>
#include <unistd.h>

#include "defaults/defaults.h"
#include "standins/app/child.h"
#include "vendors/vendor.h"

#define BYTES (256 * MIB)

static void check_quiet_success(child_report report)
{
    CHECK_TEXT(report.output, "");
    CHECK_EQ(report.signal, 0);
    CHECK_EQ(report.exit_status, 0);
}

static void run_early_exit(void *words)
{
    const char **word = words;
    execl(EARLY_EXIT, EARLY_EXIT, word[0], word[1], (const char *)NULL);
    FAIL("cannot run " EARLY_EXIT);
}

static void check_leaves_quietly(const char *how)
{
    check_quiet_success(
        run_child(run_early_exit, (const char *[]){vendor_options(QUICK_DECAY), how}));
}

GPU_CASE(process, exit_with_a_context_open_stops_the_decay_before_the_runtime_unloads)
{
    check_leaves_quietly("cached");
}

GPU_CASE(process, exit_does_not_wait_for_a_free_that_never_returns)
{
    case_variable("STANDIN_BLOCKING", "1");
    check_leaves_quietly("stuck");
}

GPU_CASE(process, forked_child_exits_cleanly_while_the_parents_cache_goes_back)
{
    case_variable("STANDIN_BLOCKING", "1");
    /* In the child, memory that the stand-in's threads hold would be reported as a leak. */
    case_variable("LSAN_OPTIONS", "detect_leaks=0");
    check_leaves_quietly("fork");
}

#if !defined __SANITIZE_THREAD__ && !defined __SANITIZE_ADDRESS__
static void watch_own_cache_decay(void *unused)
{
    (void)unused;
    fixture f = open_fixture("backend=emu;" QUICK_DECAY);
    use_scratch(f.stream, BYTES);
    await_reserved(f.device, 0);
}
#endif

GPU_CASE(process, cache_decays_on_both_sides_of_a_fork)
{
#ifdef __SANITIZE_THREAD__
    case_skip("ThreadSanitizer lets no thread start in the child of a threaded program");
#elif defined __SANITIZE_ADDRESS__
    case_skip(
        "GCC 12's AddressSanitizer may hang the child of a threaded program on its own locks");
#else
    fixture f = open_first(QUICK_DECAY);
    use_scratch(f.stream, BYTES);
    check_quiet_success(run_child(watch_own_cache_decay, NULL));
    await_reserved(f.device, 0);
#endif
}
