/* Reads an allocation trace, written by hand or by the library's recorder: see docs/traces.md. */
#ifndef TONNAGE_TOOLS_TRACE_H
#define TONNAGE_TOOLS_TRACE_H

#include <tonnage/types.h>

TONN_BEGIN_DECLS

enum {
    TRACE_VERSION = 1,
    TRACE_MOST_LINES = 50000000,
    TRACE_MOST_DEVICES = 1024,
    /* Past so many, a stream stands as its device's latest, if that has one. */
    TRACE_DISTINCT_STREAMS = 1024,
    TRACE_MOST_GIB = 4,
    TRACE_MOST_STREAMS = TRACE_DISTINCT_STREAMS + TRACE_MOST_DEVICES,
    TRACE_MOST_PAGES = 1 << 25, /* of a device, as on emulation */
    TRACE_LONGEST_LINE = 65536,
    TRACE_LONGEST_TEXT = 1023,
    TRACE_ERROR_BYTES = 4608
};

#define TRACE_NO_LIMIT UINT64_MAX

typedef enum trace_event_kind {
    /* On a stream. */
    TRACE_ALLOCATE,
    TRACE_FREE,
    TRACE_REFUSED,
    /* On a device. */
    TRACE_TRIM,
    TRACE_RESERVE,
    TRACE_LIMIT,
    TRACE_REMOVE,
    TRACE_ASIDE,
    TRACE_CHARGE,
    TRACE_REFUND
} trace_event_kind;

/* A line's key=value fields. What it does not give is zero. */
typedef struct trace_extras {
    uint32_t label; /* both for trace_text */
    uint32_t budget;
    uint32_t alignment_bytes;
    bool is_dedicated;
    bool is_managed;
} trace_extras;

/* A free has the bytes, the block and the extras of its allocation. */
typedef struct trace_event {
    uint64_t bytes;  /* never zero on a stream */
    uint32_t block;  /* of an allocation or a free: numbered in order of allocation */
    uint32_t extras; /* in trace.extras; 0 for none */
    uint32_t line;   /* in the file, from 1 */
    uint16_t target; /* its stream, or its place in trace.devices */
    uint8_t kind;    /* a trace_event_kind */
} trace_event;

typedef struct trace_device {
    uint32_t index;       /* in the context that was recorded */
    uint32_t name;        /* for trace_text */
    uint64_t total_bytes; /* 0 if no line describes it; the next two then mean nothing */
    uint64_t budget_bytes;
    uint64_t page_bytes;      /* 0 for slabs */
    uint64_t peak_live_bytes; /* had each refused request been met for a moment; below 2^63 */
    uint32_t last_refused_line;
} trace_device;

/* Each block is allocated once, and freed later or never, on its own device. Streams and devices
 * are numbered in order of first mention. There is at least one device, and only a recording can
 * have no event. */
typedef struct trace {
    const char *name; /* the path as given, not copied, or "standard input" */
    trace_event *events;
    size_t event_count;
    size_t block_count;
    trace_extras *extras;
    char **texts; /* each once */
    size_t text_count;
    trace_device *devices;
    size_t device_count;
    uint16_t stream_devices[TRACE_MOST_STREAMS];
    size_t stream_count;
    bool is_cut_short; /* a recording with no end line */
} trace;

/* "-" is standard input. On failure `out` is cleared and `error` holds "FILE:LINE: sentence",
 * which may quote any bytes of the file. */
bool trace_read(const char *path, trace *out, char error[TRACE_ERROR_BYTES]);
void trace_free(trace *loaded);

/* Any bytes but zero. Text number 0 is NULL. */
static inline const char *trace_text(const trace *loaded, uint32_t number)
{
    return number ? loaded->texts[number - 1] : NULL;
}

/* Its place in trace.devices. */
static inline size_t trace_device_of(const trace *loaded, const trace_event *event)
{
    return event->kind <= TRACE_REFUSED ? loaded->stream_devices[event->target] : event->target;
}

TONN_END_DECLS

#endif
