/* The recorder's text, and when it reaches the file. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stress/random.h"
#include "watching/listener.h"

#define HEADER "version 1\nrecorded " TONN_VERSION "\n"

static fixture open_recording(const char *path, const char *options)
{
    return open_to_close(case_format("record=%s;%s", path, options));
}

CASE(recording, every_call_that_bears_on_memory_has_its_line)
{
    const char *path = scratch_path("all.trace");
    fixture f = open_recording(path, "budget=64M;budget.named=a=8M;pool.reserve=2M");
    tonn_stream *other = new_stream(f.device);
    tonn_alloc_options odd = {.struct_size = sizeof odd,
                              .label = "x y,\"z\"#%\n\xC2\xA0",
                              .alignment = 4096,
                              .budget = "a"};
    tonn_alloc_options own = {.struct_size = sizeof own, .dedicated = 1};
    tonn_buffer buffers[3], wrapped;
    CHECK_OK(tonn_alloc_with(f.stream, 100, &odd, &buffers[0]));
    CHECK_OK(tonn_alloc_with(other, 200, &own, &buffers[1]));
    CHECK_FAILS(tonn_alloc(other, 123456789012345678, &buffers[2]), TONN_OVER_BUDGET);
    CHECK_OK(tonn_buffer_wrap(f.device, case_memory(8), 0, 8, &wrapped));
    CHECK_OK(tonn_free(f.stream, wrapped));
    CHECK_OK(tonn_free(other, buffers[0]));
    CHECK_OK(tonn_budget_set(f.device, "b", TONN_NO_LIMIT));
    CHECK_OK(tonn_budget_reserve("b", &(tonn_reservation){f.device, 10}, 1));
    CHECK_OK(tonn_budget_charge(f.device, "b", 7));
    CHECK_OK(tonn_budget_refund(f.device, "b", 7));
    CHECK_OK(tonn_budget_remove(f.device, "b"));
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_OK(tonn_close(f.context));
    CHECK_TEXT(text_of(path),
               HEADER "device 0 1073741824 67108864 2097152 name=Emulated%20GPU%200\n"
                      "limit 0 8388608 budget=a\nreserve 0 2097152\nstream 0 0\n"
                      "a 0 100 0 label=x%20y%2C%22z%22%23%25%0A\xC2%A0 budget=a align=4096\n"
                      "stream 1 0\na 1 200 1 kind=dedicated\nrefused 123456789012345678 1\nf 0 1\n"
                      "limit 0 none budget=b\naside 0 10 budget=b\ncharge 0 7 budget=b\n"
                      "refund 0 7 budget=b\nremove 0 budget=b\ntrim 0 0\nend\n");
}

CASE(recording, calls_by_pointer_have_the_lines_of_those_by_handle)
{
    const char *path = scratch_path("pointers.trace");
    fixture f = open_recording(path, "budget=64M");
    tonn_stream *other = new_stream(f.device);
    void *plain, *ready;
    CHECK_OK(tonn_malloc(other, 100, &plain));
    CHECK_OK(tonn_malloc_ready(f.device, 200, &ready));
    CHECK_OK(tonn_free_pointer(other, plain));
    CHECK_OK(tonn_free_pointer(other, ready));
    CHECK_FAILS(tonn_malloc(other, GIB, &plain), TONN_OVER_BUDGET);
    CHECK_OK(tonn_close(f.context));
    CHECK_CONTAINS(text_of(path), "stream 0 0\na 0 100 0\nstream 1 0\na 1 200 1\nf 0 0\nf 1 0\n"
                                  "refused 1073741824 0\nend\n");
}

enum {
    SLOTS = 64,
    STEPS = 80000 /* more than the recorder's ring holds */
};

/* Writes the lines that its calls should give, and returns a digest of where its blocks lay. */
static uint64_t churn(const fixture *f, char *lines)
{
    tonn_buffer live[SLOTS] = {{0}};
    uint64_t ids[SLOTS], next_id = 0, digest = 0;
    rng random = {1};
    for (size_t step = 0; step < STEPS; step++) {
        size_t slot = random_bits(&random) % SLOTS;
        size_t bytes = 1 + random_bits(&random) % ((size_t)2 << step % 23);
        if (live[slot].id) {
            CHECK_OK(tonn_free(f->stream, live[slot]));
            live[slot].id = 0;
            lines += sprintf(lines, "f %" PRIu64 " 0\n", ids[slot]);
            continue;
        }
        CHECK_OK(tonn_stream_set_budget(f->stream, step % 7 ? NULL : "a"));
        live[slot] = new_buffer(f->stream, bytes);
        CHECK_OK(tonn_stream_set_budget(f->stream, NULL));
        digest = 31 * digest + buffer_info(f->context, live[slot]).offset +
                 stats_of(f->device).reserved_bytes;
        lines += sprintf(lines, "a %" PRIu64 " %zu 0%s\n", ids[slot] = next_id++, bytes,
                         step % 7 ? "" : " budget=a");
    }
    CHECK_OK(tonn_close(f->context));
    return digest;
}

CASE(recording, a_long_run_is_whole_and_watching_moves_no_block)
{
    const char *path = scratch_path("long.trace");
    char *lines = case_memory(32 * STEPS);
    for (int remap = 0; remap < 2; remap++) {
        const char *options = case_format("pool.remap=%d;budget.named=a=1G;emu.check=", remap);
        fixture plain = open_to_close(case_format("%soff", options));
        uint64_t digest = churn(&plain, lines);
        for (int check = 0; check < 2; check++) {
            fixture recorded = open_recording(path, case_format("%s%d", options, check));
            CHECK_EQ(churn(&recorded, lines), digest);
            const char *events = strstr(text_of(path), "\na 0 ");
            CHECK(events && strcmp(events + 1, case_format("%send\n", lines)) == 0);
        }
    }
}

/* Returns the trace left by a child that allocates, asks for `more_bytes`, and then exits or is
 * killed. */
static const char *left_by_child(size_t more_bytes, bool awaits_flush, int signal)
{
    const char *path = scratch_path("child.trace");
    unlink(path);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        fixture f = open_recording(path, "");
        tonn_buffer buffer = new_buffer(f.stream, 77);
        (void)tonn_alloc(f.stream, more_bytes, &buffer);
        while (awaits_flush && !strstr(text_of(path), " 77 "))
            usleep(1000);
        if (signal)
            raise(signal);
        exit(0);
    }
    CHECK(waitpid(child, NULL, 0) == child);
    const char *events = strstr(text_of(path), "\na ");
    return events ? events + 1 : "";
}

CASE(recording, a_crash_or_an_exit_without_close_leaves_whole_lines)
{
    CHECK_TEXT(left_by_child(0, true, SIGKILL), "a 0 77 0\n");
    CHECK_TEXT(left_by_child(2 * GIB, false, SIGKILL), "a 0 77 0\nrefused 2147483648 0\n");
    CHECK_TEXT(left_by_child(0, false, 0), "a 0 77 0\nend\n");
}

CASE(recording, nothing_but_an_earlier_recording_is_overwritten)
{
    const char *path = scratch_path("kept.trace");
    const char *options = case_format("backend=emu;record=%s", path);
    fixture f = open_recording(path, "");
    check_open_fails(options, TONN_BAD_CONFIG);
    CHECK_SAYS("another context or process is writing it");
    CHECK_OK(tonn_close(f.context));

    const char *earlier = text_of(path);
    tonn_context *unused;
    CHECK_OK(tonn_open(options, &unused));
    CHECK_OK(tonn_close(unused));
    CHECK_TEXT(text_of(path), earlier);

    FILE *file = fopen(path, "w");
    CHECK(file && fputs("notes\n", file) >= 0 && fclose(file) == 0);
    check_open_fails(options, TONN_BAD_CONFIG);
    CHECK_SAYS("it holds something else");
    CHECK_TEXT(text_of(path), "notes\n");
    check_open_fails("backend=emu;record=on", TONN_BAD_CONFIG);
    check_open_fails("backend=emu;record=/dev/null", TONN_BAD_CONFIG);
}

CASE(recording, a_context_that_uses_no_device_leaves_a_trace_and_not_an_empty_file)
{
    const char *path = scratch_path("idle.trace");
    tonn_context *unused;
    CHECK_OK(tonn_open(case_format("backend=emu;record=%s", path), &unused));
    CHECK_OK(tonn_close(unused));
    CHECK_TEXT(text_of(path), HEADER "end\n");
}

CASE(recording, a_name_can_hold_the_process_and_a_new_number)
{
    const char *paths[] = {scratch_path("1-%.trace"), scratch_path("2-%.trace")};
    for (size_t i = 0; i < COUNT(paths); i++) {
        CHECK_OK(tonn_close(open_recording("watching-%p-%n-%%.trace", "").context));
        CHECK_CONTAINS(text_of(paths[i]), HEADER);
    }
}

static void restore_limit(void *limit)
{
    setrlimit(RLIMIT_FSIZE, limit);
    signal(SIGXFSZ, SIG_DFL);
}

CASE(recording, a_file_that_cannot_grow_stops_no_allocation_and_fails_the_close)
{
    struct rlimit *limit = case_memory(sizeof *limit);
    CHECK(getrlimit(RLIMIT_FSIZE, limit) == 0);
    case_defer(restore_limit, limit);
    signal(SIGXFSZ, SIG_IGN);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){KIB, limit->rlim_max}) == 0);
    fixture f = open_recording(scratch_path("full.trace"), "emu.check=off");
    for (size_t i = 0; i < STEPS; i++)
        CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, KIB)));
    CHECK_FAILS(tonn_close(f.context), TONN_UNAVAILABLE);
    CHECK_SAYS("stops early: File too large");
}
