/* Chooses the moment that a report shows, and finds the blocks that were live then. */
#include <stdlib.h>

#include "report.h"

/* Counts the events too. The peak is the first event after which the most is live. */
static void find_moment(findings *found)
{
    walk events = walk_start(found);
    for (uint64_t peak_bytes = 0; walk_next(&events); found->event_count++) {
        if (!found->moment_line || events.live_bytes > peak_bytes) {
            found->moment_line = events.event->line;
            peak_bytes = events.live_bytes;
        }
    }
    walk_end(&events);
    const failed_event *failed = &found->run->failed;
    found->is_at_failure = failed->line && failed->device == found->run->device;
    if (found->is_at_failure)
        found->moment_line = failed->line;
}

/* For each slot, the line that allocated what it holds at the moment, or 0. */
static uint64_t *find_live_lines(findings *found)
{
    uint64_t *lines = or_exit(calloc(found->setup->trace.slot_count + 1, sizeof *lines));
    walk events = walk_start(found);
    while (walk_next(&events) && events.event->line <= found->moment_line) {
        if (events.event->kind <= TRACE_FREE)
            lines[events.event->slot] = events.added_bytes ? events.event->line : 0;
        found->live_bytes = events.live_bytes;
        found->reserved_bytes = events.sample.reserved_bytes;
    }
    walk_end(&events);
    return lines;
}

static live_block *find_live_blocks(findings *found)
{
    uint64_t *lines = find_live_lines(found);
    live_block *live = or_exit(calloc(found->setup->trace.slot_count + 1, sizeof *live));
    walk events = walk_start(found);
    while (walk_next(&events) && events.event->line <= found->moment_line) {
        const trace_event *event = events.event;
        uint64_t line = event->kind == TRACE_ALLOCATE ? lines[event->slot] : found->moment_line;
        if (events.added_bytes && event->line == line)
            live[found->block_count++] = (live_block){
                .line = line,
                .bytes = event->bytes,
                .label = holder_table_add(&found->all_holders, event_label(event), event->bytes),
                .region = (uintptr_t)events.sample.memory,
                .offset = events.sample.offset};
    }
    walk_end(&events);
    free(lines);
    return live;
}

findings *findings_gather(const replay_setup *setup, const run_result *run,
                          const sample_list *samples)
{
    findings *found = or_exit(calloc(1, sizeof *found));
    found->setup = setup;
    found->run = run;
    found->samples = samples;
    find_moment(found);
    if (!found->moment_line)
        return found;
    live_block *live = find_live_blocks(found);
    rank_holders(found);
    find_segments(found, live);
    free(live);
    find_steps(found);
    return found;
}

void findings_free(findings *found)
{
    holder_table_free(&found->all_holders);
    free(found->segments);
    free(found);
}

const char *limit_name(const findings *found)
{
    return found->run->stats.budget_bytes < found->run->total_bytes ? "budget" : "device memory";
}
