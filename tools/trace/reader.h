/* What the parts of the trace reader share. A function that returns false has written the error. */
#ifndef TONNAGE_TOOLS_READER_H
#define TONNAGE_TOOLS_READER_H

#include <stdio.h>

#include "id_map.h"
#include "trace.h"

enum {
    MAX_FIELDS = 10
};

/* Bits for the keys of key=value fields. */
enum {
    KEY_LABEL = 1 << 0,
    KEY_BUDGET = 1 << 1,
    KEY_ALIGN = 1 << 2,
    KEY_KIND = 1 << 3,
    KEY_NAME = 1 << 4, /* a device's, given as a label */
    KEY_MAX = 1 << 5,
    KEY_ARENA = 1 << 6
};

typedef struct block_table {
    id_map ids; /* of the live blocks, to their slots */
    trace_block *slots;
    size_t capacity;
    uint32_t first_free_slot; /* if any is free */
    uint64_t highest_id;
    bool is_unordered; /* some id was not the highest so far */
} block_table;

/* Consecutive stream numbers that all map to one stream. */
typedef struct stream_range {
    uint64_t first;
    uint64_t count;
    uint16_t stream;
} stream_range;

typedef struct reader {
    FILE *file;
    char *error;
    trace_progress *progress; /* or NULL */
    trace_other_file other_file;
    trace result;
    block_table blocks;
    id_map streams;
    stream_range shared_streams; /* not in `streams`, since there may be millions */
    id_map devices;
    id_map arenas; /* from a number and a device, to an event's `arena` */
    size_t arena_capacity;
    uint64_t live_bytes[TRACE_MAX_DEVICES];
    uint64_t offered_bytes[TRACE_MAX_DEVICES];  /* among those */
    uint16_t latest_streams[TRACE_MAX_DEVICES]; /* plus one; 0 for none */
    uint64_t end_line;

    /* The current line. */
    uint64_t line_number;
    char *text; /* in `line`, after any byte order mark */
    bool has_line_end;
    bool has_comment;
    size_t field_count; /* MAX_FIELDS + 1 stands for any more */
    char *fields[MAX_FIELDS + 1];
    trace_extras extras;
    uint64_t arena_number; /* from arena=; 0 if it has none */
    char line[TRACE_MAX_LINE_BYTES + 1];
} reader;

__attribute__((format(printf, 2, 3))) void reader_explain(reader *in, const char *format, ...);
#define REFUSE(in, ...) (reader_explain(in, __VA_ARGS__), false)
#define REFUSE_MEMORY(in) REFUSE(in, "the host has no memory left for the trace")

/* Reads a line into `text`, which holds its start even if it is refused. */
bool reader_next_line(reader *in);
/* Splits it into `fields`. A blank line has none. */
void reader_split_line(reader *in);
bool reader_at_end(reader *in);
bool reader_number(reader *in, const char *field, const char *what, uint64_t *out);

/* Reads the fields from `first` on, which all hold '=' or are empty. The texts lie in the line. */
bool reader_extras(reader *in, size_t first, unsigned allowed_keys, trace_extras *out);

trace_other_file other_file_of(const char *text);

/* totals.c. The first gives an index into trace.devices, and the second a stream. */
bool reader_add_device(reader *in, uint64_t index, uint16_t *out);
uint16_t reader_add_stream(reader *in, uint16_t device);
/* These count more bytes in a device's live bytes and peaks. Refused ones count for a moment. */
bool reader_count_bytes(reader *in, size_t place, uint64_t bytes, bool is_refused);
bool reader_count_request(reader *in, const trace_event *event);
bool reader_add_event(reader *in, const trace_event *event);

/* arenas.c. A `device` is an index into trace.devices, and an `index` is as in an event. */
bool arenas_read_call(reader *in, uint64_t number, trace_event *event);
bool arenas_find(reader *in, size_t device, uint64_t number, uint32_t *out);
bool arenas_check_awake(reader *in, uint32_t index);
/* These count a block's bytes in its device, and in its arena if it has one. */
bool arenas_claim_bytes(reader *in, size_t device, uint32_t index, uint64_t bytes);
void arenas_release_bytes(reader *in, size_t device, uint32_t index, uint64_t bytes);

/* rmm.c. Whether the current line is an RMM log's header, or a row of a log with no header. */
bool rmm_log_starts(const reader *in);
/* Reads from that line to the end. */
bool rmm_log_read(reader *in);

/* blocks.c. Gives the event a slot, under a key that no live block has. */
bool blocks_add(reader *in, uint64_t key, trace_event *event);
/* False, with no error, if no live block has that key. */
bool blocks_take(reader *in, uint64_t key, trace_block *out);
/* The same for a trace's ids, each of which is allocated once. */
bool blocks_allocate(reader *in, trace_event *event);
bool blocks_free(reader *in, uint64_t id, trace_block *out);
/* Gives the event the slot of a live block. That is valid until the next block is added. */
bool blocks_find(reader *in, uint64_t id, trace_event *event, trace_block **out);
/* Call it after reading. Refuses the first line that allocates an id again, if one was missed. */
bool blocks_check_ids(reader *in);
/* Hands the blocks that are still live to the trace. */
void blocks_finish(reader *in);

#endif
