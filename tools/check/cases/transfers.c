/* Write, read, copy and fill on one device. */
#include <string.h>

#include "support/fixture.h"
#include "support/hold.h"
#include "support/pattern.h"

enum {
    BYTES = 8192
};

static void check_holds(tonn_stream *stream, tonn_buffer buffer, const unsigned char *expected)
{
    CHECK(memcmp(read_back(stream, buffer, BYTES), expected, BYTES) == 0);
}

FIXTURE_CASE(transfers, bytes_come_back_at_every_size)
{
    static const size_t sizes[] = {1,    3,           255,         256,        257,
                                   4097, 2 * MIB - 1, 2 * MIB + 1, 9 * MIB + 5};
    tonn_buffer buffers[COUNT(sizes)];
    for (unsigned i = 0; i < COUNT(sizes); i++) {
        buffers[i] = new_buffer(f.stream, sizes[i]);
        CHECK_OK(tonn_write(f.stream, buffers[i], 0, new_pattern(sizes[i], i), sizes[i]));
    }
    for (unsigned i = 0; i < COUNT(sizes); i++)
        check_pattern(read_back(f.stream, buffers[i], sizes[i]), sizes[i], i);
}

FIXTURE_CASE(transfers, write_changes_only_its_range)
{
    tonn_buffer neighbour = new_painted_buffer(f.stream, BYTES, 1);
    tonn_buffer buffer = new_painted_buffer(f.stream, BYTES, 2);
    unsigned char *expected = new_pattern(BYTES, 2);
    pattern_store(expected + 13, 1001, 3);
    pattern_store(expected + BYTES - 7, 7, 4);
    CHECK_OK(tonn_write(f.stream, buffer, 13, expected + 13, 1001));
    CHECK_OK(tonn_write_async(f.stream, buffer, BYTES - 7, expected + BYTES - 7, 7));
    check_holds(f.stream, buffer, expected);
    check_painted(f.stream, neighbour, BYTES, 1);
}

FIXTURE_CASE(transfers, read_gives_only_its_range)
{
    new_buffer(f.stream, BYTES);
    tonn_buffer buffer = new_painted_buffer(f.stream, BYTES, 1);
    unsigned char *seen = case_memory(BYTES), *expected = case_memory(BYTES);
    memcpy(expected + 1, new_pattern(BYTES, 1) + 77, 500);
    memcpy(expected + 1000, new_pattern(BYTES, 1) + BYTES - 9, 9);
    CHECK_OK(tonn_read_async(f.stream, seen + 1000, buffer, BYTES - 9, 9));
    CHECK_OK(tonn_read(f.stream, seen + 1, buffer, 77, 500));
    CHECK(memcmp(seen, expected, BYTES) == 0);
}

FIXTURE_CASE(transfers, write_is_done_with_its_source_when_it_returns)
{
    tonn_buffer buffer = new_buffer(f.stream, BYTES);
    unsigned char *source = new_pattern(BYTES, 1);
    hold_release_soon(hold_stream(f.stream));
    CHECK_OK(tonn_write(f.stream, buffer, 0, source, BYTES));
    memset(source, 0, BYTES);
    check_painted(f.stream, buffer, BYTES, 1);
}

FIXTURE_CASE(transfers, write_and_read_follow_the_work_queued_before_them)
{
    tonn_buffer buffer = new_painted_buffer(f.stream, BYTES, 1);
    unsigned char *source = new_pinned_pattern(f.stream, BYTES, 3),
                  *seen = new_pinned(f.stream, BYTES);
    hold *held = hold_stream(f.stream);
    CHECK_OK(tonn_read_async(f.stream, seen, buffer, 0, BYTES));
    hold_release_soon(held);
    paint(f.stream, buffer, BYTES, 2);
    check_pattern(seen, BYTES, 1);

    held = hold_stream(f.stream);
    CHECK_OK(tonn_write_async(f.stream, buffer, 0, source, BYTES));
    hold_release_soon(held);
    check_painted(f.stream, buffer, BYTES, 3);
}

FIXTURE_CASE(transfers, asynchronous_forms_only_queue_their_work)
{
    tonn_buffer a = new_buffer(f.stream, BYTES), b = new_buffer(f.stream, BYTES);
    unsigned char *source = new_pinned_pattern(f.stream, BYTES, 1),
                  *seen = new_pinned(f.stream, BYTES);
    unsigned char *filler = case_memory(1);
    /* A driver may wait for the device as it first loads the kernels that do these. */
    CHECK_OK(tonn_fill(f.stream, a, 0, filler, 1, BYTES));
    CHECK_OK(tonn_copy(f.stream, b, 0, a, 0, BYTES));
    CHECK_OK(tonn_stream_sync(f.stream));

    hold *held = hold_stream(f.stream);
    CHECK_OK(tonn_write_async(f.stream, a, 0, source, BYTES));
    CHECK_OK(tonn_copy(f.stream, b, 0, a, 0, BYTES));
    *filler = 0x5a;
    CHECK_OK(tonn_fill(f.stream, a, 0, filler, 1, BYTES));
    *filler = 0;
    CHECK_OK(tonn_read_async(f.stream, seen, b, 0, BYTES));
    CHECK(all_bytes_are(seen, BYTES, 0));
    check_ordered_after(f.stream, held);
    check_pattern(seen, BYTES, 1);
    CHECK(all_bytes_are(read_back(f.stream, a, BYTES), BYTES, 0x5a));
}

FIXTURE_CASE(transfers, copy_moves_only_its_range)
{
    tonn_buffer source = new_painted_buffer(f.stream, BYTES, 1);
    tonn_buffer targets[] = {new_buffer(f.stream, BYTES), new_dedicated_buffer(f.stream, BYTES)};
    unsigned char *expected = new_pattern(BYTES, 2);
    memcpy(expected + 301, new_pattern(BYTES, 1) + 5, 4099);
    for (size_t i = 0; i < COUNT(targets); i++) {
        paint(f.stream, targets[i], BYTES, 2);
        CHECK_OK(tonn_copy(f.stream, targets[i], 301, source, 5, 4099));
        check_holds(f.stream, targets[i], expected);
    }
    check_painted(f.stream, source, BYTES, 1);
}

FIXTURE_CASE(transfers, copy_between_touching_ranges_of_one_buffer_is_allowed)
{
    tonn_buffer buffer = new_painted_buffer(f.stream, BYTES, 1);
    unsigned char *expected = new_pattern(BYTES, 1);
    memcpy(expected + 2000, expected + 1000, 1000);
    memcpy(expected, expected + 1000, 1000);
    CHECK_OK(tonn_copy(f.stream, buffer, 2000, buffer, 1000, 1000));
    CHECK_OK(tonn_copy(f.stream, buffer, 0, buffer, 1000, 1000));
    check_holds(f.stream, buffer, expected);
}

FIXTURE_CASE(transfers, fill_repeats_a_pattern_of_each_size_over_only_its_range)
{
    new_buffer(f.stream, BYTES);
    for (size_t width = 1; width <= 16; width *= 2) {
        case_note("a pattern of %zu bytes", width);
        tonn_buffer buffer = new_painted_buffer(f.stream, BYTES, 1);
        /* At an odd address, since the pattern need not be aligned. */
        const unsigned char *pattern = new_pattern(width + 1, 2) + 1;
        unsigned char *expected = new_pattern(BYTES, 1);
        for (size_t i = 3; i < 3 + 333; i++)
            memcpy(expected + i * width, pattern, width);
        CHECK_OK(tonn_fill(f.stream, buffer, 3 * width, pattern, width, 333 * width));
        check_holds(f.stream, buffer, expected);
    }
}

FIXTURE_CASE(transfers, fill_and_copy_run_across_pages)
{
    const size_t bytes = 5 * MIB + 48;
    new_buffer(f.stream, BYTES);
    tonn_buffer filled = new_painted_buffer(f.stream, bytes, 1), copy = new_buffer(f.stream, bytes);
    unsigned char *seen = case_memory(bytes), *expected = new_pattern(bytes, 1);
    for (size_t width = 1; width <= 16; width *= 2) {
        case_note("a pattern of %zu bytes", width);
        pattern_store(expected + 16, width, (unsigned)width + 1);
        for (size_t at = 16 + width; at < bytes - 16; at++)
            expected[at] = expected[at - width];
        CHECK_OK(tonn_fill(f.stream, filled, 16, expected + 16, width, bytes - 32));
        CHECK_OK(tonn_copy(f.stream, copy, 0, filled, 0, bytes));
        CHECK_OK(tonn_read(f.stream, seen, copy, 0, bytes));
        CHECK(memcmp(seen, expected, bytes) == 0);
    }
}

FIXTURE_CASE(transfers, zero_bytes_at_either_end_change_nothing)
{
    tonn_buffer a = new_painted_buffer(f.stream, BYTES, 1), b = new_buffer(f.stream, BYTES);
    unsigned char *host = case_memory(1);
    for (size_t offset = 0; offset <= BYTES; offset += BYTES) {
        CHECK_OK(tonn_write(f.stream, a, offset, host, 0));
        CHECK_OK(tonn_write_async(f.stream, a, offset, host, 0));
        CHECK_OK(tonn_read(f.stream, host, a, offset, 0));
        CHECK_OK(tonn_read_async(f.stream, host, a, offset, 0));
        CHECK_OK(tonn_copy(f.stream, a, offset, b, offset, 0));
        CHECK_OK(tonn_fill(f.stream, a, offset, host, 1, 0));
    }
    check_painted(f.stream, a, BYTES, 1);
    CHECK_EQ(*host, 0);
}
