/* Requests that fit, and that a pool's own cache or rounding must not make it refuse. */
#include "support/fixture.h"
#include "support/pattern.h"

static void check_fits(const fixture *f, size_t bytes)
{
    tonn_buffer buffer = new_painted_buffer(f->stream, bytes, 50);
    check_painted(f->stream, buffer, bytes, 50);
    CHECK_OK(tonn_free(f->stream, buffer));
}

static void check_large_returns_after_small(const char *options, size_t small_bytes)
{
    case_note("\"%s\", keeping blocks of %zu bytes", options, small_bytes);
    fixture f = open_target(options);
    if (f.info.largest_allocation_bytes < 700 * MIB)
        case_skip("%s has no allocation of 700 MiB", f.info.name);
    CHECK_EQ(stats_of(f.device).budget_bytes, GIB);
    check_fits(&f, 700 * MIB);
    tonn_buffer kept[4];
    for (unsigned i = 0; i < COUNT(kept); i++)
        kept[i] = new_painted_buffer(f.stream, small_bytes, i);
    check_fits(&f, 700 * MIB);
    for (unsigned i = 0; i < COUNT(kept); i++)
        check_painted(f.stream, kept[i], small_bytes, i);
    CHECK_OK(tonn_device_trim(f.device, 0));
}

CASE(fit, small_survivors_do_not_pin_the_room_of_a_large_buffer)
{
    check_large_returns_after_small("budget=1024M", 8 * MIB);
    check_large_returns_after_small("budget=1024M", 1000);
    check_large_returns_after_small("budget=1024M", 64 * MIB);
}

CASE(fit, small_survivors_do_not_pin_a_device_that_has_no_budget)
{
    fixture f = open_target("");
    if (f.info.total_bytes != GIB)
        case_skip("%s is not a device of 1024 MiB", f.info.name);
    check_large_returns_after_small("", 8 * MIB);
    check_large_returns_after_small("", 1000);
    check_large_returns_after_small("", 64 * MIB);
}

CASE(fit, cached_memory_never_causes_a_refusal)
{
    fixture f = open_target("budget=128M");
    check_fits(&f, 64 * MIB);
    check_fits(&f, 96 * MIB);
    check_fits(&f, 1);
    check_fits(&f, 128 * MIB);
    CHECK_EQ(stats_of(f.device).peak_reserved_bytes, 128 * MIB);
}

static void check_whole_budget_and_no_more(const fixture *f)
{
    CHECK_EQ(stats_of(f->device).reserved_bytes, 32 * MIB);
    tonn_buffer all = new_painted_buffer(f->stream, 128 * MIB, 1), more;
    CHECK_FAILS(tonn_alloc(f->stream, 1, &more), TONN_OVER_BUDGET);
    check_painted(f->stream, all, 128 * MIB, 1);
    CHECK_EQ(stats_of(f->device).peak_reserved_bytes, 128 * MIB);
}

CASE(fit, memory_reserved_up_front_counts_toward_a_request_for_the_whole_budget)
{
    fixture by_option = open_target("budget=128M;pool.reserve=32M");
    check_whole_budget_and_no_more(&by_option);

    fixture by_call = open_target("budget=128M");
    CHECK_OK(tonn_device_reserve(by_call.device, 32 * MIB));
    check_whole_budget_and_no_more(&by_call);
}

/* Fills a budget of 32 MiB, frees every second block, and asks for the half that is then free. */
static void check_holes(size_t block_bytes)
{
    case_note("blocks of %zu bytes", block_bytes);
    fixture f = open_target("budget=32M");
    size_t count = 32 * MIB / block_bytes;
    tonn_buffer *blocks = case_memory(count * sizeof *blocks), large;
    for (unsigned i = 0; i < count; i++)
        blocks[i] = new_painted_buffer(f.stream, block_bytes, i);
    for (size_t i = 1; i < count; i += 2)
        CHECK_OK(tonn_free(f.stream, blocks[i]));

    tonn_status status = tonn_alloc(f.stream, 16 * MIB, &large);
    if (status == TONN_OK || (f.info.page_bytes && block_bytes % f.info.page_bytes == 0)) {
        CHECK_OK(status);
        paint(f.stream, large, 16 * MIB, 1000);
        check_painted(f.stream, large, 16 * MIB, 1000);
    } else {
        CHECK_EQ(status, TONN_OVER_BUDGET);
        CHECK_SAYS("pieces");
        CHECK_SAYS("16 MiB");
        CHECK_SAYS("largest free block");
    }
    for (unsigned i = 0; i < count; i += 2)
        check_painted(f.stream, blocks[i], block_bytes, i);
    CHECK_EQ(stats_of(f.device).live_bytes, status == TONN_OK ? 32 * MIB : 16 * MIB);
}

CASE(fit, holes_of_whole_pages_are_gathered_and_other_holes_are_explained)
{
    check_holes(4 * MIB);
    check_holes(2 * MIB);
    check_holes(256 * KIB);
    check_holes(16 * KIB);
}

CASE(fit, pinned_memory_is_not_rounded_to_a_power_of_two)
{
    fixture f = open_target("");
    unsigned char *memory = new_host_memory(f.device, 129 * MIB);
    memory[0] = memory[129 * MIB - 1] = 1;
    CHECK_EQ(stats_of(f.device).host_live_bytes, 129 * MIB);
    CHECK_AT_MOST(stats_of(f.device).host_reserved_bytes, 131 * MIB);
}
