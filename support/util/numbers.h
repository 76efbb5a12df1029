/* Arithmetic on sizes, and arrays that grow. */
#ifndef TONN_UTIL_NUMBERS_H
#define TONN_UTIL_NUMBERS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define TONN_KIB ((uint64_t)1 << 10)
#define TONN_MIB ((uint64_t)1 << 20)
#define TONN_GIB ((uint64_t)1 << 30)

static inline uint64_t tonn_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t tonn_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* `a - b`, or 0 if `b` is larger. */
static inline uint64_t tonn_sub_or_zero(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static inline bool tonn_is_power_of_two(uint64_t value)
{
    return value && !(value & (value - 1));
}

/* `unit` is a power of two. */
static inline uint64_t tonn_round_down(uint64_t value, uint64_t unit)
{
    return value & ~(unit - 1);
}

static inline uint64_t tonn_round_up(uint64_t value, uint64_t unit)
{
    return tonn_round_down(value + unit - 1, unit);
}

/* Fibonacci hashing: a number below 2 to the power of 64 less `shift`, which is from 1 to 63. */
static inline uint64_t tonn_hash_bits(uint64_t key, unsigned shift)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> shift;
}

/* Returns the array, reallocated if it has no room at index `count`. If memory runs out it returns
 * NULL and leaves the array unchanged. */
static inline void *tonn_array_grow(void *items, size_t count, size_t *capacity, size_t item_bytes)
{
    if (count < *capacity)
        return items;
    size_t larger = count < 4 ? 4 : 2 * count;
    void *moved = realloc(items, larger * item_bytes);
    if (moved)
        *capacity = larger;
    return moved;
}

#endif
