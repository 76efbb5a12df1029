/* The benchmark relies on driver_call_count and mapped_page_count. This compares them with the
 * calls that the driver really got, after every allocation and free. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <tonnage/tonnage.h>

#include "spy.h"

enum {
    SLOT_COUNT = 24,
    STEP_COUNT = 4000
};

static void must(tonn_status status)
{
    if (status == TONN_OK)
        return;
    fprintf(stderr, "FAILED: %s\n", tonn_last_error());
    exit(1);
}

/* Counts the calls for memory, pages, events and waits. */
static uint64_t pool_calls(void)
{
    static const spy_call kinds[] = {
        SPY_memory_alloc, SPY_memory_free, SPY_range_reserve,     SPY_range_release,
        SPY_pages_create, SPY_pages_map,   SPY_pages_unmap,       SPY_pages_destroy,
        SPY_event_record, SPY_event_query, SPY_event_sync,        SPY_event_release,
        SPY_stream_sync,  SPY_gate_create, SPY_stream_wait_event,
    };
    uint64_t sum = 0;
    for (size_t i = 0; i < sizeof kinds / sizeof kinds[0]; i++)
        sum += RELAXED_GET(spy.calls[kinds[i]]);
    return sum;
}

static void compare(tonn_device *device, size_t step)
{
    tonn_stats stats = {.struct_size = sizeof stats};
    must(tonn_device_stats(device, &stats));
    uint64_t pages = RELAXED_GET(spy.mapped_page_count);
    if (stats.driver_call_count == pool_calls() && stats.mapped_page_count == pages)
        return;
    fprintf(stderr,
            "FAILED at step %zu: the pool counts %" PRIu64 " calls and %" PRIu64
            " pages, the driver %" PRIu64 " and %" PRIu64 ":\n",
            step, stats.driver_call_count, stats.mapped_page_count, pool_calls(), pages);
    for (spy_call call = 0; call < SPY_CALL_COUNT; call++)
        if (RELAXED_GET(spy.calls[call]))
            fprintf(stderr, "  %s: %" PRIu64 "\n", spy_call_name(call),
                    RELAXED_GET(spy.calls[call]));
    exit(1);
}

static void churn(tonn_device *device)
{
    tonn_stream *streams[2];
    must(tonn_device_stream(device, &streams[0]));
    must(tonn_stream_create(device, &streams[1]));
    tonn_buffer slots[SLOT_COUNT] = {{0}};
    uint64_t state = 1;
    for (size_t step = 0; step < STEP_COUNT; step++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        tonn_buffer *slot = &slots[(state >> 32) % SLOT_COUNT];
        tonn_stream *stream = streams[state >> 63];
        must(tonn_free(streams[state >> 62 & 1], *slot));
        compare(device, step);

        tonn_alloc_options options = {.struct_size = sizeof options, .dedicated = step % 16 == 0};
        size_t bytes = 1 + ((state >> 16) % (12 << 20) >> (state >> 59 & 7));
        tonn_status status = tonn_alloc_with(stream, bytes, &options, slot);
        must(status == TONN_OVER_BUDGET ? TONN_OK : status);
        if (slot->id) /* an idle stream would need no event */
            must(tonn_fill(stream, *slot, 0, &state, 1, 1));
        compare(device, step);
    }
    for (size_t i = 0; i < SLOT_COUNT; i++)
        must(tonn_free(streams[0], slots[i]));
    must(tonn_device_trim(device, 0));
    compare(device, STEP_COUNT);
}

int main(int argc, char **argv)
{
    spy.plugin = EMU_PLUGIN;
    tonn_open_options options = {.struct_size = sizeof options,
                                 .options = "environment=off;backend=spy;backend.path=" SPY_FOLDER
                                            ";budget=64MiB",
                                 .overrides = argc > 1 ? argv[1] : NULL};
    tonn_context *context;
    must(tonn_open_with(&options, &context));
    churn(tonn_device_at(context, 0));
    printf("%" PRIu64 " calls, counted alike\n", pool_calls());
    must(tonn_close(context));
    return 0;
}
