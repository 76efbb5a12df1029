#include "emu/kernel/order.h"

#include "emu/host/random.h"

static uint64_t common_factor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

tonn_emu_order tonn_emu_order_make(uint64_t count, uint64_t *random)
{
    tonn_emu_order order = {count, random ? tonn_emu_random(random) % count : count / 8 * 3 + 2, 0};
    while (common_factor(count, order.step) != 1)
        order.step++;
    order.step %= count;
    /* An odd step keeps the middle of an even count where it is. With an odd count, half a lap is
     * half a step short of a whole number of laps. */
    uint64_t before_zero = count % 2 == 0   ? count / 2
                           : order.step % 2 ? (count + order.step) / 2
                                            : order.step / 2;
    order.next = (random ? tonn_emu_random(random) : before_zero) % count;
    return order;
}
