/* The bytes beside a kernel's views, and the canaries that stand in them while it runs. */
#ifndef TONN_EMU_ZONES_H
#define TONN_EMU_ZONES_H

#include "guard.h"
#include "sanitizer.h"

typedef struct tonn_emu_zone {
    unsigned char *start;
    size_t bytes; /* 0 once it is lowered or given up */
    size_t view;  /* the index of the one that it borders */
    bool is_past; /* that view, and not before it */
    const unsigned char *nearest_change;
    unsigned char saved[TONN_EMU_ZONE_BYTES];
    uint8_t sanitizer_state[TONN_EMU_ZONE_BYTES / TONN_EMU_GRANULE_BYTES + 1];
} tonn_emu_zone;

/* Zones that overlap no view and no other, from malloc. There are none if the host has no memory.
 */
tonn_emu_zone *tonn_emu_zones_plan(tonn_driver *driver, const tonn_view *views, size_t view_count,
                                   size_t *zone_count);

void tonn_emu_zones_raise(const tonn_driver *driver, tonn_emu_zone *zones, size_t count);
/* Notes any change to the canary, and puts back what was there. */
void tonn_emu_zone_lower(const tonn_driver *driver, tonn_emu_zone *zone);

/* False, with the change that is nearest to a view, if any lowered zone had one. */
bool tonn_emu_zones_judge(const tonn_emu_zone *zones, size_t count, const tonn_view *views,
                          tonn_driver_overrun *out);

#endif
