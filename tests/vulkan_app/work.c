/* Random work on one stream, against a copy on the host. The validation layer checks the barriers
 * between all of it, including the commands of launch callbacks. */
#include <string.h>
#include <vulkan/vulkan.h>

#include "stress/random.h"
#include "support/clock.h"
#include "support/fixture.h"
#include "support/pattern.h"

enum {
    BYTES = 300 * 1000,
    STEPS = 1500,
    SMALL_BYTES = 40
};

typedef struct scene {
    tonn_stream *stream;
    rng random;
    tonn_buffer buffers[2];
    unsigned char *models[2];
    /* Pinned and pageable memory. Transfers read what earlier ones wrote there, with no sync. */
    unsigned char *hosts[2];
    unsigned char *host_models[2];
} scene;

static int copy_views(const tonn_launch *launch)
{
    const tonn_view *dst = &launch->views[0], *src = &launch->views[1];
    vkCmdCopyBuffer(launch->native_stream, src->memory, dst->memory, 1,
                    &(VkBufferCopy){src->offset, dst->offset, dst->bytes});
    return 0;
}

static int copy_undeclared(const tonn_launch *launch)
{
    return copy_views(
        &(tonn_launch){.native_stream = launch->native_stream, .views = launch->arguments});
}

static void launch_copy(const scene *s, const tonn_use *uses, bool declares)
{
    tonn_view views[2];
    for (size_t i = 0; i < COUNT(views); i++) {
        tonn_buffer_info info =
            buffer_info(tonn_device_context(tonn_stream_device(s->stream)), uses[i].buffer);
        views[i] = (tonn_view){NULL, info.memory, info.offset + uses[i].offset, uses[i].bytes};
    }
    const tonn_kernel kernel = {"vulkan", declares ? copy_views : copy_undeclared};
    CHECK_OK(tonn_submit(s->stream, &(tonn_work){.struct_size = sizeof(tonn_work),
                                                 .kernels = &kernel,
                                                 .kernel_count = 1,
                                                 .uses = uses,
                                                 .use_count = declares ? 2 : 0,
                                                 .arguments = views}));
}

static void fill_somehow(scene *s, size_t to, size_t at, size_t bytes)
{
    size_t width = (size_t)1 << random_below(&s->random, 5);
    unsigned char pattern[16];
    for (size_t i = 0; i < width; i++)
        pattern[i] = (unsigned char)random_below(&s->random, 256);
    at -= at % width;
    bytes -= bytes % width;
    CHECK_OK(tonn_fill(s->stream, s->buffers[to], at, pattern, width, bytes));
    for (size_t i = 0; i < bytes; i++)
        s->models[to][at + i] = pattern[i % width];
}

static void copy_rows(scene *s, size_t to, size_t at, size_t from, size_t bytes)
{
    enum {
        ROW_BYTES = 3,
        DST_PITCH = 5,
        SRC_PITCH = 7
    };
    size_t rows = bytes / SRC_PITCH % 200;
    CHECK_OK(tonn_copy_2d(s->stream, s->buffers[to], at, DST_PITCH, s->buffers[!to], from,
                          SRC_PITCH, ROW_BYTES, rows));
    for (size_t i = 0; i < rows; i++)
        memcpy(s->models[to] + at + i * DST_PITCH, s->models[!to] + from + i * SRC_PITCH,
               ROW_BYTES);
}

static void take_step(scene *s)
{
    rng *random = &s->random;
    /* Most steps are small and close together, so that they often conflict, and often do not. */
    bool is_small = random_below(random, 16);
    size_t bytes = 1 + random_below(random, is_small ? SMALL_BYTES : BYTES - 1);
    size_t room = is_small ? 20 * (size_t)SMALL_BYTES : BYTES - bytes;
    size_t at = random_below(random, room), from = random_below(random, room);
    size_t to = random_below(random, 2), host = random_below(random, 2);
    uint64_t kind = random_below(random, 9);
    if (kind == 0) {
        CHECK_OK(tonn_write_async(s->stream, s->buffers[to], at, s->hosts[host] + from, bytes));
        memcpy(s->models[to] + at, s->host_models[host] + from, bytes);
    } else if (kind == 1) {
        CHECK_OK(tonn_read_async(s->stream, s->hosts[host] + from, s->buffers[to], at, bytes));
        memcpy(s->host_models[host] + from, s->models[to] + at, bytes);
    } else if (kind == 2) {
        copy_rows(s, to, at, from, bytes);
    } else if (kind <= 5) {
        fill_somehow(s, to, at, bytes);
    } else {
        const tonn_use uses[] = {{s->buffers[to], TONN_WRITES, at, bytes},
                                 {s->buffers[!to], TONN_READS, from, bytes}};
        if (kind == 6)
            CHECK_OK(tonn_copy(s->stream, s->buffers[to], at, s->buffers[!to], from, bytes));
        else
            launch_copy(s, uses, kind == 7);
        memcpy(s->models[to] + at, s->models[!to] + from, bytes);
    }
}

CASE(work, every_kind_runs_in_stream_order_at_any_alignment)
{
    fixture f = open_fixture("backend=vulkan");
    scene s = {.stream = f.stream, .random = {2}};
    s.hosts[0] = new_pinned_pattern(f.stream, BYTES, 2);
    s.hosts[1] = new_pattern(BYTES, 3);
    for (unsigned i = 0; i < 2; i++) {
        s.buffers[i] = new_painted_buffer(f.stream, BYTES, i);
        s.models[i] = new_pattern(BYTES, i);
        s.host_models[i] = new_pattern(BYTES, 2 + i);
    }
    for (size_t step = 1; step <= STEPS; step++) {
        take_step(&s);
        for (size_t i = 0; step % 50 == 0 && i < 2; i++) {
            case_note("step %zu", step);
            CHECK(memcmp(read_back(f.stream, s.buffers[i], BYTES), s.models[i], BYTES) == 0);
            CHECK(memcmp(s.hosts[i], s.host_models[i], BYTES) == 0);
        }
    }
}

CASE(work, stream_starts_a_lone_operation_with_no_later_call)
{
    fixture f = open_fixture("backend=vulkan");
    tonn_buffer buffer = new_buffer(f.stream, 1);
    volatile unsigned char *seen = new_pinned(f.stream, 1);
    CHECK_OK(tonn_write(f.stream, buffer, 0, "x", 1));
    CHECK_OK(tonn_read_async(f.stream, (void *)seen, buffer, 0, 1));
    for (int64_t deadline_ms = now_ms() + 20000; *seen != 'x'; pause_us(100))
        CHECK(now_ms() < deadline_ms);
}

CASE(work, source_is_refused_in_favour_of_spirv)
{
    fixture f = open_fixture("backend=vulkan");
    tonn_program *program;
    CHECK_OK(tonn_program_create(f.context, "kernel void idle(void) {}", NULL, &program));
    CHECK_FAILS(tonn_run(f.stream, program, "idle", &(tonn_grid){.global = {1}}, NULL, 0),
                TONN_UNSUPPORTED);
    CHECK_SAYS("SPIR-V");
    CHECK_SAYS("tonn_submit");
}

CASE(work, growth_past_the_largest_range_is_refused_and_changes_nothing)
{
    fixture f = open_fixture("backend=vulkan");
    NEED(f.device, TONN_CAN_KEEP_ADDRESSES);
    if (f.info.total_bytes < 3 * GIB)
        case_skip("one range can hold all of %s", f.info.name);
    const tonn_alloc_options options = {.struct_size = sizeof options, .max_bytes = 3 * GIB};
    tonn_buffer buffer, second;
    CHECK_OK(tonn_alloc_with(f.stream, KIB, &options, &buffer));
    paint(f.stream, buffer, KIB, 1);
    CHECK_FAILS(tonn_buffer_resize(f.stream, buffer, 3 * GIB), TONN_OUT_OF_MEMORY);
    CHECK_SAYS("largest buffer is 2 GiB");
    CHECK_FAILS(tonn_alloc_with(f.stream, KIB, &options, &second), TONN_OUT_OF_MEMORY);
    CHECK_SAYS("sparse addresses");
    check_painted(f.stream, buffer, KIB, 1);
    CHECK_OK(tonn_free(f.stream, buffer));
    CHECK_OK(tonn_alloc_with(f.stream, KIB, &options, &second));
}

/* Together they reserve many times the driver's addresses, so each must give its own back. */
CASE(work, arenas_that_are_destroyed_while_paused_leave_no_addresses_behind)
{
    fixture f = open_fixture("backend=vulkan;host.headroom=off");
    NEED(f.device, TONN_CAN_KEEP_ADDRESSES);
    for (size_t round = 0; round < 12; round++) {
        tonn_arena *arena;
        CHECK_OK(tonn_arena_create(f.device, NULL, &arena));
        CHECK_OK(tonn_stream_set_arena(f.stream, arena));
        tonn_buffer buffer = new_buffer(f.stream, GIB + 100 * MIB);
        CHECK_OK(tonn_arena_pause(arena, TONN_PAUSE_DISCARD, UINT64_MAX));
        if (round % 2)
            CHECK_OK(tonn_arena_destroy(arena));
        CHECK_OK(tonn_free(f.stream, buffer));
        if (round % 2 == 0)
            CHECK_OK(tonn_arena_destroy(arena));
    }
}

/* No size comes twice, so a pool that kept its slabs would hold them all. */
CASE(work, pool_stays_close_to_its_peak_while_sizes_change)
{
    fixture f = open_fixture("backend=vulkan;host.headroom=off");
    rng random = {3};
    tonn_buffer buffers[3] = {{0}};
    for (size_t i = 0; i < 100; i++) {
        tonn_buffer *buffer = &buffers[random_below(&random, COUNT(buffers))];
        CHECK_OK(tonn_free(f.stream, *buffer));
        *buffer = new_buffer(f.stream, 130 * MIB + random_below(&random, 200 * MIB));
    }
    tonn_stats stats = stats_of(f.device);
    CHECK_AT_MOST(stats.peak_reserved_bytes, stats.peak_live_bytes + 64 * MIB);
}

/* No slab suits both phases, so staying at the peak would take two driver calls for each buffer. */
CASE(work, pool_holds_more_once_most_allocations_call_the_driver)
{
    fixture f = open_fixture("backend=vulkan;host.headroom=off");
    uint64_t calls = 0;
    for (size_t round = 0; round < 500; round++) {
        tonn_buffer buffers[3];
        size_t count = 2 + round % 2;
        if (round == 400)
            calls = stats_of(f.device).driver_call_count;
        for (size_t i = 0; i < count; i++)
            buffers[i] = new_buffer(f.stream, 450 * MIB / count);
        for (size_t i = 0; i < count; i++)
            CHECK_OK(tonn_free(f.stream, buffers[i]));
    }
    CHECK_AT_MOST(stats_of(f.device).driver_call_count - calls, 10);
}

CASE(work, request_past_the_largest_buffer_is_told_so_in_both_pool_modes)
{
    fixture f = open_fixture("backend=vulkan");
    if (f.info.total_bytes < 3 * GIB)
        case_skip("one buffer can take all of %s", f.info.name);
    tonn_stream *streams[] = {f.stream, open_fixture("backend=vulkan;pool.remap=on").stream};
    for (size_t i = 0; i < COUNT(streams); i++) {
        tonn_buffer buffer;
        CHECK_FAILS(tonn_alloc(streams[i], 2 * GIB + 1, &buffer), TONN_OUT_OF_MEMORY);
        CHECK_SAYS("largest single allocation is 2 GiB");
    }
}
