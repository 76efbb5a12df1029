/* What each operation costs beside very many buffers, streams or devices. */
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tonnage/tonnage.h>

#include "measure.h"
#include "phase.h"
#include "support.h"

enum {
    MANY_CALLS = 2000,
    FEW_CALLS = 100,
    LEAST_BUFFERS = 1000,
    SMALL_BYTES = 4096
};

static size_t any_below(size_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(state >> 33) % limit;
}

static tonn_context *open_devices(size_t count, size_t budget_bytes, const char *options)
{
    char text[512];
    snprintf(text, sizeof text,
             "environment=off; backend=emu; emu.devices=%zux%zuGiB; budget=%zu;%s", count,
             (budget_bytes >> 30) + 2, budget_bytes, options);
    tonn_context *context;
    must(tonn_open(text, &context));
    return context;
}

static tonn_stream *new_stream(tonn_device *device)
{
    tonn_stream *stream;
    must(tonn_stream_create(device, &stream));
    return stream;
}

static tonn_buffer allocate(tonn_stream *stream, size_t bytes)
{
    tonn_buffer buffer;
    must(tonn_alloc(stream, bytes, &buffer));
    return buffer;
}

static tonn_buffer allocate_dedicated(tonn_stream *stream, size_t bytes)
{
    tonn_alloc_options options = {.struct_size = sizeof options, .dedicated = 1};
    tonn_buffer buffer;
    must(tonn_alloc_with(stream, bytes, &options, &buffer));
    return buffer;
}

static void fill(tonn_stream *stream, tonn_buffer buffer)
{
    must(tonn_fill(stream, buffer, 0, "x", 1, 64));
}

static void be_refused(tonn_stream *stream, size_t bytes)
{
    tonn_buffer buffer;
    if (tonn_alloc(stream, bytes, &buffer) != TONN_OVER_BUDGET)
        die("a request for %zu bytes was meant to be refused", bytes);
}

static tonn_stats stats_of(tonn_device *device)
{
    tonn_stats stats = {.struct_size = sizeof stats};
    must(tonn_device_stats(device, &stats));
    return stats;
}

static void find(tonn_context *context, tonn_buffer buffer)
{
    tonn_buffer_info info = {.struct_size = sizeof info};
    must(tonn_buffer_describe(context, buffer, &info));
    must(tonn_buffer_find(context, info.pointer, &buffer, NULL));
}

static void reserve_briefly(tonn_device *device)
{
    must(tonn_budget_reserve("brief", &(tonn_reservation){device, SMALL_BYTES}, 1));
    must(tonn_budget_remove(device, "brief"));
}

static void close_as_phase(tonn_context *context, size_t count)
{
    phase_begin();
    must(tonn_close(context));
    phase_end("close, for each", count);
}

static void among_live_buffers(size_t count, const char *options)
{
    size_t budget_bytes = count * SMALL_BYTES;
    tonn_context *context = open_devices(1, budget_bytes, options);
    tonn_device *device = tonn_device_at(context, 0);
    tonn_stream *stream = new_stream(device);
    tonn_buffer *buffers = zeroed(count, sizeof *buffers);
    PHASE("allocate", count)
        buffers[i] = allocate(stream, 64 + any_below(SMALL_BYTES));
    report_heap("host bytes, for each", count);
    PHASE("free one, allocate another", count) {
        tonn_buffer *chosen = &buffers[any_below(count)];
        must(tonn_free(stream, *chosen));
        *chosen = allocate(stream, 64 + any_below(SMALL_BYTES));
    }
    PHASE("find by address", count)
        find(context, buffers[any_below(count)]);
    PHASE("fill and sync", FEW_CALLS) {
        fill(stream, buffers[i]);
        must(tonn_stream_sync(stream));
    }
    PHASE("free", count / 2)
        must(tonn_free(stream, buffers[2 * i]));
    PHASE("statistics", MANY_CALLS)
        stats_of(device);
    PHASE("be refused: over the budget", FEW_CALLS)
        be_refused(stream, budget_bytes);
    size_t remaining_bytes = stats_of(device).remaining_bytes;
    PHASE("be refused: only pieces are free", FEW_CALLS)
        be_refused(stream, remaining_bytes - SMALL_BYTES);
    phase_begin();
    must(tonn_device_trim(device, 0));
    phase_end("trim, for each free block", count / 2);
    PHASE("trim again", FEW_CALLS)
        must(tonn_device_trim(device, 0));
    PHASE("make and end a reservation", FEW_CALLS)
        reserve_briefly(device);
    close_as_phase(context, count);
    free(buffers);
}

static void among_dedicated_buffers(size_t count, const char *options)
{
    tonn_context *context = open_devices(1, 1 << 30, options);
    tonn_stream *stream = new_stream(tonn_device_at(context, 0));
    tonn_buffer *buffers = zeroed(count, sizeof *buffers);
    PHASE("allocate dedicated", count)
        buffers[i] = allocate_dedicated(stream, SMALL_BYTES);
    allocate(stream, SMALL_BYTES);
    PHASE("trim beside dedicated ones", FEW_CALLS)
        must(tonn_device_trim(tonn_stream_device(stream), 0));
    must(tonn_close(context));
    free(buffers);
}

static void among_budgets(size_t count, const char *options)
{
    tonn_context *context = open_devices(1, 1 << 30, options);
    tonn_device *device = tonn_device_at(context, 0);
    for (size_t i = 0; i < count / 2; i++) {
        char name[64];
        snprintf(name, sizeof name, "%zu/cache", i);
        must(tonn_budget_set(device, name, SMALL_BYTES));
    }
    tonn_budget_info info = {.struct_size = sizeof info};
    PHASE("list named budgets", count / 2 * 2)
        must(tonn_budget_describe_at(device, i, &info));
    must(tonn_close(context));
}

static void stall(void *latch)
{
    while (sem_wait(latch) != 0) {
    }
}

/* Each freed buffer waits for two stalled streams, and for a third that keeps advancing. */
static void among_pending_frees(size_t count, const char *options)
{
    tonn_context *context = open_devices(1, (size_t)2 << 30, options);
    tonn_device *device = tonn_device_at(context, 0);
    tonn_stream *stream = new_stream(device);
    tonn_stream *stalled[] = {new_stream(device), new_stream(device)};
    tonn_buffer scratch = allocate(stream, SMALL_BYTES);
    tonn_buffer *buffers = zeroed(count, sizeof *buffers);
    sem_t latch;
    sem_init(&latch, 0, 0);
    for (size_t i = 0; i < count; i++)
        buffers[i] = allocate(stream, SMALL_BYTES);
    for (size_t each = 0; each < 2; each++) {
        must(tonn_stream_wait(stalled[each], stream));
        must(tonn_stream_call(stalled[each], stall, &latch));
        for (size_t i = 0; i < count; i++)
            must(tonn_buffer_use(stalled[each], buffers[i]));
    }
    size_t syncs =
        FEW_CALLS +
        count / 50; /* enough to include the sweeps, which the pool amortises over syncs */
    PHASE("free behind stalled streams", count - syncs)
        must(tonn_free(stream, buffers[syncs + i]));
    PHASE("sync beside those frees", syncs) {
        fill(stream, scratch);
        must(tonn_free(stream, buffers[i]));
        must(tonn_stream_sync(stream));
    }
    sem_post(&latch);
    sem_post(&latch);
    must(tonn_close(context));
    sem_destroy(&latch);
    free(buffers);
}

static void with_buffers(size_t count, const char *options)
{
    among_live_buffers(count, options);
    among_dedicated_buffers(count / 10, options);
    among_pending_frees(count / 5, options);
}

typedef struct member {
    tonn_stream *stream;
    tonn_buffer buffer;
    void *pinned;
} member;

/* The operations that are the same for a stream as for a device with one stream. */
static void take_turns(member *members, size_t count, size_t budget_bytes)
{
    PHASE("first allocation", count)
        members[i].buffer = allocate(members[i].stream, SMALL_BYTES);
    PHASE("first fill", count)
        fill(members[i].stream, members[i].buffer);
    PHASE("sync", count)
        must(tonn_stream_sync(members[i].stream));
    report_heap("host bytes, for each", count);
    PHASE("allocate and free", MANY_CALLS + 20 * count) {
        tonn_stream *stream = members[i % count].stream;
        must(tonn_free(stream, allocate(stream, SMALL_BYTES)));
    }
    PHASE("allocate, and free on the next", MANY_CALLS)
        must(tonn_free(members[(i + 1) % count].stream,
                       allocate(members[i % count].stream, 256 + any_below(1 << 20))));
    PHASE("allocate and keep", 2 * count)
        allocate(members[i % count].stream, 2 << 20);
    PHASE("wait, and copy to the next", 4 * count) {
        const member *from = &members[i % count], *to = &members[(i + 1) % count];
        must(tonn_stream_wait(to->stream, from->stream));
        must(tonn_copy(to->stream, to->buffer, 0, from->buffer, 0, 64));
    }
    for (size_t i = 0; i < count; i++)
        must(tonn_stream_sync(members[i].stream));
    PHASE("statistics", MANY_CALLS)
        stats_of(tonn_stream_device(members[i % count].stream));
    PHASE("be refused", FEW_CALLS)
        be_refused(members[i % count].stream, budget_bytes);
    PHASE("trim", count)
        must(tonn_device_trim(tonn_stream_device(members[i].stream), 0));
    PHASE("make and end a reservation", FEW_CALLS)
        reserve_briefly(tonn_stream_device(members[i % count].stream));
}

static void with_streams(size_t count, const char *options)
{
    const size_t budget_bytes = count * (8 << 20);
    tonn_context *context = open_devices(1, budget_bytes, options);
    member *members = zeroed(count, sizeof *members);
    PHASE("create", count)
        members[i].stream = new_stream(tonn_device_at(context, 0));
    take_turns(members, count, budget_bytes);
    PHASE("destroy", count / 2)
        must(tonn_stream_destroy(members[i].stream));
    close_as_phase(context, count);
    free(members);
    among_budgets(count, options);
}

static void with_devices(size_t count, const char *options)
{
    static const char pageable[64];
    const size_t budget_bytes = 64 << 20;
    member *members = zeroed(count, sizeof *members);
    phase_begin();
    tonn_context *context = open_devices(count, budget_bytes, options);
    phase_end("open, for each", count);
    PHASE("first use", count)
        must(tonn_device_stream(tonn_device_at(context, i), &members[i].stream));
    take_turns(members, count, budget_bytes);
    PHASE("find by address", MANY_CALLS)
        find(context, members[i % count].buffer);
    PHASE("pin memory", count)
        must(tonn_host_alloc(tonn_device_at(context, i), 64, &members[i].pinned));
    PHASE("write from pinned memory", MANY_CALLS) {
        const member *each = &members[i % count];
        must(tonn_write_async(each->stream, each->buffer, 0, each->pinned, 64));
    }
    PHASE("write from pageable memory", MANY_CALLS) {
        const member *each = &members[i % count];
        must(tonn_write_async(each->stream, each->buffer, 0, pageable, 64));
    }
    close_as_phase(context, count);
    free(members);
}

void measure_scale(const char *things, size_t count, const char *options)
{
    if (strcmp(things, "buffers") == 0 && count >= LEAST_BUFFERS)
        with_buffers(count, options);
    else if (strcmp(things, "streams") == 0 && count >= 2)
        with_streams(count, options);
    else if (strcmp(things, "devices") == 0 && count >= 2)
        with_devices(count, options);
    else
        die("scale takes at least %d buffers, or at least 2 streams or devices", LEAST_BUFFERS);
}
