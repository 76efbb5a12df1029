/* What a program meets on a machine that was emulated from a profile. */
#include "support/fixture.h"
#include "support/pattern.h"

static fixture open_device(size_t index, const char *options)
{
    return open_fixture(case_format("backend=emu;emu.profile=" SAMPLES "/version-1.ini;"
                                    "devices=%zu;%s",
                                    index, options));
}

CASE(profile, memory_that_other_programs_held_is_not_available)
{
    fixture f = open_device(0, "");
    tonn_buffer buffer;
    CHECK_FAILS(tonn_alloc(f.stream, f.info.total_bytes - 899 * MIB, &buffer), TONN_OUT_OF_MEMORY);
    new_buffer(f.stream, f.info.total_bytes - 900 * MIB);
}

CASE(profile, pool_grows_by_the_pages_of_the_device)
{
    static const struct {
        size_t index, page_bytes;
    } rows[] = {{0, 32 * MIB}, {1, 64 * KIB}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        case_note("device %zu", rows[i].index);
        size_t page = rows[i].page_bytes;
        fixture f = open_device(rows[i].index,
                                case_format("pool.remap=on;budget=%zu", 3 * page + page / 2));
        tonn_buffer buffer = new_buffer(f.stream, 2 * page + 1);
        CHECK_OK(tonn_write(f.stream, buffer, 2 * page, "x", 1));
        CHECK_EQ(stats_of(f.device).mapped_page_count, 3);
        CHECK_EQ(f.info.free_bytes - device_info(f.device).free_bytes, 3 * page);
    }
}

CASE(profile, largest_allocation_and_alignment_hold)
{
    fixture f = open_device(2, "");
    tonn_buffer buffer;
    CHECK_FAILS(tonn_alloc(f.stream, 2 * GIB + 1, &buffer), TONN_OUT_OF_MEMORY);
    CHECK_SAYS("largest single allocation");
    for (size_t bytes = 1; bytes <= 2 * GIB; bytes = 3 * bytes + 1) {
        case_note("%zu bytes", bytes);
        buffer = new_dedicated_buffer(f.stream, bytes);
        CHECK_EQ((uintptr_t)buffer_info(f.context, buffer).pointer % (16 * KIB), 0);
        CHECK_OK(tonn_write(f.stream, buffer, bytes - 1, "x", 1));
    }
}
