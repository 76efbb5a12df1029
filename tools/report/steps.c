/* Follows the device's memory through the run, in steps that keep their events' extremes. */
#include <string.h>

#include "findings.h"

static void widen(step *into, uint64_t live_bytes, const uint64_t band_bytes[BAND_COUNT],
                  uint64_t reserved_bytes)
{
    if (live_bytes >= into->most_live_bytes) {
        into->most_live_bytes = live_bytes;
        memcpy(into->band_bytes, band_bytes, sizeof into->band_bytes);
    }
    if (live_bytes < into->least_live_bytes)
        into->least_live_bytes = live_bytes;
    if (reserved_bytes > into->most_reserved_bytes)
        into->most_reserved_bytes = reserved_bytes;
    if (reserved_bytes < into->least_reserved_bytes)
        into->least_reserved_bytes = reserved_bytes;
}

void find_steps(findings *found)
{
    const run_result *run = found->run;
    for (size_t i = 0; i < run->played_count; i++)
        found->event_count += is_on_reported_device(found, i);
    uint64_t step_count = found->event_count < MOST_STEPS ? found->event_count : MOST_STEPS;
    uint64_t live_bytes = 0, band_bytes[BAND_COUNT] = {0};
    for (size_t i = 0, seen = 0; seen < found->event_count; i++) {
        if (!is_on_reported_device(found, i))
            continue;
        const trace_event *event = &found->stage->trace.events[i];
        const event_note *note = &found->notes[i];
        size_t place = (size_t)(seen++ * step_count / found->event_count);
        if (place == found->step_count)
            found->steps[found->step_count++] = (step){.first_line = event->line,
                                                       .least_live_bytes = UINT64_MAX,
                                                       .least_reserved_bytes = UINT64_MAX};
        step *into = &found->steps[place];
        into->last_line = event->line;
        into->refusal_count +=
            event == run->failed || (event->kind == TRACE_REFUSED && !note->memory);
        uint64_t *of_band = &band_bytes[band_of(found, event)];
        uint64_t added = note->memory ? event->bytes : 0;
        uint64_t freed = event->kind == TRACE_FREE ? event->bytes : 0;
        live_bytes += added - freed;
        *of_band += added - freed;
        widen(into, live_bytes, band_bytes, note->reserved_bytes);
        if (event->kind == TRACE_REFUSED) {
            live_bytes -= added;
            *of_band -= added;
        }
    }
}
