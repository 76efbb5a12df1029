/* An inference server's allocations: requests that come and go, each with a cache that grows, and a
 * small result that outlives it. */
#include "defaults/defaults.h"
#include "stress/random.h"

enum {
    SLOTS = 24,
    KEPT_RESULTS = 2000,
    ALLOCATIONS = 200000,
    STEPS_PER_WAVE = 1500 /* of the load */
};
#define TOKEN_BYTES (48 * KIB)

typedef struct request {
    tonn_stream *stream;
    tonn_buffer cache;
    size_t tokens;
    size_t tokens_left; /* 0 if the slot is vacant */
} request;

typedef struct server {
    fixture f;
    rng random;
    bool has_workers; /* workers keep their streams; otherwise each request has its own */
    bool queues_work; /* at the start of a request, and syncs at its end */
    request requests[SLOTS];
    tonn_buffer results[KEPT_RESULTS];
    size_t result_count;
    size_t allocation_count;
} server;

static tonn_buffer allocate(server *s, const request *r, size_t bytes)
{
    s->allocation_count++;
    return new_buffer(r->stream, bytes);
}

static void admit(server *s, request *r)
{
    if (!r->stream)
        r->stream = new_stream(s->f.device);
    r->tokens = 16 + random_size(&s->random, 2048);
    r->tokens_left = 8 + random_size(&s->random, 400);
    tonn_buffer attention = allocate(s, r, r->tokens * r->tokens * 16);
    r->cache = allocate(s, r, r->tokens * TOKEN_BYTES);
    if (s->queues_work) {
        touch(r->stream, attention);
        CHECK_OK(tonn_stream_sync(r->stream));
    }
    CHECK_OK(tonn_free(r->stream, attention));
}

static void finish(server *s, request *r)
{
    tonn_buffer *result = &s->results[s->result_count++ % KEPT_RESULTS];
    CHECK_OK(tonn_free(r->stream, *result));
    *result = allocate(s, r, KIB + random_size(&s->random, 64 * KIB));
    if (s->queues_work)
        touch(r->stream, r->cache);
    CHECK_OK(tonn_free(r->stream, r->cache));
    if (s->queues_work)
        CHECK_OK(tonn_stream_sync(r->stream));
    if (!s->has_workers) {
        CHECK_OK(tonn_stream_destroy(r->stream));
        r->stream = NULL;
    }
}

static void decode(server *s, request *r)
{
    tonn_buffer longer = allocate(s, r, ++r->tokens * TOKEN_BYTES);
    CHECK_OK(tonn_free(r->stream, r->cache));
    r->cache = longer;
    if (--r->tokens_left == 0)
        finish(s, r);
}

static void check_serving(uint64_t seed, bool has_workers, bool queues_work)
{
    case_note("seed %d", (int)seed);
    server *s = case_memory(sizeof *s);
    s->f = open_large(DISTANT_DECAY);
    s->random.state = seed;
    s->has_workers = has_workers;
    s->queues_work = queues_work;
    for (size_t step = 0; s->allocation_count < ALLOCATIONS; step++) {
        size_t phase = step % STEPS_PER_WAVE * 2 * SLOTS / STEPS_PER_WAVE;
        size_t open_slots = phase < SLOTS ? phase + 1 : 2 * SLOTS - phase;
        for (request *r = s->requests; r < s->requests + SLOTS; r++) {
            if (r->tokens_left)
                decode(s, r);
            else if (r < s->requests + open_slots)
                admit(s, r);
        }
    }
    tonn_stats stats = stats_of(s->f.device);
    CHECK_AT_MOST(stats.peak_reserved_bytes,
                  stats.peak_live_bytes / 10 * (s->f.info.page_bytes ? 15 : 22));
    CHECK_AT_MOST(stats.driver_call_count, (2 * stats.allocation_count - 1) / 1000);
}

CASE(serving, stream_for_each_request_holds_little_and_seldom_calls_the_driver)
{
    check_serving(3, false, false);
}

CASE(serving, workers_hold_little_and_seldom_call_the_driver)
{
    check_serving(2, true, false);
}

CASE(serving, syncs_as_the_load_rises_and_falls_cost_few_driver_calls)
{
    check_serving(5, false, true);
}
