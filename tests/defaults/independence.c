/* While the device has room, the pool never makes a stream wait for an unrelated one. Each case
 * holds only one stream, since more could take all of a driver's threads. */
#include "defaults/defaults.h"
#include "support/hold.h"

/* A stream that cannot run before `held` does. */
static tonn_stream *stream_behind(tonn_stream *held)
{
    tonn_stream *stream = new_stream(tonn_stream_device(held));
    CHECK_OK(tonn_stream_wait(stream, held));
    return stream;
}

static void check_runs_meanwhile(tonn_stream *stream, hold *held)
{
    tonn_event *event = new_event(stream);
    for (uint64_t end = deadline(); !is_done(event);)
        pause_until(end, "a stream that should not be behind the held one");
    hold_release(held);
}

static void hand_over(tonn_stream *from, tonn_stream *to, size_t bytes, buffer_kind kind)
{
    tonn_buffer buffer = new_buffer_of(from, bytes, kind);
    CHECK_OK(tonn_stream_wait(to, from));
    touch(to, buffer);
    CHECK_OK(tonn_free(to, buffer));
}

static void check_among_stalled(size_t stalled_count, size_t bytes, buffer_kind kind)
{
    case_note("%zu stalled streams, %s buffers of %zu bytes", stalled_count, kind_name(kind),
              bytes);
    fixture f = open_large("");
    tonn_stream *unrelated = new_stream(f.device);
    hold *held = hold_stream(f.stream);
    for (size_t i = 0; i < stalled_count; i++) {
        tonn_stream *stalled = stream_behind(f.stream);
        hand_over(stalled, stalled, bytes, kind);
    }
    hand_over(unrelated, unrelated, bytes, kind);
    check_runs_meanwhile(unrelated, held);
}

CASE(independence, stream_does_not_take_the_pending_frees_of_others)
{
    check_among_stalled(2, 64 * MIB, POOLED);
    check_among_stalled(40, 4 * MIB, POOLED);
    check_among_stalled(100, 512 * KIB, POOLED);
    check_among_stalled(3, 48 * MIB, DEDICATED);
}

CASE(independence, managed_allocation_does_not_wait_for_other_streams)
{
    check_among_stalled(8, 256 * MIB, MANAGED);
}

CASE(independence, stream_is_not_held_back_with_a_producer_that_is)
{
    for (buffer_kind kind = POOLED; kind <= DEDICATED; kind++) {
        case_note("%s", kind_name(kind));
        fixture f = open_large("");
        tonn_stream *producer = new_stream(f.device), *unrelated = new_stream(f.device);
        hold *held = hold_stream(f.stream);
        for (size_t i = 0; i < 40; i++)
            hand_over(producer, f.stream, 8 * MIB, kind);
        hand_over(unrelated, unrelated, 8 * MIB, kind);
        check_runs_meanwhile(unrelated, held);
    }
}

CASE(independence, pipeline_runs_ahead_behind_its_own_consumer_and_no_other)
{
    fixture f = open_large("");
    tonn_stream *stuck = new_stream(f.device);
    tonn_stream *producer = new_stream(f.device), *consumer = new_stream(f.device);
    hold *held = hold_stream(f.stream);
    for (size_t i = 0; i < 100; i++) {
        hand_over(stuck, f.stream, 8 * MIB, POOLED);
        hand_over(producer, consumer, 8 * MIB, POOLED);
    }
    check_runs_meanwhile(consumer, held);
}

CASE(independence, new_stream_owes_nothing_to_a_destroyed_one)
{
    fixture f = open_large("");
    hold *held = hold_stream(f.stream);
    /* The first stream is destroyed with work queued, and the others with buffers still in use. */
    for (size_t i = 0; i < 8; i++) {
        tonn_stream *gone = i ? new_stream(f.device) : stream_behind(f.stream);
        hand_over(gone, i ? f.stream : gone, 24 * MIB, POOLED);
        CHECK_OK(tonn_stream_destroy(gone));
    }
    tonn_stream *successor = new_stream(f.device);
    use_scratch(successor, 24 * MIB);
    check_runs_meanwhile(successor, held);
}

CASE(independence, pool_grows_for_as_long_as_the_device_has_room)
{
    fixture f = open_small("");
    tonn_stream *unrelated = new_stream(f.device);
    hold *held = hold_stream(f.stream);
    for (size_t i = 0; i < 6; i++)
        use_scratch(stream_behind(f.stream), 64 * MIB);
    use_scratch(unrelated, 64 * MIB);
    check_runs_meanwhile(unrelated, held);
}

CASE(independence, pinned_allocation_does_not_wait_for_one_stalled_transfer)
{
    fixture f = open_large("");
    tonn_stream *unrelated = new_stream(f.device);
    tonn_buffer buffers[] = {new_buffer(f.stream, KIB), new_buffer(unrelated, KIB)};
    hold *held = hold_stream(f.stream);
    for (size_t i = 0; i < COUNT(buffers); i++) {
        tonn_stream *stream = i ? unrelated : f.stream;
        void *staging = new_host_memory(f.device, 64 * MIB);
        CHECK_OK(tonn_read_async(stream, staging, buffers[i], 0, KIB));
        CHECK_OK(tonn_host_free_async(stream, staging));
    }
    check_runs_meanwhile(unrelated, held);
}

CASE(independence, pinned_allocations_of_one_stream_do_not_wait_for_anothers_stalled_transfer)
{
    fixture f = open_large("");
    tonn_stream *unrelated = new_stream(f.device);
    tonn_buffer buffers[] = {new_buffer(f.stream, KIB), new_buffer(unrelated, KIB)};
    hold *held = hold_stream_aside(f.stream);
    for (size_t i = 0; i < 16; i++) {
        tonn_stream *stream = i ? unrelated : f.stream;
        void *staging = new_host_memory(f.device, 16 * MIB);
        CHECK_OK(tonn_read_async(stream, staging, buffers[i > 0], 0, KIB));
        CHECK_OK(tonn_host_free_async(stream, staging));
    }
    check_runs_meanwhile(unrelated, held);
}
