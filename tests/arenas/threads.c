/* Threads that use, pause and resume the same arenas. */
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "arenas/arenas.h"

enum {
    ROUNDS = 150,
    BYTES = 3 << 20
};

typedef struct worker {
    model own;
    size_t index;
    atomic_int *running_count;
    char failure[1100];
} worker;

static bool is_fine(worker *self, tonn_status status, tonn_status allowed)
{
    if (status != TONN_OK && status != allowed && !self->failure[0])
        snprintf(self->failure, sizeof self->failure, "%s", tonn_last_error());
    return status == TONN_OK;
}

static void check_ends(worker *self, tonn_buffer buffer, size_t offset, unsigned char expected)
{
    unsigned char found = 0;
    if (is_fine(self, tonn_read(self->own.stream, &found, buffer, offset, 1), TONN_PAUSED) &&
        found != expected)
        snprintf(self->failure, sizeof self->failure, "read %d and not %d", found, expected);
}

/* Any call may find the arena paused, and must then do nothing. */
static void use_arena(worker *self)
{
    tonn_stream *stream = self->own.stream;
    const tonn_alloc_options growing = {
        .struct_size = sizeof growing, .max_bytes = 2 * BYTES, .may_move = 1};
    for (unsigned round = 1; round <= ROUNDS;) {
        tonn_buffer buffer;
        unsigned char value = (unsigned char)(round + 100 * self->index);
        size_t bytes = round % 3 ? 1000 * (size_t)round : BYTES;
        if (!is_fine(self, tonn_alloc_with(stream, bytes, round % 2 ? &growing : NULL, &buffer),
                     TONN_PAUSED)) {
            round += !is_fine(self, tonn_arena_resume(self->own.arena, UINT64_MAX), TONN_OK);
            continue;
        }
        if (is_fine(self, tonn_fill(stream, buffer, 0, &value, 1, bytes), TONN_PAUSED)) {
            if (round % 2) {
                is_fine(self, tonn_buffer_resize(stream, buffer, 2 * bytes), TONN_PAUSED);
                is_fine(self, tonn_buffer_resize(stream, buffer, bytes), TONN_PAUSED);
            }
            check_ends(self, buffer, bytes - 1, value);
        }
        is_fine(self, tonn_free(stream, buffer), TONN_OK);
        round++;
    }
    --*self->running_count;
}

static void *use_or_pause(void *argument)
{
    worker *self = argument;
    tonn_arena *arena = self->own.arena;
    if (self->index >= 2) {
        use_arena(self);
        return NULL;
    }
    for (unsigned round = 0; *self->running_count; round++) {
        is_fine(self,
                self->index ? tonn_arena_offer(arena)
                            : tonn_arena_pause(arena, TONN_PAUSE_KEEP, UINT64_MAX),
                TONN_OK);
        is_fine(self, tonn_arena_resume(arena, UINT64_MAX), TONN_OK);
        tonn_device_trim(tonn_stream_device(self->own.stream), round % 2 ? 0 : SIZE_MAX / 2);
    }
    return NULL;
}

CASE(threads, work_and_frees_race_with_pauses)
{
    fixture f = open_target("");
    model shared = load_model(f.device, NULL, MIB, 1);
    worker *workers = case_memory(5 * sizeof *workers);
    atomic_int running_count = 3;
    for (size_t i = 0; i < 5; i++) {
        workers[i] = (worker){.own = shared, .index = i, .running_count = &running_count};
        workers[i].own.stream = new_stream(f.device);
        CHECK_OK(tonn_stream_set_arena(workers[i].own.stream, shared.arena));
    }
    run_threads(use_or_pause, workers, sizeof *workers, 5);
    for (size_t i = 0; i < 5; i++)
        CHECK_TEXT(workers[i].failure, "");
    check_wakes_intact(&shared);
    CHECK_EQ(stats_of(f.device).live_bytes, MIB);
}

static void *serve_in_turn(void *argument)
{
    worker *self = argument;
    for (unsigned char round = 1; round < 40 && !self->failure[0]; round++) {
        is_fine(self, tonn_arena_resume(self->own.arena, UINT64_MAX), TONN_OK);
        if (round > 1)
            check_ends(self, self->own.weights, self->own.bytes - 1, (unsigned char)(round - 1));
        is_fine(self, tonn_fill(self->own.stream, self->own.weights, 0, &round, 1, self->own.bytes),
                TONN_OK);
        is_fine(self, tonn_arena_offer(self->own.arena), TONN_OK);
    }
    return NULL;
}

CASE(threads, four_models_take_turns_on_a_device_that_holds_two)
{
    fixture f = open_target("budget=10M");
    worker *workers = case_memory(4 * sizeof *workers);
    for (unsigned i = 0; i < 4; i++) {
        workers[i].own = load_model(f.device, NULL, 4 * MIB, i);
        CHECK_OK(tonn_arena_offer(workers[i].own.arena));
    }
    run_threads(serve_in_turn, workers, sizeof *workers, 4);
    for (size_t i = 0; i < 4; i++)
        CHECK_TEXT(workers[i].failure, "");
    CHECK_AT_MOST(stats_of(f.device).peak_reserved_bytes, 10 * MIB);
}

/* A process can have only 65,535 pools, and fewer ranges of addresses. */
CASE(reuse, arenas_that_come_and_go_do_not_add_up)
{
    fixture f = open_target("emu.devices=2x4TiB");
    for (unsigned round = 0; round < 200; round++) {
        tonn_arena *arena;
        CHECK_OK(tonn_arena_create(f.device, NULL, &arena));
        CHECK_OK(tonn_stream_set_arena(f.stream, arena));
        tonn_buffer buffer = new_buffer(f.stream, 1000);
        CHECK_EQ(device_info(f.device).capabilities, f.info.capabilities);
        if (round % 3 == 0)
            CHECK_OK(tonn_arena_pause(arena, TONN_PAUSE_KEEP, UINT64_MAX));
        tonn_arena_info info = {.struct_size = sizeof info};
        CHECK_OK(tonn_arena_describe(arena, &info));
        CHECK_EQ(info.keeps_addresses, f.info.page_bytes != 0);
        CHECK_OK(tonn_arena_destroy(arena));
        CHECK_OK(tonn_free(f.stream, buffer));
        CHECK_OK(tonn_device_trim(f.device, 0));
        CHECK_FAILS(tonn_free(f.stream, buffer), TONN_STALE_HANDLE);
    }
}
