/* Work-groups, their barriers and their order. */
#include <string.h>

#include "emulated_kernels/sources.h"
#include "support/pattern.h"

static const char barriers[] =
    "__kernel void some(__global int *x) {\n"
    "    if (get_local_id(0) < 63) barrier(CLK_LOCAL_MEM_FENCE); }\n"
    "__kernel void either(__global int *x) {\n"
    "    if (get_local_id(0)) barrier(CLK_LOCAL_MEM_FENCE); else barrier(CLK_LOCAL_MEM_FENCE); }\n"
    "__kernel void uneven(__global int *x) {\n"
    "    for (int i = 0; i < 2 + (get_global_id(0) == 70); i++) barrier(CLK_LOCAL_MEM_FENCE); }\n"
    "__kernel void by_group(__global int *x) {\n"
    "    for (int i = 0; i < get_group_id(0); i++) barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    atomic_inc(x); }\n";

CASE(groups, a_barrier_that_only_some_reach_is_reported)
{
    const fixture f = open_emulator("");
    tonn_program *program = compiled(&f, barriers);
    const tonn_buffer x = new_zeroed_buffer(f.stream, sizeof(int));
    const tonn_grid grid = {{192}, {64}};
    static const char *const wrong[][2] = {
        {"some", "at a barrier on line 2"},
        {"either", "at a barrier on line 4"},
        {"uneven", "work-item 70 waited at a barrier on line 6"}};
    for (size_t i = 0; i < COUNT(wrong); i++) {
        CHECK_OK(tonn_run(f.stream, program, wrong[i][0], &grid, ARGS(BUFFER(x))));
        check_reported(&f, wrong[i][0], wrong[i][1]);
    }
    CHECK_OK(tonn_run(f.stream, program, "by_group", &grid, ARGS(BUFFER(x))));
    check_words(f.stream, x, &(int){192}, 1);
}

static const char orders[] =
    "__kernel void tickets(__global int *next, __global int *order) {\n"
    "    order[atomic_inc(next)] = get_global_id(0) + get_global_size(0) *\n"
    "        (get_global_id(1) + get_global_size(1) * get_global_id(2)); }\n"
    "__kernel void peek(__global int *poisoned) {\n"
    "    __local float shared;\n"
    "    if (get_local_id(0) == 0) shared = 1;\n"
    "    atomic_or(poisoned, isnan(shared)); }\n";

/* Checks that each work-item runs once, and returns their order. */
static const int *order_of(const fixture *f, tonn_program *program, tonn_grid grid)
{
    const size_t count = grid.global[0] * grid.global[1] * grid.global[2];
    const tonn_buffer next = new_zeroed_buffer(f->stream, sizeof(int));
    const tonn_buffer order = new_buffer(f->stream, count * sizeof(int));
    CHECK_OK(tonn_run(f->stream, program, "tickets", &grid, ARGS(BUFFER(next), BUFFER(order))));
    check_words(f->stream, next, &(int){(int)count}, 1);
    const int *items = (const int *)(const void *)read_back(f->stream, order, count * sizeof(int));
    bool *has_run = case_memory(count);
    for (size_t i = 0; i < count; i++) {
        CHECK((size_t)items[i] < count && !has_run[items[i]]);
        has_run[items[i]] = true;
    }
    return items;
}

CASE(groups, a_missing_barrier_shows_with_no_option_set)
{
    const fixture f = open_emulator("");
    tonn_program *program = compiled(&f, orders);
    for (size_t local = 3; local <= 70; local++) {
        case_note("a group of %zu", local);
        const int *order = order_of(&f, program, (tonn_grid){{local, 1, 1}, {local}});
        CHECK(order[0] != 0 && order[local - 1] != 0);
        const tonn_buffer poisoned = new_zeroed_buffer(f.stream, sizeof(int));
        CHECK_OK(
            tonn_run(f.stream, program, "peek", GRID({local}, {local}), ARGS(BUFFER(poisoned))));
        check_words(f.stream, poisoned, &(int){1}, 1);
    }
}

CASE(groups, the_seed_picks_the_order)
{
    const tonn_grid grid = {{12, 10, 6}, {4, 5, 3}};
    const int *seen[3];
    for (size_t i = 0; i < COUNT(seen); i++) {
        const fixture f = open_emulator(case_format("emu.hostile=on;emu.seed=%zu", i ? i : 2));
        seen[i] = order_of(&f, compiled(&f, orders), grid);
    }
    CHECK(memcmp(seen[0], seen[2], 720 * sizeof(int)) == 0);
    CHECK(memcmp(seen[0], seen[1], 720 * sizeof(int)) != 0);
}

/* Each launch waits for all the others, so they must run at once, with __local memory apart. */
static const char meeting[] =
    "typedef struct { int pad[60], mark; } large;\n"
    "__kernel void meet(__global int *arrived, __global int *out, large mine, int count) {\n"
    "    __local int marks[1024];\n"
    "    int i = get_local_id(0), kept[40];\n"
    "    for (int k = 0; k < 40; k++) kept[k] = i + k;\n"
    "    marks[i] = mine.mark + i;\n"
    "    if (i == 0) { atomic_inc(arrived); while (atomic_add(arrived, 0) < count) {} }\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    out[i] = marks[1023 - i] + kept[i % 40] - i % 40; }\n";

CASE(groups, one_program_runs_on_many_streams_and_devices_at_once)
{
    enum {
        STREAM_COUNT = 4,
        ITEM_COUNT = 1024
    };
    const fixture f = open_emulator("emu.devices=2x1GiB;emu.check=off");
    tonn_program *program = compiled(&f, meeting);
    const tonn_buffer arrived = new_zeroed_buffer(f.stream, sizeof(int));
    CHECK_OK(tonn_stream_sync(f.stream));
    CHECK_OK(tonn_peer_enable(second_device(&f), f.device));
    tonn_stream *streams[STREAM_COUNT];
    tonn_buffer outs[STREAM_COUNT];
    for (int i = 0; i < STREAM_COUNT; i++) {
        streams[i] = new_stream(i == STREAM_COUNT - 1 ? second_device(&f) : f.device);
        outs[i] = new_buffer(streams[i], ITEM_COUNT * sizeof(int));
        const int mine[61] = {[60] = 10000 * i};
        CHECK_OK(tonn_run(streams[i], program, "meet", GRID({ITEM_COUNT}, {ITEM_COUNT}),
                          ARGS(BUFFER(arrived), BUFFER(outs[i]), tonn_arg_value(mine, sizeof mine),
                               VALUE(int, STREAM_COUNT))));
    }
    int *expected = case_memory(ITEM_COUNT * sizeof(int));
    for (int i = 0; i < STREAM_COUNT; i++) {
        for (int item = 0; item < ITEM_COUNT; item++)
            expected[item] = 10000 * i + ITEM_COUNT - 1;
        check_words(streams[i], outs[i], expected, ITEM_COUNT);
    }
}

CASE(groups, a_prime_number_of_rows_needs_no_local)
{
    enum {
        ROW_COUNT = 65537 /* more than the most groups */
    };
    const fixture f = open_emulator("");
    tonn_program *program = compiled(&f, "__kernel void k(__global int *n) { atomic_inc(n); }");
    const tonn_buffer count = new_zeroed_buffer(f.stream, sizeof(int));
    CHECK_OK(tonn_run(f.stream, program, "k", GRID(.global = {2, ROW_COUNT}), ARGS(BUFFER(count))));
    check_words(f.stream, count, &(int){2 * ROW_COUNT}, 1);
}
