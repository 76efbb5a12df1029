/* Stores a run's samples in a spool, and reads them back beside the trace's events, following what
 * is live. */
#include <stdlib.h>

#include "report.h"

/* A record is the offset above these flags and the kind, and then a word for each figure that has
 * changed. Only an event's record has no subject. */
enum {
    IS_SERVED = 1 << 0,
    NEW_MEMORY = 1 << 1,
    NEW_RESERVED = 1 << 2,
    KIND_SHIFT = 3,
    FLAG_BITS = KIND_SHIFT + 2
};

const char *sample_list_add(void *list, const event_sample *sample)
{
    sample_list *samples = list;
    bool new_memory = sample->memory && sample->memory != samples->last.memory;
    bool new_reserved = sample->reserved_bytes != samples->last.reserved_bytes;
    bool has_subject = sample->kind != SAMPLE_EVENT;
    uint64_t *at = spool_append(&samples->records, 1U + new_memory + new_reserved + has_subject);
    if (!at)
        return samples->records.error;
    *at++ = sample->offset << FLAG_BITS | (uint64_t)sample->kind << KIND_SHIFT |
            (sample->is_served ? IS_SERVED : 0) | (new_memory ? NEW_MEMORY : 0) |
            (new_reserved ? NEW_RESERVED : 0);
    if (new_memory)
        *at++ = (uintptr_t)(samples->last.memory = sample->memory);
    if (new_reserved)
        *at++ = samples->last.reserved_bytes = sample->reserved_bytes;
    if (has_subject)
        *at = sample->subject;
    return NULL;
}

/* Its `memory` means something only if it has a buffer. */
static bool read_sample(walk *state)
{
    spool_cursor *samples = &state->samples;
    event_sample *sample = &state->sample;
    if (!spool_has_record(samples))
        return false;
    uint64_t head = *samples->at++;
    sample->kind = (sample_kind)(head % (1 << FLAG_BITS) >> KIND_SHIFT);
    sample->is_served = head & IS_SERVED;
    sample->offset = head >> FLAG_BITS;
    if (head & NEW_MEMORY)
        sample->memory = (const void *)(uintptr_t)*samples->at++;
    if (head & NEW_RESERVED)
        sample->reserved_bytes = *samples->at++;
    if (sample->kind != SAMPLE_EVENT)
        sample->subject = (uint32_t)*samples->at++;
    return true;
}

walk walk_start(const findings *found)
{
    const trace *played = &found->setup->trace;
    return (walk){.found = found,
                  .events = event_cursor_open(&played->events),
                  .samples = {.records = &found->samples->records},
                  .blocks = or_exit(calloc(played->slot_count + 1, sizeof(walked_block))),
                  .arenas = or_exit(calloc(played->arena_count + 1, sizeof(walked_arena)))};
}

uint64_t walked_arena_bytes(const walked_arena *arena)
{
    uint64_t bytes = 0;
    for (size_t band = 0; band < BAND_COUNT; band++)
        bytes += arena->band_bytes[band];
    return bytes;
}

/* A fall wraps around. */
static void add_live(walk *state, uint32_t band, uint64_t bytes)
{
    state->live_bytes += bytes;
    state->band_bytes[band] += bytes;
}

static void set_size(walk *state, walked_block *block, uint64_t bytes)
{
    walked_arena *arena = &state->arenas[block->arena];
    arena->band_bytes[block->band] += bytes - block->bytes;
    if (!arena->is_paused)
        add_live(state, block->band, bytes - block->bytes);
    block->bytes = bytes;
}

static void set_paused(walk *state, uint32_t index, bool is_paused)
{
    walked_arena *arena = &state->arenas[index];
    for (uint32_t band = 0; arena->is_paused != is_paused && band < BAND_COUNT; band++)
        add_live(state, band, is_paused ? -arena->band_bytes[band] : arena->band_bytes[band]);
    arena->is_paused = is_paused;
}

static void set_place(const walk *state, walked_block *block)
{
    block->memory = state->sample.memory;
    block->offset = state->sample.offset;
}

static walked_block *block_of(const walk *state, const trace_event *event)
{
    size_t spare_slot = state->found->setup->trace.slot_count;
    return &state->blocks[event->kind == TRACE_REFUSED ? spare_slot : event->slot];
}

static void apply(walk *state, const trace_event *event)
{
    const findings *found = state->found;
    walked_block *block = block_of(state, event);
    if (event->kind == TRACE_ALLOCATE || event->kind == TRACE_REFUSED)
        *block = (walked_block){.line = event->line,
                                .arena = event->arena,
                                .band = band_of(found, holder_key_of(&found->setup->trace, event))};
    if (event->kind < TRACE_TRIM) {
        state->old_bytes = block->bytes;
        set_size(state, block, event->bytes);
        set_place(state, block);
    } else if (event->kind == TRACE_PAUSE || event->kind >= TRACE_RESUME) {
        set_paused(state, event->arena, event->kind == TRACE_PAUSE);
    }
}

static void undo(walk *state, const trace_event *event)
{
    if (event->kind == TRACE_REFUSED_RESUME)
        set_paused(state, event->arena, true);
    else
        set_size(state, block_of(state, event), state->old_bytes);
}

/* Applies the samples that come before it. Those of other devices find nothing live. */
static const trace_event *next_event(walk *state)
{
    while (read_sample(state)) {
        if (state->sample.kind == SAMPLE_EVENT)
            return event_next(&state->events);
        if (state->sample.kind == SAMPLE_YIELD)
            set_paused(state, state->sample.subject, true);
        else
            set_place(state, &state->blocks[state->sample.subject]);
    }
    return NULL;
}

bool walk_next(walk *state)
{
    const findings *found = state->found;
    const trace_event *event = state->event;
    if (event && is_recorded_refusal(event->kind) && state->sample.is_served)
        undo(state, event);
    do
        event = state->event = next_event(state);
    while (event && trace_device_of(&found->setup->trace, event) != found->run->device);
    if (event && state->sample.is_served)
        apply(state, event);
    return event != NULL;
}

void walk_end(walk *state)
{
    const char *error = state->samples.error ? state->samples.error : state->events.records.error;
    if (error)
        _Exit(complain("%s", error));
    spool_cursor_close(&state->samples);
    spool_cursor_close(&state->events.records);
    free(state->blocks);
    free(state->arenas);
}
