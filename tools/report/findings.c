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

static void find_paused_arenas(findings *found, const walk *moment)
{
    const trace *played = &found->setup->trace;
    for (size_t i = 1; i <= played->arena_count; i++) {
        uint64_t bytes = moment->arenas[i].is_paused ? walked_arena_bytes(&moment->arenas[i]) : 0;
        if (bytes && found->paused_count < MAX_HOLDERS)
            found->paused[found->paused_count] = (paused_arena){played->arenas[i - 1].name, bytes};
        found->paused_count += bytes > 0;
        found->paused_bytes += bytes;
    }
}

static int by_line(const void *left, const void *right)
{
    const live_block *a = left, *b = right;
    return (a->line > b->line) - (a->line < b->line);
}

/* An RMM log's line can give two events: the free that the log lacks, and then an allocation. */
static bool is_implied_free(const walk *state)
{
    return state->event->kind == TRACE_FREE && state->found->setup->trace.is_rmm_log;
}

/* In order of allocation. */
static live_block *find_live_blocks(findings *found)
{
    walk moment = walk_start(found);
    while (walk_next(&moment) &&
           (moment.event->line < found->moment_line || is_implied_free(&moment)))
        continue;
    found->live_bytes = moment.live_bytes;
    found->reserved_bytes = moment.sample.reserved_bytes;
    find_paused_arenas(found, &moment);
    size_t slot_count = found->setup->trace.slot_count + 1;
    live_block *live = or_exit(calloc(slot_count, sizeof *live));
    for (const walked_block *block = moment.blocks; block < moment.blocks + slot_count; block++)
        if (block->bytes && !moment.arenas[block->arena].is_paused)
            live[found->block_count++] = (live_block){.line = block->line,
                                                      .bytes = block->bytes,
                                                      .region = (uintptr_t)block->memory,
                                                      .offset = block->offset};
    walk_end(&moment);
    qsort(live, found->block_count, sizeof *live, by_line);
    return live;
}

/* A walk keeps no labels, so they are read again from the events that allocate. */
static void find_holders(findings *found, live_block *live)
{
    const live_block *end = live + found->block_count;
    walk events = walk_start(found);
    while (live < end && walk_next(&events)) {
        if (events.event->line != live->line || events.event->kind == TRACE_FREE)
            continue;
        holder_key key = holder_key_of(&found->setup->trace, events.event);
        live->holder = holder_table_add(&found->all_holders, key, live->bytes);
        live++;
    }
    walk_end(&events);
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
    find_holders(found, live);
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
