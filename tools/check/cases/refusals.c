/* The status and message of a refused allocation. */
#include <string.h>

#include "support/fixture.h"
#include "support/pattern.h"

static void check_refused(const fixture *f, size_t bytes, tonn_status status)
{
    tonn_stats before = stats_of(f->device);
    tonn_buffer buffer = {1};
    CHECK_FAILS(tonn_alloc(f->stream, bytes, &buffer), status);
    CHECK_EQ(buffer.id, 0);
    tonn_stats after = stats_of(f->device);
    CHECK_EQ(after.live_bytes, before.live_bytes);
    CHECK_EQ(after.peak_live_bytes, before.peak_live_bytes);
    CHECK_EQ(after.allocation_count, before.allocation_count);
}

static void check_gives_the_figures(void)
{
    CHECK_SAYS("live");
    CHECK_SAYS("cached");
    CHECK_SAYS("largest free block");
}

CASE(refusals, budget_refusal_gives_the_request_the_figures_and_the_limit)
{
    fixture f = open_target("budget=40MiB");
    tonn_buffer kept = new_painted_buffer(f.stream, 18 * MIB, 1);
    check_refused(&f, 26 * MIB, TONN_OVER_BUDGET);
    check_gives_the_figures();
    CHECK_SAYS("26 MiB");
    CHECK_SAYS("18 MiB");
    CHECK_SAYS("40 MiB");
    CHECK_SAYS("budget");
    CHECK_SAYS(f.info.name);
    CHECK(!strstr(tonn_last_error(), "pieces"));

    new_painted_buffer(f.stream, 22 * MIB, 2);
    check_painted(f.stream, kept, 18 * MIB, 1);
}

CASE(refusals, request_succeeds_once_room_is_made)
{
    fixture f = open_target("budget=16MiB");
    tonn_buffer first = new_buffer(f.stream, 10 * MIB);
    check_refused(&f, 12 * MIB, TONN_OVER_BUDGET);
    CHECK_OK(tonn_free(f.stream, first));
    check_painted(f.stream, new_painted_buffer(f.stream, 12 * MIB, 1), 12 * MIB, 1);
}

CASE(refusals, dedicated_request_is_held_to_the_budget_too)
{
    fixture f = open_target("budget=16MiB");
    new_buffer(f.stream, 10 * MIB);
    tonn_alloc_options options = {.struct_size = sizeof options, .dedicated = 1};
    tonn_buffer buffer = {1};
    CHECK_FAILS(tonn_alloc_with(f.stream, 7 * MIB, &options, &buffer), TONN_OVER_BUDGET);
    CHECK_SAYS("7 MiB");
    check_gives_the_figures();
    CHECK(buffer.id == 0 && stats_of(f.device).live_bytes == 10 * MIB);
}

CASE(refusals, budget_of_zero_refuses_all_but_the_zero_buffer)
{
    fixture f = open_target("budget=0");
    check_refused(&f, 1, TONN_OVER_BUDGET);
    CHECK_EQ(new_buffer(f.stream, 0).id, 0);
    CHECK_EQ(stats_of(f.device).budget_bytes, 0);
}

CASE(refusals, fragmented_pool_says_that_its_free_memory_is_in_pieces)
{
    fixture f = open_target("budget=8MiB");
    /* Holes smaller than any page or slab, so that neither pool mode can merge them. */
    size_t bytes = f.info.alignment_bytes > 2 * KIB ? f.info.alignment_bytes : 2 * KIB;
    if (f.info.page_bytes && f.info.page_bytes <= bytes)
        case_skip("every hole on %s is of whole pages", f.info.name);
    size_t count = 8 * MIB / bytes;
    tonn_buffer *buffers = case_memory(count * sizeof *buffers);
    for (size_t i = 0; i < count; i++)
        buffers[i] = new_buffer(f.stream, bytes);
    for (size_t i = 0; i < count; i += 2)
        CHECK_OK(tonn_free(f.stream, buffers[i]));
    check_refused(&f, 3 * MIB, TONN_OVER_BUDGET);
    check_gives_the_figures();
    CHECK_SAYS("pieces");
    CHECK_SAYS("4 MiB");
    new_buffer(f.stream, bytes);
}

FIXTURE_CASE(refusals, request_above_the_devices_memory_is_out_of_memory)
{
    const size_t sizes[] = {f.info.total_bytes + 1, PTRDIFF_MAX / 2, PTRDIFF_MAX};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        check_refused(&f, sizes[i], TONN_OUT_OF_MEMORY);
        CHECK_FAILS(tonn_device_reserve(f.device, sizes[i]), TONN_OUT_OF_MEMORY);
    }
    CHECK_EQ(stats_of(f.device).peak_reserved_bytes, 0);
    check_usable(f.stream);
}

FIXTURE_CASE(refusals, full_device_with_no_budget_is_out_of_memory)
{
    if (!is_private(f.device))
        case_skip("other programs may need the memory of %s", f.info.name);
    if (f.info.total_bytes > 2 * GIB)
        case_skip("%s is too large to fill in a test", f.info.name);
    size_t eighth = f.info.total_bytes / 8;
    for (size_t i = 0; i < 7; i++)
        new_buffer(f.stream, eighth);
    check_refused(&f, eighth + 4 * MIB, TONN_OUT_OF_MEMORY);
    check_gives_the_figures();
    CHECK(!strstr(tonn_last_error(), "budget"));
    check_usable(f.stream);
}

FIXTURE_CASE(refusals, request_above_the_largest_allocation_names_that_limit)
{
    if (f.info.largest_allocation_bytes == f.info.total_bytes || f.info.page_bytes)
        case_skip("one buffer can take all of %s", f.info.name);
    check_refused(&f, f.info.largest_allocation_bytes + 1, TONN_OUT_OF_MEMORY);
    CHECK_SAYS("largest single allocation");
    CHECK_EQ(stats_of(f.device).peak_reserved_bytes, 0);
    check_usable(f.stream);
}
