/* Submitting the application's kernels. These cases have no vendor code, so their kernels record
 * what they are given, and touch memory only on emulation. */
#include <stdatomic.h>
#include <string.h>

#include "support/handles.h"
#include "support/hold.h"
#include "support/pairs.h"
#include "support/pattern.h"

enum {
    MOST_USES = 1024,
    MOST_ARGUMENT_BYTES = 1 << 20
};

typedef struct record {
    bool is_emulated;
    bool copies; /* on emulation, the kernel copies view 1 to view 0 */
    int code;
    atomic_uint run_count;
    tonn_launch launch;
    tonn_view views[MOST_USES];
} record;

static bool is_emulated(tonn_stream *stream)
{
    return device_info(tonn_stream_device(stream)).type == TONN_DEVICE_EMULATED;
}

static record *new_record(tonn_stream *stream)
{
    record *seen = case_memory(sizeof *seen);
    seen->is_emulated = is_emulated(stream);
    return seen;
}

static int run_on(record *seen, const tonn_launch *launch)
{
    seen->launch = *launch;
    for (size_t i = 0; i < launch->view_count; i++)
        seen->views[i] = launch->views[i];
    if (seen->copies && seen->is_emulated)
        memcpy(launch->views[0].pointer, launch->views[1].pointer, launch->views[0].bytes);
    seen->run_count++;
    return seen->code;
}

static int recording_kernel(const tonn_launch *launch)
{
    return run_on((record *)launch->arguments, launch);
}

static int wrong_kernel(const tonn_launch *launch)
{
    (void)launch;
    return 99;
}

/* Returns work in case memory, with one kernel for the stream's backend. */
static tonn_work *new_work(tonn_stream *stream, record *seen, const tonn_use *uses, size_t count)
{
    tonn_kernel *kernel = case_memory(sizeof *kernel);
    *kernel = (tonn_kernel){device_info(tonn_stream_device(stream)).backend, recording_kernel};
    tonn_work *work = case_memory(sizeof *work);
    *work = (tonn_work){.struct_size = sizeof *work,
                        .label = "probe",
                        .kernels = kernel,
                        .kernel_count = 1,
                        .uses = uses,
                        .use_count = count,
                        .arguments = seen};
    return work;
}

static record *run_uses(tonn_stream *stream, const tonn_use *uses, size_t count)
{
    record *seen = new_record(stream);
    CHECK_OK(tonn_submit(stream, new_work(stream, seen, uses, count)));
    CHECK(seen->is_emulated || seen->run_count == 1);
    CHECK_OK(tonn_stream_sync(stream));
    CHECK_EQ(seen->run_count, 1);
    CHECK_EQ(seen->launch.view_count, count);
    return seen;
}

static void check_view(tonn_context *context, tonn_view view, tonn_buffer buffer, size_t offset,
                       size_t bytes)
{
    tonn_buffer_info info = buffer_info(context, buffer);
    CHECK(view.pointer == (info.pointer ? (char *)info.pointer + offset : NULL));
    CHECK(view.memory == info.memory);
    CHECK_EQ(view.offset, info.offset + offset);
    CHECK_EQ(view.bytes, bytes);
}

FIXTURE_CASE(submit, kernel_gets_the_native_handles_of_its_stream_and_device)
{
    for (size_t i = 0; i < tonn_device_count(f.context) && i < 2; i++) {
        tonn_device *device = tonn_device_at(f.context, i);
        tonn_stream *stream = new_stream(device);
        tonn_launch launch = run_uses(stream, NULL, 0)->launch;
        void *native_stream, *native_device, *native_context;
        CHECK_OK(tonn_stream_native(stream, &native_stream));
        CHECK_OK(tonn_device_native(device, &native_device, &native_context));
        tonn_device_info info = device_info(device);
        CHECK(is_vulkan(&info) ? launch.native_stream != NULL
                               : launch.native_stream == native_stream);
        CHECK(launch.native_device == native_device && launch.native_context == native_context);
        CHECK_EQ(launch.device_index, i);
        CHECK_AT_LEAST(launch.struct_size, sizeof launch);
    }
}

FIXTURE_CASE(submit, kernel_gets_a_view_of_each_range_in_order)
{
    tonn_buffer first = new_buffer(f.stream, 1000), second = new_buffer(f.stream, 3000),
                own = new_dedicated_buffer(f.stream, 500);
    const tonn_use uses[] = {
        {second, TONN_READS, 0, 0}, {first, TONN_WRITES, 12, 0},
        {{0}, TONN_READS, 0, 0},    {second, TONN_READS | TONN_WRITES, 2001, 999},
        {own, TONN_READS, 0, 7},    {first, TONN_READS, 1000, 0}};
    const tonn_view *views = run_uses(f.stream, uses, COUNT(uses))->views;
    check_view(f.context, views[0], second, 0, 3000);
    check_view(f.context, views[1], first, 12, 988);
    CHECK(all_bytes_are(&views[2], sizeof views[2], 0));
    check_view(f.context, views[3], second, 2001, 999);
    check_view(f.context, views[4], own, 0, 7);
    check_view(f.context, views[5], first, 1000, 0);
    CHECK_OK(tonn_free(f.stream, first));
    CHECK_OK(tonn_free(f.stream, second));
}

FIXTURE_CASE(submit, first_kernel_for_the_backend_runs_and_none_is_unsupported)
{
    record *seen = new_record(f.stream);
    const tonn_kernel kernels[] = {{case_format("%sx", f.info.backend), wrong_kernel},
                                   {"", wrong_kernel},
                                   {f.info.backend, recording_kernel},
                                   {f.info.backend, wrong_kernel}};
    tonn_work *work = new_work(f.stream, seen, NULL, 0);
    work->kernels = kernels;
    for (work->kernel_count = 0; work->kernel_count < 3; work->kernel_count++) {
        CHECK_FAILS(tonn_submit(f.stream, work), TONN_UNSUPPORTED);
        CHECK_SAYS(case_format("\"%s\"", f.info.backend));
        CHECK_SAYS("probe");
    }
    work->kernel_count = COUNT(kernels);
    CHECK_OK(tonn_submit(f.stream, work));
    CHECK_OK(tonn_stream_sync(f.stream));
    CHECK_EQ(seen->run_count, 1);
}

FIXTURE_CASE(submit, kernels_own_code_is_a_driver_error_once)
{
    record *seen = new_record(f.stream);
    seen->code = -42;
    tonn_work *work = new_work(f.stream, seen, NULL, 0);
    if (seen->is_emulated)
        CHECK_OK(tonn_submit(f.stream, work));
    CHECK_FAILS(seen->is_emulated ? tonn_stream_sync(f.stream) : tonn_submit(f.stream, work),
                TONN_DRIVER_ERROR);
    CHECK_SAYS("probe");
    CHECK_SAYS("-42");
    CHECK_OK(tonn_stream_sync(f.stream));
    check_usable(f.stream);
}

typedef struct large_arguments {
    record *seen;
    unsigned char *copy;
    unsigned char bytes[MOST_ARGUMENT_BYTES - 2 * sizeof(void *)];
} large_arguments;

static int keeping_kernel(const tonn_launch *launch)
{
    const large_arguments *arguments = launch->arguments;
    memcpy(arguments->copy, arguments->bytes, sizeof arguments->bytes);
    return run_on(arguments->seen, launch);
}

FIXTURE_CASE(submit, largest_work_need_not_outlive_the_call_which_does_not_wait)
{
    tonn_buffer buffer = new_buffer(f.stream, MOST_USES);
    tonn_use *uses = case_memory(MOST_USES * sizeof *uses);
    for (size_t i = 0; i < MOST_USES; i++)
        uses[i] = (tonn_use){buffer, TONN_READS, i, 1};
    record *seen = new_record(f.stream);
    large_arguments *arguments = case_memory(sizeof *arguments);
    unsigned char *copy = case_memory(sizeof arguments->bytes);
    arguments->seen = seen;
    arguments->copy = copy;
    pattern_store(arguments->bytes, sizeof arguments->bytes, 5);
    tonn_kernel kernel = {f.info.backend, keeping_kernel};
    tonn_work *work = new_work(f.stream, seen, uses, MOST_USES);
    work->kernels = &kernel;
    work->arguments = arguments;
    work->argument_bytes = sizeof *arguments;

    hold *held = hold_stream(f.stream);
    CHECK_OK(tonn_submit(f.stream, work));
    CHECK_EQ(seen->run_count, !seen->is_emulated);
    kernel.launch = wrong_kernel;
    memset(uses, 0, MOST_USES * sizeof *uses);
    memset(arguments, 0, sizeof *arguments);
    memset(work, 0, sizeof *work);
    hold_release(held);
    CHECK_OK(tonn_stream_sync(f.stream));
    check_pattern(copy, sizeof arguments->bytes, 5);
    CHECK_EQ((uintptr_t)seen->launch.arguments % _Alignof(max_align_t), 0);
    check_view(f.context, seen->views[MOST_USES - 1], buffer, MOST_USES - 1, 1);
}

FIXTURE_CASE(submit, wrong_work_is_refused_before_its_kernel_runs)
{
    record *seen = new_record(f.stream);
    tonn_buffer buffer = new_buffer(f.stream, 100);
    tonn_use *uses = case_memory((MOST_USES + 1) * sizeof *uses);
    for (size_t i = 0; i <= MOST_USES; i++)
        uses[i] = (tonn_use){buffer, TONN_READS, 0, 0};
    const tonn_work good = *new_work(f.stream, seen, uses, 2);
    tonn_work bad[] = {good, good, good, good, good, good, good, good};
    bad[0].struct_size = 0;
    bad[1].kernels = NULL;
    bad[2].kernels = &(tonn_kernel){NULL, recording_kernel};
    bad[3].kernels = &(tonn_kernel){f.info.backend, NULL};
    bad[4].uses = NULL;
    bad[5].use_count = MOST_USES + 1;
    bad[6].argument_bytes = MOST_ARGUMENT_BYTES + 1;
    bad[7].arguments = NULL;
    bad[7].argument_bytes = 8;
    for (size_t i = 0; i < COUNT(bad); i++) {
        case_note("work %zu", i);
        CHECK_FAILS(tonn_submit(f.stream, &bad[i]), TONN_INVALID_ARGUMENT);
    }
    CHECK_FAILS(tonn_submit(f.stream, NULL), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_submit(NULL, &good), TONN_INVALID_ARGUMENT);

    const tonn_use wrong[] = {{buffer, 0, 0, 0},
                              {buffer, TONN_READS | 4, 0, 0},
                              {buffer, TONN_READS | (uint64_t)1 << 40, 0, 0},
                              {buffer, TONN_READS, 101, 0},
                              {buffer, TONN_READS, 1, 100},
                              {buffer, TONN_WRITES, UINT64_MAX, 2},
                              {buffer, TONN_WRITES, 2, UINT64_MAX},
                              {{0}, TONN_READS, 0, 1}};
    for (size_t i = 0; i < COUNT(wrong); i++) {
        case_note("use %zu", i);
        uses[1] = wrong[i];
        CHECK_FAILS(tonn_submit(f.stream, &good), TONN_INVALID_ARGUMENT);
    }
    CHECK_OK(tonn_stream_sync(f.stream));
    CHECK_EQ(seen->run_count, 0);
    CHECK_OK(tonn_free(f.stream, buffer));
}

FIXTURE_CASE(submit, stale_buffer_or_stream_is_refused)
{
    record *seen = new_record(f.stream);
    tonn_buffer stale[] = {new_buffer(open_target("").stream, 100), new_buffer(f.stream, 100)};
    CHECK_OK(tonn_free(f.stream, stale[1]));
    new_buffer(f.stream, 100);
    for (size_t i = 0; i < COUNT(stale); i++) {
        tonn_use use = {stale[i], TONN_READS, 0, 0};
        CHECK_FAILS(tonn_submit(f.stream, new_work(f.stream, seen, &use, 1)), TONN_STALE_HANDLE);
    }
    tonn_stream *gone = new_stream(f.device);
    CHECK_OK(tonn_stream_destroy(gone));
    CHECK_FAILS(tonn_submit(gone, new_work(f.stream, seen, NULL, 0)), TONN_STALE_HANDLE);
    CHECK_OK(tonn_stream_sync(f.stream));
    CHECK_EQ(seen->run_count, 0);
}

/* The budget has no room for a second source, so its owner can only get the same memory again. */
#define SOURCE_BYTES (6 * MIB)
#define TIGHT_BUDGET "budget=10MiB"

static void free_under_pending_work(tonn_stream *runner, tonn_stream *owner, int code)
{
    tonn_buffer result = new_buffer(runner, KIB), source = new_buffer(owner, SOURCE_BYTES);
    paint(owner, source, KIB, 7);
    /* A driver may wait for the device as it sets up its first fill. */
    CHECK_OK(tonn_fill(owner, source, KIB, "", 1, KIB));
    CHECK_OK(tonn_stream_sync(owner));
    record *seen = new_record(runner);
    seen->copies = true;
    seen->code = seen->is_emulated ? 0 : code;
    const tonn_use uses[] = {{result, TONN_WRITES, 0, 0}, {source, TONN_READS, 0, KIB}};

    hold *held = hold_stream(runner);
    CHECK_EQ(tonn_submit(runner, new_work(runner, seen, uses, 2)),
             seen->code ? TONN_DRIVER_ERROR : TONN_OK);
    hold_release_soon(held);
    CHECK_OK(tonn_free(owner, source));
    source = new_buffer(owner, SOURCE_BYTES);
    CHECK_OK(tonn_fill(owner, source, 0, "", 1, KIB));
    CHECK_OK(tonn_stream_sync(owner));
    CHECK(hold_has_ended(held));
    if (seen->is_emulated)
        check_painted(runner, result, KIB, 7);
    CHECK_OK(tonn_free(owner, source));
    CHECK_OK(tonn_free(runner, result));
}

CASE(submit, buffer_freed_on_another_stream_outlasts_the_work)
{
    fixture f = open_target(TIGHT_BUDGET);
    free_under_pending_work(new_stream(f.device), f.stream, 0);
}

/* A launch that fails may already have queued some work. */
CASE(submit, buffer_outlasts_a_launch_that_failed_too)
{
    fixture f = open_target(TIGHT_BUDGET);
    if (is_emulated(f.stream))
        case_skip("an emulated kernel is not launched, but runs in its stream");
    free_under_pending_work(new_stream(f.device), f.stream, 1);
}

static void check_out_of_reach(pair p, tonn_buffer far)
{
    record *seen = new_record(p.from);
    tonn_use use = {far, TONN_READS, 0, 0};
    CHECK_OK(tonn_stream_wait(p.from, p.to));
    tonn_status status = tonn_submit(p.from, new_work(p.from, seen, &use, 1));
    CHECK(status == TONN_INVALID_ARGUMENT || (status == TONN_RACE && is_emulated(p.from)));
    CHECK_SAYS("tonn_peer_enable");
    CHECK_OK(tonn_stream_sync(p.from));
    CHECK_EQ(seen->run_count, 0);
}

EACH_PAIR_CASE(submit, peers_buffer_needs_access_and_then_outlasts_the_work, TIGHT_BUDGET, 0)
{
    tonn_device *from = tonn_stream_device(p.from), *to = tonn_stream_device(p.to);
    tonn_buffer far = new_buffer(p.to, KIB);
    CHECK_OK(tonn_peer_disable(from, to));
    check_out_of_reach(p, far);
    /* Access the other way does not count. */
    (void)tonn_peer_enable(to, from);
    check_out_of_reach(p, far);
    if (tonn_peer_enable(from, to) == TONN_OK) {
        const tonn_use uses[] = {{far, TONN_READS, 0, 0}, {far, TONN_WRITES, 24, 0}};
        const tonn_view *views = run_uses(p.from, uses, 2)->views;
        CHECK(views[0].pointer && views[1].pointer == (char *)views[0].pointer + 24);
        CHECK_EQ(views[1].bytes, KIB - 24);
        free_under_pending_work(p.from, p.to, 0);
        CHECK_OK(tonn_peer_disable(from, to));
        check_out_of_reach(p, far);
    }
    CHECK_OK(tonn_free(p.to, far));
}

static int count_misaligned(const tonn_launch *launch)
{
    **(atomic_uint *const *)launch->arguments += (uintptr_t)launch->arguments % 256 != 0;
    return 0;
}

FIXTURE_CASE(submit, copy_of_the_arguments_keeps_their_alignment)
{
    _Alignas(256) atomic_uint *arguments = case_memory(sizeof *arguments);
    const tonn_use uses[3] = {
        {.access = TONN_READS}, {.access = TONN_READS}, {.access = TONN_READS}};
    for (size_t i = 0; i < 16; i++) {
        tonn_work *work = new_work(f.stream, NULL, uses, i % 4);
        work->kernels = &(tonn_kernel){f.info.backend, count_misaligned};
        work->arguments = &arguments;
        work->argument_bytes = sizeof arguments;
        CHECK_OK(tonn_submit(f.stream, work));
    }
    CHECK_OK(tonn_stream_sync(f.stream));
    CHECK_EQ(*arguments, 0);
}
