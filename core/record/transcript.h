/* Turns a ring's frames into the lines of a trace. */
#ifndef TONN_RECORD_TRANSCRIPT_H
#define TONN_RECORD_TRANSCRIPT_H

#include "record/ring.h"

/* Maps a slot to its id in the trace, plus 1; 0 if the slot has no id yet. */
typedef struct tonn_trace_ids {
    uint64_t *items;
    size_t count;
} tonn_trace_ids;

typedef struct tonn_trace_pool {
    uint32_t tag;
    tonn_trace_ids blocks;
    struct tonn_trace_pool *next;
} tonn_trace_pool;

/* What the trace calls one device's blocks and streams. Starts as zero, but for the index. */
typedef struct tonn_trace_device {
    size_t index;
    tonn_trace_pool *pools;
    tonn_trace_ids streams;
} tonn_trace_device;

/* Starts as zero. All devices share it, so that ids are unique in the trace. */
typedef struct tonn_transcript {
    uint64_t block_count;
    uint64_t stream_count;
    bool is_version_2; /* a line has said so */
    size_t length;
    char text[128 << 10];
} tonn_transcript;

/* Replaces the text with that of the ring's frames before `put`, or of as many as fit, and
 * removes those from the ring. False if memory ran out. */
bool tonn_transcribe(tonn_transcript *transcript, tonn_trace_ring *ring, tonn_trace_device *device,
                     uint64_t put);

void tonn_trace_device_destroy(tonn_trace_device *device);

#endif
