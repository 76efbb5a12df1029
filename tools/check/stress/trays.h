/* Pinned memory for reads that are judged in a host function. A GPU's driver blocks on a read into
 * pageable memory, which would leave no work queued for a free to overtake. */
#ifndef STRESS_TRAYS_H
#define STRESS_TRAYS_H

#include <stdatomic.h>

#include "model.h"

enum {
    TRAY_COUNT = 32,
    TRAY_BYTES = 16 << 10
};

typedef struct tray {
    unsigned char *bytes;
    atomic_bool is_taken; /* set by the rack's owner, and cleared by the host function */
} tray;

/* One thread's trays on one device. It has none unless that is a GPU. */
typedef struct rack {
    tray trays[TRAY_COUNT];
} rack;

void rack_open(rack *own, model *device);

/* NULL if none is free. */
tray *rack_take(rack *own);

/* Waits until every tray is back. */
void rack_close(rack *own, model *device);

#endif
