/* Processes and threads race for a limit that always has room for what they use together, and none
 * is ever refused. The case itself opens no context, so this runs on any driver. */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "sharing/team.h"

enum {
    PROCESSES = 4,
    THREADS = 2,
    UNIT_BYTES = 2 * MIB, /* a page, so that rounding takes nothing */
    MOST_UNITS = 12,
    STEPS = 250
};

/* In memory that all share. */
typedef struct race {
    const char *options;
    unsigned kind_count; /* the first so many of `kinds` are used */
    pthread_barrier_t start;
    sem_t permits; /* a thread uses memory only while it has one */
    atomic_uint seeds;
} race;

typedef struct worker {
    race *race;
    tonn_device *device;
    tonn_stream *stream;
    unsigned seed;
    char budget[16];
    bool has_failed;
} worker;

static bool use_buffer(const worker *self, size_t bytes, tonn_alloc_options options)
{
    tonn_buffer buffer;
    options.struct_size = sizeof options;
    return tonn_alloc_with(self->stream, bytes, &options, &buffer) == TONN_OK &&
           tonn_fill(self->stream, buffer, 0, "x", 1, 1) == TONN_OK &&
           tonn_stream_sync(self->stream) == TONN_OK && tonn_free(self->stream, buffer) == TONN_OK;
}

static bool use_pooled(const worker *self, size_t bytes)
{
    return use_buffer(self, bytes, (tonn_alloc_options){0});
}

static bool use_dedicated(const worker *self, size_t bytes)
{
    return use_buffer(self, bytes, (tonn_alloc_options){.dedicated = 1});
}

static bool use_charge(const worker *self, size_t bytes)
{
    return tonn_budget_charge(self->device, NULL, bytes) == TONN_OK &&
           tonn_budget_refund(self->device, NULL, bytes) == TONN_OK;
}

static bool use_reservation(const worker *self, size_t bytes)
{
    return tonn_budget_reserve(self->budget, &(tonn_reservation){self->device, bytes}, 1) ==
               TONN_OK &&
           use_buffer(self, bytes, (tonn_alloc_options){.budget = self->budget}) &&
           tonn_budget_reserve(self->budget, &(tonn_reservation){self->device, 0}, 1) == TONN_OK;
}

static bool use_cache(const worker *self, size_t bytes)
{
    return tonn_device_reserve(self->device, bytes) == TONN_OK;
}

static bool (*const kinds[])(const worker *, size_t) = {use_pooled, use_dedicated, use_charge,
                                                        use_reservation, use_cache};

static void *work(void *argument)
{
    worker *self = argument;
    for (int step = 0; step < STEPS && !self->has_failed; step++) {
        size_t bytes = (size_t)(1 + rand_r(&self->seed) % MOST_UNITS) * UNIT_BYTES;
        unsigned kind = (unsigned)rand_r(&self->seed) % self->race->kind_count;
        sem_wait(&self->race->permits);
        self->has_failed = !kinds[kind](self, bytes);
        sem_post(&self->race->permits);
    }
    if (self->has_failed)
        fprintf(stderr, "%s\n", tonn_last_error());
    return NULL;
}

static bool run_workers(const void *argument)
{
    race *shared = *(race *const *)argument;
    worker workers[THREADS];
    tonn_context *context;
    bool is_well = tonn_open(shared->options, &context) == TONN_OK;
    for (worker *each = workers; is_well && each < workers + THREADS; each++) {
        *each = (worker){shared, tonn_device_at(context, 0), .seed = ++shared->seeds};
        snprintf(each->budget, sizeof each->budget, "job%u", each->seed);
        is_well = tonn_stream_create(each->device, &each->stream) == TONN_OK;
    }
    pthread_barrier_wait(&shared->start);
    if (is_well)
        run_threads(work, workers, sizeof *workers, THREADS);
    for (size_t i = 0; is_well && i < THREADS; i++)
        is_well = !workers[i].has_failed;
    return tonn_close(context) == TONN_OK && is_well;
}

static void unmap_race(void *memory)
{
    munmap(memory, sizeof(race));
}

static void run_race(unsigned permit_count, unsigned kind_count)
{
    team t = new_team(case_format("%zu", (size_t)permit_count * MOST_UNITS * UNIT_BYTES));
    race *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(shared != MAP_FAILED);
    case_defer(unmap_race, shared);
    *shared = (race){.options = t.options, .kind_count = kind_count};
    pthread_barrierattr_t across;
    CHECK(pthread_barrierattr_init(&across) == 0 &&
          pthread_barrierattr_setpshared(&across, PTHREAD_PROCESS_SHARED) == 0 &&
          pthread_barrier_init(&shared->start, &across, PROCESSES) == 0 &&
          sem_init(&shared->permits, 1, permit_count) == 0);
    process *processes[PROCESSES];
    for (size_t i = 0; i < PROCESSES; i++)
        processes[i] = start_process(run_workers, &shared);
    for (size_t i = 0; i < PROCESSES; i++)
        CHECK(process_is_ready(processes[i]));
}

CASE(contention, buffers_that_always_fit_are_never_refused)
{
    run_race(PROCESSES * THREADS, 1);
}

CASE(contention, dedicated_buffers_charges_and_reservations_are_never_refused)
{
    run_race(PROCESSES * THREADS, COUNT(kinds));
}

/* What each holder uses as it answers may then add up to more than they ever used together. */
CASE(contention, holders_that_take_turns_are_never_refused)
{
    run_race(1, COUNT(kinds));
    run_race(3, COUNT(kinds));
}
