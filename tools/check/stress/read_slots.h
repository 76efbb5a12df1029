/* Pinned memory for reads that are verified in a host function. A GPU's driver blocks on a read
 * into pageable memory, which would leave no work queued for a free to overtake. */
#ifndef STRESS_READ_SLOTS_H
#define STRESS_READ_SLOTS_H

#include <stdatomic.h>

#include "model.h"

enum {
    SLOT_COUNT = 32,
    SLOT_BYTES = 16 << 10
};

typedef struct read_slot {
    unsigned char *bytes;
    atomic_bool is_taken; /* set by the owning thread, and cleared by the host function */
} read_slot;

/* One thread's slots on one device. It has none unless that is a GPU. */
typedef struct read_slots {
    read_slot slots[SLOT_COUNT];
} read_slots;

void read_slots_open(read_slots *own, model *device);

/* NULL if none is free. */
read_slot *read_slots_take(read_slots *own);

/* Waits until every slot is free. */
void read_slots_close(read_slots *own, model *device);

#endif
