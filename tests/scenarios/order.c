/* Memory that passes between streams while work on it is still queued. */

#include "support/fixture.h"
#include "support/heap_bytes.h"
#include "support/hold.h"
#include "support/pattern.h"

/* Stream A is held, with a read of `old` queued behind the hold. */
typedef struct scene {
    fixture f;
    tonn_stream *a, *b;
    size_t bytes;
    tonn_buffer old;
} scene;

/* Checks that A's read sees its own data, whatever `play` does after freeing the buffer: for small
 * and large blocks, with room to grow and with none. */
static void check_old_work_unharmed(void (*play)(const scene *, hold *))
{
    static const struct {
        const char *options;
        size_t bytes;
    } rows[] = {{"", 4 * KIB},
                {"", 2 * MIB},
                {"", 24 * MIB},
                {"budget=2M", 2 * MIB},
                {"budget=24M", 24 * MIB}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        case_note("\"%s\", %zu bytes", rows[i].options, rows[i].bytes);
        scene s = {.f = open_target(rows[i].options), .bytes = rows[i].bytes};
        s.a = new_stream(s.f.device);
        s.b = new_stream(s.f.device);
        s.old = new_painted_buffer(s.a, s.bytes, 1);
        unsigned char *seen = new_pinned(s.a, 4 * KIB);
        hold *held = hold_stream(s.a);
        CHECK_OK(tonn_read_async(s.a, seen, s.old, 0, 4 * KIB));
        play(&s, held);
        CHECK_OK(tonn_stream_sync(s.a));
        check_pattern(seen, 4 * KIB, 1);
    }
}

static void write_on_b(const scene *s, tonn_buffer buffer)
{
    paint(s->b, buffer, s->bytes, 2);
    check_painted(s->b, buffer, s->bytes, 2);
}

static tonn_buffer recycle_on_a(const scene *s)
{
    tonn_buffer_info old = buffer_info(s->f.context, s->old);
    CHECK_OK(tonn_free(s->a, s->old));
    tonn_buffer buffer = new_buffer(s->a, s->bytes);
    tonn_buffer_info now = buffer_info(s->f.context, buffer);
    CHECK(now.memory == old.memory && now.offset == old.offset);
    return buffer;
}

static void free_on_a_then_allocate_on_b(const scene *s, hold *held)
{
    CHECK_OK(tonn_free(s->a, s->old));
    hold_release_soon(held);
    write_on_b(s, new_buffer(s->b, s->bytes));
}

CASE(order, freed_block_waits_for_its_stream)
{
    check_old_work_unharmed(free_on_a_then_allocate_on_b);
}

static void free_and_allocate_on_b(const scene *s, hold *held)
{
    CHECK_OK(tonn_free(s->b, s->old));
    hold_release_soon(held);
    write_on_b(s, new_buffer(s->b, s->bytes));
}

CASE(order, block_freed_on_another_stream_waits_for_its_last_use)
{
    check_old_work_unharmed(free_and_allocate_on_b);
}

static void free_on_a_doomed_stream_then_allocate_on_a_new_one(const scene *s, hold *held)
{
    tonn_stream *doomed = new_stream(s->f.device);
    CHECK_OK(tonn_stream_wait(doomed, s->a));
    CHECK_OK(tonn_free(doomed, s->old));
    CHECK_OK(tonn_stream_destroy(doomed));
    hold_release_soon(held);
    new_painted_buffer(new_stream(s->f.device), s->bytes, 2);
}

CASE(order, new_stream_does_not_inherit_the_blocks_of_a_destroyed_one)
{
    check_old_work_unharmed(free_on_a_doomed_stream_then_allocate_on_a_new_one);
}

static void recycle_then_wait_and_write_on_b(const scene *s, hold *held)
{
    tonn_buffer recycled = recycle_on_a(s);
    CHECK_OK(tonn_stream_wait(s->b, s->a));
    hold_release_soon(held);
    write_on_b(s, recycled);
}

CASE(order, recycled_block_may_be_first_written_on_a_stream_that_waited)
{
    check_old_work_unharmed(recycle_then_wait_and_write_on_b);
}

static void recycle_then_free_and_allocate_on_b(const scene *s, hold *held)
{
    CHECK_OK(tonn_free(s->b, recycle_on_a(s)));
    hold_release_soon(held);
    write_on_b(s, new_buffer(s->b, s->bytes));
}

CASE(order, recycled_block_freed_unused_elsewhere_still_waits_for_the_old_work)
{
    check_old_work_unharmed(recycle_then_free_and_allocate_on_b);
}

CASE(order, budget_full_of_pending_frees_makes_another_stream_wait_and_not_fail)
{
    fixture f = open_target("budget=32M");
    tonn_stream *streams[4];
    tonn_buffer buffers[COUNT(streams)];
    hold *holds[COUNT(streams)];
    unsigned char *seen = new_pinned(f.stream, COUNT(streams) * KIB);
    for (unsigned i = 0; i < COUNT(streams); i++) {
        streams[i] = new_stream(f.device);
        buffers[i] = new_painted_buffer(streams[i], 8 * MIB, i);
    }
    for (size_t i = 0; i < COUNT(streams); i++) {
        holds[i] = hold_stream(streams[i]);
        CHECK_OK(tonn_read_async(streams[i], seen + i * KIB, buffers[i], 0, KIB));
        CHECK_OK(tonn_free(streams[i], buffers[i]));
    }
    for (size_t i = 0; i < COUNT(streams); i++)
        hold_release_soon(holds[i]);

    check_painted(f.stream, new_painted_buffer(f.stream, 32 * MIB, 9), 32 * MIB, 9);
    for (unsigned i = 0; i < COUNT(streams); i++) {
        CHECK(hold_has_ended(holds[i]));
        CHECK_OK(tonn_stream_sync(streams[i]));
        check_pattern(seen + i * KIB, KIB, i);
    }
}

static void use_and_destroy_streams(const fixture *f, unsigned count, bool sync)
{
    for (unsigned round = 0; round < count; round++) {
        tonn_stream *stream = new_stream(f->device);
        tonn_buffer buffer = new_buffer(stream, 48 * MIB);
        if (round % 2)
            CHECK_OK(tonn_fill(stream, buffer, 0, &round, sizeof round, KIB));
        CHECK_OK(tonn_free(stream, buffer));
        if (sync)
            CHECK_OK(tonn_stream_sync(stream));
        CHECK_OK(tonn_stream_destroy(stream));
    }
}

CASE(order, no_memory_is_stranded_with_a_destroyed_stream)
{
    fixture f = open_target("budget=64M");
    use_and_destroy_streams(&f, 1000, false);
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_EQ(stats_of(f.device).reserved_bytes, 0);
}

CASE(order, finished_streams_leave_no_bookkeeping_behind)
{
    fixture f = open_target("budget=64M");
    use_and_destroy_streams(&f, 50, true);
    size_t early_heap_bytes = heap_bytes();
    use_and_destroy_streams(&f, 500, true);
    CHECK_AT_MOST(heap_bytes(), early_heap_bytes + 256 * KIB);
}

enum {
    HANDOVERS = 100000,
    /* Less than 16 bytes for each handover. */
    MOST_BOOKKEEPING_BYTES = 1 << 20
};

CASE(order, handing_buffers_to_a_consumer_needs_no_budget_to_stay_bounded)
{
    fixture f = open_target("");
    tonn_stream *consumer = new_stream(f.device);
    check_usable(consumer);
    size_t first_heap_bytes = heap_bytes();
    for (size_t i = 0; i < HANDOVERS; i++)
        CHECK_OK(tonn_free(consumer, new_buffer(f.stream, 64 * KIB)));
    tonn_stats stats = stats_of(f.device);
    CHECK_AT_MOST(stats.peak_reserved_bytes, 64 * MIB);
    /* A CPU device's memory comes from the heap too. */
    size_t device_bytes = f.info.type == TONN_DEVICE_CPU ? stats.reserved_bytes : 0;
    CHECK_AT_MOST(heap_bytes(), first_heap_bytes + device_bytes + MOST_BOOKKEEPING_BYTES);
}

CASE(order, producer_and_consumer_with_work_keep_their_data_within_a_budget)
{
    fixture f = open_target("budget=4M");
    /* Real drivers take too long over each command for the full count. */
    uint32_t count = f.info.type == TONN_DEVICE_EMULATED ? HANDOVERS : HANDOVERS / 50;
    tonn_stream *consumer = new_stream(f.device);
    uint32_t *seen = case_memory(count * sizeof *seen);
    check_usable(consumer);
    CHECK_OK(tonn_device_trim(f.device, 0));
    size_t first_heap_bytes = heap_bytes();
    for (uint32_t i = 0; i < count; i++) {
        tonn_buffer buffer = new_buffer(f.stream, 64 * KIB);
        CHECK_OK(tonn_fill(f.stream, buffer, 0, &i, sizeof i, sizeof i));
        CHECK_OK(tonn_stream_wait(consumer, f.stream));
        CHECK_OK(tonn_read_async(consumer, &seen[i], buffer, 0, sizeof i));
        CHECK_OK(tonn_free(consumer, buffer));
    }
    /* The driver's queues are on the heap too, so they are emptied before it is measured. */
    CHECK_OK(tonn_stream_sync(consumer));
    CHECK_OK(tonn_device_trim(f.device, 0));
    for (uint32_t i = 0; i < count; i++)
        CHECK_EQ(seen[i], i);
    CHECK_EQ(stats_of(f.device).reserved_bytes, 0);
    CHECK_AT_MOST(heap_bytes(), first_heap_bytes + MOST_BOOKKEEPING_BYTES);
}
