/* A trace's events, checked and packed into a spool, so that each replay need not parse them. */
#ifndef TONNAGE_TOOLS_EVENTS_H
#define TONNAGE_TOOLS_EVENTS_H

#include "spool.h"

typedef enum trace_event_kind {
    /* On a stream. */
    TRACE_ALLOCATE,
    TRACE_FREE,
    TRACE_REFUSED,
    TRACE_RESIZE,
    TRACE_REFUSED_RESIZE,
    /* On a device. */
    TRACE_TRIM,
    TRACE_RELEASE, /* the recorded pool gave memory back unasked */
    TRACE_RESERVE,
    TRACE_LIMIT,
    TRACE_REMOVE,
    TRACE_ASIDE,
    TRACE_CHARGE,
    TRACE_REFUND,
    /* On an arena of a device. */
    TRACE_CREATE_ARENA,
    TRACE_DESTROY_ARENA,
    TRACE_PAUSE, /* of any kind */
    TRACE_OFFER,
    TRACE_RESUME,
    TRACE_REFUSED_RESUME
} trace_event_kind;

/* A line's key=value fields. What it does not give is zero, and no text is empty. */
typedef struct trace_extras {
    const char *label;
    const char *budget;
    uint64_t max_bytes;
    uint32_t alignment_bytes;
    bool is_dedicated;
    bool is_managed;
    bool is_shareable;
} trace_extras;

typedef struct trace_event {
    uint64_t line; /* in the file, from 1 */
    uint64_t id;   /* of an allocation, as in the file */
    /* A block's size from now on, which is zero only for a free or if it can grow. For a call on an
     * arena, what is live in that. */
    uint64_t bytes;
    /* Of an event on a block. No two live blocks share one, and a free makes it available. */
    uint32_t slot;
    uint32_t arena;  /* that it allocates in or calls: its index in trace.arenas plus 1; or 0 */
    uint16_t target; /* its stream, or its index in trace.devices */
    uint8_t kind;    /* a trace_event_kind */
    const trace_extras *extras; /* may be NULL if the line has none */
} trace_event;

/* All zeros is an empty list. */
typedef struct event_list {
    spool records;
    uint64_t count;
    uint64_t last_line;
    uint64_t next_id;
} event_list;

/* Line numbers must not decrease. On failure, records.error says why. */
bool event_list_add(event_list *list, const trace_event *event);

/* The caller closes `records`, whose `error` tells a failure from the end. */
typedef struct event_cursor {
    spool_cursor records;
    trace_event event; /* valid, with its texts, until the next call */
    trace_extras extras;
    uint64_t next_id;
} event_cursor;

static inline event_cursor event_cursor_open(const event_list *list)
{
    return (event_cursor){.records = {.records = &list->records}};
}

/* A record is this word, the bytes unless it is a free, and then what its flags announce. */
typedef union event_head {
    struct {
        unsigned kind : 5;
        unsigned has_id : 1;     /* else the id follows the last one */
        unsigned has_line : 1;   /* else it is `line_step` past the last one */
        unsigned has_extras : 1; /* a word, the numbers that it announces, then the texts */
        unsigned line_step : 8;
        unsigned target : 16;
        uint32_t slot;
    };
    uint64_t word;
} event_head;

/* Returns the end of the record. */
const uint64_t *event_unpack_rest(event_cursor *cursor, event_head head, const uint64_t *at);

/* NULL at the end. Inline, since a replay spends only tens of nanoseconds on an event. */
static inline const trace_event *event_next(event_cursor *cursor)
{
    if (!spool_has_record(&cursor->records))
        return NULL;
    const uint64_t *at = cursor->records.at;
    event_head head = {.word = *at++};
    trace_event *event = &cursor->event;
    event->line += head.line_step;
    event->id = cursor->next_id;
    event->bytes = head.kind == TRACE_FREE ? 0 : *at++;
    event->slot = head.slot;
    event->target = head.target;
    event->kind = head.kind;
    event->arena = 0;
    event->extras = NULL;
    if (head.has_id || head.has_line || head.has_extras)
        at = event_unpack_rest(cursor, head, at);
    cursor->next_id = event->id + (head.kind == TRACE_ALLOCATE);
    cursor->records.at = at;
    return event;
}

/* Whether the recorded program was refused there. */
static inline bool is_recorded_refusal(unsigned kind)
{
    return kind == TRACE_REFUSED || kind == TRACE_REFUSED_RESIZE || kind == TRACE_REFUSED_RESUME;
}

static inline const char *event_label(const trace_event *event)
{
    return event->extras ? event->extras->label : NULL;
}

#endif
