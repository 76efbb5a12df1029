/* Turns a trace ring's frames into lines. Ids and streams are numbered across a recorder's trace
 * rings. */
#ifndef TONN_RECORD_TRANSCRIPT_H
#define TONN_RECORD_TRANSCRIPT_H

#include "record/ring.h"

/* A space and a number's digits, in a size that is copied in one move. */
typedef struct tonn_numeral {
    char text[23];
    uint8_t length;
} tonn_numeral;

typedef struct tonn_numerals {
    tonn_numeral *items;
    size_t count;
} tonn_numerals;

/* Of one trace ring. Zero, with the index, is a new one. */
typedef struct tonn_names {
    size_t device_index;
    tonn_numerals blocks; /* by slot */
    tonn_numerals streams;
} tonn_names;

/* Zero is a new one. */
typedef struct tonn_transcript {
    uint64_t block_count;
    uint64_t stream_count;
    size_t length;
    char text[128 << 10];
} tonn_transcript;

/* Takes frames up to `put`, or until the text is nearly full. False if memory ran out. */
bool tonn_transcribe(tonn_transcript *transcript, tonn_trace_ring *ring, tonn_names *names,
                     uint64_t put);

#endif
