/* Exact multiplication of a size by a fraction. A double is not precise enough to compare how full
 * two large devices are. */
#ifndef TONN_PLACEMENT_FRACTION_H
#define TONN_PLACEMENT_FRACTION_H

#include <stdint.h>

/* A value from 0 to 1. */
typedef struct tonn_fraction {
    uint64_t part;
    uint64_t whole;
} tonn_fraction;

/* Returns amount * part / whole, rounded down. */
static inline uint64_t tonn_fraction_of(tonn_fraction share, uint64_t amount)
{
    __extension__ typedef unsigned __int128 wide;
    return (uint64_t)((wide)amount * share.part / share.whole);
}

/* Returns the remainder of that division. It is below 2^64, so it is exact even if the products
 * wrap. */
static inline uint64_t tonn_fraction_remainder(tonn_fraction share, uint64_t amount)
{
    return amount * share.part - tonn_fraction_of(share, amount) * share.whole;
}

#endif
