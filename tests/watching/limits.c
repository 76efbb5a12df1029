/* The checker in a long run that never syncs. */
#include "support/heap_bytes.h"
#include "watching/listener.h"

static tonn_status touch(tonn_stream *stream, tonn_buffer buffer, size_t offset, uint64_t access)
{
    const tonn_use use = {buffer, access, offset, 1};
    return tonn_submit(
        stream, &(tonn_work){.struct_size = sizeof(tonn_work), .uses = &use, .use_count = 1});
}

CASE(limits, ranges_that_never_repeat_take_bounded_memory_and_recent_races_are_found)
{
    enum {
        REMEMBERED = 131072,
        TOUCHES = 4 * REMEMBERED
    };
    fixture f = open_to_close("emu.skip_kernels=on");
    listener *log = listen_to(f.context);
    tonn_stream *other = new_stream(f.device);
    tonn_buffer buffer = new_buffer(f.stream, TOUCHES);
    CHECK_OK(tonn_stream_sync(f.stream));
    size_t first_heap_bytes = heap_bytes();
    for (size_t i = 0; i < TOUCHES; i++) {
        CHECK_OK(touch(f.stream, buffer, i, TONN_WRITES));
        if (i % 8192 == 0)
            CHECK_AT_MOST(heap_bytes(), first_heap_bytes + 40 * MIB);
    }
    CHECK_FAILS(touch(other, buffer, TOUCHES - REMEMBERED, TONN_READS), TONN_RACE);
    CHECK_OK(tonn_free(f.stream, buffer));
    CHECK_OK(tonn_close(f.context));
    CHECK_EQ(log->count, 2);
    CHECK_EQ(log->entries[1].kind, TONN_LOG_NOTICE);
}

CASE(limits, as_many_ranges_are_remembered_however_many_each_call_has)
{
    enum {
        REMEMBERED = 131072,
        ROWS = 1024,
        TOUCHES = 5 * REMEMBERED / 2
    };
    fixture f = open_target("emu.skip_kernels=on");
    tonn_stream *other = new_stream(f.device);
    tonn_buffer buffer = new_buffer(f.stream, TOUCHES);
    CHECK_OK(tonn_stream_sync(f.stream));
    tonn_use *uses = case_memory(ROWS * sizeof *uses);
    for (size_t done = ROWS; done <= TOUCHES; done += ROWS) {
        for (size_t i = 0; i < ROWS; i++)
            uses[i] = (tonn_use){buffer, TONN_WRITES, done - ROWS + i, 1};
        CHECK_OK(tonn_submit(
            f.stream,
            &(tonn_work){.struct_size = sizeof(tonn_work), .uses = uses, .use_count = ROWS}));
        if (done >= REMEMBERED)
            CHECK_FAILS(touch(other, buffer, done - REMEMBERED + ROWS, TONN_READS), TONN_RACE);
    }
}

CASE(limits, work_that_repeats_is_never_forgotten)
{
    fixture f = open_target("emu.skip_kernels=on");
    tonn_stream *busy = new_stream(f.device);
    tonn_buffer old = new_buffer(f.stream, KIB), hot = new_buffer(busy, KIB);
    CHECK_OK(tonn_stream_sync(f.stream));
    CHECK_OK(touch(f.stream, old, 0, TONN_WRITES));
    size_t first_heap_bytes = heap_bytes();
    for (size_t i = 0; i < 140000; i++)
        CHECK_OK(touch(busy, hot, i % KIB, TONN_WRITES));
    CHECK_AT_MOST(heap_bytes(), first_heap_bytes + MIB);
    CHECK_FAILS(touch(busy, old, 0, TONN_READS), TONN_RACE);
}

CASE(limits, streams_that_come_and_go_take_bounded_memory_and_recent_ones_still_race)
{
    fixture f = open_target("emu.skip_kernels=on");
    tonn_buffer shared = new_buffer(f.stream, 2);
    CHECK_OK(tonn_stream_sync(f.stream));
    size_t first_heap_bytes = heap_bytes();
    for (size_t i = 0; i < 6000; i++) {
        tonn_stream *brief = new_stream(f.device);
        CHECK_OK(touch(brief, shared, i == 5000, TONN_READS));
        CHECK_OK(tonn_stream_destroy(brief));
    }
    CHECK_AT_MOST(heap_bytes(), first_heap_bytes + MIB);
    CHECK_FAILS(touch(f.stream, shared, 1, TONN_WRITES), TONN_RACE);
    CHECK_SAYS("stream 5001 was made on device 0");
    CHECK_SAYS("is destroyed, so wait before that");
}
