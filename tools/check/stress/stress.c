/* Sets up a run, and takes its threads through their rounds. */
#include "stress.h"

#include <stdlib.h>

#include "bystander.h"
#include "shared_streams.h"
#include "stop.h"
#include "walker.h"

enum {
    ROUND_COUNT = 8 /* between rounds all threads are idle, and statistics are exact */
};

static world *open_world(tonn_context *context, const stress_plan *plan)
{
    world *shared = checked_alloc(sizeof *shared);
    shared->context = context;
    shared->plan = *plan;
    pthread_mutex_init(&shared->mailbox_lock, NULL);
    pthread_rwlock_init(&shared->handle_lock, NULL);
    size_t count = tonn_device_count(context);
    CHECK(count > 0, "there is no device");
    shared->device_count = count < DEVICE_LIMIT ? count : DEVICE_LIMIT;
    for (size_t i = 0; i < shared->device_count; i++)
        model_init(&shared->devices[i], tonn_device_at(context, i), plan);
    return shared;
}

static void check_every_device(world *shared)
{
    for (size_t i = 0; i < shared->device_count; i++)
        model_check_stats(&shared->devices[i], shared->plan.thread_count == 1);
}

static void *walk(void *argument)
{
    walker *self = argument;
    world *shared = self->world;
    if (self->step == 0) /* here, so that threads race to open each device */
        walker_start(self, shared, random_bits(&self->random));
    size_t steps = shared->plan.steps / shared->plan.thread_count / ROUND_COUNT + 1;
    for (size_t i = 0; i < steps; i++) {
        walker_step(self);
        if (is_alone(self))
            check_every_device(shared);
    }
    if (shared->is_beside_bystander) /* hangs if one of its streams waits for the bystander */
        walker_sync(self);
    return NULL;
}

static void run_round(world *shared, walker *walkers)
{
    pthread_t threads[STRESS_MOST_THREADS];
    size_t count = shared->plan.thread_count;
    for (size_t i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, walk, &walkers[i]) == 0, "no thread");
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    check_every_device(shared);
    for (size_t i = 0; i < shared->device_count; i++)
        model_reset_peaks(&shared->devices[i]);
}

static void run_round_beside_bystander(world *shared, walker *walkers, uint64_t seed)
{
    bystander *aside = bystander_stall(shared, seed);
    shared->is_beside_bystander = true;
    run_round(shared, walkers);
    shared->is_beside_bystander = false;
    bystander_finish(aside);
}

static void close_world(world *shared, walker *walkers)
{
    for (size_t i = 0; i < shared->plan.thread_count; i++)
        walker_finish(&walkers[i]);
    for (size_t i = 0; i < shared->device_count; i++) {
        shared_stream_destroy(shared, &shared->devices[i]);
        if (shared->plan.decays)
            model_check_decayed(&shared->devices[i]);
        CHECK_OK(tonn_device_trim(shared->devices[i].device, 0));
        tonn_stats stats = model_check_limits(&shared->devices[i]);
        CHECK_ORDER(stats.reserved_bytes, ==, 0);
        CHECK_ORDER(stats.host_reserved_bytes, ==, 0);
    }
    check_every_device(shared);
    CHECK_OK(tonn_close(shared->context));
    CHECK_ORDER(atomic_load(&shared->finished_checks), ==, atomic_load(&shared->queued_checks));
}

static stress_totals add_up(const world *shared, const walker *walkers)
{
    const footprint *first = &shared->devices[0].footprint;
    stress_totals sum = {.verified_reads = atomic_load(&shared->finished_checks),
                         .peak_demand_bytes = atomic_load(&first->peak_demand_bytes),
                         .footprint_percent = atomic_load(&first->used_percent)};
    for (size_t i = 0; i < shared->plan.thread_count; i++) {
        const stress_totals *own = &walkers[i].totals;
        sum.allocations += own->allocations;
        sum.refusals += own->refusals;
        sum.handovers += own->handovers;
        sum.managed_allocations += own->managed_allocations;
        sum.stale_calls += own->stale_calls;
        sum.raced_calls += own->raced_calls;
        sum.pauses += own->pauses;
        sum.yields += own->yields;
        sum.resumes += own->resumes;
        sum.resizes += own->resizes;
        sum.slow_paths.unmaps += own->slow_paths.unmaps;
        sum.slow_paths.releases += own->slow_paths.releases;
        sum.slow_paths.waits += own->slow_paths.waits;
    }
    return sum;
}

stress_totals stress_run(tonn_context *context, const stress_plan *plan)
{
    stop_set_seed(plan->seed);
    world *shared = open_world(context, plan);
    walker *walkers = checked_alloc(plan->thread_count * sizeof *walkers);
    rng seeds = {plan->seed};
    for (size_t i = 0; i < plan->thread_count; i++)
        walkers[i] = (walker){.world = shared, .random = {random_bits(&seeds)}};
    for (size_t round = 0; round < ROUND_COUNT; round++) {
        if (plan->has_bystander && round % 2)
            run_round_beside_bystander(shared, walkers, random_bits(&seeds));
        else
            run_round(shared, walkers);
    }
    close_world(shared, walkers);
    stress_totals sum = add_up(shared, walkers);
    free(walkers);
    free(shared);
    return sum;
}
