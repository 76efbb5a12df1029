/* Chooses the moment that a report shows, and finds the blocks that were live then. */
#include "findings.h"

#include <stdlib.h>

#include "../output.h"

/* The first event after which the most is live. */
static const trace_event *find_peak(const findings *found)
{
    const trace_event *events = found->stage->trace.events, *peak = NULL;
    uint64_t live_bytes = 0, peak_bytes = 0;
    for (size_t i = 0; i < found->run->played_count; i++) {
        if (!is_on_reported_device(found, i))
            continue;
        if (events[i].kind == TRACE_FREE)
            live_bytes -= events[i].bytes;
        uint64_t bytes = live_bytes + (found->notes[i].memory ? events[i].bytes : 0);
        if (events[i].kind == TRACE_ALLOCATE)
            live_bytes = bytes;
        if (!peak || bytes > peak_bytes) {
            peak = &events[i];
            peak_bytes = bytes;
        }
    }
    return peak;
}

static uint32_t *find_live_blocks(findings *found)
{
    const trace *played = &found->stage->trace;
    size_t last = (size_t)(found->moment - played->events);
    bool *is_freed = or_exit(calloc(played->block_count + 1, sizeof *is_freed));
    for (size_t i = 0; i <= last; i++)
        if (played->events[i].kind == TRACE_FREE)
            is_freed[played->events[i].block] = true;
    uint32_t *live = or_exit(calloc(played->block_count + 1, sizeof *live));
    for (size_t i = 0; i <= last; i++) {
        const trace_event *event = &played->events[i];
        /* A recorded refusal that is now met is live for that event alone. */
        bool lasts = event->kind == TRACE_ALLOCATE ? !is_freed[event->block] : i == last;
        if (lasts && found->notes[i].memory && is_on_reported_device(found, i)) {
            live[found->block_count++] = (uint32_t)i;
            found->live_bytes += event->bytes;
        }
    }
    found->reserved_bytes = found->notes[last].reserved_bytes;
    free(is_freed);
    return live;
}

findings *findings_gather(const stage *set, const run_result *run, const event_note *notes)
{
    findings *found = or_exit(calloc(1, sizeof *found));
    found->stage = set;
    found->run = run;
    found->notes = notes;
    found->is_at_failure = run->failed && trace_device_of(&set->trace, run->failed) == run->device;
    found->moment = found->is_at_failure ? run->failed : find_peak(found);
    if (!found->moment)
        return found;
    uint32_t *live = find_live_blocks(found);
    find_holders(found, live);
    find_pieces(found, live);
    find_steps(found);
    free(live);
    return found;
}

void findings_free(findings *found)
{
    free(found->pieces);
    free(found);
}
