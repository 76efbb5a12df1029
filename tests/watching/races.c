/* What a race's report says, and the calls that the oracle's programs do not make. */
#include <pthread.h>
#include <string.h>

#include "support/hold.h"
#include "support/pattern.h"
#include "watching/listener.h"

CASE(races, a_report_names_both_sides_and_the_call_does_nothing)
{
    fixture f = open_target("");
    listener *log = listen_to(f.context);
    tonn_stream *other = new_stream(f.device);
    tonn_buffer halo = new_labelled_buffer(f.stream, 4 * KIB, "halo");
    paint(f.stream, halo, 4 * KIB, 1);
    char *seen = case_memory(4 * KIB);
    CHECK_OK(tonn_read_async(f.stream, seen, halo, 100, 200));
    CHECK_FAILS(tonn_fill(other, halo, 256, "x", 1, 512), TONN_RACE);
    CHECK_SAYS(case_format("%s writes them on stream 1, with no order", SITE_ABOVE(1)));
    CHECK_SAYS(case_format("%s, which reads them on device 0's default stream", SITE_ABOVE(3)));
    CHECK_SAYS("race on bytes 256 to 299 of buffer \"halo\" (4 KiB): tonn_fill at ");
    CHECK_SAYS("call tonn_stream_wait(stream 1, device 0's default stream)");
    CHECK_EQ(log->count, 1);
    CHECK_EQ(log->entries[0].kind, TONN_LOG_RACE);
    CHECK_TEXT(log->entries[0].text, tonn_last_error());
    CHECK_OK(tonn_stream_sync(other));
    check_painted(f.stream, halo, 4 * KIB, 1);
}

CASE(races, a_report_names_the_line_of_a_tonn_malloc)
{
    fixture f = open_target("");
    void *pointer;
    tonn_buffer buffer;
    CHECK_OK(tonn_malloc(f.stream, KIB, &pointer));
    CHECK_OK(tonn_buffer_find(f.context, pointer, &buffer, NULL));
    CHECK_FAILS(fill(new_stream(f.device), buffer, 0, KIB), TONN_RACE);
    CHECK_SAYS("no order after tonn_malloc at ");
    CHECK_SAYS(case_format("%s, which allocates them", SITE_ABOVE(4)));
}

CASE(races, a_long_label_does_not_push_the_remedy_out)
{
    fixture f = open_target("");
    char *label = case_memory(1001);
    for (size_t i = 0; i < 1000; i += 2)
        memcpy(label + i, "\xC3\xA9", 2); /* NOLINT(bugprone-not-null-terminated-result) */
    label[0] = label[1] = '\n';
    tonn_buffer buffer = new_labelled_buffer(f.stream, KIB, label);
    CHECK_FAILS(fill(new_stream(f.device), buffer, 0, KIB), TONN_RACE);
    CHECK_SAYS("\"\\x0A\\x0A\xC3\xA9");
    CHECK_SAYS("\xC3\xA9...\"");
    CHECK_SAYS("which allocates them");
    CHECK_SAYS("call tonn_stream_wait(");
}

CASE(races, a_report_names_the_call_that_allocated_and_a_single_byte)
{
    fixture f = open_target("");
    tonn_stream *other = new_stream(f.device);
    tonn_buffer buffer;
    CHECK_OK(tonn_alloc_with(f.stream, KIB, NULL, &buffer));
    CHECK_FAILS(fill(other, buffer, 7, 1), TONN_RACE);
    CHECK_SAYS("race on byte 7 of the buffer");
    CHECK_SAYS("uses it on stream 1, with no order after tonn_alloc_with at ");
    tonn_tensor tensor = {.struct_size = sizeof tensor};
    CHECK_OK(tonn_tensor_alloc(f.stream, TONN_FLOAT32, &(int64_t){4}, 1, NULL, &tensor));
    CHECK_FAILS(fill(other, tensor.buffer, 0, 2), TONN_RACE);
    CHECK_SAYS("uses them on stream 1, with no order after tonn_tensor_alloc at ");
}

CASE(races, any_other_fault_of_a_racing_call_comes_first)
{
    fixture f = open_target("");
    listener *log = listen_to(f.context);
    tonn_stream *other = new_stream(f.device);
    tonn_stream *far = default_stream(second_device(&f));
    tonn_buffer busy = new_buffer(f.stream, KIB), gone = new_buffer(other, KIB), odd;
    tonn_buffer remote = new_buffer(far, KIB);
    CHECK_OK(tonn_buffer_wrap(f.device, case_memory(64), 1, 32, &odd));
    CHECK_OK(fill(f.stream, odd, 0, 32));
    CHECK_OK(tonn_free(other, gone));
    CHECK_FAILS(tonn_copy(other, busy, 0, gone, 0, 8), TONN_STALE_HANDLE);
    CHECK_FAILS(tonn_copy(other, busy, 0, busy, KIB, 8), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_copy(other, busy, 0, busy, 4, 8), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_copy(other, busy, 0, remote, KIB, 8), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(fill(far, busy, 0, 8), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_fill(other, odd, 0, "ab", 2, 8), TONN_INVALID_ARGUMENT);
    CHECK_EQ(log->count, 0);
    CHECK_FAILS(tonn_copy(other, busy, 0, remote, 0, 8), TONN_RACE);
}

CASE(races, a_wait_that_fails_gives_no_order)
{
    fixture f = open_to_close("emu.lose_device=1@1");
    tonn_device *doomed = second_device(&f);
    tonn_stream *between = new_stream(doomed), *last = new_stream(f.device);
    tonn_buffer buffer = new_buffer(f.stream, KIB);
    tonn_event *allocated;
    CHECK_OK(tonn_event_record(f.stream, &allocated));
    CHECK_OK(fill(default_stream(doomed), new_buffer(default_stream(doomed), 1), 0, 1));
    CHECK_FAILS(tonn_stream_wait_event(between, allocated), TONN_DEVICE_LOST);
    CHECK_OK(tonn_stream_wait(last, between));
    CHECK_FAILS(fill(last, buffer, 0, KIB), TONN_RACE);
    CHECK_FAILS(tonn_close(f.context), TONN_DEVICE_LOST);
}

CASE(races, with_the_check_off_nothing_is_refused)
{
    fixture f = open_target("emu.check=off");
    CHECK_OK(fill(new_stream(f.device), new_buffer(f.stream, KIB), 0, KIB));
}

CASE(races, a_wait_that_the_pool_inserted_hides_nothing)
{
    fixture f = open_target("budget=6M");
    tonn_stream *other = new_stream(f.device);
    tonn_buffer kept = new_buffer(f.stream, KIB), passed = new_buffer(f.stream, 4 * MIB);
    CHECK_OK(tonn_stream_sync(f.stream));
    hold *held = hold_stream(f.stream);
    CHECK_OK(fill(f.stream, kept, 0, KIB));
    CHECK_OK(fill(f.stream, passed, 0, KIB));
    CHECK_OK(tonn_free(f.stream, passed));
    new_buffer(other, 4 * MIB);
    CHECK_FAILS(fill(other, kept, 0, KIB), TONN_RACE);
    check_ordered_after(other, held);
}

CASE(races, a_use_after_free_says_where_the_free_was)
{
    fixture f = open_target("");
    tonn_buffer gone = new_labelled_buffer(f.stream, KIB, "gone");
    CHECK_OK(tonn_free(f.stream, gone));
    const char *expected_site = SITE_ABOVE(1);
    new_buffer(f.stream, KIB);
    CHECK_FAILS(fill(f.stream, gone, 0, KIB), TONN_STALE_HANDLE);
    CHECK_SAYS("tonn_fill: buffer \"gone\" was freed already, at ");
    CHECK_SAYS(expected_site);
    CHECK_FAILS(tonn_free(f.stream, gone), TONN_STALE_HANDLE);
    CHECK_SAYS(expected_site);
}

static int never_runs(const tonn_launch *launch)
{
    (void)launch;
    return 1;
}

static tonn_status submit_for_cuda(tonn_stream *stream, tonn_buffer buffer)
{
    const tonn_kernel kernel = {"cuda", never_runs};
    const tonn_use use = {.buffer = buffer, .access = TONN_WRITES};
    return tonn_submit(stream,
                       &(tonn_work){sizeof(tonn_work), "gemm", &kernel, 1, &use, 1, NULL, 0});
}

CASE(races, work_with_no_cpu_kernel_is_checked_and_not_run_if_asked)
{
    fixture f = open_target("");
    CHECK_FAILS(submit_for_cuda(f.stream, new_buffer(f.stream, KIB)), TONN_UNSUPPORTED);
    CHECK_SAYS("emu.skip_kernels=on");

    f = open_target("emu.skip_kernels=on");
    tonn_buffer buffer = new_painted_buffer(f.stream, KIB, 1);
    CHECK_OK(submit_for_cuda(f.stream, buffer));
    CHECK_FAILS(submit_for_cuda(new_stream(f.device), buffer), TONN_RACE);
    CHECK_SAYS("no order after tonn_submit \"gemm\"");
    check_painted(f.stream, buffer, KIB, 1);
}

CASE(races, a_kernel_may_not_have_a_buffer_that_its_device_cannot_reach)
{
    fixture f = open_target("emu.skip_kernels=on");
    tonn_stream *far = default_stream(second_device(&f));
    tonn_buffer weights = new_labelled_buffer(far, KIB, "weights");
    CHECK_OK(tonn_stream_sync(far));
    CHECK_FAILS(submit_for_cuda(f.stream, weights), TONN_RACE);
    CHECK_SAYS("call tonn_peer_enable, or copy it over; that is buffer \"weights\", given to the "
               "kernel \"gemm\" at ");
    CHECK_OK(tonn_peer_enable(f.device, second_device(&f)));
    CHECK_OK(submit_for_cuda(f.stream, weights));
}

CASE(races, a_lent_stream_is_one_queue_with_its_lender)
{
    fixture f = open_target("");
    void *native;
    tonn_stream *lent;
    CHECK_OK(tonn_stream_native(f.stream, &native));
    CHECK_OK(tonn_stream_lend(f.device, native, 0, &lent));
    tonn_buffer buffer = new_buffer(f.stream, KIB);
    CHECK_OK(fill(f.stream, buffer, 0, KIB));
    CHECK_OK(fill(lent, buffer, 0, KIB));
    CHECK_OK(tonn_stream_destroy(lent));
    CHECK_OK(fill(f.stream, buffer, 0, KIB));
    CHECK_FAILS(fill(new_stream(f.device), buffer, 0, KIB), TONN_RACE);
}

CASE(races, tensors_are_judged_under_their_own_calls)
{
    fixture f = open_target("");
    tonn_stream *other = new_stream(f.device);
    tonn_tensor tensor = {.struct_size = sizeof tensor};
    float *values = case_memory(16);
    CHECK_OK(tonn_tensor_alloc(f.stream, TONN_FLOAT32, &(int64_t){4}, 1, NULL, &tensor));
    CHECK_OK(tonn_tensor_write(f.stream, &tensor, values, 16));
    CHECK_FAILS(tonn_tensor_read(other, values, &tensor, 16), TONN_RACE);
    CHECK_SAYS(case_format("%s (16 bytes): tonn_tensor_read at ", SITE_ABOVE(3)));
    CHECK_SAYS(SITE_ABOVE(3));
    CHECK_OK(tonn_tensor_read(f.stream, values, &tensor, 16));
    CHECK_OK(tonn_tensor_read(other, values, &tensor, 16));
}

typedef struct racer {
    pthread_barrier_t *start;
    tonn_stream *stream;
    tonn_buffer buffer;
    tonn_status status;
} racer;

static void *race(void *argument)
{
    racer *self = argument;
    pthread_barrier_wait(self->start);
    self->status = submit_for_cuda(self->stream, self->buffer);
    return NULL;
}

CASE(races, two_threads_that_race_at_once_are_caught_by_the_next_sync)
{
    fixture f = open_target("emu.skip_kernels=on");
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, 2);
    racer racers[] = {{.start = &start, .stream = f.stream},
                      {.start = &start, .stream = new_stream(f.device)}};
    for (int round = 0; round < 200; round++) {
        racers[0].buffer = racers[1].buffer = new_buffer(f.stream, KIB);
        CHECK_OK(tonn_stream_sync(f.stream));
        run_threads(race, racers, sizeof *racers, 2);
        CHECK_EQ(racers[0].status + racers[1].status + tonn_stream_sync(f.stream), TONN_RACE);
    }
    pthread_barrier_destroy(&start);
}
