/* A seeded generator (SplitMix64), the same on every platform. */
#ifndef STRESS_RANDOM_H
#define STRESS_RANDOM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct rng {
    uint64_t state;
} rng;

static inline uint64_t random_bits(rng *random)
{
    uint64_t bits = random->state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31);
}

static inline size_t random_below(rng *random, size_t limit)
{
    return limit ? (size_t)(random_bits(random) % limit) : 0;
}

static inline bool random_percent(rng *random, unsigned percent)
{
    return random_below(random, 100) < percent;
}

/* From 1 to `most`, each power of two about as likely as another. */
static inline size_t random_size(rng *random, size_t most)
{
    size_t octaves = 1;
    while (most >> octaves)
        octaves++;
    return 1 + random_below(random, most >> random_below(random, octaves));
}

#endif
