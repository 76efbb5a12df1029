/* What a buffer should hold: the writes made to it, oldest first. Other bytes are undefined. */
#ifndef STRESS_CONTENTS_H
#define STRESS_CONTENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Covers [begin, end) with the little-endian words word, word + stride, ..., of which the first
 * would start at `origin`. A fill has a stride of zero. */
typedef struct write_record {
    size_t begin;
    size_t end;
    size_t origin;
    uint64_t word;
    uint64_t stride;
    bool is_zeros; /* without this, a word of zero marks the bytes as undefined */
} write_record;

enum {
    WRITE_RECORD_LIMIT = 12
};

typedef struct contents {
    write_record writes[WRITE_RECORD_LIMIT];
    size_t count;
} contents;

/* Stores the written bytes in `out`, starting with the one at `begin`. */
void write_render(const write_record *record, unsigned char *out, size_t bytes);

/* When there is no room, the oldest write is forgotten and its bytes become undefined. */
void contents_add(contents *held, write_record record);
void contents_copy(contents *dst, size_t dst_offset, const contents *src, size_t src_offset,
                   size_t bytes);

/* Forgets the bytes from `bytes` on. */
void contents_truncate(contents *held, size_t bytes);

/* The index of the first wrong byte in `actual`, which was read at `offset`; else `bytes`. */
size_t contents_compare(const contents *held, size_t offset, const unsigned char *actual,
                        size_t bytes);

#endif
