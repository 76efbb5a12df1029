/* Exact products of sizes and fractions: a double cannot tell two fills of large devices apart. */
#ifndef TONN_PLACEMENT_FRACTION_H
#define TONN_PLACEMENT_FRACTION_H

#include <stdint.h>

/* From 0 to 1. */
typedef struct tonn_fraction {
    uint64_t part;
    uint64_t whole;
} tonn_fraction;

/* Rounded down. */
static inline uint64_t tonn_fraction_of(tonn_fraction share, uint64_t amount)
{
    __extension__ typedef unsigned __int128 wide;
    return (uint64_t)((wide)amount * share.part / share.whole);
}

/* What that rounding drops, times share.whole. It is below 2^64, so the products may wrap. */
static inline uint64_t tonn_fraction_rest(tonn_fraction share, uint64_t amount)
{
    return amount * share.part - tonn_fraction_of(share, amount) * share.whole;
}

#endif
