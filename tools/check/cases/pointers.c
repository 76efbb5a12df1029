/* The calls by pointer, buffers that are ready on every stream, and the lent streams that a device
 * keeps. */
#include "support/arenas.h"
#include "support/hold.h"
#include "support/pairs.h"
#include "support/pattern.h"

#define BYTES (4 * MIB)
#define ONE_BUFFER "budget=4MiB" /* so that a second buffer must take the first one's memory */

static fixture open_with_pointers(const char *options)
{
    fixture f = open_target(options);
    NEED(f.device, TONN_CAN_POINT);
    return f;
}

#define POINTER_CASE(name, options)                                                                \
    CASE_TAKING(pointers, name, false, fixture, f, body(open_with_pointers(options)))

static char *new_pointer(tonn_stream *stream, size_t bytes)
{
    void *pointer;
    CHECK_OK(tonn_malloc(stream, bytes, &pointer));
    return pointer;
}

static tonn_buffer buffer_at(tonn_stream *stream, const void *pointer)
{
    tonn_buffer buffer;
    size_t offset;
    CHECK_OK(tonn_buffer_find(tonn_device_context(tonn_stream_device(stream)), pointer, &buffer,
                              &offset));
    CHECK_EQ(offset, 0);
    return buffer;
}

static void check_reused_only_after(tonn_stream *stream, hold *held)
{
    hold_release_soon(held);
    new_painted_buffer(stream, BYTES, 2);
    CHECK(hold_has_ended(held));
}

/* The second run has no race checker, which would keep every call from the fast path. */
CASE(pointers, each_free_ends_the_buffer_at_its_address)
{
    for (int run = 0; run < 2; run++) {
        fixture f = open_with_pointers(run ? "emu.check=off" : "");
        struct {
            char *pointer;
            size_t bytes;
        } live[200] = {{0}};
        uint64_t live_bytes = 0;
        for (uint32_t step = 0, random = 1; step < 3000; step++) {
            random = random * 1664525 + 1013904223;
            size_t i = (random >> 8) % COUNT(live), bytes = 1 + (random >> 20) * (step % 4 * 9);
            CHECK_OK(tonn_free_pointer(f.stream, live[i].pointer));
            if (live[i].pointer && step % 8 == 0)
                CHECK_FAILS(tonn_free_pointer(f.stream, live[i].pointer), TONN_STALE_HANDLE);
            live_bytes += bytes - live[i].bytes;
            live[i].pointer = new_pointer(f.stream, live[i].bytes = bytes);
            CHECK_EQ(buffer_info(f.context, buffer_at(f.stream, live[i].pointer)).bytes, bytes);
            CHECK_EQ(stats_of(f.device).live_bytes, live_bytes);
        }
    }
}

POINTER_CASE(any_allocated_buffer_can_be_freed_on_any_stream, "")
{
    arena_stream in = new_arena_stream(f.device, NULL);
    const tonn_buffer buffers[] = {new_buffer(f.stream, KIB), new_dedicated_buffer(f.stream, KIB),
                                   new_growing_buffer(f.stream, KIB, MIB),
                                   new_buffer(in.stream, KIB)};
    tonn_stream *other = new_stream(f.device);
    for (size_t i = 0; i < COUNT(buffers); i++)
        CHECK_OK(tonn_free_pointer(other, buffer_info(f.context, buffers[i]).pointer));
    CHECK_OK(tonn_free(other, buffer_at(f.stream, new_pointer(f.stream, KIB))));
    CHECK_EQ(stats_of(f.device).live_bytes, 0);
}

POINTER_CASE(bad_calls_are_refused_and_change_nothing, ONE_BUFFER)
{
    char *pointer = new_pointer(f.stream, BYTES);
    void *out = &f;
    CHECK(!new_pointer(f.stream, 0));
    CHECK_FAILS(tonn_malloc(f.stream, 1, &out), TONN_OVER_BUDGET);
    CHECK(out == NULL);
    CHECK_FAILS(tonn_malloc_ready(f.device, 1, &out), TONN_OVER_BUDGET);
    CHECK_FAILS(tonn_malloc(f.stream, SIZE_MAX, &out), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_malloc(NULL, 1, &out), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_malloc(f.stream, 1, NULL), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_malloc_ready(NULL, 1, &out), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_free_pointer(NULL, pointer), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_free_pointer(f.stream, pointer + 256), TONN_INVALID_ARGUMENT);
    CHECK_SAYS("256 bytes into");
    CHECK_FAILS(tonn_free_pointer(f.stream, &f), TONN_STALE_HANDLE);
    CHECK_FAILS(tonn_record_stream(f.stream, &f), TONN_STALE_HANDLE);
    CHECK_FAILS(tonn_record_stream(NULL, pointer), TONN_INVALID_ARGUMENT);
    CHECK_OK(tonn_record_stream(f.stream, NULL));
    tonn_stream *gone = new_stream(f.device);
    CHECK_OK(tonn_stream_destroy(gone));
    CHECK_FAILS(tonn_malloc(gone, 1, &out), TONN_STALE_HANDLE);
    CHECK_FAILS(tonn_free_pointer(gone, pointer), TONN_STALE_HANDLE);
    CHECK_EQ(stats_of(f.device).live_bytes, BYTES);
}

FIXTURE_CASE(pointers, only_a_device_with_pointers_gives_one)
{
    void *pointer;
    tonn_status wanted = can(f.stream, TONN_CAN_POINT) ? TONN_OK : TONN_UNSUPPORTED;
    CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, KIB))); /* so that the cache could serve it */
    CHECK_EQ(tonn_malloc(f.stream, KIB, &pointer), wanted);
    CHECK_EQ(tonn_malloc_ready(f.device, KIB, &pointer), wanted);
    CHECK_EQ(stats_of(f.device).live_bytes, wanted == TONN_OK ? 2 * KIB : 0);
}

CASE(pointers, ready_buffer_waits_for_the_work_on_its_memory_and_then_suits_any_stream)
{
    fixture f = open_target(ONE_BUFFER);
    tonn_stream *other = new_stream(f.device);
    tonn_buffer buffer = new_painted_buffer(f.stream, BYTES, 1);
    hold *held = hold_stream(f.stream);
    CHECK_OK(tonn_fill(f.stream, buffer, 0, "x", 1, BYTES));
    CHECK_OK(tonn_free(f.stream, buffer));
    hold_release_soon(held);
    const tonn_alloc_options ready = {.struct_size = sizeof ready, .ready = 1};
    CHECK_OK(tonn_alloc_with(f.stream, BYTES, &ready, &buffer));
    CHECK(hold_has_ended(held));
    paint(other, buffer, BYTES, 2);
    CHECK_OK(tonn_stream_sync(f.stream));
    check_painted(other, buffer, BYTES, 2);
}

POINTER_CASE(ready_pointer_is_no_race_while_the_default_stream_is_busy, "")
{
    tonn_stream *other = new_stream(f.device);
    CHECK_OK(tonn_fill(f.stream, new_buffer(f.stream, KIB), 0, "x", 1, KIB));
    void *pointer;
    CHECK_OK(tonn_malloc_ready(f.device, KIB, &pointer));
    paint(other, buffer_at(other, pointer), KIB, 1);
    CHECK_OK(tonn_free_pointer(other, pointer));
}

/* `owner` plays the application's stream, so the library knows nothing of the hold. */
static void check_record_covers_later_work(tonn_stream *home, tonn_stream *owner, uint32_t flags,
                                           bool is_destroyed)
{
    tonn_stream *user = lend_stream(owner, flags);
    char *pointer = new_pointer(home, BYTES);
    CHECK_OK(tonn_record_stream(user, pointer + 1));
    CHECK_OK(tonn_record_stream(user, pointer));
    CHECK_OK(tonn_stream_sync(user));
    hold *held = hold_stream(owner);
    hold_release_soon(held);
    if (is_destroyed)
        CHECK_OK(tonn_stream_destroy(user));
    CHECK_OK(tonn_free_pointer(home, pointer));
    tonn_buffer next = new_buffer(home, BYTES);
    CHECK_OK(tonn_stream_sync(home));
    CHECK(hold_has_ended(held));
    CHECK_OK(tonn_free(home, next));
}

POINTER_CASE(recorded_stream_keeps_memory_for_work_that_is_queued_later, ONE_BUFFER)
{
    check_record_covers_later_work(f.stream, new_stream(f.device), 0, false);
    check_record_covers_later_work(f.stream, new_stream(f.device), TONN_LEND_STEADY, false);
    check_record_covers_later_work(f.stream, new_stream(f.device), TONN_LEND_STEADY, true);
}

EACH_PAIR_CASE(pointers, recorded_stream_may_be_of_another_device, ONE_BUFFER, TONN_CAN_POINT)
{
    check_record_covers_later_work(p.from, p.to, 0, false);
    check_record_covers_later_work(p.from, p.to, TONN_LEND_STEADY, true);
}

EACH_PAIR_CASE(pointers, pointer_may_be_freed_on_another_device, "", TONN_CAN_POINT)
{
    CHECK_OK(tonn_free_pointer(p.to, new_pointer(p.from, KIB)));
    CHECK_EQ(stats_of(tonn_stream_device(p.from)).live_bytes, 0);
}

static tonn_stream *kept_stream(tonn_stream *owner, uint32_t flags)
{
    tonn_stream *kept;
    CHECK_OK(tonn_stream_from_native(tonn_stream_device(owner), native_of(owner), flags, &kept));
    return kept;
}

CASE(pointers, native_stream_gives_the_same_loan_until_that_is_destroyed)
{
    fixture f = open_target(ONE_BUFFER);
    tonn_stream *owner = new_stream(f.device), *plain = lend_stream(owner, 0);
    tonn_stream *kept = kept_stream(owner, 0);
    CHECK(kept != plain);
    CHECK(kept == kept_stream(owner, 0) && native_of(kept) == native_of(owner));
    CHECK(kept != kept_stream(f.stream, 0) && kept != kept_stream(owner, TONN_LEND_STEADY));
    CHECK_OK(tonn_stream_destroy(kept));
    tonn_buffer buffer = new_painted_buffer(kept_stream(owner, 0), BYTES, 1);
    hold *held = hold_stream(owner);
    CHECK_OK(tonn_free(kept_stream(owner, 0), buffer));
    check_reused_only_after(f.stream, held);

    CHECK_FAILS(tonn_stream_from_native(f.device, native_of(owner), 1U << 31, &kept),
                TONN_INVALID_ARGUMENT);
    CHECK(kept == NULL);
    CHECK_FAILS(tonn_stream_from_native(NULL, NULL, 0, &kept), TONN_INVALID_ARGUMENT);
}

FIXTURE_CASE(pointers, device_is_found_by_its_backends_ordinal)
{
    tonn_device *found;
    CHECK_OK(tonn_device_by_ordinal(f.context, f.info.backend, (int)f.info.native_ordinal, &found));
    CHECK(found == f.device);
    CHECK_FAILS(tonn_device_by_ordinal(f.context, f.info.backend, -1, &found), TONN_UNAVAILABLE);
    CHECK(found == NULL);
    CHECK_FAILS(tonn_device_by_ordinal(f.context, "abacus", 0, &found), TONN_UNAVAILABLE);
    CHECK_FAILS(tonn_device_by_ordinal(f.context, NULL, 0, &found), TONN_INVALID_ARGUMENT);
}
