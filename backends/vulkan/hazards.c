#include "hazards.h"

#include "util/numbers.h"

#include <string.h>

static bool ends_before(const tonn_vk_range *item, VkBuffer buffer, uint64_t offset)
{
    return item->buffer == buffer ? item->end < offset
                                  : (uintptr_t)item->buffer < (uintptr_t)buffer;
}

/* The index of the first item that does not end before `offset`. Work often goes up through memory,
 * so the last two items are tried first. */
static size_t find(const tonn_vk_ranges *ranges, VkBuffer buffer, uint64_t offset)
{
    size_t low = 0, high = ranges->count;
    if (high >= 2 && ends_before(&ranges->items[high - 2], buffer, offset))
        low = high - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ends_before(&ranges->items[middle], buffer, offset))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool overlaps(const tonn_vk_ranges *ranges, const tonn_vk_range *range)
{
    size_t at = find(ranges, range->buffer, range->start + 1);
    return at < ranges->count && ranges->items[at].buffer == range->buffer &&
           ranges->items[at].start < range->end;
}

bool tonn_vk_hazards_conflict(const tonn_vk_hazards *hazards, const tonn_vk_range *range,
                              bool writes)
{
    return overlaps(&hazards->written, range) || (writes && overlaps(&hazards->read, range));
}

void tonn_vk_hazards_add(tonn_vk_hazards *hazards, const tonn_vk_range *range, bool writes)
{
    tonn_vk_ranges *ranges = writes ? &hazards->written : &hazards->read;
    tonn_vk_range merged = *range, *items = ranges->items;
    size_t first = find(ranges, range->buffer, range->start), end = first;
    for (; end < ranges->count && items[end].buffer == range->buffer &&
           items[end].start <= range->end;
         end++) {
        merged.start = tonn_min(merged.start, items[end].start);
        merged.end = tonn_max(merged.end, items[end].end);
    }
    if (end != first + 1 && end != ranges->count)
        memmove(items + first + 1, items + end, (ranges->count - end) * sizeof *items);
    items[first] = merged;
    ranges->count = ranges->count + 1 - (end - first);
}
