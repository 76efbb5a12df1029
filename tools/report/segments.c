/* Lays the live blocks out by address, and merges those too small to see. */
#include <stdlib.h>
#include <string.h>

#include "report.h"

static int by_address(const void *left, const void *right)
{
    const live_block *a = left, *b = right;
    if (a->region != b->region)
        return a->region < b->region ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* Regions go in the order of their oldest live blocks, since their addresses differ in each run. */
static void sort_blocks(findings *found, live_block *blocks)
{
    id_map regions = {0};
    for (size_t i = 0; i < found->block_count; i++) {
        uint32_t *region = or_exit(id_map_place(&regions, blocks[i].region));
        if (*region == ID_MAP_NEW)
            *region = (uint32_t)found->region_count++;
        blocks[i].region = *region;
    }
    id_map_free(&regions);
    qsort(blocks, found->block_count, sizeof *blocks, by_address);
}

/* A pool keeps small and large blocks far apart in its address range. A gap larger than all the
 * reserved memory says nothing about what fits, so it is left out. */
static void lay_end_to_end(findings *found, live_block *blocks)
{
    uint64_t region_start = 0;
    for (size_t i = 0; i < found->block_count; i++) {
        if (i > 0 && blocks[i].region != blocks[i - 1].region)
            region_start = found->map_bytes;
        if (region_start + blocks[i].offset - found->map_bytes > found->reserved_bytes)
            region_start = found->map_bytes - blocks[i].offset;
        blocks[i].start = region_start + blocks[i].offset;
        found->largest_gap_bytes =
            tonn_max(found->largest_gap_bytes, blocks[i].start - found->map_bytes);
        found->map_bytes = blocks[i].start + blocks[i].bytes;
    }
}

void find_segments(findings *found, live_block *live)
{
    sort_blocks(found, live);
    lay_end_to_end(found, live);
    uint64_t merge_bytes = found->map_bytes / MAP_RESOLUTION + 1;
    /* A segment ends more than merge_bytes after the start of the one before it. */
    found->segments = or_exit(calloc(2 * MAP_RESOLUTION + 2, sizeof *found->segments));
    segment *last = NULL;
    uint64_t band_bytes[BAND_COUNT] = {0};
    for (size_t i = 0; i < found->block_count; i++) {
        const live_block *block = &live[i];
        const holder_key key = found->all_holders.items[block->holder].key;
        uint64_t end = block->start + block->bytes;
        if (!last || end - last->start > merge_bytes) {
            last = &found->segments[found->segment_count++];
            *last = (segment){.start = block->start, .line = block->line, .label = key.label};
            memset(band_bytes, 0, sizeof band_bytes);
        }
        last->bytes = end - last->start;
        last->live_bytes += block->bytes;
        last->block_count++;
        uint32_t band = band_of(found, key);
        band_bytes[band] += block->bytes;
        if (band_bytes[band] > band_bytes[last->band])
            last->band = band;
        if (i > 0 && block->region != live[i - 1].region) {
            last->starts_region = true;
            last->region_start = live[i - 1].start + live[i - 1].bytes;
        }
    }
}
