/* Copies of rows, and the staging of copies between devices. */
#include <string.h>

#include "support/hold.h"
#include "support/pairs.h"
#include "support/pattern.h"

typedef struct shape {
    size_t dst_offset, dst_pitch, src_offset, src_pitch, row_bytes, row_count;
} shape;

/* In order: a column, a packed destination, a packed source, no gaps, and one row. The last two
 * exceed a staging chunk, by the number of rows and by the length of one. */
static const shape shapes[] = {
    {3, 100, 97, 100, 4, 200},
    {0, 12, 1001, 333, 12, 50},
    {70000, 257, 5, 31, 31, 9},
    {1, 64, 2, 64, 64, 64},
    {9, 1 << 20, 7, 1 << 21, 5000, 1},
    {11, 100003, 0, 100001, 100000, 110},
    {5, (3 << 20) + 7, 1, (3 << 20) + 2, (3 << 20) + 1, 3},
};

static tonn_status copy_rows(tonn_stream *stream, tonn_buffer dst, tonn_buffer src, shape s)
{
    return tonn_copy_2d(stream, dst, s.dst_offset, s.dst_pitch, src, s.src_offset, s.src_pitch,
                        s.row_bytes, s.row_count);
}

static void copy_rows_on_host(unsigned char *dst, const unsigned char *src, shape s)
{
    for (size_t row = 0; row < s.row_count; row++)
        memcpy(dst + s.dst_offset + row * s.dst_pitch, src + s.src_offset + row * s.src_pitch,
               s.row_bytes);
}

/* Each buffer ends with its last row, which catches a driver that needs whole pitches. */
static void check_shape(pair p, tonn_stream *runner, shape s)
{
    size_t dst_bytes = s.dst_offset + (s.row_count - 1) * s.dst_pitch + s.row_bytes;
    size_t src_bytes = s.src_offset + (s.row_count - 1) * s.src_pitch + s.row_bytes;
    tonn_buffer dst = new_painted_buffer(p.to, dst_bytes, 1);
    tonn_buffer src = new_painted_buffer(p.from, src_bytes, 2);
    CHECK_OK(copy_rows(runner, dst, src, s));
    CHECK_OK(tonn_stream_sync(runner));
    unsigned char *expected = new_pattern(dst_bytes, 1);
    copy_rows_on_host(expected, new_pattern(src_bytes, 2), s);
    if (memcmp(read_back(p.to, dst, dst_bytes), expected, dst_bytes) != 0)
        FAIL("%zu rows of %zu bytes came out wrong", s.row_count, s.row_bytes);
    CHECK_OK(tonn_free(p.to, dst));
    CHECK_OK(tonn_free(p.from, src));
}

FIXTURE_CASE(rows, copy_moves_its_rows_and_nothing_between_them)
{
    for (size_t i = 0; i < COUNT(shapes); i++)
        check_shape((pair){f.stream, f.stream}, f.stream, shapes[i]);
}

static void stage_from_now_on(pair p)
{
    CHECK_OK(tonn_peer_disable(tonn_stream_device(p.from), tonn_stream_device(p.to)));
    CHECK_OK(tonn_peer_disable(tonn_stream_device(p.to), tonn_stream_device(p.from)));
}

EACH_PAIR_CASE(rows, copy_between_devices_moves_its_rows, "", 0)
{
    for (size_t i = 0; i + 2 < COUNT(shapes); i++)
        check_shape(p, i % 2 ? p.from : p.to, shapes[i]);
}

EACH_PAIR_CASE(rows, staged_copy_moves_its_rows_in_chunks, "", 0)
{
    stage_from_now_on(p);
    for (size_t i = 0; i < COUNT(shapes); i++)
        check_shape(p, i % 2 ? p.to : p.from, shapes[i]);
}

EACH_PAIR_CASE(rows, staged_copies_between_gated_streams_only_queue_and_share_their_staging, "",
               TONN_CAN_GATE)
{
    enum {
        BYTES = 9 << 20,
        COPIES = 8
    };
    if (!can(p.to, TONN_CAN_GATE))
        return;
    stage_from_now_on(p);
    tonn_device *device = tonn_stream_device(p.from);
    tonn_buffer src = new_painted_buffer(p.from, BYTES, 1),
                dst = new_painted_buffer(p.to, BYTES, 2);
    CHECK_OK(tonn_device_trim(device, SIZE_MAX));
    uint64_t pinned_before = stats_of(device).host_reserved_bytes;
    hold *held = hold_stream(p.from);
    for (int i = 0; i < COPIES; i++)
        CHECK_OK(tonn_copy(p.from, dst, 0, src, 0, BYTES));
    CHECK_OK(tonn_fill(p.from, src, 0, "", 1, BYTES));
    CHECK_AT_MOST(stats_of(device).host_reserved_bytes, pinned_before + 8 * MIB);
    hold_release(held);
    CHECK_OK(tonn_stream_sync(p.from));
    check_painted(p.to, dst, BYTES, 1);
}

FIXTURE_CASE(rows, interleaved_rows_of_one_buffer_may_be_copied_but_not_overlapping_ones)
{
    static const shape apart[] = {{0, 100, 96, 100, 4, 100}, {4, 8, 0, 16, 4, 100}};
    static const shape overlapping[] = {{0, 100, 97, 100, 4, 100}, {500, 10, 0, 101, 6, 10}};
    for (size_t i = 0; i < COUNT(apart); i++) {
        tonn_buffer buffer = new_painted_buffer(f.stream, 10 * KIB, 1);
        CHECK_FAILS(copy_rows(f.stream, buffer, buffer, overlapping[i]), TONN_INVALID_ARGUMENT);
        CHECK_SAYS("overlap");
        CHECK_OK(copy_rows(f.stream, buffer, buffer, apart[i]));
        unsigned char *expected = new_pattern(10 * KIB, 1);
        copy_rows_on_host(expected, expected, apart[i]);
        CHECK(memcmp(read_back(f.stream, buffer, 10 * KIB), expected, 10 * KIB) == 0);
    }
}

CASE(rows, bad_shape_is_refused_and_an_empty_one_does_nothing)
{
    static const struct {
        shape shape;
        const char *words;
    } bad[] = {
        {{0, 3, 0, 8, 4, 2}, "pitch"},           {{0, 8, 0, 0, 4, 2}, "pitch"},
        {{0, 100, 0, 8, 4, 12}, "pass the end"}, {{0, 8, 1021, 8, 4, 1}, "pass the end"},
        {{0, SIZE_MAX, 0, 8, 4, 2}, "overflow"}, {{0, 8, 0, 8, 4, SIZE_MAX / 8 + 2}, "overflow"}};
    fixture f = open_target("");
    tonn_buffer dst = new_painted_buffer(f.stream, KIB, 1),
                src = new_painted_buffer(f.stream, KIB, 2);
    for (size_t i = 0; i < COUNT(bad); i++) {
        case_note("shape %zu", i);
        CHECK_FAILS(copy_rows(f.stream, dst, src, bad[i].shape), TONN_INVALID_ARGUMENT);
        CHECK_SAYS(bad[i].words);
    }
    CHECK_OK(copy_rows(f.stream, dst, src, (shape){0, 8, 0, 8, 4, 0}));
    CHECK_OK(copy_rows(f.stream, dst, src, (shape){0, 0, 0, 0, 0, SIZE_MAX}));
    check_painted(f.stream, dst, KIB, 1);
}
