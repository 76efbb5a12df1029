/* What it costs to record, to keep call sites, and to check for races. */
#include <stdio.h>
#include <unistd.h>

#include "measure.h"
#include "pool.h"
#include "support.h"

static void *open_watched(uint64_t capacity_bytes, const char *more)
{
    return pool_with_stream(pool_open_context(1, capacity_bytes, "%s", more));
}

/* Records in the working folder, to use a real file system. The file is unlinked at once. */
static void *open_recording(uint64_t capacity_bytes)
{
    char option[64];
    snprintf(option, sizeof option, "record=bench-%d.trace", (int)getpid());
    void *pool = open_watched(capacity_bytes, option);
    unlink(option + sizeof "record");
    return pool;
}

static void *open_logging(uint64_t capacity_bytes)
{
    return open_watched(capacity_bytes, "log=/dev/null");
}

static void *open_checking(uint64_t capacity_bytes)
{
    return open_watched(capacity_bytes, "emu.check=on");
}

const allocator bench_watched[WATCHED_ARRANGEMENTS] = {
    {"tonnage-recording", open_recording, pool_close, pool_play, pool_address},
    {"tonnage-logging", open_logging, pool_close, pool_play, pool_address},
    {"tonnage-checking", open_checking, pool_close, pool_play, pool_address},
};

enum {
    STREAMS = 4,
    BUFFERS = 64,
    BUFFER_BYTES = 1 << 20,
    FEWEST_OPERATIONS = 10000,
    MOST_OPERATIONS = 1000000
};

/* Buffers pass round a ring of streams, behind waits; one in eight is replaced, and the host never
 * syncs. Kernels are skipped, so that their threads take none of the time. */
static double time_operations(const char *options, size_t count, bool are_ranges_new)
{
    tonn_context *context;
    tonn_stream *streams[STREAMS];
    tonn_buffer buffers[BUFFERS];
    must(tonn_open(options, &context));
    for (size_t i = 0; i < STREAMS; i++)
        must(tonn_stream_create(tonn_device_at(context, 0), &streams[i]));
    for (size_t i = 0; i < BUFFERS; i++)
        must(tonn_alloc(streams[0], BUFFER_BYTES, &buffers[i]));
    double start = now_ns();
    for (size_t i = 0; i < count; i++) {
        size_t turn = i / 16;
        tonn_stream *stream = streams[turn % STREAMS];
        if (i % 16 == 0)
            must(tonn_stream_wait(stream, streams[(turn + STREAMS - 1) % STREAMS]));
        tonn_buffer *written = &buffers[i * 7 % BUFFERS];
        if (!are_ranges_new && i % 8 == 0) {
            must(tonn_free(stream, *written));
            must(tonn_alloc(stream, BUFFER_BYTES, written));
        }
        size_t offset = are_ranges_new ? i / BUFFERS * 32 : i / BUFFERS % 16 * 32;
        const tonn_use uses[] = {{*written, TONN_WRITES, offset, 16},
                                 {buffers[(i * 11 + 1) % BUFFERS], TONN_READS, 0, 0}};
        must(tonn_submit(
            stream, &(tonn_work){.struct_size = sizeof(tonn_work), .uses = uses, .use_count = 2}));
    }
    double took = now_ns() - start;
    must(tonn_close(context));
    return took / (double)count;
}

void measure_checker(size_t repeats)
{
    static const struct {
        const char *name;
        const char *options;
        bool are_ranges_new;
    } rows[] = {
#define OPTIONS "environment=off;backend=emu;emu.skip_kernels=on;emu.check="
        {"unchecked", OPTIONS "off", false},
        {"ranges that recur", OPTIONS "on", false},
        {"a new range each time", OPTIONS "on", true},
    };
    for (size_t row = 0; row < sizeof rows / sizeof *rows; row++) {
        printf("%s", rows[row].name);
        for (size_t count = FEWEST_OPERATIONS; count <= MOST_OPERATIONS; count *= 10) {
            double best = 0;
            for (size_t i = 0; i < (count == MOST_OPERATIONS ? repeats / 3 + 1 : repeats); i++)
                keep_least(&best,
                           time_operations(rows[row].options, count, rows[row].are_ranges_new));
            printf("\t%.1f", best);
        }
        printf("\n");
    }
}
