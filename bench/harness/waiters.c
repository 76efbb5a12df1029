/* What operations cost while many requests wait for room. The time is the whole process's CPU time,
 * so that it counts every thread that an operation wakes. */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <tonnage/tonnage.h>

#include "measure.h"
#include "support.h"

enum {
    UNIT_BYTES = 2 << 20, /* what a waiter asks for; only one and a half units are ever free */
    SMALL_BYTES = 256,
    BATCH = 1000,
    SERVED = 512,
    JOINED = 32,
    STACK_BYTES = 256 << 10
};

typedef struct crowd {
    tonn_device *device;
    tonn_stream *stream; /* of the measuring thread */
    size_t count;
    tonn_buffer unit; /* passed from each waiter that is served to the measuring thread */
    sem_t served;
} crowd;

typedef struct member {
    crowd *all;
    tonn_stream *stream;
    pthread_t thread;
} member;

static double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static uint64_t waiting_count(const crowd *all)
{
    tonn_stats stats = {.struct_size = sizeof stats};
    must(tonn_device_stats(all->device, &stats));
    return stats.waiting_count;
}

static void await_waiters(const crowd *all, size_t count)
{
    while (waiting_count(all) != count)
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

static tonn_status request_unit(tonn_stream *stream, uint64_t timeout_ms, tonn_buffer *out)
{
    tonn_alloc_options options = {.struct_size = sizeof options, .timeout_ms = timeout_ms};
    return tonn_alloc_with(stream, UNIT_BYTES, &options, out);
}

/* Once served, it hands the buffer over and goes to the back of the queue. */
static void *wait_in_turn(void *argument)
{
    const member *self = argument;
    for (tonn_buffer unit; request_unit(self->stream, UINT64_MAX, &unit) == TONN_OK;) {
        self->all->unit = unit;
        sem_post(&self->all->served);
    }
    return NULL;
}

static void keep_per_operation(double *best, double started_ns, size_t operation_count)
{
    keep_least(best, (cpu_ns() - started_ns) / (double)operation_count);
}

enum {
    ALLOCATION,
    FREE,
    STATISTICS,
    SERVING,
    JOINING,
    FIGURE_COUNT
};

static void sample(crowd *all, double best[FIGURE_COUNT])
{
    static tonn_buffer batch[BATCH];
    await_waiters(all, all->count);
    double started_ns = cpu_ns();
    for (size_t i = 0; i < BATCH; i++)
        must(tonn_alloc(all->stream, SMALL_BYTES, &batch[i]));
    keep_per_operation(&best[ALLOCATION], started_ns, BATCH);

    started_ns = cpu_ns();
    for (size_t i = 0; i < BATCH; i++)
        must(tonn_free(all->stream, batch[i]));
    keep_per_operation(&best[FREE], started_ns, BATCH);

    started_ns = cpu_ns();
    for (size_t i = 0; i < BATCH; i++)
        (void)waiting_count(all);
    keep_per_operation(&best[STATISTICS], started_ns, BATCH);

    started_ns = cpu_ns();
    for (size_t i = 0; i < JOINED; i++)
        if (request_unit(all->stream, 1, &batch[0]) != TONN_TIMEOUT)
            die("a request that should have timed out did not");
    keep_per_operation(&best[JOINING], started_ns, JOINED);

    started_ns = cpu_ns();
    for (size_t i = 0; i < SERVED; i++) {
        must(tonn_free(all->stream, all->unit));
        sem_wait(&all->served);
    }
    keep_per_operation(&best[SERVING], started_ns, SERVED);
}

static void start_member(member *self, const char *layout, size_t index)
{
    tonn_device *device = self->all->device;
    self->stream = self->all->stream;
    if (strcmp(layout, "shared") != 0)
        must(tonn_stream_create(device, &self->stream));
    if (strcmp(layout, "budgets") == 0) {
        char name[32];
        snprintf(name, sizeof name, "tenant-%zu", index);
        must(tonn_budget_set(device, name, UNIT_BYTES));
        must(tonn_stream_set_budget(self->stream, name));
    }
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (pthread_create(&self->thread, &attributes, wait_in_turn, self) != 0)
        die("cannot start a thread");
    pthread_attr_destroy(&attributes);
}

void measure_waiters(const char *layout, size_t count, size_t repeats)
{
    static const char *const names[FIGURE_COUNT] = {[ALLOCATION] = "an allocation that passes them",
                                                    [FREE] = "a free that serves nobody",
                                                    [STATISTICS] = "`tonn_device_stats`",
                                                    [SERVING] = "serving one, which queues again",
                                                    [JOINING] = "joining the queue and timing out"};
    if (!count || (strcmp(layout, "shared") != 0 && strcmp(layout, "streams") != 0 &&
                   strcmp(layout, "budgets") != 0))
        die("waiters takes shared, streams or budgets, and a count above 0");
    tonn_context *context;
    must(tonn_open("environment=off; backend=emu; emu.check=off; budget=6MiB", &context));
    crowd all = {.device = tonn_device_at(context, 0), .count = count};
    sem_init(&all.served, 0, 0);
    tonn_buffer ballast;
    must(tonn_device_stream(all.device, &all.stream));
    must(tonn_alloc(all.stream, 3 * UNIT_BYTES / 2, &ballast));
    must(tonn_alloc(all.stream, UNIT_BYTES, &all.unit));
    member *members = zeroed(count, sizeof *members);
    for (size_t i = 0; i < count; i++) {
        members[i].all = &all;
        start_member(&members[i], layout, i);
    }
    double best[FIGURE_COUNT] = {0};
    for (size_t repeat = 0; repeat < repeats; repeat++)
        sample(&all, best);
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        printf("%s\t%.1f\n", names[i], best[i]);
    await_waiters(&all, count);
    must(tonn_close(context));
    for (size_t i = 0; i < count; i++)
        pthread_join(members[i].thread, NULL);
    free(members);
}
