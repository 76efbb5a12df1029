/* Stores a run's samples in a spool, and reads them back beside the trace's events. */
#include <stdlib.h>

#include "report.h"

/* A record is the offset above these flags, and then a word for each figure that has changed. */
enum {
    HAS_BUFFER = 1 << 0,
    NEW_MEMORY = 1 << 1,
    NEW_RESERVED = 1 << 2,
    FLAG_BITS = 3
};

const char *sample_list_add(void *list, const event_sample *sample)
{
    sample_list *samples = list;
    bool new_memory = sample->memory && sample->memory != samples->last.memory;
    bool new_reserved = sample->reserved_bytes != samples->last.reserved_bytes;
    uint64_t *at = spool_append(&samples->records, 1U + new_memory + new_reserved);
    if (!at)
        return samples->records.error;
    *at++ = sample->offset << FLAG_BITS | (sample->memory ? HAS_BUFFER : 0) |
            (new_memory ? NEW_MEMORY : 0) | (new_reserved ? NEW_RESERVED : 0);
    if (new_memory)
        *at++ = (uintptr_t)(samples->last.memory = sample->memory);
    if (new_reserved)
        *at = samples->last.reserved_bytes = sample->reserved_bytes;
    return NULL;
}

static bool read_sample(walk *state)
{
    spool_cursor *samples = &state->samples;
    if (!spool_has_record(samples))
        return false;
    uint64_t head = *samples->at++;
    if (head & NEW_MEMORY)
        state->last_memory = (const void *)(uintptr_t)*samples->at++;
    if (head & NEW_RESERVED)
        state->sample.reserved_bytes = *samples->at++;
    state->sample.memory = head & HAS_BUFFER ? state->last_memory : NULL;
    state->sample.offset = head >> FLAG_BITS;
    return true;
}

walk walk_start(const findings *found)
{
    const trace *played = &found->setup->trace;
    return (walk){.trace = played,
                  .device = found->run->device,
                  .events = event_cursor_open(&played->events),
                  .samples = {.records = &found->samples->records},
                  .slot_bytes = or_exit(calloc(played->slot_count + 1, sizeof(uint64_t)))};
}

bool walk_next(walk *state)
{
    if (state->event && state->event->kind == TRACE_REFUSED)
        state->live_bytes -= state->added_bytes;
    const trace_event *event;
    do
        event = state->event = read_sample(state) ? event_next(&state->events) : NULL;
    while (event && trace_device_of(state->trace, event) != state->device);
    if (!event)
        return false;
    state->added_bytes = state->sample.memory ? event->bytes : 0;
    state->freed_bytes = event->kind == TRACE_FREE ? state->slot_bytes[event->slot] : 0;
    state->live_bytes += state->added_bytes - state->freed_bytes;
    if (event->kind == TRACE_ALLOCATE)
        state->slot_bytes[event->slot] = event->bytes;
    return true;
}

void walk_end(walk *state)
{
    const char *error = state->samples.error ? state->samples.error : state->events.records.error;
    if (error)
        _Exit(complain("%s", error));
    spool_cursor_close(&state->samples);
    spool_cursor_close(&state->events.records);
    free(state->slot_bytes);
}
