/* Seeded random numbers. */
#ifndef TONN_EMU_HOST_RANDOM_H
#define TONN_EMU_HOST_RANDOM_H

#include <stdint.h>

/* SplitMix64. The state starts as the seed. */
static inline uint64_t tonn_emu_random(uint64_t *state)
{
    uint64_t bits = *state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

#endif
