/* A host function that sleeps until a deadline, which the case moves. */
#include "support/hold.h"

#include <stdatomic.h>

#include "support/clock.h"
#include "support/fixture.h"

enum {
    PAUSE_MS = 50,
    SHARED_QUEUE_MS = 1000,
    GIVE_UP_MS = 20000 /* turns a deadlock into a failure with a message */
};

struct hold {
    _Atomic int64_t deadline_ms;
    atomic_bool ended;
    bool may_share_queue;
};

static void sleep_until_deadline(void *argument)
{
    hold *held = argument;
    while (now_ms() < held->deadline_ms)
        pause_us(500);
    held->ended = true;
}

static void end_now(void *argument)
{
    hold *held = argument;
    held->deadline_ms = 0;
}

static hold *new_hold(tonn_stream *stream, bool may_share_queue)
{
    NEED(tonn_stream_device(stream), TONN_CAN_DEFER);
    hold *held = case_memory(sizeof *held);
    held->may_share_queue = may_share_queue;
    held->deadline_ms = now_ms() + (may_share_queue ? SHARED_QUEUE_MS : GIVE_UP_MS);
    case_defer(end_now, held);
    CHECK_OK(tonn_stream_call(stream, sleep_until_deadline, held));
    return held;
}

hold *hold_stream(tonn_stream *stream)
{
    return new_hold(stream, false);
}

hold *hold_stream_aside(tonn_stream *stream)
{
    return new_hold(stream, !is_private(tonn_stream_device(stream)));
}

static void check_still_held(const hold *held)
{
    if (held->ended && held->may_share_queue)
        case_skip("the driver ran no other work while one stream was held up");
    if (held->ended)
        FAIL("a call that should only queue work waited for a held stream");
}

void hold_release(hold *held)
{
    check_still_held(held);
    end_now(held);
}

void hold_release_soon(hold *held)
{
    check_still_held(held);
    held->deadline_ms = now_ms() + PAUSE_MS;
}

bool hold_has_ended(const hold *held)
{
    return held->ended;
}

void check_ordered_after(tonn_stream *stream, hold *held)
{
    hold_release_soon(held);
    CHECK_OK(tonn_stream_sync(stream));
    if (!held->ended)
        FAIL("a stream finished ahead of the held work that it should follow");
}
