/* One limit over several holders. Here they are contexts of one process, which ThreadSanitizer can
 * watch. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sharing/team.h"
#include "support/hold.h"
#include "support/pattern.h"

CASE(limit, refusal_names_the_budget_its_limit_and_who_holds_what)
{
    team t = new_team("64MiB");
    fixture a = join(&t), b = join(&t);
    tonn_buffer theirs = new_painted_buffer(a.stream, 40 * MIB, 1), more;
    new_buffer(b.stream, 24 * MIB);
    CHECK_FAILS(tonn_alloc(b.stream, 1, &more), TONN_OVER_BUDGET);
    CHECK_SAYS("the shared budget \"team\" of 64 MiB");
    CHECK_SAYS(case_format("process %d (\"sharing\") holds 40 MiB, this context 24 MiB", getpid()));
    CHECK_EQ(held_by_all(&t), 64 * MIB);
    check_painted(a.stream, theirs, 40 * MIB, 1);
}

CASE(limit, request_above_it_fails_at_once_and_a_smaller_own_budget_holds)
{
    team t = new_team("64MiB");
    fixture a = join(&t), b = open_fixture(team_with(&t, "budget=8MiB"));
    tonn_buffer buffer;
    CHECK_EQ(stats_of(a.device).budget_bytes, 64 * MIB);
    CHECK_FAILS(alloc_within(a.stream, 64 * MIB + 1, PATIENT_MS, &buffer), TONN_OVER_BUDGET);
    CHECK_SAYS("64 MiB (the limit of the shared budget \"team\")");
    CHECK_FAILS(tonn_alloc(b.stream, 9 * MIB, &buffer), TONN_OVER_BUDGET);
    CHECK_SAYS("budget of 8 MiB,");
}

CASE(limit, own_cache_causes_no_refusal)
{
    team t = new_team("64MiB");
    fixture a = join(&t), b = join(&t);
    new_buffer(a.stream, 32 * MIB);
    CHECK_OK(tonn_free(b.stream, new_buffer(b.stream, 20 * MIB)));
    CHECK_OK(tonn_free(b.stream, new_buffer(b.stream, 32 * MIB)));
    new_dedicated_buffer(b.stream, 32 * MIB);
    CHECK_EQ(held_by_all(&t), 64 * MIB);
}

CASE(limit, other_holders_cache_causes_no_refusal_and_leaves_no_error)
{
    team t = new_team("64MiB");
    fixture a = join(&t), b = join(&t);
    tonn_buffer kept = new_painted_buffer(a.stream, 8 * MIB, 1);
    CHECK_OK(tonn_free(a.stream, new_buffer(a.stream, 56 * MIB)));
    check_plant_error();
    const char *before = case_format("%s", tonn_last_error());
    CHECK_OK(tonn_free(b.stream, new_buffer(b.stream, 56 * MIB)));
    CHECK_TEXT(tonn_last_error(), before);
    CHECK_EQ(stats_of(a.device).reserved_bytes, 8 * MIB);
    CHECK_OK(tonn_device_reserve(a.device, 64 * MIB));
    CHECK_EQ(stats_of(b.device).reserved_bytes, 0);
    check_painted(a.stream, kept, 8 * MIB, 1);
}

CASE(limit, small_buffer_keeps_no_large_cache_from_another_holder)
{
    team t = new_team("256MiB");
    fixture a = join(&t), b = join(&t);
    CHECK_OK(tonn_free(a.stream, new_buffer(a.stream, 8 * MIB)));
    new_buffer(a.stream, 2 * MIB);
    new_buffer(b.stream, 254 * MIB);
}

static void count_call(const tonn_pressure *pressure, void *count)
{
    (void)pressure;
    ++*(unsigned *)count;
}

CASE(limit, other_holders_cache_goes_before_a_reclaim_callback_runs)
{
    team t = new_team("64MiB");
    fixture a = join(&t), b = join(&t);
    unsigned *calls = case_memory(sizeof *calls);
    CHECK_OK(tonn_reclaim_add(b.device, 0, count_call, calls));
    for (int round = 0; round < 20; round++) {
        tonn_buffer buffer;
        CHECK_OK(tonn_free(a.stream, new_buffer(a.stream, 48 * MIB)));
        CHECK_OK(alloc_within(b.stream, 48 * MIB, round % 2 ? PATIENT_MS : 0, &buffer));
        CHECK_OK(tonn_free(b.stream, buffer));
    }
    CHECK_EQ(*calls, 0);
}

CASE(limit, refused_reservation_leaves_own_cache_alone)
{
    team t = new_team("64MiB");
    fixture a = join(&t), b = join(&t);
    new_buffer(a.stream, 32 * MIB);
    CHECK_OK(tonn_device_reserve(b.device, 16 * MIB));
    CHECK_FAILS(tonn_device_reserve(b.device, 48 * MIB), TONN_OVER_BUDGET);
    CHECK_FAILS(tonn_budget_reserve("job", &(tonn_reservation){b.device, 48 * MIB}, 1),
                TONN_OVER_BUDGET);
    CHECK_EQ(stats_of(b.device).reserved_bytes, 16 * MIB);
}

typedef struct pest {
    tonn_stream *stream;
    atomic_bool must_stop;
    atomic_uint refusal_count;
} pest;

static void *ask_for_too_much(void *argument)
{
    pest *self = argument;
    for (tonn_buffer buffer; !self->must_stop;)
        self->refusal_count += tonn_alloc(self->stream, 60 * MIB, &buffer) == TONN_OVER_BUDGET;
    return NULL;
}

/* A pool that the ledger refused would wait for the held stream, to give its pending free back. */
CASE(limit, request_that_cannot_fit_keeps_no_other_holder_from_growing)
{
    team t = new_team("64MiB");
    fixture a = join(&t);
    pest *other = case_memory(sizeof *other);
    other->stream = join(&t).stream;
    new_buffer(a.stream, 8 * MIB);
    tonn_buffer busy = new_dedicated_buffer(a.stream, 2 * MIB), buffer;
    hold *held = hold_stream(a.stream);
    CHECK_OK(tonn_fill(a.stream, busy, 0, "x", 1, 1));
    CHECK_OK(tonn_free(a.stream, busy));
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, ask_for_too_much, other) == 0);
    tonn_status status = TONN_OK;
    for (int i = 0; i < 8 && status == TONN_OK; i++) {
        usleep(5000);
        status = tonn_alloc(a.stream, 4 * MIB, &buffer);
    }
    while (!other->refusal_count)
        usleep(1000);
    other->must_stop = true;
    pthread_join(thread, NULL);
    hold_release(held);
    CHECK_EQ(status, TONN_OK);
}

CASE(limit, statistics_do_not_move_with_another_holder)
{
    team t = new_team("64MiB");
    fixture a = join(&t), b = join(&t);
    new_buffer(a.stream, 8 * MIB);
    CHECK_OK(tonn_free(a.stream, new_buffer(a.stream, 8 * MIB)));
    tonn_stats before = stats_of(a.device);
    for (int freed = 0; freed < 2; freed++) {
        tonn_buffer buffer = new_buffer(b.stream, 16 * MIB);
        if (freed) {
            CHECK_OK(tonn_free(b.stream, buffer));
            CHECK_OK(tonn_device_trim(b.device, 0));
        }
        tonn_stats after = stats_of(a.device);
        CHECK(memcmp(&before, &after, sizeof after) == 0);
    }
}

CASE(limit, stuck_stream_keeps_its_memory_and_hinders_no_other_trim)
{
    team t = new_team("64MiB");
    fixture a = join(&t), b = join(&t);
    tonn_stream *stuck = new_stream(a.device);
    tonn_buffer busy = new_buffer(stuck, 32 * MIB), idle = new_buffer(a.stream, 32 * MIB), buffer;
    hold *held = hold_stream(stuck);
    CHECK_OK(tonn_fill(stuck, busy, 0, "x", 1, MIB));
    CHECK_OK(tonn_free(stuck, busy));
    CHECK_FAILS(tonn_alloc(b.stream, 32 * MIB, &buffer), TONN_OVER_BUDGET);
    CHECK_OK(tonn_free(a.stream, idle));
    CHECK_OK(alloc_within(b.stream, 32 * MIB, PATIENT_MS, &buffer));
    CHECK_EQ(stats_of(a.device).reserved_bytes, 32 * MIB);
    hold_release(held);
    CHECK_OK(alloc_within(b.stream, 32 * MIB, PATIENT_MS, &buffer));
}

typedef struct wait_job {
    tonn_stream *stream;
    tonn_status status;
} wait_job;

static void *wait_for_48_mib(void *argument)
{
    wait_job *job = argument;
    tonn_buffer buffer;
    job->status = alloc_within(job->stream, 48 * MIB, PATIENT_MS, &buffer);
    return NULL;
}

static pthread_t start_waiting(wait_job *job, tonn_device *device)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, wait_for_48_mib, job) == 0);
    while (stats_of(device).waiting_count == 0)
        usleep(1000);
    return thread;
}

CASE(limit, waiter_keeps_asking_for_what_another_holder_frees_later)
{
    team t = new_team("64MiB");
    fixture a = join(&t), b = join(&t);
    tonn_buffer theirs = new_buffer(a.stream, 48 * MIB), buffer;
    CHECK_FAILS(alloc_within(b.stream, 48 * MIB, 20, &buffer), TONN_TIMEOUT);
    CHECK_SAYS("shared budget \"team\"");
    wait_job *job = case_memory(sizeof *job);
    job->stream = b.stream;
    pthread_t thread = start_waiting(job, b.device);
    usleep(50000); /* past its first trim rounds, or the case shows less */
    CHECK_OK(tonn_free(a.stream, theirs));
    pthread_join(thread, NULL);
    CHECK_EQ(job->status, TONN_OK);
}

CASE(limit, close_wakes_a_waiter_and_gives_the_share_back)
{
    team t = new_team("64MiB");
    fixture a = join(&t);
    new_buffer(a.stream, 32 * MIB);
    tonn_context *context;
    CHECK_OK(tonn_open(t.options, &context));
    wait_job *job = case_memory(sizeof *job);
    job->stream = default_stream(tonn_device_at(context, 0));
    new_buffer(job->stream, 8 * MIB);
    pthread_t thread = start_waiting(job, tonn_device_at(context, 0));
    CHECK_OK(tonn_close(context));
    pthread_join(thread, NULL);
    CHECK_EQ(job->status, TONN_CLOSED);
    new_buffer(a.stream, 32 * MIB);
}

static tonn_status reserve(tonn_device *device, uint64_t bytes)
{
    return tonn_budget_reserve("job", &(tonn_reservation){device, bytes}, 1);
}

CASE(limit, reservation_holds_its_share_until_it_ends)
{
    team t = new_team("64MiB");
    fixture a = join(&t), b = join(&t);
    tonn_buffer buffer;
    CHECK_OK(tonn_free(b.stream, new_buffer(b.stream, 64 * MIB)));
    CHECK_OK(reserve(a.device, 40 * MIB));
    new_buffer(b.stream, 24 * MIB);
    CHECK_FAILS(tonn_alloc(b.stream, 1, &buffer), TONN_OVER_BUDGET);
    CHECK_FAILS(reserve(a.device, 42 * MIB), TONN_OVER_BUDGET);
    CHECK_SAYS("shared budget \"team\"");

    tonn_stream *job = new_stream(a.device);
    CHECK_OK(tonn_stream_set_budget(job, "job"));
    CHECK_OK(tonn_free(job, new_buffer(job, 40 * MIB)));
    /* The cache now backs the reservation, so neither side may take it. */
    CHECK_FAILS(tonn_alloc(a.stream, 8 * MIB, &buffer), TONN_OVER_BUDGET);
    CHECK_FAILS(tonn_alloc(b.stream, 8 * MIB, &buffer), TONN_OVER_BUDGET);
    CHECK_OK(tonn_device_trim(a.device, 0));
    CHECK_EQ(held_by_all(&t), 64 * MIB);
    CHECK_OK(reserve(a.device, 0));
    CHECK_EQ(held_by_all(&t), 24 * MIB);
}

CASE(limit, reservation_on_two_devices_takes_both_shares_or_neither)
{
    team t = new_team("64MiB");
    const char *options = team_with(&t, "emu.devices=2x1GiB");
    fixture a = open_fixture(options), b = open_fixture(options);
    new_buffer(default_stream(second_device(&b)), 32 * MIB);
    const tonn_reservation parts[] = {{a.device, 48 * MIB}, {second_device(&a), 48 * MIB}};
    CHECK_FAILS(tonn_budget_reserve("job", parts, 2), TONN_OVER_BUDGET);
    CHECK_EQ(held_by_all(&t), 32 * MIB);
}

CASE(limit, charge_counts_and_takes_cache_from_both_sides)
{
    team t = new_team("64MiB");
    fixture a = join(&t), b = join(&t);
    tonn_buffer buffer;
    new_buffer(b.stream, 16 * MIB);
    CHECK_OK(tonn_free(b.stream, new_buffer(b.stream, 32 * MIB)));
    CHECK_OK(tonn_free(a.stream, new_buffer(a.stream, 16 * MIB)));
    CHECK_OK(tonn_budget_charge(a.device, NULL, 48 * MIB));
    CHECK_FAILS(tonn_budget_charge(a.device, NULL, 1), TONN_OVER_BUDGET);
    CHECK_SAYS("shared budget \"team\"");
    CHECK_EQ(stats_of(a.device).charged_bytes, 48 * MIB);
    CHECK_FAILS(tonn_alloc(b.stream, 1, &buffer), TONN_OVER_BUDGET);
    CHECK_OK(tonn_budget_refund(a.device, NULL, 48 * MIB));
    CHECK_EQ(held_by_all(&t), 16 * MIB);
}

CASE(limit, placement_passes_over_a_device_that_another_holder_fills)
{
    team t = new_team("64MiB,48MiB");
    const char *options = team_with(&t, "emu.devices=2x1GiB");
    fixture a = open_fixture(options), b = open_fixture(options);
    new_buffer(a.stream, 32 * MIB);
    tonn_buffer buffer;
    CHECK_OK(tonn_alloc_placed(b.context, MIB, NULL, NULL, NULL, &buffer));
    CHECK(buffer_info(b.context, buffer).device == second_device(&b));
}

typedef struct rival {
    tonn_stream *stream;
    _Atomic uint64_t *live_bytes;
    unsigned seed;
    tonn_status status;
    bool passed_limit;
} rival;

static void *compete(void *argument)
{
    rival *self = argument;
    for (int round = 0; round < 150 && self->status == TONN_OK; round++) {
        size_t bytes = (size_t)(1 + rand_r(&self->seed) % 12) * 2 * MIB;
        tonn_buffer buffer;
        if ((self->status = alloc_within(self->stream, bytes, PATIENT_MS, &buffer)) != TONN_OK)
            break;
        self->passed_limit |= atomic_fetch_add(self->live_bytes, bytes) + bytes > 32 * MIB;
        usleep(100);
        *self->live_bytes -= bytes;
        self->status = tonn_free(self->stream, buffer);
    }
    return NULL;
}

CASE(limit, threads_of_four_holders_all_get_their_turn_within_it)
{
    team t = new_team("32MiB");
    _Atomic uint64_t live_bytes = 0;
    rival rivals[8];
    tonn_device *device = NULL;
    for (unsigned i = 0; i < COUNT(rivals); i++) {
        device = i % 2 ? device : join(&t).device;
        rivals[i] = (rival){new_stream(device), &live_bytes, .seed = i};
    }
    run_threads(compete, rivals, sizeof *rivals, COUNT(rivals));
    for (size_t i = 0; i < COUNT(rivals); i++) {
        CHECK_EQ(rivals[i].status, TONN_OK);
        CHECK(!rivals[i].passed_limit);
    }
    new_buffer(rivals[0].stream, 32 * MIB);
}

CASE(limit, reservation_holds_the_whole_pages_that_it_will_need)
{
    team t = new_team("64MiB");
    fixture job = join(&t), other = join(&t);
    CHECK_OK(tonn_budget_reserve("job", &(tonn_reservation){job.device, 32 * MIB}, 1));
    new_buffer(job.stream, 256);
    tonn_buffer buffer;
    while (tonn_alloc(other.stream, MIB, &buffer) == TONN_OK)
        continue;
    CHECK_OK(tonn_stream_set_budget(job.stream, "job"));
    new_buffer(job.stream, 32 * MIB);
}
