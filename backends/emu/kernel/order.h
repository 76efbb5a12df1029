/* The order in which groups and work-items run. It is never ascending or descending, since either
 * would hide half of all missing barriers. */
#ifndef TONN_EMU_KERNEL_ORDER_H
#define TONN_EMU_KERNEL_ORDER_H

#include <stdint.h>

/* Visits each number below `count` once, in steps that share no factor with it. */
typedef struct {
    uint64_t count;
    uint64_t step;
    uint64_t next;
} tonn_emu_order;

/* `random` is the state of a generator, or NULL for a fixed order in which 0 comes halfway. */
tonn_emu_order tonn_emu_order_make(uint64_t count, uint64_t *random);

static inline uint64_t tonn_emu_order_next(tonn_emu_order *order)
{
    uint64_t number = order->next;
    order->next += order->step;
    order->next -= order->next >= order->count ? order->count : 0;
    return number;
}

#endif
