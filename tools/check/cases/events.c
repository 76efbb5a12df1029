/* Events: querying, waiting and timing. */
#include <string.h>

#include "support/clock.h"
#include "support/fixture.h"
#include "support/hold.h"
#include "support/pattern.h"

/* Skips the case if the backend has no clock or a broken one, with a message that says which. */
static double elapsed_ms(tonn_event *start, tonn_event *end)
{
    double milliseconds;
    tonn_status status = tonn_event_elapsed_ms(start, end, &milliseconds);
    const char *fault = strstr(tonn_last_error(), "the clock of the driver");
    if (status == TONN_UNSUPPORTED)
        case_skip("%s", fault ? fault : "the backend has no clock");
    CHECK_OK(status);
    return milliseconds;
}

/* Devices give times as floats. */
static bool is_close(double a_ms, double b_ms)
{
    double margin = 0.01 + b_ms / 1000;
    return a_ms > b_ms - margin && a_ms < b_ms + margin;
}

/* Longer than a tick of a coarse device timer. */
static void pause_a_moment(void *unused)
{
    (void)unused;
    pause_us(5000);
}

FIXTURE_CASE(events, event_is_done_after_a_sync_of_it_or_of_its_stream)
{
    tonn_event *event = new_event(f.stream);
    CHECK_OK(tonn_event_sync(event));
    CHECK(is_done(event));
    CHECK_OK(tonn_event_destroy(event));

    check_usable(f.stream);
    event = new_event(f.stream);
    CHECK_OK(tonn_stream_sync(f.stream));
    CHECK(is_done(event));
}

FIXTURE_CASE(events, polling_alone_brings_an_event_to_its_end)
{
    tonn_buffer buffer = new_painted_buffer(f.stream, KIB, 1);
    unsigned char *seen = new_pinned(f.stream, KIB);
    CHECK_OK(tonn_read_async(f.stream, seen, buffer, 0, KIB));
    for (tonn_event *event = new_event(f.stream); !is_done(event);)
        continue;
    check_pattern(seen, KIB, 1);
}

FIXTURE_CASE(events, event_covers_earlier_work_and_no_later_work)
{
    hold *earlier = hold_stream(f.stream);
    tonn_event *event = new_event(f.stream);
    hold *later = hold_stream_aside(f.stream);
    CHECK(!is_done(event));

    hold_release_soon(earlier);
    CHECK_OK(tonn_event_sync(event));
    CHECK(hold_has_ended(earlier) && is_done(event));
    hold_release(later);
}

FIXTURE_CASE(events, stream_waits_for_an_event_and_no_later_work)
{
    tonn_stream *waiter = new_stream(f.device);
    hold *earlier = hold_stream(f.stream);
    tonn_event *event = new_event(f.stream);
    hold *later = hold_stream_aside(f.stream);
    CHECK_OK(tonn_stream_wait_event(waiter, event));
    check_ordered_after(waiter, earlier);
    hold_release(later);
}

FIXTURE_CASE(events, wait_holds_after_its_event_is_destroyed)
{
    tonn_stream *waiter = new_stream(f.device);
    hold *held = hold_stream(f.stream);
    tonn_event *event = new_event(f.stream);
    CHECK_OK(tonn_stream_wait_event(waiter, event));
    CHECK_OK(tonn_event_destroy(event));
    check_ordered_after(waiter, held);
}

FIXTURE_CASE(events, pending_event_outlives_its_stream)
{
    tonn_stream *doomed = new_stream(f.device);
    hold *held = hold_stream(doomed);
    tonn_event *event = new_event(doomed);
    CHECK_OK(tonn_stream_destroy(doomed));
    CHECK(!is_done(event));
    CHECK_OK(tonn_stream_wait_event(f.stream, event));
    check_ordered_after(f.stream, held);
    CHECK(is_done(event));
}

FIXTURE_CASE(events, finished_events_outlive_their_stream)
{
    tonn_stream *doomed = new_stream(f.device);
    tonn_event *start = new_event(doomed), *end = new_event(doomed);
    CHECK_OK(tonn_stream_sync(doomed));
    CHECK_OK(tonn_stream_destroy(doomed));
    CHECK_OK(tonn_device_trim(f.device, 0));
    check_usable(new_stream(f.device));
    CHECK(is_done(end));
    CHECK_OK(tonn_stream_wait_event(f.stream, end));
    CHECK_OK(tonn_stream_sync(f.stream));
    CHECK(elapsed_ms(start, end) >= 0);
}

FIXTURE_CASE(events, elapsed_time_is_signed_and_adds_up)
{
    tonn_event *marks[3];
    for (unsigned i = 0; i < COUNT(marks); i++) {
        new_painted_buffer(f.stream, MIB, i);
        CHECK_OK(tonn_stream_call(f.stream, pause_a_moment, NULL));
        marks[i] = new_event(f.stream);
    }
    double first = elapsed_ms(marks[0], marks[1]), second = elapsed_ms(marks[1], marks[2]);
    CHECK(first > 0 && second > 0);
    CHECK(is_close(elapsed_ms(marks[0], marks[2]), first + second));
    CHECK(is_close(-elapsed_ms(marks[1], marks[0]), first));
    CHECK(is_close(elapsed_ms(marks[0], marks[0]), 0));
}

FIXTURE_CASE(events, elapsed_time_waits_for_events_of_two_streams)
{
    tonn_event *start = new_event(new_stream(f.device));
    CHECK_OK(tonn_event_sync(start));
    hold *held = hold_stream(f.stream);
    tonn_event *end = new_event(f.stream);
    hold_release_soon(held);
    CHECK(elapsed_ms(start, end) > 0);
    CHECK(hold_has_ended(held));
}
