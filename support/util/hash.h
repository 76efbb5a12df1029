/* Tells whether memory has changed. It is fast, and no defence against an adversary. */
#ifndef TONN_UTIL_HASH_H
#define TONN_UTIL_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Each step can be undone, so a change to one word always shows. */
static inline uint64_t tonn_hash_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 32;
}

/* Continues from `hash`. */
static inline uint64_t tonn_hash_bytes(uint64_t hash, const void *start, size_t bytes)
{
    const unsigned char *at = start;
    for (uint64_t word; bytes >= sizeof word; at += sizeof word, bytes -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = tonn_hash_word(hash, word);
    }
    while (bytes--)
        hash = tonn_hash_word(hash, *at++);
    return hash;
}

#endif
