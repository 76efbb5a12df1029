/* Streams on one device: ordering, host functions and destruction. */
#include "support/fixture.h"
#include "support/hold.h"
#include "support/pattern.h"

enum {
    BYTES = 4096,
    STEPS = 200
};

typedef struct step {
    size_t *clock;
    size_t ran_at;
} step;

static void take_step(void *argument)
{
    step *self = argument;
    self->ran_at = ++*self->clock;
}

static void add_one_to_each_byte(void *argument)
{
    unsigned char *bytes = argument;
    for (size_t i = 0; i < BYTES; i++)
        bytes[i]++;
}

FIXTURE_CASE(streams, default_is_always_the_same_and_others_are_new)
{
    tonn_stream *a = new_stream(f.device), *b = new_stream(f.device);
    CHECK(default_stream(f.device) == f.stream);
    CHECK(a != b && a != f.stream && b != f.stream);
    CHECK(tonn_stream_device(a) == f.device && tonn_stream_device(f.stream) == f.device);
}

FIXTURE_CASE(streams, host_functions_run_once_and_in_order)
{
    size_t *clock = case_memory(sizeof *clock);
    step *steps = case_memory(STEPS * sizeof *steps);
    for (size_t i = 0; i < STEPS; i++) {
        steps[i].clock = clock;
        CHECK_OK(tonn_stream_call(f.stream, take_step, &steps[i]));
    }
    CHECK_OK(tonn_stream_sync(f.stream));
    for (size_t i = 0; i < STEPS; i++)
        CHECK_EQ(steps[i].ran_at, i + 1);
}

FIXTURE_CASE(streams, host_function_runs_between_the_transfers_around_it)
{
    tonn_buffer buffer = new_buffer(f.stream, BYTES);
    unsigned char *host = new_pinned(f.stream, BYTES);
    CHECK_OK(tonn_fill(f.stream, buffer, 0, &(unsigned char){7}, 1, BYTES));
    for (size_t i = 0; i < 20; i++) {
        CHECK_OK(tonn_read_async(f.stream, host, buffer, 0, BYTES));
        CHECK_OK(tonn_stream_call(f.stream, add_one_to_each_byte, host));
        CHECK_OK(tonn_write_async(f.stream, buffer, 0, host, BYTES));
    }
    CHECK(all_bytes_are(read_back(f.stream, buffer, BYTES), BYTES, 27));
}

FIXTURE_CASE(streams, sync_waits_for_queued_work)
{
    check_ordered_after(f.stream, hold_stream(f.stream));
}

FIXTURE_CASE(streams, held_stream_does_not_stop_another)
{
    tonn_stream *other = new_stream(f.device);
    /* From here on the pool has the memory, and the driver is not asked for any. */
    CHECK_OK(tonn_device_reserve(f.device, 4 * MIB));
    hold *held = hold_stream_aside(f.stream);
    check_usable(other);
    hold_release(held);
    CHECK_OK(tonn_stream_sync(f.stream));

    held = hold_stream_aside(other);
    check_usable(f.stream);
    hold_release(held);
}

FIXTURE_CASE(streams, wait_orders_later_work_without_blocking_the_caller)
{
    tonn_stream *waiter = new_stream(f.device);
    tonn_buffer buffer = new_painted_buffer(f.stream, BYTES, 1);
    unsigned char *source = new_pinned_pattern(f.stream, BYTES, 2),
                  *seen = new_pinned(f.stream, BYTES);

    hold *held = hold_stream(f.stream);
    CHECK_OK(tonn_write_async(f.stream, buffer, 0, source, BYTES));
    CHECK_OK(tonn_stream_wait(waiter, f.stream));
    CHECK_OK(tonn_read_async(waiter, seen, buffer, 0, BYTES));
    check_ordered_after(waiter, held);
    check_pattern(seen, BYTES, 2);
}

FIXTURE_CASE(streams, wait_leaves_out_work_queued_after_it)
{
    tonn_stream *waiter = new_stream(f.device);
    hold *earlier = hold_stream(f.stream);
    CHECK_OK(tonn_stream_wait(waiter, f.stream));
    hold *later = hold_stream_aside(f.stream);
    check_ordered_after(waiter, earlier);
    hold_release(later);
}

FIXTURE_CASE(streams, second_wait_covers_the_work_queued_since_the_first)
{
    tonn_stream *waiter = new_stream(f.device);
    for (size_t i = 0; i < 2; i++) {
        hold *held = hold_stream(f.stream);
        CHECK_OK(tonn_stream_wait(waiter, f.stream));
        check_ordered_after(waiter, held);
    }
}

FIXTURE_CASE(streams, waits_carry_through_an_idle_stream)
{
    tonn_stream *middle = new_stream(f.device), *last = new_stream(f.device);
    hold *held = hold_stream(f.stream);
    CHECK_OK(tonn_stream_wait(middle, f.stream));
    CHECK_OK(tonn_stream_wait(last, middle));
    check_ordered_after(last, held);
}

FIXTURE_CASE(streams, waiting_for_itself_or_each_other_does_not_deadlock)
{
    tonn_stream *other = new_stream(f.device);
    tonn_buffer buffer = new_buffer(f.stream, BYTES);
    CHECK_OK(tonn_write_async(f.stream, buffer, 0, new_pattern(BYTES, 1), BYTES));
    CHECK_OK(tonn_stream_wait(f.stream, f.stream));
    CHECK_OK(tonn_stream_wait(other, f.stream));
    CHECK_OK(tonn_stream_wait(f.stream, other));
    check_painted(other, buffer, BYTES, 1);
    check_painted(f.stream, buffer, BYTES, 1);
}

FIXTURE_CASE(streams, destroy_does_not_wait_and_the_work_still_runs)
{
    tonn_stream *doomed = new_stream(f.device);
    tonn_buffer buffer = new_painted_buffer(doomed, BYTES, 1);
    const unsigned char *source = new_pinned_pattern(doomed, BYTES, 2);

    hold *held = hold_stream(doomed);
    CHECK_OK(tonn_write_async(doomed, buffer, 0, source, BYTES));
    CHECK_OK(tonn_stream_wait(f.stream, doomed));
    CHECK_OK(tonn_stream_destroy(doomed));
    check_ordered_after(f.stream, held);
    check_painted(f.stream, buffer, BYTES, 2);
}

FIXTURE_CASE(streams, buffer_outlives_the_stream_it_came_from)
{
    tonn_stream *doomed = new_stream(f.device);
    tonn_buffer buffer = new_painted_buffer(doomed, BYTES, 1);
    CHECK_OK(tonn_stream_destroy(doomed));
    check_usable(new_stream(f.device));
    check_painted(f.stream, buffer, BYTES, 1);
    CHECK_OK(tonn_free(f.stream, buffer));
    CHECK_EQ(stats_of(f.device).live_bytes, 0);
}

FIXTURE_CASE(streams, hundred_streams_each_keep_their_own_data)
{
    tonn_stream *streams[100];
    tonn_buffer buffers[COUNT(streams)];
    for (unsigned i = 0; i < COUNT(streams); i++) {
        streams[i] = new_stream(f.device);
        CHECK_OK(tonn_free(streams[i], new_buffer(streams[i], BYTES)));
        buffers[i] = new_buffer(streams[i], BYTES);
        CHECK_OK(tonn_write_async(streams[i], buffers[i], 0, new_pattern(BYTES, i), BYTES));
    }
    for (unsigned i = 0; i < COUNT(streams); i++)
        check_painted(streams[i], buffers[i], BYTES, i);
}

FIXTURE_CASE(streams, native_handle_is_stable_and_differs_between_streams)
{
    void *first, *again, *other;
    CHECK_OK(tonn_stream_native(f.stream, &first));
    CHECK_OK(tonn_stream_native(f.stream, &again));
    CHECK_OK(tonn_stream_native(new_stream(f.device), &other));
    if (!first && !other)
        case_skip("the backend has no native streams");
    CHECK(first == again && first != other);
}
