/* Allocation traces. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "trace/trace.h"

static uint64_t check_text(const trace *read, uint32_t number, uint64_t digest)
{
    REQUIRE(number <= read->text_count);
    const char *text = trace_text(read, number);
    REQUIRE(!text || (*text && strlen(text) <= TRACE_LONGEST_TEXT));
    return text ? fuzz_mix(digest, text, strlen(text)) : digest;
}

static uint64_t check_event(const trace *read, const trace_event *event, uint64_t digest)
{
    REQUIRE(event->line > (event == read->events ? 0 : event[-1].line));
    REQUIRE(event->kind > TRACE_REFUSED || (event->bytes && event->target < read->stream_count));
    REQUIRE(trace_device_of(read, event) < read->device_count);
    const trace_extras *extras = &read->extras[event->extras];
    REQUIRE(!(extras->alignment_bytes & (extras->alignment_bytes - 1)));
    REQUIRE(extras->budget || event->kind < TRACE_LIMIT || event->kind > TRACE_ASIDE);
    digest = check_text(read, extras->label, check_text(read, extras->budget, digest));
    return FUZZ_MIX(FUZZ_MIX(FUZZ_MIX(digest, event->bytes), event->target), event->line);
}

/* Plays the device's blocks, of which `allocations` has the live ones. */
static void check_blocks(const trace *read, size_t device, const trace_event **allocations)
{
    uint64_t live_bytes = 0, peak_bytes = 0;
    for (size_t i = 0; i < read->event_count; i++) {
        const trace_event *event = &read->events[i];
        if (event->kind > TRACE_FREE || trace_device_of(read, event) != device)
            continue;
        REQUIRE(event->block < read->block_count);
        const trace_event *live = allocations[event->block];
        if (event->kind == TRACE_FREE)
            REQUIRE(live && live->bytes == event->bytes && live->extras == event->extras &&
                    trace_device_of(read, live) == device);
        else
            REQUIRE(!live && event->bytes <= INT64_MAX - live_bytes);
        allocations[event->block] = live ? NULL : event;
        live_bytes = live ? live_bytes - event->bytes : live_bytes + event->bytes;
        peak_bytes = live_bytes > peak_bytes ? live_bytes : peak_bytes;
    }
    const trace_device *said = &read->devices[device];
    REQUIRE(said->peak_live_bytes <= INT64_MAX && said->peak_live_bytes >= peak_bytes);
    REQUIRE(said->peak_live_bytes == peak_bytes || said->last_refused_line);
}

static uint64_t check_trace(const trace *read)
{
    REQUIRE(read->device_count >= 1 && read->device_count <= TRACE_MOST_DEVICES);
    REQUIRE(read->stream_count <= TRACE_MOST_STREAMS);
    uint64_t digest = 1;
    for (size_t i = 0; i < read->event_count; i++)
        digest = check_event(read, &read->events[i], digest);
    const trace_event **allocations = calloc(read->block_count + 1, sizeof(trace_event *));
    REQUIRE(allocations);
    for (size_t i = 0; i < read->device_count; i++) {
        const trace_device *device = &read->devices[i];
        REQUIRE(device->index < TRACE_MOST_DEVICES);
        REQUIRE(!(device->page_bytes & (device->page_bytes - 1)));
        digest = check_text(read, device->name, FUZZ_MIX(digest, device->total_bytes));
        check_blocks(read, i, allocations);
    }
    free(allocations);
    return digest;
}

static uint64_t read_trace(const char *path)
{
    trace read;
    char error[TRACE_ERROR_BYTES] = "";
    if (!trace_read(path, &read, error)) {
        const char *cause = strstr(error, ": ");
        REQUIRE(strstr(error, path) == error && cause && cause[2] && !read.events);
        return 0;
    }
    uint64_t digest = check_trace(&read);
    trace_free(&read);
    return digest;
}

void fuzz(tonn_span input)
{
    fuzz_text(input, read_trace);
}
