/* The workloads. */
#include "script.h"

#include <stdlib.h>
#include <string.h>

#include "draft.h"
#include "random.h"
#include "serving.h"
#include "support.h"
#include "trace.h"

enum {
    LAP_PAIRS = 10000,
    /* Too long for a branch predictor to learn, and enough to replace 95% of 100,000 blocks. */
    RANDOM_LAP_COUNT = 30,
    WARM_REPLAYS = 3,
    LEAST_BYTES = 256
};

_Static_assert((int)SCRIPT_MOST_STREAMS >= (int)TRACE_MAX_STREAMS, "any trace's streams must fit");

static script make_pair(void)
{
    draft pairs = {0};
    for (size_t i = 0; i < LAP_PAIRS; i++) {
        draft_add(&pairs, (step){.bytes = 1 << 20, .kind = STEP_ALLOCATE});
        draft_add(&pairs, (step){.bytes = 1 << 20, .kind = STEP_FREE});
    }
    return draft_finish(&pairs, WARM_REPLAYS);
}

static step random_allocation(uint64_t *seed, uint32_t slot, uint64_t most_bytes)
{
    return (step){log_uniform(seed, LEAST_BYTES, most_bytes), slot, 0, STEP_ALLOCATE};
}

static step free_of(step allocation, uint16_t stream)
{
    return (step){allocation.bytes, allocation.slot, stream, STEP_FREE};
}

static script make_replacements(uint32_t block_count, uint64_t most_bytes, uint64_t seed)
{
    script made = {.setup_steps = block_count,
                   .lap_steps = 2 * (size_t)LAP_PAIRS,
                   .lap_count = RANDOM_LAP_COUNT,
                   .lap_allocations = LAP_PAIRS,
                   .warm_cycles = 1,
                   .slot_count = block_count};
    size_t cycle_steps = made.lap_steps * made.lap_count;
    made.steps = zeroed(block_count + cycle_steps, sizeof(step));
    step *setup = made.steps;
    step *cycle = setup + block_count;
    for (uint32_t slot = 0; slot < block_count; slot++)
        setup[slot] = random_allocation(&seed, slot, most_bytes);
    /* Each slot starts at the size that it ends with, so that the cycle can repeat. */
    for (size_t i = 0; i < cycle_steps; i += 2) {
        uint32_t slot = (uint32_t)(random_bits(&seed) % block_count);
        setup[slot] = cycle[i + 1] = random_allocation(&seed, slot, most_bytes);
    }
    for (size_t i = 0; i < cycle_steps; i += 2) {
        uint32_t slot = cycle[i + 1].slot;
        cycle[i] = free_of(setup[slot], 0);
        setup[slot] = cycle[i + 1];
    }
    return made;
}

/* The trace's allocations and frees, and then the frees of what it leaves live. */
static void add_blocks(draft *replay, const trace *loaded)
{
    /* Each block has a slot of its own here, though the trace reuses its slots. */
    step *live = zeroed(loaded->slot_count, sizeof *live);
    uint32_t block_count = 0;
    event_cursor cursor = event_cursor_open(&loaded->events);
    for (const trace_event *event; (event = event_next(&cursor));) {
        if (event->kind == TRACE_RESIZE || event->kind == TRACE_PAUSE)
            die("%s resizes a buffer or pauses an arena, which no other allocator could replay",
                loaded->name);
        if (event->kind == TRACE_ALLOCATE) {
            live[event->slot] = (step){event->bytes, block_count++, event->target, STEP_ALLOCATE};
            draft_add(replay, live[event->slot]);
        } else if (event->kind == TRACE_FREE) {
            draft_add(replay, free_of(live[event->slot], event->target));
        }
    }
    if (cursor.records.error)
        die("%s", cursor.records.error);
    for (size_t i = 0; i < loaded->leftover_count; i++)
        draft_add(replay, free_of(live[loaded->leftovers[i].slot], loaded->leftovers[i].stream));
    spool_cursor_close(&cursor.records);
    free(live);
}

static script make_replay(const char *path, bool on_streams)
{
    trace loaded;
    char error[TRACE_ERROR_BYTES];
    if (!trace_read(path, NULL, &loaded, error))
        die("%s", error);
    if (loaded.block_count == 0)
        die("%s allocates nothing", path);
    size_t stream_count = on_streams ? loaded.stream_count : 0;
    draft replay = {0};
    for (size_t stream = 0; stream < stream_count; stream++)
        draft_add_on_stream(&replay, STEP_CREATE_STREAM, stream);
    draft_end_setup(&replay);
    add_blocks(&replay, &loaded);
    for (size_t stream = 0; stream < stream_count; stream++)
        draft_add_on_stream(&replay, STEP_SYNC, stream);
    trace_free(&loaded);
    return draft_finish(&replay, WARM_REPLAYS);
}

static script with_peaks(script made)
{
    struct {
        bool is_busy;
        uint64_t pending_bytes;
    } streams[SCRIPT_MOST_STREAMS] = {0};
    uint64_t live = 0, pending = 0;
    uint64_t *growing_bytes = zeroed(made.slot_count, sizeof *growing_bytes);
    size_t growing_count = 0;
    for (size_t i = 0; i < script_step_count(&made); i++) {
        step next = made.steps[i];
        if (next.kind == STEP_ALLOCATE) {
            live += next.bytes;
        } else if (next.kind >= STEP_ALLOCATE_GROWING) {
            live += next.bytes - growing_bytes[next.slot];
            growing_bytes[next.slot] = next.bytes;
            growing_count += next.kind == STEP_ALLOCATE_GROWING;
        } else if (next.kind == STEP_FREE) {
            growing_count -= growing_bytes[next.slot] > 0;
            growing_bytes[next.slot] = 0;
            uint64_t held = streams[next.stream].is_busy ? next.bytes : 0;
            live -= next.bytes;
            pending += held;
            streams[next.stream].pending_bytes += held;
        } else if (next.kind == STEP_QUEUE_WORK) {
            streams[next.stream].is_busy = true;
        } else if (next.kind == STEP_SYNC) {
            pending -= streams[next.stream].pending_bytes;
            streams[next.stream].pending_bytes = 0;
            streams[next.stream].is_busy = false;
        }
        if (live > made.peak_live_bytes)
            made.peak_live_bytes = live;
        if (live + pending > made.peak_in_use_bytes)
            made.peak_in_use_bytes = live + pending;
        if (growing_count > made.peak_growing_count)
            made.peak_growing_count = growing_count;
    }
    free(growing_bytes);
    return made;
}

script script_make(const char *name, uint64_t seed)
{
    if (strcmp(name, "pair") == 0)
        return with_peaks(make_pair());
    if (strcmp(name, "churn") == 0)
        return with_peaks(make_replacements(1000, 16 << 20, seed));
    if (strcmp(name, "many") == 0)
        return with_peaks(make_replacements(100000, 64 << 10, seed));
    return with_peaks(make_replay(name, false));
}

script script_make_on_streams(const char *name)
{
    return with_peaks(is_serving(name) ? serving_script(name) : make_replay(name, true));
}

void script_free(script *made)
{
    free(made->steps);
}
