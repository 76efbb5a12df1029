/* Handles that are stale, or that belong to another context. */
#include "support/fixture.h"
#include "support/pattern.h"
#include "support/target.h"

static void check_stale(const fixture *f, tonn_buffer buffer)
{
    tonn_stats before = stats_of(f->device);
    CHECK_FAILS(tonn_write(f->stream, buffer, 0, "x", 1), TONN_STALE_HANDLE);
    CHECK_FAILS(tonn_free(f->stream, buffer), TONN_STALE_HANDLE);
    CHECK_EQ(stats_of(f->device).live_bytes, before.live_bytes);
}

CASE(handles, second_free_does_not_underflow_the_counts)
{
    fixture f = open_target("");
    tonn_buffer buffer = new_buffer(f.stream, KIB);
    CHECK_OK(tonn_free(f.stream, buffer));
    check_stale(&f, buffer);
    CHECK_FAILS(tonn_free(new_stream(f.device), buffer), TONN_STALE_HANDLE);
    CHECK_EQ(stats_of(f.device).live_bytes, 0);
}

CASE(handles, old_handle_does_not_reach_the_buffer_that_took_its_place)
{
    fixture f = open_target("");
    tonn_buffer old = new_buffer(f.stream, KIB);
    CHECK_OK(tonn_free(f.stream, old));
    tonn_buffer successor = new_painted_buffer(f.stream, KIB, 1);
    check_stale(&f, old);
    check_painted(f.stream, successor, KIB, 1);
}

CASE(handles, id_does_not_come_back_however_often_its_block_is_reused)
{
    fixture f = open_target("");
    tonn_buffer old = new_buffer(f.stream, KIB), buffer = old;
    /* More often than an id has generations. */
    for (size_t i = 0; i < 4300000; i++) {
        CHECK_OK(tonn_free(f.stream, buffer));
        buffer = new_buffer(f.stream, KIB);
        CHECK(buffer.id != old.id);
    }
    check_stale(&f, old);
}

CASE(handles, buffer_of_another_context_is_stale)
{
    fixture ours = open_target(""), theirs = open_target("");
    tonn_buffer own = new_painted_buffer(ours.stream, KIB, 1);
    tonn_buffer foreign = new_painted_buffer(theirs.stream, KIB, 2);
    check_stale(&ours, foreign);
    check_stale(&theirs, own);
    check_painted(ours.stream, own, KIB, 1);
    check_painted(theirs.stream, foreign, KIB, 2);
}

CASE(handles, buffer_of_a_closed_context_is_stale_in_the_next)
{
    tonn_context *closed;
    CHECK_OK(tonn_open(case_format("environment=off;%s", target_options()), &closed));
    tonn_buffer old = new_buffer(default_stream(tonn_device_at(closed, 0)), KIB);
    CHECK_OK(tonn_close(closed));

    fixture f = open_target("");
    tonn_buffer own = new_painted_buffer(f.stream, KIB, 1);
    check_stale(&f, old);
    check_painted(f.stream, own, KIB, 1);
}
