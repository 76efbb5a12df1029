/* Reads a trace, written by hand or by the recorder, or a log of RMM's: see docs/traces.md. */
#ifndef TONNAGE_TOOLS_TRACE_H
#define TONNAGE_TOOLS_TRACE_H

#include "events.h"

enum {
    TRACE_VERSION = 2,
    TRACE_MAX_DEVICES = 1024, /* the most that emulation can have */
    TRACE_LAST_DEVICE_INDEX = 65535,
    /* After this many, a new stream number shares its device's latest stream, if there is one. */
    TRACE_DISTINCT_STREAMS = 1024,
    TRACE_MAX_STREAMS = TRACE_DISTINCT_STREAMS + TRACE_MAX_DEVICES,
    TRACE_MAX_PAGES = 1 << 25, /* the most that an emulated device can have */
    TRACE_MAX_ARENAS = 1 << 20,
    TRACE_MAX_ARENA_LABEL_BYTES = 255,
    TRACE_MAX_LINE_BYTES = 65536,
    TRACE_MAX_TEXT_BYTES = 1023,
    TRACE_ERROR_BYTES = 4608
};

#define TRACE_NO_LIMIT UINT64_MAX

typedef struct trace_device {
    uint32_t index;       /* in the context that was recorded */
    char *name;           /* or NULL */
    uint64_t total_bytes; /* 0 if no line describes it; the next two then mean nothing */
    uint64_t budget_bytes;
    uint64_t page_bytes;     /* 0 for slabs */
    uint64_t own_page_bytes; /* of its arenas and growing buffers, if only they have pages */
    /* These leave out what RMM refused. */
    uint64_t peak_live_bytes;  /* counting each refused request for a moment; below 2^63 */
    uint64_t peak_awake_bytes; /* the same, without what offered arenas could give up */
    uint64_t last_refused_line;
} trace_device;

typedef enum trace_arena_state {
    TRACE_AWAKE,
    TRACE_OFFERED,
    TRACE_PAUSED
} trace_arena_state;

typedef struct trace_arena {
    char *name; /* its label, or else its number */
    uint32_t number;
    uint16_t device;
    /* The rest is as of the last line that was read. */
    uint8_t state; /* a trace_arena_state */
    bool is_destroyed;
    uint64_t line; /* of its last change */
    uint64_t live_bytes;
} trace_arena;

/* An allocation that is live; or with a line of 0, a slot that is free. */
typedef struct trace_block {
    uint64_t line;
    uint64_t bytes;
    union {
        uint32_t slot;
        uint32_t next_free_slot;
    };
    uint32_t arena; /* as in an event */
    uint16_t stream;
    bool can_grow;
} trace_block;

/* Counts the lines of an RMM log that are not plain events. */
typedef struct trace_tally {
    uint64_t count;
    uint64_t first_line;
    uint64_t bytes;
} trace_tally;

/* What a file seems to be, if it is not a trace. */
typedef enum trace_other_file {
    TRACE_NO_OTHER_FILE,
    TRACE_PICKLE,
    TRACE_JSON,
    TRACE_HTML,
    TRACE_ZIP,
    TRACE_GZIP,
    TRACE_RMM_DEBUG_LOG
} trace_other_file;

/* Each block is allocated once, and freed later or never, on its own device. Streams and devices
 * are numbered in order of first mention. There is at least one device, and only a recording can
 * have no event. Its memory grows with its arenas and the most blocks that are live at once, not
 * with the events. */
typedef struct trace {
    const char *name; /* the path as given, not copied, or "standard input" */
    event_list events;
    uint64_t block_count;
    size_t slot_count;      /* the most blocks that are live at once */
    trace_block *leftovers; /* never freed; in order of allocation */
    size_t leftover_count;
    trace_device *devices;
    size_t device_count;
    trace_arena *arenas;
    size_t arena_count;
    uint16_t stream_devices[TRACE_MAX_STREAMS];
    size_t stream_count;
    bool is_recording;
    bool is_rmm_log;
    bool is_cut_short;         /* a recording with no end line, or a log with half a last row */
    trace_tally rmm_refusals;  /* its TRACE_REFUSED events, which the program survived */
    trace_tally unknown_frees; /* of pointers that are not live; passed over */
    trace_tally missing_frees; /* allocations of a live pointer, whose block is freed first */
    trace_tally other_lines;   /* passed over */
    trace_other_file other_file;
} trace;

/* Is called with the line number every so often. */
typedef void trace_progress(uint64_t line);

/* "-" is standard input, and `progress` may be NULL. On failure `out` is cleared but for its
 * `other_file`, and `error` holds "FILE:LINE: message", which may quote any bytes of the file. */
bool trace_read(const char *path, trace_progress *progress, trace *out,
                char error[TRACE_ERROR_BYTES]);
void trace_free(trace *loaded);

/* The index of the event's device in trace.devices. */
static inline size_t trace_device_of(const trace *loaded, const trace_event *event)
{
    return event->kind < TRACE_TRIM ? loaded->stream_devices[event->target] : event->target;
}

#endif
