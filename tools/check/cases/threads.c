/* Several threads in one context. Workers cannot use checks, so the case checks their results. */
#include <stdio.h>
#include <string.h>

#include "support/fixture.h"
#include "support/pattern.h"

enum {
    THREADS = 4,
    ROUNDS = 200,
    MOST_BYTES = 20000
};

typedef struct worker {
    tonn_device *device;
    tonn_stream *stream;
    const tonn_buffer *buffers;
    unsigned seed;
    size_t success_count;
    char message[512];
} worker;

static worker *new_workers(tonn_device *device)
{
    worker *workers = case_memory(THREADS * sizeof *workers);
    for (unsigned i = 0; i < THREADS; i++)
        workers[i] = (worker){.device = device, .seed = i};
    return workers;
}

static void *keep_last_error(void *argument)
{
    worker *self = argument;
    snprintf(self->message, sizeof self->message, "%s", tonn_last_error());
    return NULL;
}

static void *look_then_fail(void *argument)
{
    keep_last_error(argument);
    tonn_event_sync(NULL);
    return NULL;
}

CASE(threads, last_error_belongs_to_one_thread)
{
    CHECK_FAILS(tonn_stream_sync(NULL), TONN_INVALID_ARGUMENT);
    const char *ours = case_format("%s", tonn_last_error());
    worker *other = new_workers(NULL);
    run_threads(look_then_fail, other, sizeof *other, 1);
    CHECK_TEXT(other->message, "");
    CHECK_TEXT(tonn_last_error(), ours);
}

static bool round_trip(worker *self, unsigned round)
{
    unsigned char seen[MOST_BYTES];
    size_t bytes = (round * 7919 + self->seed) % MOST_BYTES + 1;
    void *pinned;
    tonn_buffer buffer;
    if (tonn_host_alloc(self->device, bytes, &pinned) || tonn_alloc(self->stream, bytes, &buffer))
        return false;
    pattern_store(pinned, bytes, round * THREADS + self->seed);
    return !tonn_write_async(self->stream, buffer, 0, pinned, bytes) &&
           !tonn_read(self->stream, seen, buffer, 0, bytes) && memcmp(seen, pinned, bytes) == 0 &&
           !tonn_free(self->stream, buffer) && !tonn_host_free(self->device, pinned) &&
           (round % 50 != 0 || !tonn_device_trim(self->device, 0));
}

static void *make_round_trips(void *argument)
{
    worker *self = argument;
    if (self->stream || tonn_stream_create(self->device, &self->stream) == TONN_OK)
        for (unsigned round = 0; round < ROUNDS; round++)
            self->success_count += round_trip(self, round);
    return keep_last_error(self);
}

static void check_round_trips(worker *workers)
{
    run_threads(make_round_trips, workers, sizeof *workers, THREADS);
    for (size_t i = 0; i < THREADS; i++) {
        CHECK_TEXT(workers[i].message, "");
        CHECK_EQ(workers[i].success_count, ROUNDS);
    }
    tonn_stats stats = stats_of(workers->device);
    CHECK_EQ(stats.allocation_count, THREADS * ROUNDS);
    CHECK(stats.live_bytes == 0 && stats.host_live_bytes == 0);
}

FIXTURE_CASE(threads, threads_share_one_stream)
{
    worker *workers = new_workers(f.device);
    for (size_t i = 0; i < THREADS; i++)
        workers[i].stream = f.stream;
    check_round_trips(workers);
}

CASE(threads, threads_race_to_open_a_device_and_share_its_budget)
{
    fixture f = open_target("budget=4MiB");
    /* The last device, which the fixture has not opened unless it is the only one. */
    check_round_trips(new_workers(tonn_device_at(f.context, tonn_device_count(f.context) - 1)));
}

static void *free_all(void *argument)
{
    worker *self = argument;
    for (size_t i = 0; i < ROUNDS; i++)
        self->success_count += tonn_free(self->stream, self->buffers[i]) == TONN_OK;
    return NULL;
}

FIXTURE_CASE(threads, exactly_one_of_several_frees_of_a_buffer_succeeds)
{
    tonn_buffer buffers[ROUNDS];
    for (size_t i = 0; i < ROUNDS; i++)
        buffers[i] = new_buffer(f.stream, KIB);
    worker *workers = new_workers(f.device);
    for (size_t i = 0; i < THREADS; i++) {
        workers[i].buffers = buffers;
        workers[i].stream = new_stream(tonn_device_at(f.context, i % tonn_device_count(f.context)));
    }
    run_threads(free_all, workers, sizeof *workers, THREADS);
    size_t success_count = 0;
    for (size_t i = 0; i < THREADS; i++)
        success_count += workers[i].success_count;
    CHECK_EQ(success_count, ROUNDS);
    CHECK_EQ(stats_of(f.device).live_bytes, 0);
}
