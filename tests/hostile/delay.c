/* emu.hostile=delay. */
#include <string.h>

#include "hostile/kernels.h"
#include "support/hold.h"
#include "support/pattern.h"

enum {
    /* The order holds unless the host stalls for 100 ms, as a busy machine can make it. */
    ATTEMPTS = 4,
    STREAMS = 4,
    STEPS = 200
};

static fixture open_delayed(unsigned seed)
{
    return open_target(case_format("emu.hostile=delay;emu.check=off;emu.seed=%u", seed));
}

static void fill_with(tonn_stream *stream, tonn_buffer buffer, unsigned char value)
{
    CHECK_OK(tonn_fill(stream, buffer, 0, &value, 1, 1));
}

/* Returns what one stream copies from a buffer while another changes it from 1 to 2. */
static unsigned char copied_value(unsigned seed, bool is_change_first, bool waits)
{
    fixture f = open_delayed(seed);
    tonn_stream *changer = new_stream(f.device);
    tonn_buffer source = new_buffer(f.stream, 1), copy = new_buffer(f.stream, 1);
    fill_with(f.stream, source, 1);
    CHECK_OK(tonn_stream_sync(f.stream));
    if (is_change_first)
        fill_with(changer, source, 2);
    if (is_change_first && waits)
        CHECK_OK(tonn_stream_wait(f.stream, changer));
    CHECK_OK(tonn_copy(f.stream, copy, 0, source, 0, 1));
    if (!is_change_first && waits)
        CHECK_OK(tonn_stream_wait(changer, f.stream));
    if (!is_change_first)
        fill_with(changer, source, 2);
    CHECK_OK(tonn_stream_sync(f.stream));
    return *read_back(f.stream, copy, 1);
}

static bool copies(unsigned char value, bool is_change_first)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++)
        if (copied_value(0, is_change_first, false) == value)
            return true;
    return false;
}

CASE(delay, a_missing_wait_gives_wrong_data_whichever_side_came_first)
{
    CHECK(copies(1, true));
    CHECK(copies(2, false));
}

CASE(delay, a_wait_holds_for_every_seed)
{
    for (unsigned seed = 0; seed < 8; seed++) {
        CHECK_EQ(copied_value(seed, true, true), 2);
        CHECK_EQ(copied_value(seed, false, true), 1);
    }
}

typedef struct diary {
    atomic_size_t count;
    unsigned char order[STEPS];
} diary;

typedef struct jotting {
    diary *book;
    unsigned char step;
} jotting;

static int jot(const tonn_launch *launch)
{
    const jotting *made = launch->arguments;
    made->book->order[made->book->count++] = made->step;
    return 0;
}

/* One program on two devices, with waits, syncs, polls and a pool that reuses across streams. */
static const unsigned char *order_with(unsigned seed)
{
    fixture f = open_delayed(seed);
    diary *book = case_memory(sizeof *book);
    jotting *jottings = case_memory(STEPS * sizeof *jottings);
    tonn_stream *streams[STREAMS];
    for (size_t i = 0; i < STREAMS; i++)
        streams[i] = new_stream(i % 2 ? second_device(&f) : f.device);
    for (unsigned step = 0, state = 1; step < STEPS; step++) {
        state = state * 1103515245 + 12345;
        tonn_stream *stream = streams[(state >> 16) % STREAMS];
        tonn_use use = whole(new_buffer(stream, 300 * KIB));
        jottings[step] = (jotting){book, (unsigned char)step};
        submit(stream, jot, &jottings[step], &use, 1);
        CHECK_OK(tonn_free(stream, use.buffer));
        if (step % 7 == 0)
            CHECK_OK(tonn_stream_wait(stream, streams[(state >> 20) % STREAMS]));
        if (step % 60 == 59)
            CHECK_OK(tonn_stream_sync(stream));
        for (tonn_event *event = step % 45 == 44 ? new_event(stream) : NULL;
             event && !is_done(event);)
            continue;
    }
    for (size_t i = 0; i < STREAMS; i++)
        CHECK_OK(tonn_stream_sync(streams[i]));
    CHECK_EQ(book->count, STEPS);
    return book->order;
}

static const unsigned char *repeated_order(unsigned seed)
{
    const unsigned char *order = order_with(seed);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        const unsigned char *again = order_with(seed);
        if (memcmp(order, again, STEPS) == 0)
            return order;
        order = again;
    }
    FAIL("seed %u gives another order each time", seed);
}

CASE(delay, each_seed_repeats_an_order_of_its_own)
{
    const unsigned char *orders[3];
    for (unsigned seed = 0; seed < COUNT(orders); seed++) {
        orders[seed] = repeated_order(seed);
        for (unsigned earlier = 0; earlier < seed; earlier++)
            CHECK(memcmp(orders[earlier], orders[seed], STEPS) != 0);
    }
}

CASE(delay, work_starts_with_no_later_call)
{
    fixture f = open_delayed(0);
    atomic_bool *has_run = case_memory(sizeof *has_run);
    CHECK_OK(tonn_stream_call(f.stream, raise_flag, has_run));
    await_flag(has_run);
}

CASE(delay, work_starts_though_the_host_keeps_another_stream_busy)
{
    fixture f = open_delayed(0);
    atomic_bool *has_run = case_memory(sizeof *has_run);
    tonn_buffer buffer = new_buffer(f.stream, 1);
    CHECK_OK(tonn_stream_call(new_stream(f.device), raise_flag, has_run));
    for (uint64_t turn = 0; !*has_run; turn++) {
        CHECK_AT_MOST(turn, 20000000);
        fill_with(f.stream, buffer, 1);
        CHECK_OK(tonn_stream_sync(f.stream));
    }
}

CASE(delay, a_blocked_host_function_stops_only_those_that_wait_for_it)
{
    fixture f = open_delayed(0);
    tonn_stream *blocked = new_stream(f.device), *follower = new_stream(second_device(&f));
    tonn_buffer buffer = new_buffer(f.stream, 1);
    fill_with(f.stream, buffer, 7);
    hold *held = hold_stream(blocked);
    CHECK_OK(tonn_stream_wait(follower, blocked));
    CHECK_OK(tonn_stream_sync(f.stream));
    CHECK_EQ(*read_back(f.stream, buffer, 1), 7);
    check_ordered_after(follower, held);
}

static void count_one(void *count)
{
    ++*(atomic_size_t *)count;
}

CASE(delay, a_host_that_never_syncs_does_not_get_far_ahead)
{
    fixture f = open_delayed(1);
    atomic_size_t *count = case_memory(sizeof *count);
    tonn_buffer buffer = new_buffer(f.stream, 1);
    CHECK_OK(tonn_stream_call(f.stream, count_one, count));
    for (int i = 0; i < 10000; i++)
        fill_with(f.stream, buffer, 1);
    CHECK_EQ(*count, 1);
}
