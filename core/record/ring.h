/* A ring buffer of one device's events for the recorder. Hold the device's lock to put one. */
#ifndef TONN_RECORD_RING_H
#define TONN_RECORD_RING_H

#include <stdatomic.h>

#include "ranges/blocks.h"

typedef struct tonn_recorder tonn_recorder;

typedef enum tonn_frame_kind {
    TONN_FRAME_ALLOC,
    TONN_FRAME_FREE,
    TONN_FRAME_REFUSAL,
    TONN_FRAME_RESIZE,
    TONN_FRAME_RESIZE_REFUSAL,
    TONN_FRAME_LINE /* a line that consists only of its text */
} tonn_frame_kind;

enum {
    TONN_TRACE_RING_FRAMES = 1 << 16,
    TONN_FRAME_KIND_BITS = 3,
    TONN_FRAME_HAS_TEXT = 1 << TONN_FRAME_KIND_BITS,    /* the next frames hold a C string */
    TONN_FRAME_IS_VERSION_2 = TONN_FRAME_HAS_TEXT << 1, /* version 1 has no such line */
    TONN_FRAME_STREAM_SHIFT = TONN_FRAME_KIND_BITS + 2,
    TONN_FRAME_TEXT_BYTES = 4096
};

typedef struct tonn_frame {
    uint64_t bytes;
    uint64_t block_id;
    uint64_t head; /* the kind, the flags and the stream's slot */
} tonn_frame;

/* `put` and `taken` count frames since the start. Those in between wait for the recorder. */
typedef struct tonn_trace_ring {
    _Alignas(64) _Atomic uint64_t put;
    uint64_t pause_at; /* until `put` gets here there is room, and the recorder needs no waking */
    tonn_recorder *recorder;
    _Alignas(64) _Atomic uint64_t taken;
    _Alignas(64) tonn_frame frames[TONN_TRACE_RING_FRAMES];
} tonn_trace_ring;

TONN_INLINE tonn_frame tonn_frame_of(tonn_frame_kind kind, uint32_t stream_slot, uint64_t block_id,
                                     uint64_t bytes)
{
    return (tonn_frame){bytes, block_id, stream_slot << TONN_FRAME_STREAM_SHIFT | kind};
}

/* Text for the end of a frame's line. Starts as zero; what does not fit is left out. */
typedef struct tonn_trace_line {
    size_t length;
    bool is_version_2;
    char text[TONN_FRAME_TEXT_BYTES];
} tonn_trace_line;

void tonn_trace_line_add(tonn_trace_line *line, const char *format, ...) TONN_PRINTF(2, 3);
/* Adds " key=value", escaped so that it is one field. Adds nothing for a NULL or empty value. */
void tonn_trace_line_add_field(tonn_trace_line *line, const char *key, const char *value);

/* `line` may be NULL. */
void tonn_trace_ring_put(tonn_trace_ring *ring, tonn_frame frame, const tonn_trace_line *line);

#endif
