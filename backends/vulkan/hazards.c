#include "hazards.h"

#include "util/numbers.h"

#include <string.h>

/* It has no branch, since the outcome in a search cannot be predicted. */
static bool ends_before(const tonn_vk_range *item, VkBuffer buffer, uint64_t offset)
{
    uintptr_t here = (uintptr_t)item->buffer, there = (uintptr_t)buffer;
    return (here < there) | ((here == there) & (item->end < offset));
}

/* The index of the first item that does not end before `offset`. Work often goes up through memory,
 * so the end is tried first. */
static size_t find(const tonn_vk_ranges *ranges, VkBuffer buffer, uint64_t offset)
{
    size_t count = ranges->count, low = 0;
    if (!count || ends_before(&ranges->items[count - 1], buffer, offset))
        return count;
    for (size_t half; (half = count / 2); count -= half)
        low += half * ends_before(&ranges->items[low + half - 1], buffer, offset);
    return low;
}

/* `first` is the first item that does not end before the range starts. */
static bool overlaps(const tonn_vk_ranges *ranges, size_t first, const tonn_vk_range *range)
{
    const tonn_vk_range *item = ranges->items + first, *end = ranges->items + ranges->count;
    if (item < end && item->buffer == range->buffer && item->end == range->start)
        item++;
    return item < end && item->buffer == range->buffer && item->start < range->end;
}

static bool contains_part(const tonn_vk_ranges *ranges, const tonn_vk_range *range)
{
    return overlaps(ranges, find(ranges, range->buffer, range->start), range);
}

static void insert(tonn_vk_ranges *ranges, size_t first, const tonn_vk_range *range)
{
    tonn_vk_range merged = *range, *items = ranges->items;
    size_t end = first;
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

bool tonn_vk_hazards_conflict(const tonn_vk_hazards *hazards, const tonn_vk_range *range,
                              bool writes)
{
    return contains_part(&hazards->written, range) ||
           (writes && contains_part(&hazards->read, range));
}

void tonn_vk_hazards_add(tonn_vk_hazards *hazards, const tonn_vk_range *range, bool writes)
{
    tonn_vk_ranges *ranges = writes ? &hazards->written : &hazards->read;
    insert(ranges, find(ranges, range->buffer, range->start), range);
}

bool tonn_vk_hazards_try_write(tonn_vk_hazards *hazards, const tonn_vk_range *range)
{
    size_t first = find(&hazards->written, range->buffer, range->start);
    if (overlaps(&hazards->written, first, range) || contains_part(&hazards->read, range))
        return false;
    insert(&hazards->written, first, range);
    return true;
}
