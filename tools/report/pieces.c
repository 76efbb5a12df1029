/* Lays the live blocks out by address, and merges those too small to see. */
#include <stdlib.h>
#include <string.h>

#include "../output.h"
#include "findings.h"
#include "id_map.h"

typedef struct placed {
    uint64_t start; /* in its region, until the regions are laid end to end */
    uint32_t region;
    uint32_t event;
} placed;

static int by_place(const void *left, const void *right)
{
    const placed *a = left, *b = right;
    if (a->region != b->region)
        return a->region < b->region ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

/* Regions go in the order of their oldest live blocks, since their addresses differ in each run. */
static placed *sort_blocks(findings *found, const uint32_t *live)
{
    placed *blocks = or_exit(calloc(found->block_count + 1, sizeof *blocks));
    id_map regions = {0};
    for (size_t i = 0; i < found->block_count; i++) {
        const event_note *note = &found->notes[live[i]];
        uint32_t *region = or_exit(id_map_place(&regions, (uintptr_t)note->memory));
        if (*region == ID_MAP_NEW)
            *region = (uint32_t)found->region_count++;
        blocks[i] = (placed){note->offset, *region, live[i]};
    }
    id_map_free(&regions);
    qsort(blocks, found->block_count, sizeof *blocks, by_place);
    return blocks;
}

static void lay_end_to_end(findings *found, placed *blocks)
{
    uint64_t region_start = 0;
    for (size_t i = 0; i < found->block_count; i++) {
        if (i > 0 && blocks[i].region != blocks[i - 1].region)
            region_start = found->map_bytes;
        blocks[i].start += region_start;
        if (blocks[i].start - found->map_bytes > found->largest_gap_bytes)
            found->largest_gap_bytes = blocks[i].start - found->map_bytes;
        found->map_bytes = blocks[i].start + found->stage->trace.events[blocks[i].event].bytes;
    }
}

void find_pieces(findings *found, const uint32_t *live)
{
    placed *blocks = sort_blocks(found, live);
    lay_end_to_end(found, blocks);
    uint64_t grain_bytes = found->map_bytes / MAP_GRAINS + 1;
    /* A piece ends more than a grain after the start of the one before it. */
    found->pieces = or_exit(calloc(2 * MAP_GRAINS + 2, sizeof *found->pieces));
    piece *last = NULL;
    uint64_t band_bytes[BAND_COUNT] = {0};
    for (size_t i = 0; i < found->block_count; i++) {
        const trace_event *event = &found->stage->trace.events[blocks[i].event];
        uint64_t end = blocks[i].start + event->bytes;
        if (!last || end - last->start > grain_bytes) {
            last = &found->pieces[found->piece_count++];
            *last = (piece){.start = blocks[i].start, .first = event};
            memset(band_bytes, 0, sizeof band_bytes);
        }
        last->bytes = end - last->start;
        last->live_bytes += event->bytes;
        last->block_count++;
        uint32_t band = band_of(found, event);
        band_bytes[band] += event->bytes;
        if (band_bytes[band] > band_bytes[last->band])
            last->band = band;
        if (i > 0 && blocks[i].region != blocks[i - 1].region) {
            last->starts_region = true;
            last->region_start = blocks[i].start - found->notes[blocks[i].event].offset;
        }
    }
    free(blocks);
}
