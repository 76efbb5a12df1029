/* Waits, copies and frees between devices, whatever their backends and vendors. Each case runs on
 * every ordered pair of the target's devices. */
#include <string.h>

#include "support/hold.h"
#include "support/pairs.h"
#include "support/pattern.h"

#define BYTES (64 * KIB)

static bool waits_without_blocking(pair p)
{
    return can(p.to, TONN_CAN_GATE) || (is_one_backend(p) && can(p.from, TONN_CAN_SHARE_EVENTS) &&
                                        can(p.to, TONN_CAN_SHARE_EVENTS));
}

static void check_wait(pair p, tonn_status (*wait)(pair))
{
    hold *held = hold_stream(p.from);
    if (waits_without_blocking(p)) {
        CHECK_OK(wait(p));
        tonn_event *after = new_event(p.to);
        CHECK(!is_done(after));
        check_ordered_after(p.to, held);
    } else {
        hold_release_soon(held);
        CHECK_OK(wait(p));
        CHECK_OK(tonn_stream_sync(p.to));
        CHECK(hold_has_ended(held));
    }
}

static tonn_status wait_for_stream(pair p)
{
    return tonn_stream_wait(p.to, p.from);
}

static tonn_status wait_for_event_then_destroy_its_source(pair p)
{
    tonn_event *event = new_event(p.from);
    tonn_status status = tonn_stream_wait_event(p.to, event);
    CHECK_OK(tonn_event_destroy(event));
    CHECK_OK(tonn_stream_destroy(p.from));
    return status;
}

EACH_PAIR_CASE(across, wait_orders_work_and_with_a_gate_or_shared_events_does_not_block, "",
               TONN_CAN_DEFER)
{
    check_wait(p, wait_for_stream);
}

EACH_PAIR_CASE(across, wait_outlives_the_event_and_the_stream_that_it_waits_for, "", TONN_CAN_DEFER)
{
    check_wait(p, wait_for_event_then_destroy_its_source);
}

EACH_PAIR_CASE(across, pending_wait_does_not_delay_an_unrelated_one, "", TONN_CAN_DEFER)
{
    pair second = {new_stream(tonn_stream_device(p.from)), new_stream(tonn_stream_device(p.to))};
    tonn_buffer buffer = new_buffer(second.from, BYTES);
    const unsigned char *source = new_pinned_pattern(second.from, BYTES, 1);
    hold *held = hold_stream_aside(p.from);
    if (waits_without_blocking(p))
        CHECK_OK(tonn_stream_wait(p.to, p.from));
    CHECK_OK(tonn_write_async(second.from, buffer, 0, source, BYTES));
    CHECK_OK(tonn_stream_wait(second.to, second.from));
    CHECK_OK(tonn_stream_sync(second.to));
    hold_release(held);
    CHECK_OK(tonn_stream_sync(p.to));
}

EACH_PAIR_CASE(across, waits_both_ways_carry_data_through_the_host, "", 0)
{
    tonn_buffer here = new_painted_buffer(p.from, BYTES, 1), there = new_buffer(p.to, BYTES);
    unsigned char *relay = new_pinned(p.from, BYTES), *back = NULL;
    for (size_t round = 0; round < 10; round++) {
        back = new_pinned(p.to, BYTES);
        CHECK_OK(tonn_read_async(p.from, relay, here, 0, BYTES));
        CHECK_OK(tonn_fill(p.from, here, 0, &(uint64_t){0}, 8, KIB));
        CHECK_OK(tonn_stream_wait(p.to, p.from));
        CHECK_OK(tonn_write_async(p.to, there, 0, relay, BYTES));
        CHECK_OK(tonn_read_async(p.to, back, there, 0, BYTES));
        CHECK_OK(tonn_stream_wait(p.from, p.to));
        CHECK_OK(tonn_write_async(p.from, here, 0, back, BYTES));
    }
    check_painted(p.from, here, BYTES, 1);
    check_pattern(back, BYTES, 1);
}

EACH_PAIR_CASE(across, copy_moves_only_its_range_on_a_stream_of_either_device, "", 0)
{
    /* Larger than a likely staging buffer, and not a multiple of its size. */
    const size_t bytes = 9 * MIB + 777, length = bytes - 400;
    tonn_buffer source = new_painted_buffer(p.from, bytes, 1), target = new_buffer(p.to, bytes);
    unsigned char *expected = new_pattern(bytes, 2), *seen = new_pattern(bytes, 1);
    memcpy(expected + 301, seen + 5, length);
    tonn_stream *const streams[] = {p.from, p.to};
    for (size_t i = 0; i < COUNT(streams); i++) {
        paint(p.to, target, bytes, 2);
        CHECK_OK(tonn_copy(streams[i], target, 301, source, 5, length));
        CHECK_OK(tonn_stream_sync(streams[i]));
        CHECK_OK(tonn_read(p.to, seen, target, 0, bytes));
        CHECK(memcmp(seen, expected, bytes) == 0);
    }
    CHECK_OK(tonn_free(p.from, source));
    CHECK_OK(tonn_free(p.to, target));
}

EACH_PAIR_CASE(across, copy_keeps_its_place_in_its_stream, "", TONN_CAN_DEFER)
{
    tonn_buffer here = new_painted_buffer(p.from, BYTES, 1);
    tonn_buffer there = new_painted_buffer(p.to, BYTES, 2);
    unsigned char *source = new_pinned_pattern(p.from, BYTES, 3), *seen = new_pinned(p.from, BYTES);
    /* The first copy over a link may wait for the stream, which would hide a lack of order. */
    CHECK_OK(tonn_copy(p.from, there, 0, here, 0, BYTES));
    CHECK_OK(tonn_copy(p.from, here, 0, there, 0, BYTES));
    hold *held = hold_stream(p.from);
    CHECK_OK(tonn_write_async(p.from, here, 0, source, BYTES));
    hold_release_soon(held);
    CHECK_OK(tonn_copy(p.from, there, 0, here, 0, BYTES));
    paint(p.from, here, BYTES, 4);
    check_painted(p.to, there, BYTES, 3);

    held = hold_stream(p.from);
    CHECK_OK(tonn_read_async(p.from, seen, here, 0, BYTES));
    hold_release_soon(held);
    CHECK_OK(tonn_copy(p.from, here, 0, there, 0, BYTES));
    check_painted(p.from, here, BYTES, 3);
    check_pattern(seen, BYTES, 4);
}

EACH_PAIR_CASE(across, source_freed_on_its_own_device_is_kept_until_the_copy_has_read_it,
               "budget=4MiB", TONN_CAN_DEFER)
{
    tonn_buffer source = new_painted_buffer(p.to, 4 * MIB, 1), target = new_buffer(p.from, BYTES);
    CHECK_OK(tonn_copy(p.from, target, 0, source, BYTES,
                       BYTES)); /* the first copy also tests the link */
    hold_release_soon(hold_stream(p.from));
    CHECK_OK(tonn_copy(p.from, target, 0, source, 0, BYTES));
    CHECK_OK(tonn_free(p.to, source));
    CHECK_OK(tonn_free(p.to, new_painted_buffer(p.to, 4 * MIB, 2)));
    check_painted(p.from, target, BYTES, 1);
    CHECK_OK(tonn_free(p.from, target));
}

EACH_PAIR_CASE(across, free_on_another_devices_stream_follows_that_streams_work, "budget=4MiB",
               TONN_CAN_DEFER)
{
    tonn_device *home = tonn_stream_device(p.to);
    tonn_buffer buffer = new_painted_buffer(p.to, 4 * MIB, 1);
    hold *held = hold_stream(p.from);
    hold_release_soon(held);
    CHECK_OK(tonn_free(p.from, buffer));
    CHECK_EQ(stats_of(home).live_bytes, 0);
    CHECK_EQ(stats_of(tonn_stream_device(p.from)).live_bytes, 0);
    /* The budget forces reuse of the freed memory, so this write must wait for the free. */
    buffer = new_painted_buffer(p.to, 4 * MIB, 2);
    CHECK(hold_has_ended(held));
    CHECK_OK(tonn_free(p.to, buffer));
}

EACH_PAIR_CASE(across, pinned_memory_is_kept_for_a_transfer_with_another_device, "", TONN_CAN_DEFER)
{
    tonn_device *owner = tonn_stream_device(p.to);
    tonn_buffer buffer = new_buffer(p.from, BYTES);
    void *pinned = new_host_memory(owner, BYTES);
    pattern_store(pinned, BYTES, 1);
    hold *held = hold_stream(p.from);
    /* To a GPU's driver, memory that another driver pinned is pageable. */
    bool may_block = !can(p.to, TONN_CAN_GATE) ||
                     device_info(tonn_stream_device(p.from)).type == TONN_DEVICE_GPU;
    if (may_block)
        hold_release_soon(held);
    CHECK_OK(tonn_write_async(p.from, buffer, 0, pinned, BYTES));
    CHECK_OK(tonn_host_free_async(p.from, pinned));
    if (!may_block)
        hold_release_soon(held);
    memset(new_host_memory(owner, BYTES), 0, BYTES);
    check_painted(p.from, buffer, BYTES, 1);
}

EACH_PAIR_CASE(across, stream_of_the_wrong_device_is_refused, "", 0)
{
    tonn_buffer a = new_painted_buffer(p.from, KIB, 1), b = new_painted_buffer(p.from, KIB, 2);
    unsigned char *host = case_memory(KIB);
    CHECK_FAILS(tonn_write(p.to, a, 0, host, KIB), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_write_async(p.to, a, 0, host, KIB), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_read(p.to, host, a, 0, KIB), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_read_async(p.to, host, a, 0, KIB), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_fill(p.to, a, 0, host, 1, KIB), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_copy(p.to, a, 0, b, 0, KIB), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_buffer_use(p.to, a), TONN_INVALID_ARGUMENT);
    double milliseconds = 1;
    CHECK_FAILS(tonn_event_elapsed_ms(new_event(p.from), new_event(p.to), &milliseconds),
                TONN_INVALID_ARGUMENT);
    CHECK(milliseconds == 0 && all_bytes_are(host, KIB, 0));
    check_painted(p.from, a, KIB, 1);
}

typedef struct racer {
    tonn_stream *stream;
    tonn_buffer dst, src;
    tonn_status status;
} racer;

static void *copy_repeatedly(void *argument)
{
    racer *self = argument;
    for (unsigned i = 0; i < 300 && self->status == TONN_OK; i++)
        self->status = tonn_copy(self->stream, self->dst, 0, self->src, 0, KIB);
    return NULL;
}

EACH_PAIR_CASE(across, copy_is_safe_beside_another_threads_work_on_the_source_device, "", 0)
{
    tonn_buffer src = new_painted_buffer(p.from, KIB, 1);
    racer racers[] = {{p.to, new_buffer(p.to, KIB), src, TONN_OK},
                      {p.from, new_buffer(p.from, KIB), src, TONN_OK}};
    CHECK_OK(tonn_stream_sync(p.from));
    run_threads(copy_repeatedly, racers, sizeof *racers, COUNT(racers));
    for (size_t i = 0; i < COUNT(racers); i++) {
        CHECK_OK(racers[i].status);
        check_painted(racers[i].stream, racers[i].dst, KIB, 1);
    }
}
