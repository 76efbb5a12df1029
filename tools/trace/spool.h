/* A sequence of records, of any length, in constant memory. It is written once and read any number
 * of times. Its last chunk is in memory, and the others are in a temporary file with no name. */
#ifndef TONNAGE_TOOLS_SPOOL_H
#define TONNAGE_TOOLS_SPOOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SPOOL_CHUNK_WORDS = 1 << 17
};

/* A record never spans two chunks. */
typedef struct spool_chunk {
    size_t word_count;
    uint64_t words[SPOOL_CHUNK_WORDS];
} spool_chunk;

/* All zeros is an empty spool. */
typedef struct spool {
    spool_chunk *last;
    uint64_t stored_count; /* chunks in the file */
    const char *folder;    /* of the file; NULL until there is one */
    int file;
    char error[320];
} spool;

/* Room for a record. On failure NULL, and `error` says why. */
uint64_t *spool_append(spool *records, size_t word_count);
void spool_free(spool *records);

/* Starts as {records}. Nothing may be appended while it is in use. */
typedef struct spool_cursor {
    const spool *records;
    const uint64_t *at; /* the caller moves it past each record */
    const uint64_t *end;
    uint64_t next_chunk;
    spool_chunk *loaded;
    const char *error; /* NULL, unless it stopped before the end */
} spool_cursor;

bool spool_load_chunk(spool_cursor *cursor);
void spool_cursor_close(spool_cursor *cursor);

/* Whether a record starts at `at`. This may overwrite the previous record. */
static inline bool spool_has_record(spool_cursor *cursor)
{
    return cursor->at != cursor->end || spool_load_chunk(cursor);
}

#endif
