/* Divides the run into steps, each with the least and most memory of its events. */
#include <string.h>

#include "report.h"

static void widen(step *into, uint64_t live_bytes, const uint64_t band_bytes[BAND_COUNT],
                  uint64_t reserved_bytes)
{
    if (live_bytes >= into->most_live_bytes) {
        into->most_live_bytes = live_bytes;
        memcpy(into->band_bytes, band_bytes, sizeof into->band_bytes);
    }
    into->least_live_bytes = tonn_min(into->least_live_bytes, live_bytes);
    into->most_reserved_bytes = tonn_max(into->most_reserved_bytes, reserved_bytes);
    into->least_reserved_bytes = tonn_min(into->least_reserved_bytes, reserved_bytes);
}

void find_steps(findings *found)
{
    uint64_t step_count = tonn_min(found->event_count, MAX_STEPS);
    walk events = walk_start(found);
    for (uint64_t seen = 0; walk_next(&events); seen++) {
        const trace_event *event = events.event;
        if (seen * step_count >= found->step_count * found->event_count)
            found->steps[found->step_count++] = (step){.first_line = event->line,
                                                       .least_live_bytes = UINT64_MAX,
                                                       .least_reserved_bytes = UINT64_MAX};
        step *into = &found->steps[found->step_count - 1];
        into->last_line = event->line;
        into->refusal_count +=
            (event->line == found->run->failed.line && event->kind != TRACE_FREE) ||
            (is_recorded_refusal(event->kind) && !events.sample.is_served);
        widen(into, events.live_bytes, events.band_bytes, events.sample.reserved_bytes);
    }
    walk_end(&events);
}
