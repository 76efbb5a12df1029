/* emu.hostile=guard. */
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "hostile/kernels.h"
#include "support/pattern.h"

typedef struct poke {
    size_t view;
    int64_t offset;
} poke;

UNSANITIZED static int write_zero(const tonn_launch *launch)
{
    const poke *where = launch->arguments;
    ((volatile char *)launch->views[where->view].pointer)[where->offset] = 0;
    return 0;
}

static void check_caught(tonn_stream *stream, size_t use, int64_t offset)
{
    CHECK(tonn_stream_sync(stream) != TONN_OK);
    CHECK_SAYS("under test");
    CHECK_SAYS(case_format("use %zu", use));
    CHECK_SAYS(case_format("offset %lld", (long long)offset));
}

static void check_poke_is_caught(tonn_stream *stream, const tonn_use *uses, size_t count,
                                 poke where)
{
    case_note("a write at %lld of use %zu", (long long)where.offset, where.view);
    poke *kept = case_memory(sizeof *kept);
    *kept = where;
    submit(stream, write_zero, kept, uses, count);
    check_caught(stream, where.view, where.offset);
}

static void check_both_ends(tonn_stream *stream, tonn_buffer buffer, size_t bytes)
{
    const int64_t offsets[] = {-1, -500, (int64_t)bytes, (int64_t)bytes + 500};
    const tonn_use use = whole(buffer);
    for (size_t i = 0; i < COUNT(offsets); i++)
        check_poke_is_caught(stream, &use, 1, (poke){0, offsets[i]});
}

CASE(guard, a_write_into_a_live_neighbour_is_caught_and_undone)
{
    fixture f = open_target("emu.hostile=guard;pool.reserve=16MiB");
    static const size_t sizes[] = {256, MIB, 2 * MIB};
    for (size_t size = 0; size < COUNT(sizes); size++) {
        size_t bytes = sizes[size];
        tonn_buffer buffers[3];
        for (unsigned i = 0; i < COUNT(buffers); i++)
            buffers[i] = new_painted_buffer(f.stream, bytes, i);
        check_both_ends(f.stream, buffers[1], bytes);
        for (unsigned i = 0; i < COUNT(buffers); i++)
            check_painted(f.stream, buffers[i], bytes, i);
    }
}

CASE(guard, a_stray_write_is_reported_by_a_stream_that_waited_for_it)
{
    static const poke where = {0, -1};
    fixture f = open_target("emu.hostile=on");
    tonn_stream *request = new_stream(f.device);
    const tonn_use use = whole(new_buffer(request, KIB));
    submit(request, write_zero, &where, &use, 1);
    CHECK_OK(tonn_stream_wait(f.stream, request));
    CHECK_OK(tonn_stream_destroy(request));
    check_caught(f.stream, 0, -1);
}

CASE(guard, a_write_off_the_edge_of_the_pools_memory_is_a_report_and_no_crash)
{
    fixture f = open_target("emu.hostile=on");
    tonn_buffer pages[5];
    for (size_t i = 0; i < COUNT(pages); i++) {
        pages[i] = new_buffer(f.stream, 2 * MIB);
        check_both_ends(f.stream, pages[i], 2 * MIB);
    }
    CHECK_OK(tonn_free(f.stream, pages[1]));
    CHECK_OK(tonn_free(f.stream, pages[3]));
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_EQ(stats_of(f.device).reserved_bytes, 6 * MIB);
    for (size_t i = 0; i < COUNT(pages); i += 2)
        check_both_ends(f.stream, pages[i], 2 * MIB);
    check_both_ends(f.stream, new_dedicated_buffer(f.stream, 1001), 1001);
    check_both_ends(f.stream, new_dedicated_buffer(f.stream, MIB), MIB);
    const tonn_alloc_options managed = {.struct_size = sizeof managed, .kind = TONN_MEMORY_MANAGED};
    CHECK_OK(tonn_alloc_with(f.stream, 1001, &managed, &pages[1]));
    check_both_ends(f.stream, pages[1], 1001);
}

static void close_file(void *file)
{
    fclose(file);
}

/* With such small pages, the margin around one page can be all that separates it from the next. */
CASE(guard, pages_as_small_as_the_hosts_keep_their_guards_as_others_come_and_go)
{
    size_t host_page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    for (size_t bytes = host_page_bytes; bytes <= 2 * host_page_bytes; bytes *= 2) {
        FILE *profile = fdopen(memfd_create("profile", MFD_CLOEXEC), "w");
        CHECK(profile);
        case_defer(close_file, profile);
        fprintf(
            profile,
            "[tonnage-machine]\nversion=1\n[device 0]\ntotal_bytes=1MiB\npage_bytes=%zu\n[end]\n",
            bytes);
        fflush(profile);
        fixture f = open_fixture(case_format(
            "backend=emu;emu.hostile=on;emu.profile=/proc/self/fd/%d", fileno(profile)));
        tonn_buffer pages[8] = {{0}};
        for (unsigned step = 0, state = 1; step < 60; step++) {
            state = state * 1103515245 + 12345;
            tonn_buffer *page = &pages[step < COUNT(pages) ? step : (state >> 16) % COUNT(pages)];
            CHECK_OK(tonn_free(f.stream, *page));
            *page = page->id ? (tonn_buffer){0} : new_buffer(f.stream, bytes);
            CHECK_OK(tonn_device_trim(f.device, 0));
            for (size_t i = 0; i < COUNT(pages); i++)
                if (pages[i].id)
                    check_poke_is_caught(f.stream, &(tonn_use){pages[i], TONN_WRITES, 0, 0}, 1,
                                         (poke){0, step % 2 ? -1 : (int64_t)bytes});
        }
    }
}

CASE(guard, a_write_outside_the_declared_part_names_the_nearest_use)
{
    fixture f = open_target("emu.hostile=guard");
    tonn_buffer buffer = new_painted_buffer(f.stream, 4096, 1);
    const tonn_use uses[] = {{buffer, TONN_WRITES, 1101, 3},
                             {{0}, TONN_READS, 0, 0},
                             {buffer, TONN_WRITES, 1000, 50},
                             {buffer, TONN_READS, 990, 20}};
    static const poke pokes[] = {{0, -1}, {0, 3}, {2, 50}, {2, 60}, {3, -1}};
    for (size_t i = 0; i < COUNT(pokes); i++)
        check_poke_is_caught(f.stream, uses, COUNT(uses), pokes[i]);
    check_painted(f.stream, buffer, 4096, 1);
}

UNSANITIZED static int scale_one_too_many(const tonn_launch *launch)
{
    volatile float *values = launch->views[0].pointer;
    for (size_t i = 0; i <= launch->views[0].bytes / sizeof(float); i++)
        values[i] += 1;
    return 0;
}

UNSANITIZED static int copy_one_too_many(const tonn_launch *launch)
{
    for (size_t i = 0; i <= launch->views[0].bytes; i++)
        ((volatile char *)launch->views[1].pointer)[i] =
            ((volatile char *)launch->views[0].pointer)[i];
    return 0;
}

CASE(guard, an_overrun_that_updates_in_place_or_copies_another_overrun_is_caught)
{
    fixture f = open_target("emu.hostile=on");
    for (size_t bytes = 100; bytes <= 101; bytes++) {
        const tonn_use uses[] = {whole(new_buffer(f.stream, bytes)),
                                 whole(new_buffer(f.stream, bytes))};
        submit(f.stream, copy_one_too_many, NULL, uses, 2);
        check_caught(f.stream, 1, (int64_t)bytes);
    }
    const tonn_use use = whole(new_buffer(f.stream, 100));
    submit(f.stream, scale_one_too_many, NULL, &use, 1);
    CHECK(tonn_stream_sync(f.stream) != TONN_OK);
}

static int add_one(const tonn_launch *launch)
{
    for (size_t view = 0; view < launch->view_count; view++)
        for (size_t i = 0; i < launch->views[view].bytes; i++)
            ((unsigned char *)launch->views[view].pointer)[i]++;
    nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL); /* so that the others get to run */
    return 0;
}

CASE(guard, streams_that_work_on_neighbours_at_once_never_meet_a_canary)
{
    enum {
        STREAMS = 4,
        ROUNDS = 250
    };
    fixture f = open_target("emu.hostile=guard,poison");
    tonn_use uses[2][STREAMS];
    for (size_t i = 0; i < 2 * STREAMS; i++) {
        uses[i / STREAMS][i % STREAMS] = whole(new_buffer(f.stream, 256));
        CHECK_OK(tonn_fill(f.stream, uses[i / STREAMS][i % STREAMS].buffer, 0, "", 1, 256));
    }
    CHECK_OK(tonn_stream_sync(f.stream));
    tonn_stream *streams[STREAMS];
    for (size_t i = 0; i < STREAMS; i++)
        streams[i] = new_stream(f.device);
    for (size_t step = 0; step < ROUNDS * STREAMS; step++) {
        size_t i = step % STREAMS;
        submit(streams[i], add_one, NULL, &uses[0][i], 1);
        CHECK_OK(tonn_copy(streams[i], uses[1][i].buffer, 0, uses[0][i].buffer, 0, 256));
        CHECK_OK(tonn_copy(streams[i], uses[0][i].buffer, 0, uses[1][i].buffer, 0, 256));
    }
    for (size_t i = 0; i < STREAMS; i++)
        CHECK(all_bytes_are(read_back(streams[i], uses[0][i].buffer, 256), 256, ROUNDS));
}

typedef struct meeting {
    atomic_bool has_started;
    atomic_bool may_end;
} meeting;

static int wait_for_the_host(const tonn_launch *launch)
{
    meeting *flags = (meeting *)launch->arguments;
    flags->has_started = true;
    while (!flags->may_end)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    return 0;
}

static meeting *start_blocked_kernel(tonn_stream *stream, tonn_use use)
{
    meeting *flags = case_memory(sizeof *flags);
    case_defer(raise_flag, &flags->may_end);
    submit(stream, wait_for_the_host, flags, &use, 1);
    await_flag(&flags->has_started);
    return flags;
}

CASE(guard, a_blocked_kernel_does_not_keep_its_neighbour_for_ever)
{
    fixture f = open_target("emu.hostile=on");
    tonn_buffer buffer = new_buffer(f.stream, 256),
                neighbour = new_painted_buffer(f.stream, 256, 1);
    tonn_stream *blocked = new_stream(f.device);
    meeting *flags = start_blocked_kernel(blocked, whole(buffer));
    check_painted(f.stream, neighbour, 256, 1);
    paint(f.stream, neighbour, 256, 2);
    flags->may_end = true;
    CHECK_OK(tonn_stream_sync(blocked));
    check_painted(f.stream, neighbour, 256, 2);
}

CASE(guard, memory_that_the_host_may_touch_gets_no_canary)
{
    fixture f = open_target("emu.hostile=guard");
    const tonn_alloc_options managed = {.struct_size = sizeof managed, .kind = TONN_MEMORY_MANAGED};
    tonn_buffer buffers[2];
    CHECK_OK(tonn_alloc_with(f.stream, 300, &managed, &buffers[0]));
    CHECK_OK(tonn_buffer_wrap(f.device, case_memory(300), 0, 300, &buffers[1]));
    for (size_t i = 0; i < COUNT(buffers); i++) {
        void *pointer = buffer_info(f.context, buffers[i]).pointer;
        pattern_store(pointer, 300, 1);
        meeting *flags =
            start_blocked_kernel(f.stream, (tonn_use){buffers[i], TONN_READS, 100, 100});
        check_pattern(pointer, 300, 1);
        flags->may_end = true;
        CHECK_OK(tonn_stream_sync(f.stream));
    }
}

static uint64_t reserved_after_a_mix(const char *options, uint64_t *offsets)
{
    fixture f = open_target(options);
    static const size_t sizes[] = {256, MIB, 1000, 2 * MIB, MIB, 7 * MIB};
    for (size_t i = 0; i < COUNT(sizes); i++)
        *offsets = *offsets * 31 + buffer_info(f.context, new_buffer(f.stream, sizes[i])).offset;
    return stats_of(f.device).reserved_bytes +
           (f.info.total_bytes - device_info(f.device).free_bytes);
}

CASE(guard, the_pools_layout_and_figures_are_as_without_it)
{
    uint64_t plain = 0, guarded = 0;
    CHECK_EQ(reserved_after_a_mix("emu.hostile=on", &guarded),
             reserved_after_a_mix("emu.hostile=off", &plain));
    CHECK_EQ(guarded, plain);
}
