/* Allocation traces. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "trace/trace.h"

typedef struct audit {
    const trace *read;
    trace_event *live; /* by slot; a line of 0 if it is free */
    uint64_t *ids;     /* of every allocation so far */
    bool *is_paused;   /* by an event's `arena` */
    uint64_t block_count;
    uint64_t live_bytes[TRACE_MAX_DEVICES];
    uint64_t peak_bytes[TRACE_MAX_DEVICES];
} audit;

static uint64_t check_text(const char *text, uint64_t digest)
{
    REQUIRE(!text || (*text && strlen(text) <= TRACE_MAX_TEXT_BYTES));
    return text ? fuzz_mix(digest, text, strlen(text)) : digest;
}

static uint64_t check_event(const trace *read, const trace_event *event, uint64_t digest)
{
    REQUIRE(event->kind >= TRACE_TRIM || event->target < read->stream_count);
    REQUIRE(trace_device_of(read, event) < read->device_count);
    trace_extras extras = event->extras ? *event->extras : (trace_extras){0};
    REQUIRE(event->kind > TRACE_REFUSED ||
            (extras.max_bytes ? event->bytes <= extras.max_bytes
                              : !event->bytes == (event->kind == TRACE_FREE)));
    REQUIRE(event->arena <= read->arena_count &&
            (event->arena || event->kind < TRACE_CREATE_ARENA));
    REQUIRE(!event->arena || read->arenas[event->arena - 1].device == trace_device_of(read, event));
    REQUIRE(!(extras.alignment_bytes & (extras.alignment_bytes - 1)));
    REQUIRE(extras.budget || event->kind < TRACE_LIMIT || event->kind > TRACE_ASIDE);
    digest = check_text(extras.label, check_text(extras.budget, digest));
    return FUZZ_MIX(FUZZ_MIX(FUZZ_MIX(digest, event->bytes), event->target), event->line);
}

static void add_live(audit *seen, size_t device, uint64_t bytes)
{
    REQUIRE(bytes <= INT64_MAX - seen->live_bytes[device]);
    seen->live_bytes[device] += bytes;
    if (seen->live_bytes[device] > seen->peak_bytes[device])
        seen->peak_bytes[device] = seen->live_bytes[device];
}

static void check_resize(audit *seen, const trace_event *event)
{
    size_t device = trace_device_of(seen->read, event);
    REQUIRE(event->slot < seen->read->slot_count);
    trace_event *held = &seen->live[event->slot];
    REQUIRE(held->line && trace_device_of(seen->read, held) == device);
    REQUIRE(!seen->is_paused[held->arena]);
    if (event->kind == TRACE_REFUSED_RESIZE)
        return;
    seen->live_bytes[device] -= held->bytes;
    add_live(seen, device, held->bytes = event->bytes);
}

static void check_arena_call(audit *seen, const trace_event *event)
{
    uint64_t bytes = 0;
    for (const trace_event *held = seen->live; held < seen->live + seen->read->slot_count; held++)
        bytes += held->line && held->arena == event->arena ? held->bytes : 0;
    bool *is_paused = &seen->is_paused[event->arena];
    REQUIRE(event->bytes == bytes && (*is_paused || event->kind != TRACE_REFUSED_RESUME));
    if (event->kind != (*is_paused ? TRACE_RESUME : TRACE_PAUSE))
        return;
    if ((*is_paused = !*is_paused))
        seen->live_bytes[event->target] -= bytes;
    else
        add_live(seen, event->target, bytes);
}

static void check_block(audit *seen, const trace_event *event)
{
    size_t device = trace_device_of(seen->read, event);
    REQUIRE(event->slot < seen->read->slot_count);
    trace_event *held = &seen->live[event->slot];
    if (event->kind == TRACE_FREE) {
        REQUIRE(held->line && trace_device_of(seen->read, held) == device);
        seen->live_bytes[device] -= seen->is_paused[held->arena] ? 0 : held->bytes;
        held->line = 0;
        return;
    }
    REQUIRE(!held->line && !seen->is_paused[event->arena]);
    REQUIRE(seen->block_count < seen->read->block_count);
    for (size_t i = 0; i < seen->block_count; i++)
        REQUIRE(seen->ids[i] != event->id);
    seen->ids[seen->block_count++] = event->id;
    *held = *event;
    add_live(seen, device, event->bytes);
}

static uint64_t check_events(audit *seen)
{
    event_cursor cursor = event_cursor_open(&seen->read->events);
    uint64_t digest = 1, count = 0, line = 0;
    for (const trace_event *event; (event = event_next(&cursor)); count++) {
        REQUIRE(event->line > line || (seen->read->is_rmm_log && event->line == line));
        line = event->line;
        digest = check_event(seen->read, event, digest);
        if (event->kind <= TRACE_FREE)
            check_block(seen, event);
        else if (event->kind == TRACE_RESIZE || event->kind == TRACE_REFUSED_RESIZE)
            check_resize(seen, event);
        else if (event->kind >= TRACE_CREATE_ARENA)
            check_arena_call(seen, event);
    }
    REQUIRE(!cursor.records.error && count == seen->read->events.count);
    spool_cursor_close(&cursor.records);
    return digest;
}

static void check_leftovers(const audit *seen)
{
    const trace *read = seen->read;
    size_t live_count = 0;
    for (size_t slot = 0; slot < read->slot_count; slot++)
        live_count += seen->live[slot].line > 0;
    REQUIRE(live_count == read->leftover_count);
    for (size_t i = 0; i < live_count; i++) {
        const trace_block *block = &read->leftovers[i];
        REQUIRE(block->line > (i ? block[-1].line : 0));
        const trace_event *held = &seen->live[block->slot];
        REQUIRE(held->line == block->line && held->target == block->stream);
    }
}

static uint64_t check_trace(const trace *read)
{
    REQUIRE(read->device_count >= 1 && read->device_count <= TRACE_MAX_DEVICES);
    REQUIRE(read->stream_count <= TRACE_MAX_STREAMS);
    audit seen = {.read = read,
                  .live = calloc(read->slot_count + 1, sizeof *seen.live),
                  .ids = calloc(read->block_count + 1, sizeof *seen.ids),
                  .is_paused = calloc(read->arena_count + 1, sizeof *seen.is_paused)};
    REQUIRE(seen.live && seen.ids && seen.is_paused);
    uint64_t digest = check_events(&seen);
    check_leftovers(&seen);
    for (size_t i = 0; i < read->device_count; i++) {
        const trace_device *device = &read->devices[i];
        REQUIRE(device->index <= TRACE_LAST_DEVICE_INDEX);
        REQUIRE(!(device->page_bytes & (device->page_bytes - 1)));
        REQUIRE(device->peak_live_bytes <= INT64_MAX &&
                device->peak_live_bytes >= seen.peak_bytes[i]);
        REQUIRE(device->peak_live_bytes == seen.peak_bytes[i] || device->last_refused_line);
        REQUIRE(device->peak_awake_bytes <= device->peak_live_bytes);
        digest = check_text(device->name, FUZZ_MIX(digest, device->total_bytes));
    }
    free(seen.is_paused);
    free(seen.ids);
    free(seen.live);
    return digest;
}

static uint64_t read_trace(const char *path)
{
    trace read;
    char error[TRACE_ERROR_BYTES] = "";
    if (!trace_read(path, NULL, &read, error)) {
        const char *cause = strstr(error, ": ");
        REQUIRE(strstr(error, path) == error && cause && cause[2] && !read.events.count);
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
