/* Times a producer stream that allocates and a consumer stream that frees, from one thread. */
#include <inttypes.h>
#include <stdio.h>

#include "measure.h"
#include "pool.h"
#include "support.h"

enum {
    BLOCK_BYTES = 1 << 20,
    WORK_BYTES = 64,
    SAMPLE_PAIRS = 20000,
    ARRANGEMENT_COUNT = 3
};

typedef struct pipeline {
    const char *name;
    bool allocates; /* if false, one buffer is reused, to show what the work itself costs */
    bool works;
    tonn_context *context;
    tonn_stream *producer;
    tonn_stream *consumer;
    tonn_buffer result;
    tonn_buffer block;
    uint64_t warm_calls;
    double best_ns;
} pipeline;

static tonn_stats stats_of(const pipeline *line)
{
    tonn_stats stats = {.struct_size = sizeof stats};
    must(tonn_device_stats(tonn_stream_device(line->producer), &stats));
    return stats;
}

/* A sample ends when the streams have drained, so that it includes all queued work. */
static double sample(pipeline *line)
{
    static const unsigned char pattern = 1;
    double start_ns = now_ns();
    for (size_t i = 0; i < SAMPLE_PAIRS; i++) {
        if (line->allocates)
            must(tonn_alloc(line->producer, BLOCK_BYTES, &line->block));
        if (line->works) {
            must(tonn_fill(line->producer, line->block, 0, &pattern, 1, WORK_BYTES));
            must(tonn_stream_wait(line->consumer, line->producer));
            /* The next fill does not wait for this copy, so a kept block is read elsewhere. */
            must(tonn_copy(line->consumer, line->result, 0, line->block,
                           line->allocates ? 0 : WORK_BYTES, WORK_BYTES));
        }
        if (line->allocates)
            must(tonn_free(line->consumer, line->block));
    }
    must(tonn_stream_sync(line->producer));
    must(tonn_stream_sync(line->consumer));
    return (now_ns() - start_ns) / SAMPLE_PAIRS;
}

static void set_up(pipeline *line)
{
    line->context = pool_open_context(1, 0, POOL_DEFAULTS);
    tonn_device *device = tonn_device_at(line->context, 0);
    must(tonn_stream_create(device, &line->producer));
    must(tonn_stream_create(device, &line->consumer));
    must(tonn_alloc(line->consumer, WORK_BYTES, &line->result));
    if (!line->allocates)
        must(tonn_alloc(line->producer, BLOCK_BYTES, &line->block));
    sample(line);
    line->warm_calls = stats_of(line).driver_call_count;
}

void measure_streams(size_t repeats)
{
    pipeline all[ARRANGEMENT_COUNT] = {
        {.name = "no queued work", .allocates = true},
        {.name = "a fill, a wait and a copy on each block", .allocates = true, .works = true},
        {.name = "that work alone, with no allocation", .works = true},
    };
    for (size_t i = 0; i < ARRANGEMENT_COUNT; i++)
        set_up(&all[i]);
    for (size_t repeat = 0; repeat < repeats; repeat++)
        for (size_t i = 0; i < ARRANGEMENT_COUNT; i++)
            keep_least(&all[i].best_ns, sample(&all[i]));
    for (size_t i = 0; i < ARRANGEMENT_COUNT; i++) {
        tonn_stats stats = stats_of(&all[i]);
        double calls = (double)(stats.driver_call_count - all[i].warm_calls);
        printf("%s\t%.2f\t%.3f\t%" PRIu64 "\n", all[i].name, all[i].best_ns,
               1000 * calls / (double)(repeats * SAMPLE_PAIRS), stats.peak_reserved_bytes);
        must(tonn_close(all[i].context));
    }
}
