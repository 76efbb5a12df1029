/* Reclaim callbacks, and requests that wait for room. */
#include <pthread.h>
#include <unistd.h>

#include "arenas/arenas.h"
#include "support/arenas.h"

static void pause_arena(const tonn_pressure *pressure, void *arena)
{
    (void)pressure;
    (void)tonn_arena_pause(arena, TONN_PAUSE_KEEP, UINT64_MAX);
}

CASE(reclaim, a_callback_may_pause_an_arena)
{
    fixture f = open_target("budget=32M");
    model first = load_model(f.device, NULL, 24 * MIB, 1);
    CHECK_OK(tonn_reclaim_add(f.device, 0, pause_arena, first.arena));
    CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, 24 * MIB)));
    check_wakes_intact(&first);
}

CASE(reclaim, a_callback_that_pauses_the_arena_being_resumed_does_not_deadlock)
{
    fixture f = open_target("budget=32M");
    model first = load_model(f.device, NULL, 24 * MIB, 1);
    CHECK_OK(tonn_reclaim_add(f.device, 0, pause_arena, first.arena));
    new_buffer(f.stream, 24 * MIB);
    CHECK_FAILS(tonn_arena_resume(first.arena, 0), TONN_OVER_BUDGET);
}

typedef struct victim {
    tonn_stream *stream;
    tonn_buffer buffer;
} victim;

static void free_victim(const tonn_pressure *pressure, void *argument)
{
    (void)pressure;
    victim *self = argument;
    (void)tonn_free(self->stream, self->buffer);
    self->buffer.id = 0;
}

static victim *add_victim(const fixture *f, tonn_buffer buffer)
{
    victim *self = case_memory(sizeof *self);
    *self = (victim){f->stream, buffer};
    CHECK_OK(tonn_reclaim_add(f->device, 0, free_victim, self));
    return self;
}

CASE(reclaim, callbacks_make_room_for_a_resume_and_for_growth)
{
    fixture f = open_target("budget=32M");
    model first = load_model(f.device, NULL, 16 * MIB, 1);
    CHECK_OK(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    victim *cache = add_victim(&f, new_buffer(f.stream, 24 * MIB));
    check_wakes_intact(&first);
    CHECK_EQ(cache->buffer.id, 0);
    cache->buffer = new_buffer(f.stream, 10 * MIB);
    CHECK_OK(tonn_buffer_resize(f.stream, new_growing(f.stream, NULL, 0), 10 * MIB));
    CHECK_EQ(cache->buffer.id, 0);
}

CASE(reclaim, a_callback_may_free_the_buffer_that_is_growing)
{
    fixture f = open_target("budget=32M");
    new_buffer(f.stream, 12 * MIB);
    tonn_buffer buffer = new_growing(f.stream, NULL, 16 * MIB);
    add_victim(&f, buffer);
    CHECK_FAILS(tonn_buffer_resize(f.stream, buffer, 22 * MIB), TONN_STALE_HANDLE);
    CHECK_EQ(stats_of(f.device).live_bytes, 12 * MIB);
}

typedef struct waiter {
    pthread_t thread;
    tonn_arena *arena; /* to resume; NULL to allocate */
    tonn_stream *stream;
    tonn_buffer buffer;
    tonn_status status;
} waiter;

static void *wait_for_room(void *argument)
{
    waiter *self = argument;
    self->status = self->arena ? tonn_arena_resume(self->arena, UINT64_MAX)
                               : alloc_in(self->stream, NULL, 24 * MIB, UINT64_MAX, &self->buffer);
    return NULL;
}

static waiter *start_thread(tonn_device *device, tonn_arena *arena, void *(*run)(void *))
{
    uint64_t earlier_count = stats_of(device).waiting_count;
    waiter *self = case_memory(sizeof *self);
    *self = (waiter){.arena = arena, .stream = new_stream(device)};
    CHECK(pthread_create(&self->thread, NULL, run, self) == 0);
    while (stats_of(device).waiting_count == earlier_count)
        usleep(200);
    return self;
}

static waiter *start_waiter(tonn_device *device, tonn_arena *arena)
{
    return start_thread(device, arena, wait_for_room);
}

static tonn_status join(waiter *self)
{
    pthread_join(self->thread, NULL);
    return self->status;
}

static void *wait_in_named_arena(void *argument)
{
    waiter *self = argument;
    const tonn_alloc_options options = {
        .struct_size = sizeof options, .timeout_ms = UINT64_MAX, .arena = self->arena};
    self->status = tonn_alloc_with(self->stream, 24 * MIB, &options, &self->buffer);
    return NULL;
}

CASE(waiting, a_request_keeps_to_the_arena_that_it_named)
{
    fixture f = open_target("budget=32M");
    tonn_arena *kept = new_arena(f.device, NULL), *lost = new_arena(f.device, NULL);
    tonn_arena *streams_own = new_arena(f.device, NULL);
    tonn_buffer filling = new_buffer(f.stream, 24 * MIB);
    waiter *first = start_thread(f.device, lost, wait_in_named_arena);
    waiter *second = start_thread(f.device, kept, wait_in_named_arena);
    CHECK_OK(tonn_arena_destroy(lost));
    CHECK_OK(tonn_stream_set_arena(second->stream, streams_own));
    CHECK_OK(tonn_free(f.stream, filling));
    CHECK_EQ(join(first), TONN_STALE_HANDLE);
    CHECK_OK(join(second));
    CHECK_EQ(info_of(&(model){.arena = kept}).live_bytes, 24 * MIB);
}

CASE(waiting, a_pause_and_a_shrink_serve_an_allocation_that_waits)
{
    fixture f = open_target("budget=32M");
    model first = load_model(f.device, NULL, 24 * MIB, 1);
    waiter *other = start_waiter(f.device, NULL);
    CHECK_OK(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    CHECK_OK(join(other));
    CHECK_OK(tonn_free(other->stream, other->buffer));

    NEED(f.device, TONN_CAN_KEEP_ADDRESSES);
    tonn_buffer buffer = new_growing(f.stream, NULL, 24 * MIB);
    other = start_waiter(f.device, NULL);
    CHECK_OK(tonn_buffer_resize(f.stream, buffer, MIB));
    CHECK_OK(join(other));
}

CASE(waiting, an_owner_that_resumes_straight_after_its_offer_cannot_starve_a_waiter)
{
    fixture f = open_target("budget=32M");
    model sleeper = load_model(f.device, NULL, 24 * MIB, 1);
    CHECK_OK(tonn_arena_pause(sleeper.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    model busy = load_model(f.device, NULL, 24 * MIB, 2);
    waiter *other = start_waiter(f.device, sleeper.arena);
    CHECK_OK(tonn_arena_offer(busy.arena));
    tonn_status overtaking = tonn_arena_resume(busy.arena, 0);
    if (overtaking == TONN_OK)
        CHECK_OK(tonn_arena_pause(busy.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    CHECK_OK(join(other));
    CHECK_EQ(overtaking, TONN_OVER_BUDGET);
    check_wakes_intact(&sleeper);
}

/* Offers the busy model, and checks that the offer itself has paused it for the waiter. */
static void check_offer_serves(const model *busy, waiter *other)
{
    CHECK_OK(tonn_arena_offer(busy->arena));
    tonn_arena_state state = info_of(busy).state;
    CHECK_OK(join(other));
    CHECK_EQ(state, TONN_ARENA_PAUSED);
}

CASE(waiting, an_offer_serves_a_waiter_that_the_driver_refuses)
{
    fixture f = open_target("emu.devices=2x64MiB;emu.take_memory=0=32MiB");
    model busy = load_model(f.device, NULL, 24 * MIB, 1);
    check_offer_serves(&busy, start_waiter(f.device, NULL));
}

static void *wait_in_full_budget(void *argument)
{
    waiter *self = argument;
    self->status = alloc_in(self->stream, "full", MIB, UINT64_MAX, &self->buffer);
    return NULL;
}

CASE(waiting, an_offer_serves_a_waiter_though_an_earlier_one_is_stuck_in_its_own_budget)
{
    fixture f = open_target("budget=32M;budget.named=full=2M");
    tonn_buffer filling = new_buffer_in(f.stream, "full", 2 * MIB);
    model busy = load_model(f.device, NULL, 24 * MIB, 1);
    waiter *stuck = start_thread(f.device, NULL, wait_in_full_budget);
    check_offer_serves(&busy, start_waiter(f.device, NULL));
    CHECK_OK(tonn_free(f.stream, filling));
    CHECK_OK(join(stuck));
}

CASE(waiting, a_resume_that_waits_its_turn_ends_when_another_thread_resumes_the_arena)
{
    fixture f = open_target("budget=32M");
    model small = load_model(f.device, NULL, 2 * MIB, 1);
    CHECK_OK(tonn_arena_pause(small.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    tonn_buffer filling = new_buffer(f.stream, 16 * MIB);
    waiter *large = start_waiter(f.device, NULL), *behind = start_waiter(f.device, small.arena);
    check_wakes_intact(&small);
    CHECK_OK(join(behind));
    CHECK_OK(tonn_free(f.stream, filling));
    CHECK_OK(join(large));
}

CASE(waiting, frees_in_a_paused_arena_let_its_waiting_resume_through)
{
    fixture f = open_target("budget=32M");
    model first = load_model(f.device, NULL, 4 * MIB, 1);
    tonn_buffer cache = new_dedicated_buffer(first.stream, 20 * MIB);
    CHECK_OK(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    new_buffer(f.stream, 16 * MIB);
    waiter *owner = start_waiter(f.device, first.arena);
    CHECK_OK(tonn_free(first.stream, cache));
    CHECK_OK(join(owner));
    check_wakes_intact(&first);
}

CASE(waiting, a_resume_that_waits_ends_when_its_arena_is_destroyed)
{
    fixture f = open_target("budget=32M");
    model first = load_model(f.device, NULL, 24 * MIB, 1);
    CHECK_OK(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    new_buffer(f.stream, 16 * MIB);
    waiter *owner = start_waiter(f.device, first.arena);
    CHECK_OK(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, 0));
    CHECK_OK(tonn_arena_destroy(first.arena));
    CHECK_EQ(join(owner), TONN_STALE_HANDLE);
}

CASE(waiting, a_resume_that_waits_ends_when_the_context_closes)
{
    tonn_context *context;
    CHECK_OK(tonn_open(isolated_options("budget=32M"), &context));
    tonn_device *device = tonn_device_at(context, 0);
    model first = load_model(device, NULL, 24 * MIB, 1);
    CHECK_OK(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    new_buffer(default_stream(device), 16 * MIB);
    waiter *owner = start_waiter(device, first.arena);
    CHECK_OK(tonn_close(context));
    CHECK_EQ(join(owner), TONN_CLOSED);
}
