/* Host memory that an asynchronous transfer still needs. */
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "support/pattern.h"
#include "watching/listener.h"

/* Lets the stream's work run, in a way that the checker does not count as a sync. */
static void let_run(const fixture *f)
{
    CHECK_OK(tonn_write(f->stream, new_buffer(f->stream, 1), 0, "x", 1));
}

CASE(host, pinned_memory_is_freed_after_a_sync_or_in_stream_order)
{
    fixture f = open_target("");
    tonn_stream *other = new_stream(f.device);
    tonn_buffer buffer = new_buffer(f.stream, KIB);
    char *pinned = new_host_memory(f.device, MIB);
    CHECK_OK(tonn_read_async(f.stream, pinned + 5000, buffer, 0, KIB));
    const char *transfer = SITE_ABOVE(1);
    let_run(&f);
    CHECK_FAILS(tonn_host_free(f.device, pinned), TONN_RACE);
    CHECK_SAYS("frees 1 KiB of host memory");
    CHECK_SAYS(transfer);
    CHECK_FAILS(tonn_host_free_async(other, pinned), TONN_RACE);
    CHECK_SAYS("frees them on stream 1");
    CHECK_EQ(stats_of(f.device).host_live_bytes, MIB);
    CHECK_OK(tonn_host_free_async(f.stream, pinned));

    /* The memory's next owner must not be blamed for that transfer. */
    let_run(&f);
    CHECK(new_host_memory(f.device, MIB) == pinned);
    CHECK_OK(tonn_read_async(other, pinned + 5000, new_buffer(other, KIB), 0, KIB));
    CHECK_OK(tonn_stream_sync(other));
    CHECK_OK(tonn_host_free(f.device, pinned));
}

CASE(host, a_source_that_is_freed_or_changed_fails_the_next_sync_however_the_timing_went)
{
    fixture f = open_target("");
    tonn_buffer buffer = new_buffer(f.stream, MIB);
    for (int way = 0; way < 3; way++) {
        case_note("way %d", way);
        char *source = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK_OK(tonn_write_async(f.stream, buffer, 0, source, MIB));
        const char *transfer = SITE_ABOVE(1);
        let_run(&f);
        if (way == 0)
            munmap(source, MIB);
        else
            source[way == 1 ? 0 : MIB - 1] = 1;
        CHECK_FAILS(tonn_stream_sync(f.stream), TONN_RACE);
        CHECK_SAYS("was freed or changed too early: tonn_write_async at ");
        CHECK_SAYS(transfer);
        CHECK_OK(tonn_stream_sync(f.stream));
        if (way != 0)
            munmap(source, MIB);
    }
}

CASE(host, a_source_that_changes_with_no_sync_at_all_fails_the_close)
{
    fixture f = open_to_close("");
    char *source = case_memory(8);
    CHECK_OK(tonn_write_async(f.stream, new_buffer(f.stream, 8), 0, source, 8));
    let_run(&f);
    source[3] = 1;
    CHECK_FAILS(tonn_close(f.context), TONN_RACE);
    CHECK_SAYS("until tonn_close");
}

CASE(host, a_managed_source_may_be_freed_in_stream_order)
{
    fixture f = open_target("");
    tonn_alloc_options options = {.struct_size = sizeof options, .kind = TONN_MEMORY_MANAGED};
    tonn_buffer target = new_buffer(f.stream, MIB), managed;
    CHECK_OK(tonn_alloc_with(f.stream, MIB, &options, &managed));
    CHECK_OK(tonn_write_async(f.stream, target, 0, buffer_info(f.context, managed).pointer, MIB));
    CHECK_OK(tonn_free(f.stream, managed));
    CHECK_OK(tonn_stream_sync(f.stream));
}

static void scribble(void *memory)
{
    memset(memory, 7, KIB);
}

CASE(host, work_in_stream_order_may_change_a_source)
{
    fixture f = open_target("");
    tonn_buffer copy = new_buffer(f.stream, KIB), wrapped;
    tonn_buffer painted = new_painted_buffer(f.stream, KIB, 1);
    char *memory = case_memory(KIB);
    CHECK_OK(tonn_buffer_wrap(f.device, memory, 0, KIB, &wrapped));
    for (int way = 0; way < 6; way++) {
        case_note("way %d", way);
        memset(memory, 0, KIB);
        if (way < 3)
            CHECK_OK(tonn_write_async(f.stream, copy, 0, memory, KIB));
        CHECK_OK(way % 3 == 0   ? tonn_stream_call(f.stream, scribble, memory)
                 : way % 3 == 1 ? tonn_read_async(f.stream, memory, painted, 0, KIB)
                                : fill(f.stream, wrapped, 0, KIB));
        if (way >= 3)
            CHECK_OK(tonn_write_async(f.stream, copy, 0, memory, KIB));
        CHECK_OK(tonn_stream_sync(f.stream));
    }
}

static void do_nothing(void *unused)
{
    (void)unused;
}

static tonn_buffer new_managed_buffer(tonn_stream *stream)
{
    tonn_alloc_options options = {.struct_size = sizeof options, .kind = TONN_MEMORY_MANAGED};
    tonn_buffer managed;
    CHECK_OK(tonn_alloc_with(stream, KIB, &options, &managed));
    return managed;
}

CASE(host, no_later_call_hides_a_source_that_has_changed)
{
    fixture f = open_target("");
    tonn_stream *other = new_stream(f.device);
    tonn_buffer target = new_buffer(f.stream, KIB);
    for (int way = 0; way < 6; way++) {
        case_note("way %d", way);
        tonn_buffer managed = new_managed_buffer(f.stream);
        char *source =
            way == 5 ? buffer_info(f.context, managed).pointer : new_host_memory(f.device, KIB);
        CHECK_OK(tonn_stream_sync(f.stream));
        CHECK_OK(tonn_write_async(f.stream, target, 0, source, KIB));
        const char *transfer = SITE_ABOVE(1);
        let_run(&f);
        source[0]++;
        CHECK_OK(way == 0   ? tonn_host_free_async(f.stream, source)
                 : way == 1 ? tonn_stream_call(other, do_nothing, NULL)
                 : way == 2 ? tonn_stream_call(f.stream, do_nothing, NULL)
                 : way == 3 ? tonn_read_async(f.stream, source, target, 0, KIB)
                 : way == 4 ? fill(f.stream, managed, 0, KIB)
                            : tonn_free(f.stream, managed));
        CHECK_OK(tonn_stream_sync(other));
        CHECK_FAILS(tonn_stream_sync(f.stream), TONN_RACE);
        CHECK_SAYS(transfer);
        CHECK_OK(tonn_stream_sync(f.stream));
    }
}

CASE(host, unordered_work_does_not_excuse_a_change)
{
    fixture f = open_target("");
    tonn_stream *other = new_stream(f.device);
    tonn_buffer target = new_buffer(f.stream, KIB), managed = new_managed_buffer(other);
    char *source = case_memory(KIB);
    for (int way = 0; way < 4; way++) {
        case_note("way %d", way);
        if (way < 2)
            CHECK_OK(tonn_write_async(f.stream, target, 0, source, KIB));
        CHECK_OK(way % 2 ? tonn_stream_call(other, do_nothing, NULL)
                         : fill(other, managed, 0, KIB));
        if (way >= 2)
            CHECK_OK(tonn_write_async(f.stream, target, 0, source, KIB));
        let_run(&f);
        source[0]++;
        CHECK_FAILS(tonn_stream_sync(f.stream), TONN_RACE);
        CHECK_OK(tonn_stream_sync(other));
    }
}

CASE(host, a_host_function_of_an_ordered_stream_may_change_a_source)
{
    fixture f = open_target("emu.hostile=delay");
    tonn_stream *other = new_stream(f.device);
    tonn_buffer target = new_buffer(f.stream, KIB);
    char *before = case_memory(KIB), *after = case_memory(KIB);
    CHECK_OK(tonn_write_async(f.stream, target, 0, after, KIB));
    CHECK_OK(tonn_stream_wait(other, f.stream));
    CHECK_OK(tonn_stream_call(other, scribble, after));
    CHECK_OK(tonn_stream_call(other, scribble, before));
    CHECK_OK(tonn_stream_wait(f.stream, other));
    CHECK_OK(tonn_stream_call(other, do_nothing, NULL));
    CHECK_OK(tonn_write_async(f.stream, target, 0, before, KIB));
    CHECK_OK(tonn_stream_sync(f.stream));
}

static void raise_flag(void *flag)
{
    atomic_store((atomic_bool *)flag, true);
}

CASE(host, a_host_function_may_hand_the_memory_on)
{
    fixture f = open_target("");
    tonn_stream *other = new_stream(f.device);
    char *memory = case_memory(KIB);
    atomic_bool *is_free = case_memory(sizeof *is_free);
    CHECK_OK(tonn_read_async(f.stream, memory, new_buffer(f.stream, KIB), 0, KIB));
    CHECK_FAILS(tonn_read_async(other, memory, new_buffer(other, KIB), 0, KIB), TONN_RACE);
    CHECK_OK(tonn_stream_call(f.stream, raise_flag, is_free));
    while (!*is_free)
        sched_yield();
    CHECK_OK(tonn_read_async(other, memory, new_buffer(other, KIB), 0, KIB));
}
