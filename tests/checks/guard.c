/* The overrun guard on a real backend. */
#include <string.h>

#include "checks/checks.h"
#include "support/hold.h"
#include "support/pattern.h"

typedef struct store {
    int64_t offset;
    size_t bytes;
} store;

static int launch_native(const tonn_launch *launch)
{
    const store *self = launch->arguments;
    return store_natively(launch->native_stream, launch->views, self->offset, self->bytes);
}

/* The overrun is for the guard to catch, so the build's sanitizer must not see it. */
__attribute__((no_sanitize_address)) static int launch_emulated(const tonn_launch *launch)
{
    const store *self = launch->arguments;
    volatile unsigned char *start = (unsigned char *)launch->views->pointer + self->offset;
    for (size_t i = 0; i < self->bytes; i++)
        start[i] = STORED;
    return 0;
}

static tonn_status submit_uses(tonn_stream *stream, const tonn_use *uses, size_t count, store what)
{
    static const tonn_kernel kernels[] = {{"cuda", launch_native},
                                          {"hip", launch_native},
                                          {"opencl", launch_native},
                                          {"emu", launch_emulated}};
    return tonn_submit(stream, &(tonn_work){.struct_size = sizeof(tonn_work),
                                            .label = "scribble",
                                            .kernels = kernels,
                                            .kernel_count = COUNT(kernels),
                                            .uses = uses,
                                            .use_count = count,
                                            .arguments = &what,
                                            .argument_bytes = sizeof what});
}

tonn_status submit_store(tonn_stream *stream, tonn_use use, int64_t offset, size_t bytes)
{
    return submit_uses(stream, &use, 1, (store){offset, bytes});
}

static tonn_use all_of(tonn_buffer buffer)
{
    return (tonn_use){buffer, TONN_WRITES, 0, 0};
}

static void check_caught(tonn_stream *stream, tonn_use use, int64_t offset)
{
    CHECK_OK(submit_store(stream, use, offset, 1));
    CHECK_FAILS(tonn_stream_sync(stream), TONN_DRIVER_ERROR);
    CHECK_SAYS("the kernel scribble");
    CHECK_SAYS(case_format("at offset %lld of", (long long)offset));
}

CASE(guard, catches_a_write_on_either_side_and_spares_the_neighbours)
{
    fixture f = open_target("check=guard");
    tonn_stream *streams[] = {f.stream, lend_stream(new_stream(f.device), 0)};
    const size_t sizes[] = {1, 1000, 4 * KIB, 256 * KIB};
    for (size_t i = 0; i < 2 * COUNT(sizes); i++) {
        tonn_stream *stream = streams[i % 2];
        size_t bytes = sizes[i / 2];
        tonn_buffer before = new_painted_buffer(stream, bytes, 1),
                    buffer = new_labelled_buffer(stream, bytes, "out"),
                    after = new_painted_buffer(stream, bytes, 2);
        const int64_t offsets[] = {-512, -1, (int64_t)bytes, (int64_t)bytes + 511};
        for (size_t j = 0; j < COUNT(offsets); j++)
            check_caught(stream, all_of(buffer), offsets[j]);
        CHECK_SAYS("buffer \"out\"");
        CHECK_OK(submit_store(stream, all_of(buffer), 0, bytes));
        check_painted(stream, before, bytes, 1);
        check_painted(stream, after, bytes, 2);
    }
}

CASE(guard, catches_a_write_outside_a_part_of_a_buffer)
{
    fixture f = open_target("check=on");
    tonn_buffer buffer = new_buffer(f.stream, 4 * KIB);
    const tonn_use parts[] = {{buffer, TONN_WRITES, 100, KIB},
                              {buffer, TONN_WRITES, 110 + KIB, KIB}};
    check_caught(f.stream, parts[0], -100);
    check_caught(f.stream, parts[0], KIB + 511);
    CHECK_OK(submit_uses(f.stream, parts, 2, (store){KIB + 10, KIB}));
    CHECK_OK(tonn_stream_sync(f.stream));
    CHECK_OK(submit_uses(f.stream, parts, 2, (store){KIB + 9, 1}));
    CHECK_FAILS(tonn_stream_sync(f.stream), TONN_DRIVER_ERROR);
}

typedef struct intrusion {
    tonn_stream *other;
    tonn_buffer buffer;
    size_t offset;
} intrusion;

/* The other stream's write runs between the guard's two reads. */
static int launch_and_intrude(const tonn_launch *launch)
{
    const intrusion *self = launch->arguments;
    read_natively(launch->native_stream,
                  &(tonn_buffer_info){.pointer = launch->views->pointer,
                                      .memory = launch->views->memory,
                                      .offset = launch->views->offset},
                  case_memory(1), 1);
    return (int)tonn_write(self->other, self->buffer, self->offset, "x", 1);
}

CASE(guard, does_not_blame_a_kernel_for_another_streams_write_beside_it)
{
    for (int is_neighbour = 0; is_neighbour < 2; is_neighbour++) {
        fixture f = open_target("check=on;budget=8MiB");
        listener *log = listen_to(f.context);
        tonn_buffer buffer = new_buffer(f.stream, is_neighbour ? KIB : 2 * KIB);
        intrusion write = {new_stream(f.device), is_neighbour ? new_buffer(f.stream, KIB) : buffer,
                           is_neighbour ? 0 : KIB};
        const tonn_kernel kernel = {f.info.backend, launch_and_intrude};
        CHECK_OK(tonn_stream_sync(f.stream));
        CHECK_OK(
            tonn_submit(f.stream, &(tonn_work){.struct_size = sizeof(tonn_work),
                                               .kernels = &kernel,
                                               .kernel_count = 1,
                                               .uses = &(tonn_use){buffer, TONN_WRITES, 0, KIB},
                                               .use_count = 1,
                                               .arguments = &write,
                                               .argument_bytes = sizeof write}));
        CHECK_OK(tonn_stream_sync(f.stream));
        check_only_notice(log, "other work could have been writing there");
        CHECK_OK(tonn_context_set_log(f.context, NULL, NULL));
    }
}

enum {
    WORKERS = 6,
    ROUNDS = 40,
    PART_BYTES = 300
};

#ifdef __SANITIZE_THREAD__
/* The guard reads bytes that another stream may be writing, and then ignores what it read. */
TONN_EXPORT const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void)
{
    return "race:transfer_run";
}
#endif

typedef struct worker {
    tonn_stream *stream;
    tonn_use part; /* of a buffer that they all share */
    bool overruns;
    unsigned good_rounds;
} worker;

static bool goes_well(const worker *self, unsigned char round)
{
    tonn_stream *stream = self->stream;
    const tonn_use part = self->part;
    unsigned char contents[KIB];
    size_t bytes = 256 + 128 * (round % 5U);
    tonn_buffer kept, output;
    return !tonn_alloc(stream, bytes, &kept) && !tonn_fill(stream, kept, 0, &round, 1, bytes) &&
           !tonn_alloc(stream, bytes, &output) && !submit_store(stream, part, 0, PART_BYTES) &&
           !tonn_fill(stream, part.buffer, part.offset, &round, 1, PART_BYTES) &&
           !submit_store(stream, all_of(output), 0, bytes + (self->overruns ? 512 : 0)) &&
           !tonn_free(stream, output) &&
           tonn_stream_sync(stream) == (self->overruns ? TONN_DRIVER_ERROR : TONN_OK) &&
           !tonn_read(stream, contents, kept, 0, bytes) && all_bytes_are(contents, bytes, round) &&
           !tonn_free(stream, kept);
}

static void *work(void *argument)
{
    worker *self = argument;
    while (self->good_rounds < ROUNDS && goes_well(self, (unsigned char)self->good_rounds))
        self->good_rounds++;
    return NULL;
}

static void check_workers(const char *options, bool first_overruns)
{
    fixture f = open_target(options);
    tonn_buffer shared = new_buffer(f.stream, (size_t)WORKERS * PART_BYTES);
    CHECK_OK(tonn_stream_sync(f.stream));
    worker workers[WORKERS];
    for (size_t i = 0; i < WORKERS; i++)
        workers[i] = (worker){.stream = new_stream(f.device),
                              .part = {shared, TONN_WRITES, i * PART_BYTES, PART_BYTES},
                              .overruns = first_overruns && i == 0};
    run_threads(work, workers, sizeof *workers, WORKERS);
    for (size_t i = 0; i < WORKERS; i++)
        CHECK_EQ(workers[i].good_rounds, ROUNDS);
}

CASE(guard, blames_only_the_stream_that_overruns)
{
    check_workers("check=on;log=off", true);
    check_workers("check=on;log=off;budget=16MiB", false);
}

CASE(guard, does_not_wait_for_the_kernel)
{
    fixture f = open_target("check=on");
    tonn_buffer buffer = new_buffer(f.stream, KIB);
    check_caught(f.stream, all_of(buffer), KIB);
    hold *held = hold_stream(f.stream);
    CHECK_OK(submit_store(f.stream, all_of(buffer), KIB, 1));
    hold_release(held);
    CHECK_FAILS(tonn_stream_sync(f.stream), TONN_DRIVER_ERROR);
}

CASE(guard, margins_are_not_live)
{
    fixture f = open_target("check=on;budget.named=small=4KiB");
    tonn_alloc_options options = {.struct_size = sizeof options, .budget = "small"};
    tonn_buffer buffer;
    CHECK_OK(tonn_alloc_with(f.stream, 4 * KIB, &options, &buffer));
    check_caught(f.stream, all_of(buffer), 4 * KIB);
    CHECK_EQ(stats_of(f.device).live_bytes, 4 * KIB);
    CHECK_EQ(stats_of(f.device).host_live_bytes, 0);
}

CASE(guard, takes_nothing_from_a_budget)
{
    fixture f = open_target("check=on;budget=8MiB");
    listener *log = listen_to(f.context);
    tonn_buffer quarters[4];
    for (size_t i = 0; i < COUNT(quarters); i++)
        quarters[i] = new_buffer(f.stream, 2 * MIB);
    for (size_t i = 0; i < COUNT(quarters); i++)
        CHECK_OK(submit_store(f.stream, all_of(quarters[i]), 0, 2 * MIB));
    CHECK_OK(tonn_stream_sync(f.stream));
    check_only_notice(log, "has no margin");
    CHECK_OK(tonn_context_set_log(f.context, NULL, NULL));
}

CASE(guard, watches_the_memory_beside_a_buffer_that_has_no_margin)
{
    fixture f = open_target("check=on;budget=8MiB;log=off");
    tonn_buffer odd = new_buffer(f.stream, 1000), first = new_buffer(f.stream, KIB),
                second = new_buffer(f.stream, KIB);
    const tonn_use all[] = {all_of(first), all_of(odd), all_of(second)};
    CHECK_OK(submit_uses(f.stream, all, COUNT(all), (store){0, 2 * KIB}));
    CHECK_OK(tonn_stream_sync(f.stream));
    CHECK_OK(fill(f.stream, second, 0, KIB));
    check_caught(f.stream, all_of(first), -1);
    check_caught(f.stream, all_of(first), KIB);
    check_caught(f.stream, all_of(second), KIB + 511);
    check_caught(f.stream, all_of(odd), 1000);
}

CASE(guard, margins_keep_alignment_and_contents)
{
    fixture f = open_target("check=on");
    tonn_buffer dedicated = new_dedicated_buffer(f.stream, KIB), aligned;
    CHECK_EQ(buffer_info(f.context, dedicated).offset, 0);
    check_caught(f.stream, all_of(dedicated), KIB);
    tonn_alloc_options options = {.struct_size = sizeof options, .alignment = 4 * KIB};
    CHECK_OK(tonn_alloc_with(f.stream, KIB, &options, &aligned));
    tonn_buffer_info info = buffer_info(f.context, aligned);
    CHECK_EQ((info.pointer ? (uintptr_t)info.pointer : info.offset) % (4 * KIB), 0);
    check_caught(f.stream, all_of(aligned), -1);

    tonn_arena *arena;
    CHECK_OK(tonn_arena_create(f.device, NULL, &arena));
    CHECK_OK(tonn_stream_set_arena(f.stream, arena));
    tonn_buffer kept[] = {new_painted_buffer(f.stream, 1000, 1),
                          new_dedicated_buffer(f.stream, 2 * MIB)};
    paint(f.stream, kept[1], 2 * MIB, 2);
    CHECK_OK(tonn_arena_pause(arena, TONN_PAUSE_KEEP, UINT64_MAX));
    CHECK_OK(tonn_arena_resume(arena, 0));
    check_painted(f.stream, kept[0], 1000, 1);
    check_painted(f.stream, kept[1], 2 * MIB, 2);
    check_caught(f.stream, all_of(kept[1]), 2 * MIB);
}
