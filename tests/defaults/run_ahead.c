/* A producer that is far ahead of its consumer does not fill the device with pending frees. */
#include "defaults/defaults.h"
#include "support/hold.h"

enum {
    BATCHES = 400
};

typedef struct pipeline {
    tonn_stream *allocator, *producer, *consumer, *freer;
    buffer_kind kind;
    size_t growth_bytes; /* from one batch to the next */
} pipeline;

/* With no bound, the batches would take 3 GiB. If only the host can wait, the hold ends by
 * itself. */
static void check_bounded(const fixture *f, pipeline p)
{
    uint32_t *seen = (uint32_t *)new_pinned(p.consumer, BATCHES * sizeof *seen);
    hold *held = hold_stream(p.consumer);
    if (p.kind != POOLED)
        hold_release_soon(held);
    for (uint32_t i = 0; i < BATCHES; i++) {
        tonn_buffer batch = new_buffer_of(p.allocator, 8 * MIB + i * p.growth_bytes, p.kind);
        CHECK_OK(tonn_stream_wait(p.producer, p.allocator));
        CHECK_OK(tonn_fill(p.producer, batch, 0, &i, sizeof i, sizeof i));
        CHECK_OK(tonn_stream_wait(p.consumer, p.producer));
        CHECK_OK(tonn_read_async(p.consumer, &seen[i], batch, 0, sizeof i));
        CHECK_OK(tonn_free(p.freer, batch));
    }
    if (p.kind == POOLED)
        hold_release(held);
    CHECK_OK(tonn_stream_sync(p.consumer));
    for (uint32_t i = 0; i < BATCHES; i++)
        CHECK_EQ(seen[i], i);
    CHECK_AT_MOST(stats_of(f->device).peak_reserved_bytes, p.kind == POOLED ? 256 * MIB : 2 * GIB);
}

CASE(run_ahead, producer_is_held_back_whichever_stream_frees)
{
    for (size_t freer = 0; freer < 3; freer++) {
        case_note("freed on stream %zu", freer);
        fixture f = open_large("");
        tonn_stream *s[] = {f.stream, new_stream(f.device), new_stream(f.device)};
        check_bounded(&f, (pipeline){s[0], s[0], s[1], s[freer], POOLED, 0});
    }
}

CASE(run_ahead, producer_is_held_back_when_another_stream_allocates_for_it)
{
    fixture f = open_large("");
    tonn_stream *producer = new_stream(f.device), *consumer = new_stream(f.device);
    check_bounded(&f, (pipeline){f.stream, producer, consumer, consumer, POOLED, 0});
}

CASE(run_ahead, producer_of_ever_larger_batches_is_held_back)
{
    fixture f = open_large("");
    tonn_stream *consumer = new_stream(f.device);
    check_bounded(&f, (pipeline){f.stream, f.stream, consumer, consumer, POOLED, 4 * KIB});
}

CASE(run_ahead, single_stream_of_ever_larger_batches_stays_bounded)
{
    fixture f = open_large("");
    check_bounded(&f, (pipeline){f.stream, f.stream, f.stream, f.stream, POOLED, 4 * KIB});
}

CASE(run_ahead, producer_of_dedicated_or_managed_buffers_is_held_back)
{
    for (size_t i = 0; i < 4; i++) {
        buffer_kind kind = i < 2 ? DEDICATED : MANAGED;
        size_t growth_bytes = i % 2 * 4 * KIB;
        case_note("%s, growing by %zu bytes", kind_name(kind), growth_bytes);
        fixture f = open_large("");
        tonn_stream *consumer = new_stream(f.device);
        check_bounded(&f, (pipeline){f.stream, f.stream, consumer, consumer, kind, growth_bytes});
    }
}

CASE(run_ahead, host_that_stages_uploads_does_not_pin_ever_more_memory)
{
    fixture f = open_large("");
    tonn_buffer buffer = new_buffer(f.stream, KIB);
    hold_release_soon(hold_stream(f.stream));
    for (size_t i = 0; i < BATCHES; i++) {
        void *staging = new_host_memory(f.device, 8 * MIB);
        CHECK_OK(tonn_read_async(f.stream, staging, buffer, 0, 16));
        CHECK_OK(tonn_host_free_async(f.stream, staging));
        CHECK_AT_MOST(stats_of(f.device).host_reserved_bytes, 256 * MIB);
    }
}

/* With no bound, the outgrown buffers would take 9 GiB. */
CASE(run_ahead, buffers_that_grow_on_several_streams_stay_bounded)
{
    enum {
        STREAMS = 8
    };
    for (size_t first_bytes = 64 * KIB; first_bytes <= 4 * MIB; first_bytes *= 64) {
        case_note("from %zu bytes", first_bytes);
        fixture f = open_large("");
        uint32_t *seen = (uint32_t *)new_pinned(f.stream, STREAMS * sizeof *seen);
        hold *held = hold_stream(f.stream);
        tonn_stream *streams[STREAMS];
        tonn_buffer buffers[STREAMS];
        for (uint32_t i = 0; i < STREAMS; i++) {
            streams[i] = new_stream(f.device);
            CHECK_OK(tonn_stream_wait(streams[i], f.stream));
            buffers[i] = new_buffer(streams[i], first_bytes);
            CHECK_OK(tonn_fill(streams[i], buffers[i], 0, &i, sizeof i, sizeof i));
        }
        for (size_t n = STREAMS; n < (size_t)STREAMS * 256; n++) {
            size_t i = n % STREAMS;
            tonn_buffer longer = new_buffer(streams[i], first_bytes + n * first_bytes / 4096);
            CHECK_OK(tonn_copy(streams[i], longer, 0, buffers[i], 0, sizeof *seen));
            CHECK_OK(tonn_free(streams[i], buffers[i]));
            buffers[i] = longer;
        }
        hold_release(held);
        for (uint32_t i = 0; i < STREAMS; i++) {
            CHECK_OK(tonn_read(streams[i], &seen[i], buffers[i], 0, sizeof i));
            CHECK_EQ(seen[i], i);
        }
        tonn_stats stats = stats_of(f.device);
        CHECK_AT_MOST(stats.peak_reserved_bytes, 8 * stats.peak_live_bytes + 64 * MIB);
    }
}

static void *trim_or_allocate(void *argument)
{
    tonn_stream **stream = argument;
    tonn_buffer buffer;
    if (!stream[1]) {
        (void)tonn_device_trim(tonn_stream_device(stream[0]), 0);
    } else {
        pause_ms(5);
        (void)tonn_alloc(stream[0], 256, &buffer);
    }
    return NULL;
}

/* The room that is kept for a growing buffer has no pages. Once it is parked, more bytes are parked
 * than are reserved, which a Debug build must accept. */
CASE(run_ahead, trim_parks_the_unmapped_room_of_growing_buffers)
{
    fixture f = open_large("");
    tonn_stream *streams[] = {new_stream(f.device), new_stream(f.device)};
    hold *holds[] = {hold_stream(streams[0]), hold_stream(streams[1])};
    for (size_t i = 0; i < 4; i++)
        CHECK_OK(tonn_free(streams[i % 2], new_buffer(streams[i % 2], 8 * MIB + i / 2 * MIB / 2)));
    hold_release_soon(holds[0]);
    hold_release_soon(holds[1]);
    tonn_stream *jobs[2][2] = {{streams[0], NULL}, {streams[0], streams[0]}};
    run_threads(trim_or_allocate, jobs, sizeof *jobs, COUNT(jobs));
    CHECK_EQ(stats_of(f.device).live_bytes, 256);
}
