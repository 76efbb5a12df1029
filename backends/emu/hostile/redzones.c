#include "emu/hostile/redzones.h"

#include "emu/device/owners.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

enum {
    GRANULE_BYTES = TONN_EMU_GRANULE_BYTES
};

/* Views that touch or overlap, merged, with the index of the view at each end. */
typedef struct {
    uint64_t start;
    uint64_t end;
    size_t first_view;
    size_t last_view;
} view_group;

static int compare_starts(const void *first, const void *second)
{
    const view_group *a = first, *b = second;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return a->first_view < b->first_view ? -1 : 1;
}

static size_t merge_views(const tonn_view *views, size_t view_count, view_group *groups)
{
    size_t count = 0;
    for (size_t i = 0; i < view_count; i++) {
        uint64_t start = (uintptr_t)views[i].pointer;
        if (start && views[i].bytes)
            groups[count++] = (view_group){start, start + views[i].bytes, i, i};
    }
    qsort(groups, count, sizeof *groups, compare_starts);
    size_t merged = 0;
    for (size_t i = 0; i < count; i++) {
        view_group *last = merged ? &groups[merged - 1] : NULL;
        if (!last || groups[i].start > last->end) {
            groups[merged++] = groups[i];
        } else if (groups[i].end > last->end) {
            last->end = groups[i].end;
            last->last_view = groups[i].last_view;
        }
    }
    return merged;
}

/* The address that divides the gap between two groups of views. */
static uint64_t border(const view_group *lower, const view_group *upper)
{
    uint64_t middle = lower->end + (upper->start - lower->end + 1) / 2;
    return tonn_min(tonn_round_up(middle, GRANULE_BYTES), upper->start);
}

/* Makes a redzone, without what the host may be touching: its own memory, and the inside of a
 * managed buffer or of shareable pages. Returns 1, or 0 if nothing is left. */
static size_t place(tonn_driver *driver, uint64_t start, uint64_t end, size_t view, bool is_past,
                    tonn_emu_redzone *zone)
{
    tonn_emu_owned_range held = tonn_emu_owners_find(driver, (void *)(is_past ? start - 1 : end));
    bool is_shared = held.is_managed || held.is_shareable;
    if (is_shared && is_past)
        start = tonn_max(start, held.shared_end);
    else if (is_shared)
        end = tonn_min(end, held.start);
    if (!held.device || start >= end)
        return 0;
    zone->start = (unsigned char *)start;
    zone->bytes = end - start;
    zone->view = view;
    zone->is_past = is_past;
    zone->nearest_change = NULL;
    return 1;
}

tonn_emu_redzone *tonn_emu_redzones_plan(tonn_driver *driver, const tonn_view *views,
                                         size_t view_count, size_t *zone_count)
{
    *zone_count = 0;
    /* The groups of views are stored after the redzones. */
    tonn_emu_redzone *zones =
        view_count ? malloc(view_count * (2 * sizeof *zones + sizeof(view_group))) : NULL;
    if (!zones)
        return NULL;
    view_group *groups = (view_group *)(zones + 2 * view_count);
    size_t count = merge_views(views, view_count, groups);
    for (size_t i = 0; i < count; i++) {
        const view_group *each = &groups[i];
        /* The outer edges are whole granules, which no other work shares. */
        uint64_t low = tonn_round_up(each->start - TONN_EMU_REDZONE_BYTES, GRANULE_BYTES);
        uint64_t high = tonn_round_down(each->end + TONN_EMU_REDZONE_BYTES, GRANULE_BYTES);
        if (i > 0)
            low = tonn_max(low, border(each - 1, each));
        if (i + 1 < count)
            high = tonn_min(high, border(each, each + 1));
        *zone_count +=
            place(driver, low, each->start, each->first_view, false, zones + *zone_count);
        *zone_count += place(driver, each->end, high, each->last_view, true, zones + *zone_count);
    }
    return zones;
}

/* Read as a half, a float or a double, the canary is a small number, so arithmetic in place changes
 * it, as it would not change a NaN. It differs by view, so that a copy past the ends of two views
 * shows. */
static unsigned char canary(const tonn_emu_redzone *zone, size_t index)
{
    bool is_odd = ((uintptr_t)zone->start + index) % 2;
    return (unsigned char)(is_odd ? 0xBF + zone->view % 3 : 0x81 + zone->view % 61);
}

void tonn_emu_redzones_arm(const tonn_driver *driver, tonn_emu_redzone *zones, size_t count)
{
    /* Save all states first, since the two redzones around a tiny view share a granule. */
    for (size_t i = 0; i < count; i++)
        tonn_emu_sanitizer_save(&driver->sanitizer, zones[i].start, zones[i].bytes,
                                zones[i].sanitizer_state);
    for (size_t i = 0; i < count; i++) {
        tonn_emu_redzone *zone = &zones[i];
        tonn_emu_allow(&driver->sanitizer, zone->start, zone->bytes);
        memcpy(zone->saved, zone->start, zone->bytes);
        for (size_t at = 0; at < zone->bytes; at++)
            zone->start[at] = canary(zone, at);
        tonn_emu_forbid(&driver->sanitizer, zone->start, zone->bytes);
    }
}

void tonn_emu_redzone_disarm(const tonn_driver *driver, tonn_emu_redzone *zone)
{
    if (!zone->bytes)
        return;
    tonn_emu_allow(&driver->sanitizer, zone->start, zone->bytes);
    for (size_t step = 0; step < zone->bytes && !zone->nearest_change; step++) {
        size_t at = zone->is_past ? step : zone->bytes - 1 - step;
        if (zone->start[at] != canary(zone, at))
            zone->nearest_change = zone->start + at;
    }
    memcpy(zone->start, zone->saved, zone->bytes);
    tonn_emu_sanitizer_restore(&driver->sanitizer, zone->start, zone->bytes, zone->sanitizer_state);
    zone->bytes = 0;
}

bool tonn_emu_redzones_check(const tonn_emu_redzone *zones, size_t count, const tonn_view *views,
                             tonn_driver_overrun *out)
{
    /* On a tie the lowest wins: a write that spans a gap most likely ran past a view's end. */
    int64_t least_distance = INT64_MAX;
    for (const tonn_emu_redzone *zone = zones; count-- > 0; zone++) {
        if (!zone->nearest_change)
            continue;
        const tonn_view *view = &views[zone->view];
        int64_t offset = (int64_t)((uintptr_t)zone->nearest_change - (uintptr_t)view->pointer);
        int64_t distance = zone->is_past ? offset - (int64_t)view->bytes : -1 - offset;
        if (distance < least_distance) {
            least_distance = distance;
            *out = (tonn_driver_overrun){zone->view, offset};
        }
    }
    return least_distance == INT64_MAX;
}
