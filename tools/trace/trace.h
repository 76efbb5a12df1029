/* Reads an allocation trace: lines of "a ID BYTES STREAM" and "f ID STREAM". */
#ifndef TONNAGE_TOOLS_TRACE_H
#define TONNAGE_TOOLS_TRACE_H

#include <tonnage/types.h>

TONN_BEGIN_DECLS

enum {
    TRACE_MOST_LINES = 50000000,
    TRACE_MOST_STREAMS = 1024,
    TRACE_LONGEST_LINE = 65536,
    TRACE_ERROR_BYTES = 4608
};

typedef struct trace_event {
    uint64_t bytes;  /* of the block, in its free too; never zero */
    uint32_t block;  /* below block_count, numbered in order of allocation */
    uint32_t stream; /* below stream_count, numbered in order of first use */
    uint32_t line;   /* in the file, from 1 */
    bool is_free;
} trace_event;

/* Each block is allocated once, and freed later or never. There is at least one event. */
typedef struct trace {
    const char *name; /* the path as given, not copied, or "standard input" */
    trace_event *events;
    size_t event_count;
    size_t block_count;
    size_t stream_count;
    uint64_t peak_live_bytes; /* below 2^63 */
} trace;

/* "-" is standard input. On failure `out` is cleared and `error` holds "FILE:LINE: sentence",
 * which may quote any bytes of the file. */
bool trace_read(const char *path, trace *out, char error[TRACE_ERROR_BYTES]);
void trace_free(trace *loaded);

TONN_END_DECLS

#endif
