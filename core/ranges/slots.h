/* A side table with a pointer for each slot of a table of blocks. */
#ifndef TONN_RANGES_SLOTS_H
#define TONN_RANGES_SLOTS_H

#include <string.h>

#include "ranges/blocks.h"
#include "util/numbers.h"

/* When zeroed, every pointer is NULL. */
typedef struct tonn_slots {
    void **items;
    size_t count;
} tonn_slots;

static inline void *tonn_slots_get(const tonn_slots *slots, tonn_ref ref)
{
    size_t slot = ref >> TONN_BLOCK_SHIFT;
    return slot < slots->count ? slots->items[slot] : NULL;
}

/* False if memory ran out, which it cannot for a slot that has been set. */
static inline bool tonn_slots_set(tonn_slots *slots, tonn_ref ref, const void *value)
{
    size_t slot = ref >> TONN_BLOCK_SHIFT, count = slots->count;
    if (TONN_UNLIKELY(slot >= count)) {
        void **items = tonn_array_grow(slots->items, slot, &slots->count, sizeof *items);
        if (!items)
            return false;
        memset(items + count, 0, (slots->count - count) * sizeof *items);
        slots->items = items;
    }
    slots->items[slot] = (void *)value;
    return true;
}

#endif
