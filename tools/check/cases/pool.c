/* The pool as its statistics show it: counting, caching, reserving, trimming and the budget. */
#include "support/fixture.h"
#include "support/hold.h"
#include "support/pattern.h"

FIXTURE_CASE(pool, fresh_device_holds_nothing_and_is_limited_by_its_memory)
{
    tonn_stats stats = stats_of(f.device);
    CHECK_EQ(stats.budget_bytes, f.info.total_bytes);
    CHECK(stats.peak_reserved_bytes == 0 && stats.peak_live_bytes == 0);
    CHECK(stats.allocation_count == 0 && stats.host_reserved_bytes == 0);
}

CASE(pool, statistics_count_bytes_as_requested)
{
    fixture f = open_target("budget=32MiB");
    tonn_buffer a = new_buffer(f.stream, 1001), b = new_buffer(f.stream, 3 * MIB + 1);
    CHECK_OK(tonn_free(f.stream, b));
    new_buffer(f.stream, 7);
    CHECK_OK(tonn_free(new_stream(f.device), a));
    tonn_stats stats = stats_of(f.device);
    CHECK_EQ(stats.live_bytes, 7);
    CHECK_EQ(stats.peak_live_bytes, 3 * MIB + 1002);
    CHECK_EQ(stats.allocation_count, 3);
    CHECK_EQ(stats.remaining_bytes, 32 * MIB - 7);
    CHECK_AT_LEAST(stats.reserved_bytes, 3 * MIB + 1002);
    CHECK_AT_LEAST(stats.driver_call_count, 1);
    if (f.info.page_bytes)
        CHECK_AT_LEAST(stats.mapped_page_count * f.info.page_bytes, stats.reserved_bytes);
    else
        CHECK_EQ(stats.mapped_page_count, 0);
}

PAIR_CASE(pool, devices_have_separate_budgets_and_statistics)
{
    fixture plain = open_target("");
    tonn_device_info second = device_info(second_device(&plain));
    fixture f =
        open_target(case_format("budget=%s:%u=6MiB", second.backend, second.native_ordinal));
    tonn_device *limited = second_device(&f);
    CHECK_EQ(stats_of(f.device).budget_bytes, f.info.total_bytes);
    CHECK_EQ(stats_of(limited).budget_bytes, 6 * MIB);
    new_buffer(f.stream, 8 * MIB);
    CHECK_EQ(stats_of(limited).peak_reserved_bytes, 0);
    tonn_buffer buffer;
    CHECK_FAILS(tonn_alloc(default_stream(limited), 8 * MIB, &buffer), TONN_OVER_BUDGET);
}

CASE(pool, budget_above_the_devices_memory_is_cut_to_it)
{
    fixture f = open_target("budget=100TiB");
    CHECK_EQ(stats_of(f.device).budget_bytes, f.info.total_bytes);
}

FIXTURE_CASE(pool, peak_reset_starts_from_the_present_figures)
{
    new_buffer(f.stream, KIB);
    CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, 24 * MIB)));
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_AT_LEAST(stats_of(f.device).peak_reserved_bytes, 24 * MIB);

    CHECK_OK(tonn_device_reset_peaks(f.device));
    tonn_stats stats = stats_of(f.device);
    CHECK_EQ(stats.peak_live_bytes, KIB);
    CHECK_EQ(stats.peak_reserved_bytes, stats.reserved_bytes);
    CHECK_EQ(stats.allocation_count, 2);
    CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, 5)));
    CHECK_EQ(stats_of(f.device).peak_live_bytes, KIB + 5);
}

FIXTURE_CASE(pool, reuse_on_the_same_stream_makes_no_driver_call)
{
    for (size_t bytes = 100; bytes < 16 * MIB; bytes *= 5) {
        case_note("%zu bytes", bytes);
        tonn_buffer buffer = new_buffer(f.stream, bytes);
        tonn_stats before = stats_of(f.device);
        for (size_t i = 0; i < 200; i++) {
            CHECK_OK(tonn_fill(f.stream, buffer, 0, "x", 1, 16));
            CHECK_OK(tonn_free(f.stream, buffer));
            buffer = new_buffer(f.stream, bytes);
        }
        CHECK_EQ(stats_of(f.device).driver_call_count, before.driver_call_count);
        CHECK_EQ(stats_of(f.device).reserved_bytes, before.reserved_bytes);
    }
}

CASE(pool, reuse_on_the_same_stream_does_not_wait_for_its_work)
{
    fixture f = open_target("budget=4MiB");
    tonn_buffer buffer = new_painted_buffer(f.stream, 4 * MIB, 1);
    unsigned char *seen = new_pinned(f.stream, KIB);
    hold *held = hold_stream(f.stream);
    CHECK_OK(tonn_read_async(f.stream, seen, buffer, 0, KIB));
    CHECK_OK(tonn_free(f.stream, buffer));
    buffer = new_buffer(f.stream, 4 * MIB);
    hold_release(held);
    paint(f.stream, buffer, 4 * MIB, 2);
    check_pattern(seen, KIB, 1);
}

CASE(pool, freed_neighbours_merge_into_one_block)
{
    fixture f = open_target("budget=8MiB");
    CHECK_OK(tonn_device_reserve(f.device, 8 * MIB));
    uint64_t calls = stats_of(f.device).driver_call_count;
    tonn_buffer parts[4];
    for (size_t i = 0; i < COUNT(parts); i++)
        parts[i] = new_buffer(f.stream, 2 * MIB);
    for (size_t i = 0; i < COUNT(parts); i++)
        CHECK_OK(tonn_free(f.stream, parts[i * 3 % COUNT(parts)]));
    new_buffer(f.stream, 8 * MIB);
    CHECK_EQ(stats_of(f.device).driver_call_count, calls);
}

CASE(pool, sizes_are_not_rounded_to_a_power_of_two)
{
    fixture f = open_target("budget=18MiB");
    new_buffer(f.stream, 17 * MIB);
    CHECK_AT_MOST(stats_of(f.device).reserved_bytes, 18 * MIB);
}

CASE(pool, small_buffers_can_fill_the_whole_budget)
{
    fixture f = open_target("budget=6MiB");
    size_t bytes = f.info.alignment_bytes > 4 * KIB ? f.info.alignment_bytes : 4 * KIB;
    for (size_t i = 0; i < 6 * MIB / bytes; i++)
        new_buffer(f.stream, bytes);
    CHECK_EQ(stats_of(f.device).remaining_bytes, 0);
}

FIXTURE_CASE(pool, trim_returns_idle_memory_and_keeps_live_buffers)
{
    tonn_buffer kept = new_painted_buffer(f.stream, KIB, 1);
    uint64_t for_kept = stats_of(f.device).reserved_bytes;
    CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, 24 * MIB)));
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_AT_MOST(stats_of(f.device).reserved_bytes, for_kept);
    check_painted(f.stream, kept, KIB, 1);

    CHECK_OK(tonn_free(f.stream, kept));
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_EQ(stats_of(f.device).reserved_bytes, 0);
    check_usable(f.stream);
}

FIXTURE_CASE(pool, trim_stops_at_what_it_is_told_to_keep)
{
    need_pages_to_divide(f.device, 16 * MIB);
    tonn_buffer buffers[6];
    for (size_t i = 0; i < COUNT(buffers); i++)
        buffers[i] = new_buffer(f.stream, 16 * MIB);
    for (size_t i = 0; i < COUNT(buffers); i++)
        CHECK_OK(tonn_free(f.stream, buffers[i]));
    uint64_t cached = stats_of(f.device).reserved_bytes;
    CHECK_OK(tonn_device_trim(f.device, cached));
    CHECK_EQ(stats_of(f.device).reserved_bytes, cached);
    CHECK_OK(tonn_device_trim(f.device, cached - 1));
    CHECK_AT_MOST(stats_of(f.device).reserved_bytes, cached - 1);
    CHECK_AT_LEAST(stats_of(f.device).reserved_bytes, 16 * MIB);
}

FIXTURE_CASE(pool, trim_waits_for_the_work_on_freed_buffers)
{
    tonn_buffer buffer = new_painted_buffer(f.stream, 4 * MIB, 1);
    unsigned char *seen = new_pinned(f.stream, 4 * MIB);
    hold *held = hold_stream(f.stream);
    CHECK_OK(tonn_read_async(f.stream, seen, buffer, 0, 4 * MIB));
    CHECK_OK(tonn_free(f.stream, buffer));
    hold_release_soon(held);
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK(hold_has_ended(held));
    CHECK_EQ(stats_of(f.device).reserved_bytes, 0);
    CHECK_OK(tonn_stream_sync(f.stream));
    check_pattern(seen, 4 * MIB, 1);
}

static void check_reserved_for_any_stream(const fixture *f, size_t bytes)
{
    need_pages_to_divide(f->device, bytes);
    tonn_stats before = stats_of(f->device);
    CHECK_AT_LEAST(before.reserved_bytes, bytes);
    CHECK_AT_MOST(before.reserved_bytes, bytes + 2 * MIB);
    CHECK(before.live_bytes == 0 && before.allocation_count == 0);
    new_buffer(f->stream, bytes / 2);
    new_buffer(new_stream(f->device), bytes / 4);
    for (size_t i = 0; i < 64; i++)
        new_buffer(f->stream, bytes / 256);
    CHECK_EQ(stats_of(f->device).driver_call_count, before.driver_call_count);
}

FIXTURE_CASE(pool, reserved_memory_serves_any_stream_with_no_driver_call)
{
    CHECK_OK(tonn_device_reserve(f.device, 24 * MIB));
    check_reserved_for_any_stream(&f, 24 * MIB);
}

CASE(pool, reserve_option_fills_the_pool_on_first_use)
{
    fixture f = open_target("pool.reserve=24MiB");
    check_reserved_for_any_stream(&f, 24 * MIB);
    if (tonn_device_count(f.context) > 1)
        CHECK_EQ(stats_of(second_device(&f)).reserved_bytes, 0);
}

FIXTURE_CASE(pool, reserve_sets_a_total_that_trim_can_undo)
{
    need_pages_to_divide(f.device, 12 * MIB);
    CHECK_OK(tonn_device_reserve(f.device, 8 * MIB));
    CHECK_OK(tonn_device_reserve(f.device, 12 * MIB));
    CHECK_OK(tonn_device_reserve(f.device, 4 * MIB));
    CHECK_OK(tonn_device_reserve(f.device, 0));
    CHECK_EQ(stats_of(f.device).reserved_bytes, 12 * MIB);
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_EQ(stats_of(f.device).reserved_bytes, 0);
}

CASE(pool, reserve_can_take_the_whole_budget_and_no_more)
{
    fixture f = open_target("budget=16MiB");
    CHECK_FAILS(tonn_device_reserve(f.device, 16 * MIB + 1), TONN_OVER_BUDGET);
    CHECK_SAYS("budget");
    CHECK_EQ(stats_of(f.device).reserved_bytes, 0);
    CHECK_OK(tonn_device_reserve(f.device, 16 * MIB));
    CHECK_EQ(stats_of(f.device).reserved_bytes, 16 * MIB);
}
