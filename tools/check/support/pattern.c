/* Writes and verifies patterns, on the host and in buffers. */
#include "support/pattern.h"

#include <string.h>

#include "support/fixture.h"

#define STRIPE_BYTES (256 * KIB)
#define MOST_STRIPES 128

static unsigned char stripe[STRIPE_BYTES];

static uint64_t word_at(size_t offset, unsigned seed)
{
    uint64_t word = (offset + ((uint64_t)seed << 40) + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return word ^ word >> 32;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static void store_from(unsigned char *memory, size_t origin, size_t bytes, unsigned seed)
{
    for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
        uint64_t word = word_at(origin + at, seed);
        if (bytes - at >= sizeof word)
            memcpy(memory + at, &word, sizeof word);
        else
            memcpy(memory + at, &word, bytes - at);
    }
}

static void check_from(const unsigned char *memory, size_t origin, size_t bytes, unsigned seed)
{
    static unsigned char expected[STRIPE_BYTES];
    for (size_t at = 0; at < bytes; at += STRIPE_BYTES) {
        size_t length = smaller(STRIPE_BYTES, bytes - at);
        store_from(expected, origin + at, length, seed);
        if (memcmp(memory + at, expected, length) == 0)
            continue;
        size_t i = 0;
        while (memory[at + i] == expected[i])
            i++;
        FAIL("byte %zu of pattern %u is 0x%02x, not 0x%02x", origin + at + i, seed, memory[at + i],
             expected[i]);
    }
}

void pattern_store(void *memory, size_t bytes, unsigned seed)
{
    store_from(memory, 0, bytes, seed);
}

unsigned char *new_pattern(size_t bytes, unsigned seed)
{
    unsigned char *memory = case_memory(bytes);
    pattern_store(memory, bytes, seed);
    return memory;
}

unsigned char *new_pinned_pattern(tonn_stream *stream, size_t bytes, unsigned seed)
{
    unsigned char *memory = new_pinned(stream, bytes);
    pattern_store(memory, bytes, seed);
    return memory;
}

void check_pattern(const void *memory, size_t bytes, unsigned seed)
{
    check_from(memory, 0, bytes, seed);
}

static size_t next_stripe(size_t offset, size_t bytes)
{
    size_t last = (bytes - 1) / STRIPE_BYTES;
    size_t step = last / MOST_STRIPES + 1;
    size_t index = offset / STRIPE_BYTES;
    return index == last ? bytes : smaller(index + step, last) * STRIPE_BYTES;
}

void paint(tonn_stream *stream, tonn_buffer buffer, size_t bytes, unsigned seed)
{
    for (size_t at = 0; at < bytes; at = next_stripe(at, bytes)) {
        size_t length = smaller(STRIPE_BYTES, bytes - at);
        store_from(stripe, at, length, seed);
        CHECK_OK(tonn_write(stream, buffer, at, stripe, length));
    }
    CHECK_OK(tonn_stream_sync(stream));
}

void check_painted(tonn_stream *stream, tonn_buffer buffer, size_t bytes, unsigned seed)
{
    for (size_t at = 0; at < bytes; at = next_stripe(at, bytes)) {
        size_t length = smaller(STRIPE_BYTES, bytes - at);
        memset(stripe, 0, length);
        CHECK_OK(tonn_read(stream, stripe, buffer, at, length));
        check_from(stripe, at, length, seed);
    }
}

tonn_buffer new_painted_buffer(tonn_stream *stream, size_t bytes, unsigned seed)
{
    tonn_buffer buffer = new_buffer(stream, bytes);
    paint(stream, buffer, bytes, seed);
    return buffer;
}

unsigned char *read_back(tonn_stream *stream, tonn_buffer buffer, size_t bytes)
{
    unsigned char *memory = case_memory(bytes);
    CHECK_OK(tonn_read(stream, memory, buffer, 0, bytes));
    return memory;
}

void check_usable(tonn_stream *stream)
{
    tonn_buffer buffer = new_painted_buffer(stream, 1000, 99);
    check_painted(stream, buffer, 1000, 99);
    CHECK_OK(tonn_free(stream, buffer));
}
