/* Models that resume, work and offer again and again, on a device that holds only some of them. */
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sharing/layout.h"
#include "sharing/models.h"

enum {
    MOST_MODELS = 4,
    TURNS = 8,
    KILLS = 40
};

static model asleep(const fixture *f, size_t bytes)
{
    model self = loaded(f, bytes);
    CHECK_OK(tonn_arena_pause(self.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    return self;
}

/* Returns once the resume waits. Until it is the first of its holder, it has no standby. */
static request *start_waiting(const team *t, const fixture *owner, size_t slot,
                              const model *sleeper)
{
    uint64_t waiting_count = stats_of(owner->device).waiting_count;
    request *started = start_resume(sleeper, PATIENT_MS);
    AWAIT(stats_of(owner->device).waiting_count > waiting_count &&
          SLOT_FIGURE(t, slot, standby.ticket));
    return started;
}

/* The device holds one. Each owner resumes straight after its offer, and must go to the back. */
static void check_turns_in_arrival_order(const team *t, const fixture *owners, const size_t *slots)
{
    model models[3];
    request *waiting[3];
    int overtakes = 0;
    for (size_t i = 0; i < 3; i++)
        models[i] = asleep(&owners[i], 4 * MIB);
    check_wakes_intact(&models[0]);
    for (size_t i = 1; i < 3; i++)
        waiting[i] = start_waiting(t, &owners[i], slots[i], &models[i]);
    for (size_t turn = 0; turn < 6; turn++) {
        case_note("turn %zu", turn);
        size_t awake = turn % 3, next = (turn + 1) % 3, last = (turn + 2) % 3;
        CHECK_OK(tonn_arena_offer(models[awake].arena));
        /* This fails, unless the next is so slow that the resume stops waiting for it. */
        while (tonn_arena_resume(models[awake].arena, 0) == TONN_OK) {
            CHECK(++overtakes < 3);
            CHECK_OK(tonn_arena_offer(models[awake].arena));
        }
        CHECK_EQ(outcome_of(waiting[next]), TONN_OK);
        CHECK(!waiting[last]->is_done && model_is_intact(&models[next]));
        waiting[awake] = start_waiting(t, &owners[awake], slots[awake], &models[awake]);
    }
    for (size_t i = 0; i < 2; i++) {
        CHECK_OK(tonn_arena_offer(models[i].arena));
        CHECK_EQ(outcome_of(waiting[i + 1]), TONN_OK);
    }
}

CASE(turns, waiting_holders_are_served_in_arrival_order)
{
    team t = new_team("4MiB");
    const fixture owners[] = {join(&t), join(&t), join(&t)};
    check_turns_in_arrival_order(&t, owners, (size_t[]){0, 1, 2});
}

CASE(turns, so_are_the_threads_of_one_holder)
{
    team t = new_team("4MiB");
    const fixture one = join(&t);
    check_turns_in_arrival_order(&t, (fixture[]){one, one, one}, (size_t[]){0, 0, 0});
}

/* The two are never offered together, unless the first one's resume is delayed. */
CASE(turns, a_resume_is_delayed_for_a_request_that_needs_another_arena_too)
{
    team t = new_team("4MiB");
    fixture waiter = join(&t), a = join(&t), b = join(&t);
    model first = loaded(&a, 2 * MIB), second = loaded(&b, 2 * MIB);
    request *large = start_allocation(waiter.stream, 4 * MIB, PATIENT_MS);
    AWAIT(SLOT_FIGURE(&t, 0, standby.ticket));
    request *resume = NULL;
    for (int turn = 0; turn < 16 && (!resume || resume->is_done); turn++) {
        if (resume)
            CHECK_EQ(outcome_of(resume), TONN_OK);
        CHECK_OK(tonn_arena_offer(second.arena));
        CHECK_OK(tonn_arena_resume(second.arena, 0));
        CHECK_OK(tonn_arena_offer(first.arena));
        resume = start_resume(&first, PATIENT_MS);
        for (int polls = 0; polls < 150 && !resume->is_done; polls++)
            usleep(1000);
    }
    bool was_delayed = !resume->is_done;
    CHECK_OK(tonn_arena_offer(second.arena));
    /* The delay may have run out just now. */
    AWAIT(large->is_done || resume->is_done);
    CHECK_OK(tonn_arena_offer(first.arena));
    CHECK_EQ(outcome_of(large), TONN_OK);
    CHECK_OK(tonn_free(waiter.stream, large->buffer));
    CHECK_EQ(outcome_of(resume), TONN_OK);
    CHECK(was_delayed);
}

CASE(turns, a_request_that_cannot_fit_does_not_hold_up_a_resume)
{
    team t = new_team("4MiB");
    fixture owner = join(&t), waiter = join(&t), busy = join(&t);
    model idle = loaded(&owner, 2 * MIB), never_again = offered(&busy, 2 * MIB);
    CHECK_OK(tonn_arena_resume(never_again.arena, 0));
    request *large = start_allocation(waiter.stream, 4 * MIB, UINT64_MAX);
    AWAIT(SLOT_FIGURE(&t, 1, standby.ticket));
    CHECK_OK(tonn_arena_offer(never_again.arena));
    CHECK_OK(tonn_arena_resume(never_again.arena, UINT64_MAX));
    /* If each resume waited twice as long as the last, this would never end. */
    for (int turn = 0; turn < 64; turn++) {
        CHECK_OK(tonn_arena_offer(idle.arena));
        CHECK_OK(tonn_arena_resume(idle.arena, UINT64_MAX));
    }
    CHECK(!large->is_done);
    CHECK_OK(tonn_arena_offer(idle.arena));
    CHECK_OK(tonn_arena_offer(never_again.arena));
    CHECK_EQ(outcome_of(large), TONN_OK);
}

CASE(turns, a_request_that_waits_in_its_own_budget_holds_up_no_other_holder)
{
    team t = new_team("4MiB");
    fixture waiter = open_fixture(team_with(&t, "budget=2MiB")), holder = join(&t),
            asker = join(&t);
    model unused = loaded(&waiter, 0), idle = loaded(&holder, 2 * MIB);
    tonn_buffer full = new_buffer(waiter.stream, 2 * MIB);
    request *waiting = start_allocation(waiter.stream, 2 * MIB, UINT64_MAX);
    AWAIT(SLOT_FIGURE(&t, 0, standby.ticket));
    CHECK_OK(tonn_arena_destroy(unused.arena));
    CHECK_OK(tonn_arena_offer(idle.arena));
    tonn_buffer buffer;
    tonn_status status = alloc_within(asker.stream, 2 * MIB, PATIENT_MS, &buffer);
    CHECK_OK(tonn_free(waiter.stream, full));
    CHECK_EQ(outcome_of(waiting), TONN_OK);
    CHECK_EQ(status, TONN_OK);
}

/* In memory that all share. */
typedef struct tally {
    atomic_uint turns[MOST_MODELS];
    atomic_uint loaded_count;
    atomic_bool is_over;
} tally;

typedef struct server {
    const char *options;
    tally *seen;
    unsigned place;
    size_t bytes;
    unsigned start_count; /* it takes no turn until this many are loaded */
    unsigned work_us;
    tonn_device *device; /* NULL in a process of its own */
    bool is_whole;
} server;

static bool serve(const void *argument)
{
    const server *self = argument;
    tonn_context *context = NULL;
    model own;
    if ((!self->device && tonn_open(self->options, &context) != TONN_OK) ||
        !model_load(self->device ? self->device : tonn_device_at(context, 0), self->bytes,
                    (uint32_t)getpid() + self->place, &own) ||
        tonn_arena_offer(own.arena) != TONN_OK)
        return false;
    for (self->seen->loaded_count++; self->seen->loaded_count < self->start_count;)
        usleep(100);
    while (!self->seen->is_over) {
        if (tonn_arena_resume(own.arena, PATIENT_MS) != TONN_OK || !model_is_intact(&own))
            return false;
        usleep(self->work_us);
        self->seen->turns[self->place]++;
        if (tonn_arena_offer(own.arena) != TONN_OK)
            return false;
    }
    return tonn_close(context) == TONN_OK;
}

static void *serve_on_thread(void *self)
{
    ((server *)self)->is_whole = serve(self);
    return NULL;
}

/* Nobody stops until everybody has had their turns, so one that starves fails the case. */
static void check_all_get_turns(const size_t *mib, unsigned count, bool on_threads)
{
    team t = new_team("4MiB");
    tally *seen = shared_memory(sizeof *seen);
    server *servers = case_memory(count * sizeof *servers);
    process *processes[MOST_MODELS];
    pthread_t threads[MOST_MODELS];
    tonn_device *device = on_threads ? join(&t).device : NULL;
    for (unsigned i = 0; i < count; i++) {
        servers[i] =
            (server){t.options, seen, i, mib[i] * MIB, count, 2000 + 700 * i, .device = device};
        if (on_threads)
            CHECK(pthread_create(&threads[i], NULL, serve_on_thread, &servers[i]) == 0);
        else
            processes[i] = start_process(serve, &servers[i]);
    }
    unsigned served_count = 0;
    for (int polls = 0; served_count < count && polls < PATIENT_MS; polls++, usleep(1000))
        served_count += seen->turns[served_count] >= TURNS;
    seen->is_over = true;
    for (unsigned i = 0; on_threads && i < count; i++)
        pthread_join(threads[i], NULL);
    CHECK_EQ(served_count, count);
    for (unsigned i = 0; i < count; i++)
        CHECK(on_threads ? servers[i].is_whole : process_is_ready(processes[i]));
}

CASE(turns, two_that_wake_at_once_share_a_device_that_holds_one)
{
    check_all_get_turns((size_t[]){4, 4}, 2, false);
}

CASE(turns, three_share_a_device_that_holds_two)
{
    check_all_get_turns((size_t[]){2, 2, 2}, 3, false);
}

CASE(turns, a_large_one_does_not_starve_among_small_ones)
{
    check_all_get_turns((size_t[]){2, 2, 2, 4}, 4, false);
}

CASE(turns, nor_does_it_among_the_threads_of_one_holder)
{
    check_all_get_turns((size_t[]){2, 2, 4}, 3, true);
}

/* A process that has found wrong contents, or has starved, has ended by itself. */
static void check_is_running(const process *other)
{
    CHECK_EQ(waitpid(other->id, NULL, WNOHANG), 0);
}

CASE(turns, holders_are_killed_at_random_while_the_others_verify_their_contents)
{
    unsigned seed = 1;
    team t = new_team("8MiB");
    tally *seen = shared_memory(sizeof *seen);
    /* It keeps the ledger from being made afresh, which would hide a leak. */
    start_holder(&t, 0, 0);
    process *processes[MOST_MODELS] = {0};
    for (unsigned step = 0; step < MOST_MODELS + KILLS; step++) {
        /* The first is never killed. */
        unsigned place =
            step < MOST_MODELS ? step : 1 + (unsigned)rand_r(&seed) % (MOST_MODELS - 1);
        if (processes[place]) {
            unsigned turns = seen->turns[step % MOST_MODELS];
            AWAIT(seen->turns[step % MOST_MODELS] != turns);
            usleep((unsigned)rand_r(&seed) % 8000);
            CHECK(held_by_all(&t) <= 8 * MIB);
            check_is_running(processes[place]);
            kill_process(processes[place]);
        }
        size_t bytes = (size_t)(1 + rand_r(&seed) % 3) * 2 * MIB;
        processes[place] = start_process(serve, &(server){t.options, seen, place, .bytes = bytes});
    }
    seen->is_over = true;
    for (unsigned i = 0; i < MOST_MODELS; i++)
        CHECK(process_is_ready(processes[i]));
    new_buffer(join(&t).stream, 8 * MIB);
}
