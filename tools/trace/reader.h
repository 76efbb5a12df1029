/* What the parts of the trace reader share. A function that returns false has written the error. */
#ifndef TONNAGE_TOOLS_READER_H
#define TONNAGE_TOOLS_READER_H

#include <stdio.h>

#include "id_map.h"
#include "trace.h"

enum {
    MOST_FIELDS = 8
};

/* Bits for the keys of key=value fields. */
enum {
    KEY_LABEL = 1 << 0,
    KEY_BUDGET = 1 << 1,
    KEY_ALIGN = 1 << 2,
    KEY_KIND = 1 << 3,
    KEY_NAME = 1 << 4 /* a device's, given as a label */
};

typedef struct reader {
    FILE *file;
    char *error;
    trace result;
    size_t event_capacity;
    size_t extras_count;
    size_t extras_capacity;
    size_t text_capacity;
    id_map latest_events; /* of each id */
    id_map streams;
    id_map devices;
    id_map texts; /* by hash; one that collides takes the next number that is free */
    uint64_t live_bytes[TRACE_MOST_DEVICES];
    uint16_t latest_streams[TRACE_MOST_DEVICES]; /* plus one; 0 for none */
    bool is_recording;
    uint32_t end_line;
    uint64_t text_bytes; /* of the lines so far */

    /* The line in hand. */
    uint32_t line_number;
    bool has_line_end;
    bool has_comment;
    size_t field_count; /* MOST_FIELDS + 1 stands for any more */
    char *fields[MOST_FIELDS + 1];
    char line[TRACE_LONGEST_LINE + 1];
} reader;

__attribute__((format(printf, 2, 3))) void reader_explain(reader *in, const char *format, ...);
#define REFUSE(in, ...) (reader_explain(in, __VA_ARGS__), false)
#define REFUSE_MEMORY(in) REFUSE(in, "the host has no memory left for the trace")

/* The array, moved if need be, with room for an item after `count`. NULL leaves it as it was. */
void *reader_make_room(void *items, size_t count, size_t *capacity, size_t item_bytes);

/* Reads a line into `fields`. A blank one has none. */
bool reader_next_line(reader *in);
bool reader_at_end(reader *in);
bool reader_number(reader *in, const char *field, const char *what, uint64_t *out);

/* Reads the fields from `first` on, which all hold '=' or are empty. */
bool reader_extras(reader *in, size_t first, unsigned allowed_keys, trace_extras *out);

#endif
