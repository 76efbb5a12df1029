/* Groups the live blocks by holder, and keeps the largest. */
#include <stdlib.h>

#include "../output.h"
#include "findings.h"
#include "id_map.h"

static uint32_t label_of(const findings *found, const trace_event *event)
{
    return found->stage->trace.extras[event->extras].label;
}

/* No block that was live has 2^63 bytes. */
static uint64_t key_of(const findings *found, const trace_event *event)
{
    uint32_t label = label_of(found, event);
    return label ? UINT64_C(1) << 63 | label : event->bytes;
}

uint32_t band_of(const findings *found, const trace_event *event)
{
    uint64_t key = key_of(found, event);
    uint32_t band = 0;
    while (band < BAND_OF_OTHERS && found->holders[band].key != key)
        band++;
    return band;
}

/* Of equals, the one that came first stays ahead. */
static void rank(findings *found, holder entrant)
{
    size_t place = found->holder_count;
    while (place > 0 && found->holders[place - 1].bytes < entrant.bytes)
        place--;
    for (; place < MOST_HOLDERS && entrant.block_count; place++) {
        holder displaced = found->holders[place];
        found->holders[place] = entrant;
        found->holder_count += !displaced.block_count;
        entrant = displaced;
    }
    found->others.bytes += entrant.bytes;
    found->others.block_count += entrant.block_count;
}

void find_holders(findings *found, const uint32_t *live)
{
    const trace *played = &found->stage->trace;
    holder *all = or_exit(calloc(found->block_count + 1, sizeof *all));
    uint32_t count = 0;
    id_map places = {0};
    for (size_t i = 0; i < found->block_count; i++) {
        const trace_event *event = &played->events[live[i]];
        uint64_t key = key_of(found, event);
        uint32_t *place = or_exit(id_map_place(&places, key));
        if (*place == ID_MAP_NEW) {
            *place = count++;
            all[*place] = (holder){key, trace_text(played, label_of(found, event)), 0, 0};
        }
        all[*place].bytes += event->bytes;
        all[*place].block_count++;
    }
    for (size_t i = 0; i < count; i++)
        rank(found, all[i]);
    id_map_free(&places);
    free(all);
}
