/* Redzones: the bytes beside a kernel's views, which hold canaries while it runs. */
#ifndef TONN_EMU_HOSTILE_REDZONES_H
#define TONN_EMU_HOSTILE_REDZONES_H

#include "emu/device/state.h"

/* This many bytes on each side of all device memory must be accessible. */
enum {
    TONN_EMU_REDZONE_BYTES = 512
};

typedef struct tonn_emu_redzone {
    unsigned char *start;
    size_t bytes; /* 0 once it is disarmed or given up */
    size_t view;  /* the index of the view beside it */
    bool is_past; /* it comes after that view, not before */
    const unsigned char *nearest_change;
    unsigned char saved[TONN_EMU_REDZONE_BYTES];
    uint8_t sanitizer_state[TONN_EMU_REDZONE_BYTES / TONN_EMU_GRANULE_BYTES + 1];
} tonn_emu_redzone;

/* Returns redzones, from malloc, that overlap neither a view nor each other. There are none if the
 * host has no memory. */
tonn_emu_redzone *tonn_emu_redzones_plan(tonn_driver *driver, const tonn_view *views,
                                         size_t view_count, size_t *zone_count);

void tonn_emu_redzones_arm(const tonn_driver *driver, tonn_emu_redzone *zones, size_t count);
/* Records any change to the canary, and restores the saved bytes. */
void tonn_emu_redzone_disarm(const tonn_driver *driver, tonn_emu_redzone *zone);

/* Returns false if a disarmed redzone was changed, and reports the change nearest to a view. */
bool tonn_emu_redzones_check(const tonn_emu_redzone *zones, size_t count, const tonn_view *views,
                             tonn_driver_overrun *out);

#endif
