#include "record/transcript.h"

#include <string.h>

#include "util/numbers.h"

enum {
    EIGHT_DIGITS = 100000000,
    LONGEST_EVENT_BYTES = TONN_FRAME_TEXT_BYTES + 256
};

/* A digit in each byte, the first in the lowest: halves, quarters and eighths, each all at once. */
TONN_INLINE uint64_t spread_digits(uint64_t value)
{
    uint64_t halves = value / 10000 | (value % 10000) << 32;
    uint64_t hundreds = (halves * 10486 >> 20) & 0x0000007F0000007FU;
    uint64_t quarters = hundreds | (halves - 100 * hundreds) << 16;
    uint64_t tens = (quarters * 103 >> 10) & 0x000F000F000F000FU;
    return tens | (quarters - 10 * tens) << 8;
}

/* Writes 8 bytes, of which the digits past the first `skipped` count. */
TONN_INLINE char *put_digits(char *at, uint64_t digits, unsigned skipped)
{
    uint64_t text = (digits | 0x3030303030303030U) >> 8 * skipped;
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    text = __builtin_bswap64(text);
#endif
    memcpy(at, &text, sizeof text);
    return at + 8 - skipped;
}

TONN_INLINE char *put_short_number(char *at, uint64_t value)
{
    uint64_t digits = spread_digits(value);
    *at++ = ' ';
    return put_digits(at, digits, tonn_lowest_bit(digits | (uint64_t)1 << 56) / 8);
}

static char *put_long_number(char *at, uint64_t value)
{
    uint64_t head = value / EIGHT_DIGITS;
    at = head < EIGHT_DIGITS ? put_short_number(at, head) : put_long_number(at, head);
    return put_digits(at, spread_digits(value % EIGHT_DIGITS), 0);
}

/* With a space before it. */
TONN_INLINE char *put_number(char *at, uint64_t value)
{
    return value < EIGHT_DIGITS ? put_short_number(at, value) : put_long_number(at, value);
}

TONN_INLINE char *put_numeral(char *at, const tonn_numeral *numeral)
{
    memcpy(at, numeral, sizeof *numeral);
    return at + numeral->length;
}

TONN_INLINE void set_numeral(tonn_numeral *numeral, uint64_t value)
{
    numeral->length = (uint8_t)(put_number(numeral->text, value) - numeral->text);
}

static bool extend(tonn_numerals *numerals, size_t index)
{
    size_t count = numerals->count;
    tonn_numeral *items = tonn_array_grow(numerals->items, index, &numerals->count, sizeof *items);
    if (!items)
        return false;
    memset(items + count, 0, (numerals->count - count) * sizeof *items);
    numerals->items = items;
    return true;
}

TONN_INLINE tonn_numeral *numeral_at(tonn_numerals *numerals, size_t index)
{
    return TONN_LIKELY(index < numerals->count) || extend(numerals, index) ? &numerals->items[index]
                                                                           : NULL;
}

static char *declare_stream(char *at, tonn_numeral *stream, uint64_t number, size_t device_index)
{
    set_numeral(stream, number);
    at = put_number(put_numeral(stpcpy(at, "stream"), stream), device_index);
    *at++ = '\n';
    return at;
}

/* NULL if memory ran out. */
TONN_INLINE char *put_event(char *at, tonn_transcript *transcript, tonn_names *names,
                            tonn_frame frame)
{
    unsigned kind = frame.tag % (1 << TONN_FRAME_KIND_BITS);
    if (TONN_UNLIKELY(kind == TONN_FRAME_LINE))
        return at;
    tonn_numeral *stream = numeral_at(&names->streams, frame.tag >> TONN_FRAME_STREAM_SHIFT);
    tonn_numeral *block = numeral_at(&names->blocks, frame.ref >> TONN_BLOCK_SHIFT);
    if (TONN_UNLIKELY(!stream || !block))
        return NULL;
    if (TONN_UNLIKELY(!stream->length))
        at = declare_stream(at, stream, transcript->stream_count++, names->device_index);
    if (kind == TONN_FRAME_FREE) {
        *at = 'f';
        at = put_numeral(at + 1, block);
    } else if (TONN_LIKELY(kind == TONN_FRAME_ALLOC)) {
        uint64_t id = transcript->block_count++;
        *at = 'a';
        set_numeral(block, id);
        at = put_number(put_number(at + 1, id), frame.bytes);
    } else {
        at = put_number(stpcpy(at, "refused"), frame.bytes);
    }
    return put_numeral(at, stream);
}

static char *put_text(char *at, const tonn_trace_ring *ring, uint64_t *taken)
{
    for (;; at += sizeof(tonn_frame)) {
        memcpy(at, &ring->frames[(*taken)++ % TONN_TRACE_RING_FRAMES], sizeof(tonn_frame));
        size_t length = strnlen(at, sizeof(tonn_frame));
        if (length < sizeof(tonn_frame))
            return at + length;
    }
}

bool tonn_transcribe(tonn_transcript *transcript, tonn_trace_ring *ring, tonn_names *names,
                     uint64_t put)
{
    char *at = transcript->text + transcript->length;
    const char *full = transcript->text + sizeof transcript->text - LONGEST_EVENT_BYTES;
    uint64_t taken = atomic_load(&ring->taken);
    while (taken < put && at < full) {
        tonn_frame frame = ring->frames[taken++ % TONN_TRACE_RING_FRAMES];
        if (!(at = put_event(at, transcript, names, frame)))
            return false;
        if (TONN_UNLIKELY(frame.tag & TONN_FRAME_HAS_TEXT)) {
            uint64_t after = taken;
            at = put_text(at, ring, &after);
            taken = after;
        }
        *at++ = '\n';
    }
    transcript->length = (size_t)(at - transcript->text);
    atomic_store(&ring->taken, taken);
    return true;
}
