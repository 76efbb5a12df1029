/* Poison on a real backend. */
#include "checks/checks.h"
#include "support/hold.h"
#include "support/pattern.h"

static void check_poisoned(const unsigned char *bytes, size_t from, size_t to, unsigned pattern)
{
    for (size_t at = from; at < to; at++)
        if (bytes[at] != (unsigned char)(pattern >> at % 2 * 8))
            FAIL("byte %zu of %zu is %#x", at, to, bytes[at]);
}

CASE(poison, fills_new_buffers_of_any_size_on_any_stream)
{
    fixture f = open_target("check=poison");
    tonn_stream *streams[] = {f.stream, lend_stream(new_stream(f.device), 0)};
    const size_t sizes[] = {1, 2, 1001, 200 * KIB + 1};
    for (size_t i = 0; i < 2 * COUNT(sizes); i++) {
        tonn_stream *stream = streams[i % 2];
        size_t bytes = sizes[i / 2];
        tonn_buffer buffer = new_buffer(stream, bytes);
        check_poisoned(read_back(stream, buffer, bytes), 0, bytes, FRESH);
        paint(stream, buffer, bytes, 1);
        CHECK_OK(tonn_free(stream, buffer));
    }
}

CASE(poison, fills_a_freed_buffer)
{
    fixture f = open_target("check=poison;pool.decay=off");
    tonn_buffer buffer = new_painted_buffer(f.stream, KIB, 1);
    tonn_buffer_info where = buffer_info(f.context, buffer);
    unsigned char left[KIB];
    CHECK_OK(tonn_free(f.stream, buffer));
    read_natively(native_of(f.stream), &where, left, KIB);
    check_poisoned(left, 0, KIB, FREED);
}

CASE(poison, spares_a_freed_buffer_that_another_stream_has_yet_to_read)
{
    fixture f = open_target("check=on");
    tonn_stream *reader = new_stream(f.device);
    tonn_buffer source = new_painted_buffer(f.stream, KIB, 1), copy = new_buffer(reader, KIB);
    CHECK_OK(tonn_stream_sync(f.stream));
    hold *held = hold_stream_aside(reader);
    CHECK_OK(tonn_copy(reader, copy, 0, source, 0, KIB));
    CHECK_OK(tonn_free(f.stream, source));
    CHECK_OK(tonn_stream_sync(f.stream));
    hold_release(held);
    check_painted(reader, copy, KIB, 1);
}

CASE(poison, fills_only_what_a_buffer_grows_by)
{
    fixture f = open_target("check=on");
    tonn_alloc_options options = {
        .struct_size = sizeof options, .max_bytes = 4 * MIB, .may_move = 1};
    tonn_buffer buffer;
    CHECK_OK(tonn_alloc_with(f.stream, 1001, &options, &buffer));
    for (size_t bytes = 1001; bytes < 64 * KIB; bytes *= 33) {
        paint(f.stream, buffer, bytes, 1);
        CHECK_OK(tonn_buffer_resize(f.stream, buffer, 33 * bytes));
        const unsigned char *contents = read_back(f.stream, buffer, 33 * bytes);
        check_pattern(contents, bytes, 1);
        check_poisoned(contents, bytes, 33 * bytes, FRESH);
    }
}

CASE(poison, fills_a_managed_buffer_before_the_host_gets_it)
{
    fixture f = open_target("check=poison");
    NEED(f.device, TONN_CAN_MANAGE);
    tonn_alloc_options options = {.struct_size = sizeof options, .kind = TONN_MEMORY_MANAGED};
    tonn_buffer buffer;
    hold *held = hold_stream_aside(f.stream);
    CHECK_OK(tonn_alloc_with(f.stream, KIB, &options, &buffer));
    unsigned char *bytes = buffer_info(f.context, buffer).pointer;
    check_poisoned(bytes, 0, KIB, FRESH);
    pattern_store(bytes, KIB, 1);
    hold_release(held);
    check_painted(f.stream, buffer, KIB, 1);
}

CASE(poison, fills_a_ready_buffer_before_another_stream_gets_it)
{
    fixture f = open_target("check=on");
    tonn_stream *other = new_stream(f.device);
    tonn_alloc_options options = {.struct_size = sizeof options, .ready = 1};
    tonn_buffer buffer;
    CHECK_OK(tonn_device_reserve(f.device, 4 * MIB));
    hold *held = hold_stream_aside(f.stream);
    CHECK_OK(tonn_alloc_with(f.stream, KIB, &options, &buffer));
    check_poisoned(read_back(other, buffer, KIB), 0, KIB, FRESH);
    paint(other, buffer, KIB, 1);
    hold_release(held);
    check_painted(f.stream, buffer, KIB, 1);
}
