/* Allocation traces. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "trace/trace.h"

static uint64_t check_events(const trace *read)
{
    REQUIRE(read->event_count >= 1 && read->stream_count <= TRACE_MOST_STREAMS);
    uint64_t *held = calloc(read->block_count + 1, sizeof *held);
    REQUIRE(held);
    uint64_t digest = 1, live_bytes = 0, peak_bytes = 0;
    size_t block_count = 0;
    for (const trace_event *event = read->events; event < read->events + read->event_count;
         event++) {
        REQUIRE(event->bytes > 0 && event->block < read->block_count);
        REQUIRE(event->stream < read->stream_count);
        REQUIRE(event->line > (event == read->events ? 0 : event[-1].line));
        REQUIRE(event->is_free ? held[event->block] == event->bytes
                               : event->block == block_count++);
        REQUIRE(event->is_free || event->bytes <= INT64_MAX - live_bytes);
        held[event->block] = event->is_free ? 0 : event->bytes;
        live_bytes = event->is_free ? live_bytes - event->bytes : live_bytes + event->bytes;
        peak_bytes = live_bytes > peak_bytes ? live_bytes : peak_bytes;
        digest = FUZZ_MIX(FUZZ_MIX(FUZZ_MIX(digest, event->bytes), event->stream), event->line);
    }
    REQUIRE(block_count == read->block_count && peak_bytes == read->peak_live_bytes);
    free(held);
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
    uint64_t digest = check_events(&read);
    trace_free(&read);
    return digest;
}

void fuzz(tonn_span input)
{
    fuzz_text(input, read_trace);
}
