/* Growing buffers: in place where the device remaps pages, and elsewhere by moving. */
#include "support/arenas.h"
#include "support/hold.h"
#include "support/pairs.h"
#include "support/pattern.h"

static uint64_t round_up(uint64_t bytes, uint64_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

static void check_size(const fixture *f, tonn_buffer buffer, size_t bytes)
{
    unsigned char byte;
    CHECK_EQ(buffer_info(f->context, buffer).bytes, bytes);
    CHECK_FAILS(tonn_read(f->stream, &byte, buffer, bytes, 1), TONN_INVALID_ARGUMENT);
}

static fixture open_in_place(const char *options)
{
    fixture f = open_target(options);
    NEED(f.device, TONN_CAN_KEEP_ADDRESSES);
    need_pages_to_divide(f.device, 2 * MIB);
    return f;
}

/* Defines a case whose body gets `fixture f`, whose device grows buffers in place. */
#define IN_PLACE_CASE(name, options)                                                               \
    CASE_TAKING(growing, name, false, fixture, f, body(open_in_place(options)))

FIXTURE_CASE(growing, buffer_keeps_its_handle_label_and_contents_at_every_size)
{
    static const size_t sizes[] = {1, 1000, 2 * MIB + 1, 2 * MIB + 2, 5000, 0, 3 * MIB, 6 * MIB};
    const tonn_alloc_options options = {
        .struct_size = sizeof options, .label = "cache", .max_bytes = 6 * MIB, .may_move = 1};
    tonn_buffer buffer;
    CHECK_OK(tonn_alloc_with(f.stream, 0, &options, &buffer));
    CHECK(buffer.id != 0);
    check_size(&f, buffer, 0);
    size_t old_bytes = 0;
    for (unsigned i = 0; i < COUNT(sizes); old_bytes = sizes[i++]) {
        case_note("from %zu to %zu bytes", old_bytes, sizes[i]);
        CHECK_OK(tonn_buffer_resize(f.stream, buffer, sizes[i]));
        check_size(&f, buffer, sizes[i]);
        CHECK_EQ(stats_of(f.device).live_bytes, sizes[i]);
        check_painted(f.stream, buffer, old_bytes < sizes[i] ? old_bytes : sizes[i], i);
        paint(f.stream, buffer, sizes[i], i + 1);
    }
    CHECK_TEXT(buffer_info(f.context, buffer).label, "cache");
    CHECK_EQ(buffer_info(f.context, buffer).max_bytes, 6 * MIB);
    CHECK_EQ(stats_of(f.device).allocation_count, 1);
    CHECK_OK(tonn_free(f.stream, buffer));
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_EQ(stats_of(f.device).reserved_bytes, 0);
}

IN_PLACE_CASE(pointer_stays_and_only_mapped_pages_count, "budget=16MiB")
{
    static const size_t sizes[] = {2 * MIB + 1, 16 * MIB, 3 * MIB, 0, 9 * MIB};
    const tonn_alloc_options options = {.struct_size = sizeof options, .max_bytes = 8 * GIB};
    tonn_buffer buffer, found;
    CHECK_OK(tonn_alloc_with(f.stream, 1, &options, &buffer));
    /* The device's own pool may have no pages. */
    uint64_t page_bytes = stats_of(f.device).reserved_bytes;
    CHECK(f.info.page_bytes ? page_bytes == f.info.page_bytes : page_bytes <= 2 * MIB);
    char *pointer = buffer_info(f.context, buffer).pointer;
    for (size_t i = 0; i < COUNT(sizes); i++) {
        case_note("%zu bytes", sizes[i]);
        CHECK_OK(tonn_buffer_resize(f.stream, buffer, sizes[i]));
        CHECK(buffer_info(f.context, buffer).pointer == pointer);
        CHECK_OK(tonn_device_trim(f.device, 0));
        CHECK_EQ(stats_of(f.device).reserved_bytes, round_up(sizes[i], page_bytes));
        if (!pointer || !sizes[i])
            continue;
        CHECK_OK(tonn_buffer_find(f.context, pointer + sizes[i] - 1, &found, NULL));
        CHECK_EQ(found.id, buffer.id);
        CHECK_FAILS(tonn_buffer_find(f.context, pointer + sizes[i], &found, NULL),
                    TONN_STALE_HANDLE);
    }
}

CASE(growing, refused_growth_changes_nothing)
{
    fixture f = open_target("budget=16MiB");
    tonn_buffer buffer = new_growing_buffer(f.stream, 2 * MIB, GIB);
    paint(f.stream, buffer, 2 * MIB, 1);
    tonn_buffer rival = new_buffer(f.stream, 8 * MIB);
    tonn_buffer_info before = buffer_info(f.context, buffer);
    CHECK_FAILS(tonn_buffer_resize(f.stream, buffer, 12 * MIB), TONN_OVER_BUDGET);
    CHECK_SAYS("budget");
    check_size(&f, buffer, 2 * MIB);
    CHECK(buffer_info(f.context, buffer).memory == before.memory);
    CHECK_EQ(stats_of(f.device).peak_live_bytes, 10 * MIB);
    CHECK_AT_MOST(stats_of(f.device).reserved_bytes, 10 * MIB);
    /* Its memory stays cached, so the growth has to take it from the pool. */
    CHECK_OK(tonn_free(f.stream, rival));
    CHECK_OK(tonn_buffer_resize(f.stream, buffer, 12 * MIB));
    check_painted(f.stream, buffer, 2 * MIB, 1);
}

FIXTURE_CASE(growing, only_the_new_size_counts_even_during_a_move)
{
    CHECK_OK(tonn_budget_set(f.device, "cache", 8 * MIB));
    CHECK_OK(tonn_stream_set_budget(f.stream, "cache"));
    tonn_buffer buffer = new_growing_buffer(f.stream, 5 * MIB, GIB);
    CHECK_OK(tonn_buffer_resize(f.stream, buffer, 8 * MIB));
    CHECK_FAILS(tonn_buffer_resize(f.stream, buffer, 8 * MIB + 1), TONN_OVER_BUDGET);
    CHECK_SAYS("cache");
    CHECK_OK(tonn_buffer_resize(f.stream, buffer, MIB));
    CHECK_EQ(stats_of(f.device).peak_live_bytes, 8 * MIB);
    tonn_budget_info budget = {.struct_size = sizeof budget};
    CHECK_OK(tonn_budget_describe(f.device, "cache", &budget));
    CHECK(budget.live_bytes == MIB && budget.peak_live_bytes == 8 * MIB);
    CHECK_EQ(budget.allocation_count, 1);
}

CASE(growing, move_that_lacks_room_for_both_sizes_says_so)
{
    fixture f = open_target("budget=16MiB");
    if (can(f.stream, TONN_CAN_KEEP_ADDRESSES))
        case_skip("%s grows buffers in place", f.info.name);
    tonn_buffer buffer = new_growing_buffer(f.stream, 7 * MIB, GIB);
    CHECK_FAILS(tonn_buffer_resize(f.stream, buffer, 10 * MIB), TONN_OVER_BUDGET);
    CHECK_SAYS("move to a new 10 MiB");
    CHECK_OK(tonn_buffer_resize(f.stream, buffer, 9 * MIB));
}

/* Where buffers move, one that has shrunk keeps its memory. So less is free than the live bytes
 * suggest, and there is no room for more than the new size. */
CASE(growing, buffer_can_grow_into_the_last_of_the_budget)
{
    fixture f = open_target("budget=16MiB");
    CHECK_OK(tonn_buffer_resize(f.stream, new_growing_buffer(f.stream, 11 * MIB, GIB), KIB));
    CHECK_OK(tonn_buffer_resize(f.stream, new_growing_buffer(f.stream, MIB, GIB), 4 * MIB));
}

FIXTURE_CASE(growing, shrinking_does_not_wait_and_spares_the_work_on_the_tail)
{
    tonn_stream *other = new_stream(f.device);
    tonn_stream *readers[] = {f.stream, other};
    unsigned char *seen = new_pinned(f.stream, 6 * MIB);
    for (unsigned i = 0; i < COUNT(readers); i++) {
        tonn_buffer buffer = new_growing_buffer(f.stream, 6 * MIB, GIB);
        paint(f.stream, buffer, 6 * MIB, i);
        hold *held = hold_stream(readers[i]);
        CHECK_OK(tonn_read_async(readers[i], seen, buffer, 0, 6 * MIB));
        CHECK_OK(tonn_stream_wait(f.stream, readers[i]));
        CHECK_OK(tonn_buffer_resize(f.stream, buffer, KIB));
        CHECK_EQ(stats_of(f.device).live_bytes, KIB);
        hold_release_soon(held);
        CHECK_OK(tonn_device_trim(f.device, 0));
        CHECK_OK(tonn_stream_sync(readers[i]));
        check_pattern(seen, 6 * MIB, i);
        CHECK_OK(tonn_free(f.stream, buffer));
    }
}

CASE(growing, shrunk_bytes_serve_other_requests_after_their_work)
{
    fixture f = open_in_place("budget=8MiB");
    tonn_buffer buffer = new_growing_buffer(f.stream, 8 * MIB, GIB);
    paint(f.stream, buffer, 8 * MIB, 1);
    unsigned char *seen = new_pinned(f.stream, 8 * MIB);
    hold *held = hold_stream(f.stream);
    CHECK_OK(tonn_read_async(f.stream, seen, buffer, 0, 8 * MIB));
    CHECK_OK(tonn_buffer_resize(f.stream, buffer, 2 * MIB));
    hold_release_soon(held);
    new_painted_buffer(new_stream(f.device), 6 * MIB, 2);
    check_painted(f.stream, buffer, 2 * MIB, 1);
    check_pattern(seen, 8 * MIB, 1);
}

FIXTURE_CASE(growing, growing_back_before_the_work_has_run_needs_no_memory_and_follows_that_work)
{
    tonn_stream *other = new_stream(f.device);
    tonn_buffer buffer = new_growing_buffer(f.stream, 6 * MIB, GIB);
    paint(f.stream, buffer, 6 * MIB, 1);
    unsigned char *seen = new_pinned(f.stream, 6 * MIB);
    tonn_stats before = stats_of(f.device);
    hold *held = hold_stream(f.stream);
    CHECK_OK(tonn_read_async(f.stream, seen, buffer, 0, 6 * MIB));
    CHECK_OK(tonn_buffer_resize(f.stream, buffer, KIB));
    CHECK_OK(tonn_buffer_resize(other, buffer, 6 * MIB));
    CHECK_OK(tonn_fill(other, buffer, MIB, "x", 1, 5 * MIB));
    CHECK_EQ(stats_of(f.device).mapped_page_count, before.mapped_page_count);
    check_ordered_after(other, held);
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_OK(tonn_stream_sync(f.stream));
    check_pattern(seen, 6 * MIB, 1);
    CHECK(all_bytes_are(read_back(other, buffer, 6 * MIB) + MIB, 5 * MIB, 'x'));
}

FIXTURE_CASE(growing, growth_keeps_what_queued_work_has_yet_to_write)
{
    tonn_stream *other = new_stream(f.device);
    tonn_buffer buffer = new_growing_buffer(f.stream, KIB, GIB);
    paint(f.stream, buffer, KIB, 1);
    hold *held = hold_stream(other);
    CHECK_OK(tonn_fill(other, buffer, 0, "x", 1, KIB));
    hold_release_soon(held);
    CHECK_OK(tonn_buffer_resize(f.stream, buffer, 5 * MIB));
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_OK(tonn_stream_wait(f.stream, other));
    CHECK(all_bytes_are(read_back(f.stream, buffer, KIB), KIB, 'x'));
}

FIXTURE_CASE(growing, free_just_after_a_shrink_returns_all_the_memory)
{
    tonn_buffer buffer = new_growing_buffer(f.stream, 6 * MIB, GIB);
    hold *held = hold_stream(f.stream);
    CHECK_OK(tonn_fill(f.stream, buffer, 0, "x", 1, 6 * MIB));
    CHECK_OK(tonn_buffer_resize(f.stream, buffer, 3 * MIB));
    CHECK_OK(tonn_buffer_resize(f.stream, buffer, KIB));
    CHECK_OK(tonn_free(f.stream, buffer));
    hold_release(held);
    CHECK_FAILS(tonn_buffer_resize(f.stream, buffer, MIB), TONN_STALE_HANDLE);
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_EQ(stats_of(f.device).reserved_bytes, 0);
}

FIXTURE_CASE(growing, device_that_cannot_grow_in_place_says_so_unless_the_buffer_may_move)
{
    if (can(f.stream, TONN_CAN_KEEP_ADDRESSES))
        case_skip("%s grows buffers in place", f.info.name);
    const tonn_alloc_options options = {.struct_size = sizeof options, .max_bytes = 8 * MIB};
    tonn_buffer buffer = {1};
    CHECK_FAILS(tonn_alloc_with(f.stream, KIB, &options, &buffer), TONN_UNSUPPORTED);
    CHECK_SAYS("may_move");
    CHECK(buffer.id == 0 && stats_of(f.device).peak_reserved_bytes == 0);
}

FIXTURE_CASE(growing, buffer_that_grows_in_small_steps_seldom_needs_the_driver)
{
    enum {
        STEP_COUNT = 1000
    };
    tonn_buffer buffer = new_growing_buffer(f.stream, 4 * KIB, GIB);
    paint(f.stream, buffer, 4 * KIB, 1);
    size_t slow_count = 0;
    for (size_t i = 2; i <= STEP_COUNT; i++) {
        uint64_t calls = stats_of(f.device).driver_call_count;
        CHECK_OK(tonn_buffer_resize(f.stream, buffer, i * 4 * KIB));
        slow_count += stats_of(f.device).driver_call_count != calls;
    }
    CHECK_AT_MOST(slow_count, STEP_COUNT / 10);
    check_painted(f.stream, buffer, 4 * KIB, 1);
}

FIXTURE_CASE(growing, buffer_stays_in_its_arena_on_whichever_stream_it_grows)
{
    arena_stream a = new_arena_stream(f.device, NULL);
    tonn_buffer inside = new_growing_buffer(a.stream, KIB, GIB);
    tonn_buffer outside = new_growing_buffer(f.stream, KIB, GIB);
    paint(a.stream, inside, KIB, 1);
    paint(f.stream, outside, KIB, 2);
    CHECK_OK(tonn_buffer_resize(f.stream, inside, 5 * MIB));
    CHECK_OK(tonn_buffer_resize(a.stream, outside, 3 * MIB));
    CHECK_EQ(arena_info(a.arena).live_bytes, 5 * MIB);
    CHECK_OK(tonn_arena_destroy(a.arena));
    CHECK_OK(tonn_buffer_resize(f.stream, inside, 9 * MIB));
    check_painted(f.stream, inside, KIB, 1);
    check_painted(a.stream, outside, KIB, 2);
}

EACH_PAIR_CASE(growing, peers_reach_the_new_bytes, "", 0)
{
    tonn_buffer near = new_painted_buffer(p.from, MIB, 1), far = new_growing_buffer(p.to, MIB, GIB);
    CHECK_OK(tonn_stream_wait(p.from, p.to));
    CHECK_OK(tonn_copy(p.from, far, 0, near, 0, MIB));
    CHECK_FAILS(tonn_buffer_resize(p.from, far, 5 * MIB), TONN_INVALID_ARGUMENT);
    CHECK_OK(tonn_stream_wait(p.to, p.from));
    CHECK_OK(tonn_buffer_resize(p.to, far, 5 * MIB));
    CHECK_OK(tonn_stream_wait(p.from, p.to));
    CHECK_OK(tonn_copy(p.from, far, 4 * MIB, near, 0, MIB));
    CHECK_OK(tonn_stream_sync(p.from));
    check_painted(p.to, far, MIB, 1);
    check_pattern(read_back(p.to, far, 5 * MIB) + 4 * MIB, MIB, 1);
    CHECK_OK(tonn_free(p.from, far));
}

FIXTURE_CASE(growing, wrong_arguments_are_invalid)
{
    tonn_buffer buffer = new_growing_buffer(f.stream, KIB, MIB), out;
    CHECK_FAILS(tonn_buffer_resize(f.stream, buffer, MIB + 1), TONN_INVALID_ARGUMENT);
    CHECK_SAYS("max_bytes");
    CHECK_FAILS(tonn_buffer_resize(f.stream, buffer, SIZE_MAX), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_buffer_resize(NULL, buffer, 1), TONN_INVALID_ARGUMENT);
    const tonn_buffer fixed[] = {
        {0}, new_buffer(f.stream, KIB), new_dedicated_buffer(f.stream, KIB)};
    for (size_t i = 0; i < COUNT(fixed); i++) {
        CHECK_EQ(buffer_info(f.context, fixed[i]).max_bytes, 0);
        CHECK_FAILS(tonn_buffer_resize(f.stream, fixed[i], 1), TONN_INVALID_ARGUMENT);
        CHECK_SAYS("max_bytes");
    }
    tonn_alloc_options options = {.struct_size = sizeof options, .max_bytes = KIB, .may_move = 1};
    CHECK_FAILS(tonn_alloc_with(f.stream, KIB + 1, &options, &out), TONN_INVALID_ARGUMENT);
    options.kind = TONN_MEMORY_MANAGED;
    CHECK_FAILS(tonn_alloc_with(f.stream, KIB, &options, &out), TONN_UNSUPPORTED);
    check_size(&f, buffer, KIB);
}

/* No process has that many addresses, but a buffer that moves needs none. */
FIXTURE_CASE(growing, largest_max_bytes_works_or_is_refused_cleanly)
{
    const uint64_t sizes[] = {PTRDIFF_MAX, UINT64_MAX - KIB, UINT64_MAX};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        const tonn_alloc_options options = {sizeof options, .max_bytes = sizes[i], .may_move = 1};
        tonn_buffer buffer;
        tonn_status status = tonn_alloc_with(f.stream, KIB, &options, &buffer);
        if (status != TONN_OK) {
            CHECK(status == TONN_OUT_OF_MEMORY || status == TONN_INVALID_ARGUMENT);
            CHECK_SAYS("max_bytes");
            CHECK_EQ(stats_of(f.device).live_bytes, 0);
            continue;
        }
        CHECK_FAILS(tonn_buffer_resize(f.stream, buffer, PTRDIFF_MAX), TONN_OUT_OF_MEMORY);
        CHECK_OK(tonn_buffer_resize(f.stream, buffer, 3 * MIB));
        paint(f.stream, buffer, 3 * MIB, 1);
        CHECK_OK(tonn_free(f.stream, buffer));
    }
    check_usable(f.stream);
}
