/* Arenas as pools: whose memory is whose, what it counts for, and how an arena ends. */
#include <string.h>

#include "support/arenas.h"
#include "support/hold.h"
#include "support/pattern.h"

/* Whether both lie in one page or slab. */
static bool share_memory(const fixture *f, tonn_buffer first, tonn_buffer second)
{
    tonn_buffer_info a = buffer_info(f->context, first), b = buffer_info(f->context, second);
    return a.memory == b.memory &&
           (!f->info.page_bytes || a.offset / f->info.page_bytes == b.offset / f->info.page_bytes);
}

FIXTURE_CASE(arenas, new_arena_is_awake_and_holds_nothing)
{
    char label[] = "weights";
    tonn_arena *arena = new_arena(f.device, label), *plain;
    label[0] = '\0';
    tonn_arena_info info = arena_info(arena);
    CHECK(info.device == f.device && info.state == TONN_ARENA_AWAKE);
    CHECK_TEXT(info.label, "weights");
    CHECK(info.live_bytes == 0 && info.reserved_bytes == 0 && info.pause_count == 0);
    CHECK_EQ(info.keeps_addresses, can(f.stream, TONN_CAN_KEEP_ADDRESSES));
    CHECK_EQ(stats_of(f.device).peak_reserved_bytes, 0);
    CHECK_OK(tonn_arena_create(f.device, NULL, &plain));
    CHECK(plain != arena && arena_info(plain).label == NULL);
}

FIXTURE_CASE(arenas, pages_hold_no_other_buffers)
{
    arena_stream a = new_arena_stream(f.device, NULL), b = new_arena_stream(f.device, NULL);
    tonn_stream *streams[] = {f.stream, a.stream, b.stream};
    tonn_buffer buffers[4 * COUNT(streams)];
    for (unsigned i = 0; i < COUNT(buffers); i++)
        buffers[i] = new_painted_buffer(streams[i % COUNT(streams)], 1000, i);
    for (unsigned i = 0; i < COUNT(buffers); i++) {
        check_painted(f.stream, buffers[i], 1000, i);
        for (size_t other = 0; other < i; other++)
            CHECK((i - other) % COUNT(streams) == 0 ||
                  !share_memory(&f, buffers[i], buffers[other]));
    }
}

FIXTURE_CASE(arenas, stream_allocates_from_the_arena_that_was_set_last)
{
    tonn_arena *first = new_arena(f.device, NULL), *second = new_arena(f.device, NULL);
    tonn_arena *choices[] = {first, second, NULL, first};
    for (size_t i = 0; i < COUNT(choices); i++) {
        CHECK_OK(tonn_stream_set_arena(f.stream, choices[i]));
        /* The next choice must not find this block in the stream's cache. */
        CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, KIB << (i + 1))));
        new_buffer(f.stream, KIB << i);
    }
    new_buffer(new_stream(f.device), 16 * KIB);
    CHECK_EQ(arena_info(first).live_bytes, 9 * KIB);
    CHECK_EQ(arena_info(second).live_bytes, 2 * KIB);
    CHECK_EQ(stats_of(f.device).live_bytes, 31 * KIB);
}

static tonn_status alloc_in(tonn_arena *arena, tonn_stream *stream, size_t bytes, tonn_buffer *out)
{
    const tonn_alloc_options options = {.struct_size = sizeof options, .arena = arena};
    return tonn_alloc_with(stream, bytes, &options, out);
}

FIXTURE_CASE(arenas, allocation_that_names_an_arena_leaves_its_stream_alone)
{
    arena_stream own = new_arena_stream(f.device, NULL);
    tonn_arena *named = new_arena(f.device, NULL);
    tonn_buffer buffer;
    CHECK_OK(tonn_free(own.stream, new_buffer(own.stream, KIB)));
    for (size_t i = 0; i < 3; i++) {
        CHECK_OK(alloc_in(named, own.stream, KIB, &buffer));
        CHECK_OK(tonn_free(own.stream, buffer));
        CHECK_OK(alloc_in(named, own.stream, KIB, &buffer));
        new_buffer(own.stream, 16 * KIB);
    }
    CHECK_EQ(arena_info(named).live_bytes, 3 * KIB);
    CHECK_EQ(arena_info(own.arena).live_bytes, 48 * KIB);

    CHECK_OK(tonn_free(own.stream, buffer));
    CHECK_OK(tonn_arena_offer(named));
    CHECK_FAILS(alloc_in(named, own.stream, KIB, &buffer), TONN_PAUSED);
    CHECK_OK(tonn_arena_pause(own.arena, TONN_PAUSE_KEEP, FOREVER));
    CHECK_OK(tonn_arena_resume(named, 0));
    CHECK_OK(alloc_in(named, own.stream, KIB, &buffer));
}

FIXTURE_CASE(arenas, new_stream_does_not_inherit_a_destroyed_streams_arena)
{
    tonn_arena *arena = new_arena(f.device, NULL);
    for (size_t i = 0; i < 24; i++) {
        tonn_stream *stream = new_stream(f.device);
        new_buffer(stream, KIB);
        CHECK_OK(tonn_stream_set_arena(stream, arena));
        new_buffer(stream, 1);
        CHECK_OK(tonn_stream_destroy(stream));
    }
    CHECK_EQ(arena_info(arena).live_bytes, 24);
}

FIXTURE_CASE(arenas, buffers_count_in_the_devices_statistics)
{
    arena_stream a = new_arena_stream(f.device, NULL);
    new_buffer(f.stream, 7);
    uint64_t outside = stats_of(f.device).reserved_bytes;
    new_buffer(a.stream, 1001);
    CHECK_OK(tonn_free(f.stream, new_buffer(a.stream, 3 * MIB)));
    tonn_stats stats = stats_of(f.device);
    CHECK_EQ(arena_info(a.arena).live_bytes, 1001);
    CHECK_EQ(stats.live_bytes, 1008);
    CHECK_EQ(stats.peak_live_bytes, 3 * MIB + 1008);
    CHECK_EQ(stats.allocation_count, 3);
    CHECK_EQ(stats.reserved_bytes, outside + arena_info(a.arena).reserved_bytes);
}

CASE(arenas, arena_and_pool_share_one_budget)
{
    fixture f = open_target("budget=16MiB");
    arena_stream a = new_arena_stream(f.device, NULL);
    tonn_buffer inside = new_painted_buffer(a.stream, 10 * MIB, 1), refused;
    CHECK_FAILS(tonn_alloc(f.stream, 8 * MIB, &refused), TONN_OVER_BUDGET);
    tonn_buffer outside = new_painted_buffer(f.stream, 6 * MIB, 2);
    CHECK_FAILS(tonn_alloc(a.stream, 1, &refused), TONN_OVER_BUDGET);
    check_painted(f.stream, inside, 10 * MIB, 1);
    check_painted(a.stream, outside, 6 * MIB, 2);
}

CASE(arenas, memory_that_one_pool_caches_serves_another_after_its_work)
{
    fixture f = open_target("budget=4MiB");
    tonn_stream *streams[] = {f.stream, new_arena_stream(f.device, NULL).stream,
                              new_arena_stream(f.device, NULL).stream, f.stream};
    unsigned char *seen = new_pinned(f.stream, KIB);
    tonn_buffer buffer = new_painted_buffer(streams[0], 4 * MIB, 0);
    for (unsigned i = 0; i + 1 < COUNT(streams); i++) {
        hold *held = hold_stream(streams[i]);
        CHECK_OK(tonn_read_async(streams[i], seen, buffer, 0, KIB));
        CHECK_OK(tonn_free(streams[i], buffer));
        hold_release_soon(held);
        buffer = new_painted_buffer(streams[i + 1], 4 * MIB, i + 1);
        CHECK_OK(tonn_stream_sync(streams[i]));
        check_pattern(seen, KIB, i);
    }
}

/* What is left of the budget would hold the request, but not its whole pages. */
CASE(arenas, request_waits_for_a_small_free_that_keeps_a_page_in_another_pool)
{
    fixture f = open_target("budget=9MiB");
    arena_stream a = new_arena_stream(f.device, NULL);
    new_buffer(a.stream, 4 * MIB);
    tonn_buffer small = new_buffer(f.stream, KIB);
    hold *held = hold_stream(f.stream);
    CHECK_OK(tonn_fill(f.stream, small, 0, "x", 1, KIB));
    CHECK_OK(tonn_free(f.stream, small));
    hold_release_soon(held);
    new_buffer(a.stream, 2 * MIB + KIB);
}

FIXTURE_CASE(arenas, reuse_makes_no_driver_call)
{
    arena_stream a = new_arena_stream(f.device, NULL);
    CHECK_OK(tonn_free(a.stream, new_buffer(a.stream, 100 * KIB)));
    uint64_t calls = stats_of(f.device).driver_call_count;
    for (size_t i = 0; i < 200; i++)
        CHECK_OK(tonn_free(a.stream, new_buffer(a.stream, 100 * KIB)));
    CHECK_EQ(stats_of(f.device).driver_call_count, calls);
}

FIXTURE_CASE(arenas, trim_returns_an_arenas_cache)
{
    arena_stream a = new_arena_stream(f.device, NULL);
    CHECK_OK(tonn_free(a.stream, new_buffer(a.stream, 6 * MIB)));
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_EQ(arena_info(a.arena).reserved_bytes, 0);
    CHECK_EQ(stats_of(f.device).reserved_bytes, 0);
    check_usable(a.stream);
}

FIXTURE_CASE(arenas, pointer_leads_to_its_buffer)
{
    NEED(f.device, TONN_CAN_POINT);
    tonn_buffer buffer = new_buffer(new_arena_stream(f.device, NULL).stream, KIB), found;
    size_t offset;
    CHECK_OK(tonn_buffer_find(f.context, (char *)buffer_info(f.context, buffer).pointer + 9, &found,
                              &offset));
    CHECK(found.id == buffer.id && offset == 9);
}

FIXTURE_CASE(arenas, buffers_outlive_their_arena_and_its_memory_goes_with_them)
{
    arena_stream a = new_arena_stream(f.device, NULL);
    tonn_buffer inside = new_painted_buffer(a.stream, 3 * MIB, 1);
    CHECK_OK(tonn_arena_destroy(a.arena));
    CHECK_EQ(stats_of(f.device).live_bytes, 3 * MIB);
    tonn_buffer later = new_buffer(a.stream, 3 * MIB);
    CHECK(!share_memory(&f, inside, later));
    /* A new arena must not take over the old one's buffer, and then pause it. */
    CHECK_OK(tonn_arena_pause(new_arena(f.device, NULL), TONN_PAUSE_DISCARD, FOREVER));
    check_painted(a.stream, inside, 3 * MIB, 1);
    CHECK_OK(tonn_free(a.stream, inside));
    CHECK_OK(tonn_free(a.stream, later));
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_EQ(stats_of(f.device).reserved_bytes, 0);
}

FIXTURE_CASE(arenas, destroy_does_not_wait_and_spares_queued_work)
{
    arena_stream a = new_arena_stream(f.device, NULL);
    tonn_buffer buffer = new_painted_buffer(a.stream, MIB, 1);
    unsigned char *seen = new_pinned(a.stream, MIB);
    hold *held = hold_stream(a.stream);
    CHECK_OK(tonn_read_async(a.stream, seen, buffer, 0, MIB));
    CHECK_OK(tonn_free(a.stream, buffer));
    CHECK_OK(tonn_arena_destroy(a.arena));
    hold_release_soon(held);
    new_painted_buffer(new_arena_stream(f.device, NULL).stream, MIB, 2);
    CHECK_OK(tonn_stream_sync(a.stream));
    check_pattern(seen, MIB, 1);
}

CASE(arenas, arenas_can_come_and_go_without_end)
{
    fixture f = open_target("budget=4MiB");
    tonn_buffer first = {0};
    for (size_t i = 0; i < 100; i++) {
        tonn_arena *arena = new_arena(f.device, NULL);
        CHECK(arena_info(arena).live_bytes == 0 && arena_info(arena).pause_count == 0);
        CHECK_OK(tonn_stream_set_arena(f.stream, arena));
        tonn_buffer buffer = new_buffer(f.stream, KIB);
        CHECK(buffer.id != first.id);
        first = i ? first : buffer;
        if (i % 3 == 0)
            CHECK_OK(tonn_arena_pause(arena, TONN_PAUSE_KEEP, FOREVER));
        CHECK_OK(tonn_arena_destroy(arena));
        CHECK_OK(tonn_free(f.stream, buffer));
    }
    CHECK_FAILS(tonn_free(f.stream, first), TONN_STALE_HANDLE);
    new_buffer(f.stream, 4 * MIB);
}

static void check_every_call_gives(tonn_arena *arena, tonn_status status)
{
    tonn_arena_info info = {.struct_size = sizeof info, .live_bytes = 1};
    CHECK_FAILS(tonn_arena_describe(arena, &info), status);
    CHECK_EQ(info.live_bytes, 0);
    CHECK_FAILS(tonn_arena_pause(arena, TONN_PAUSE_KEEP, 0), status);
    CHECK_FAILS(tonn_arena_offer(arena), status);
    CHECK_FAILS(tonn_arena_resume(arena, 0), status);
}

FIXTURE_CASE(arenas, destroyed_arena_is_stale_even_after_others_are_made)
{
    tonn_arena *gone = new_arena(f.device, NULL);
    CHECK_OK(tonn_arena_destroy(gone));
    for (size_t i = 0; i < 8; i++)
        CHECK(new_arena(f.device, NULL) != gone);
    check_every_call_gives(gone, TONN_STALE_HANDLE);
    CHECK_FAILS(tonn_stream_set_arena(f.stream, gone), TONN_STALE_HANDLE);
    CHECK_FAILS(alloc_in(gone, f.stream, KIB, &(tonn_buffer){0}), TONN_STALE_HANDLE);
    CHECK_FAILS(tonn_arena_destroy(gone), TONN_STALE_HANDLE);
    check_usable(f.stream);
}

FIXTURE_CASE(arenas, wrong_arguments_are_invalid)
{
    arena_stream a = new_arena_stream(f.device, NULL);
    tonn_arena *out = a.arena;
    CHECK_FAILS(tonn_arena_create(NULL, NULL, &out), TONN_INVALID_ARGUMENT);
    CHECK(out == NULL);
    CHECK_FAILS(tonn_arena_create(f.device, NULL, NULL), TONN_INVALID_ARGUMENT);
    char *label = memset(case_memory(257), 'x', 256);
    const tonn_arena_options options = {.struct_size = sizeof options, .label = label};
    CHECK_FAILS(tonn_arena_create(f.device, &options, &out), TONN_INVALID_ARGUMENT);
    CHECK_TEXT(arena_info(new_arena(f.device, label + 1)).label, label + 1);

    check_every_call_gives(NULL, TONN_INVALID_ARGUMENT);
    CHECK_OK(tonn_arena_destroy(NULL));
    CHECK_FAILS(tonn_arena_describe(a.arena, NULL), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_arena_pause(a.arena, (tonn_pause_mode)2, 0), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_stream_set_arena(NULL, a.arena), TONN_INVALID_ARGUMENT);
    check_usable(a.stream);
    CHECK_OK(tonn_stream_destroy(a.stream));
    CHECK_FAILS(tonn_stream_set_arena(a.stream, a.arena), TONN_STALE_HANDLE);
}

PAIR_CASE(arenas, arena_of_another_device_is_refused)
{
    fixture f = open_target("");
    tonn_arena *far = new_arena(second_device(&f), NULL);
    CHECK_FAILS(tonn_stream_set_arena(f.stream, far), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(alloc_in(far, f.stream, KIB, &(tonn_buffer){0}), TONN_INVALID_ARGUMENT);
    new_buffer(f.stream, KIB);
    CHECK_EQ(arena_info(far).live_bytes, 0);
}

FIXTURE_CASE(arenas, managed_memory_is_refused)
{
    NEED(f.device, TONN_CAN_MANAGE);
    const tonn_alloc_options options = {.struct_size = sizeof options, .kind = TONN_MEMORY_MANAGED};
    tonn_buffer buffer;
    CHECK_FAILS(tonn_alloc_with(new_arena_stream(f.device, NULL).stream, KIB, &options, &buffer),
                TONN_UNSUPPORTED);
    CHECK_SAYS("arena");
    CHECK_EQ(stats_of(f.device).peak_reserved_bytes, 0);
}
