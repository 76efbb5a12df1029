/* Tracks writes and copies without storing the bytes, so that large buffers stay cheap. */
#include "contents.h"

#include <string.h>

static unsigned char byte_at(const write_record *record, size_t position)
{
    size_t index = position - record->origin;
    return (unsigned char)((record->word + index / 8 * record->stride) >> (index % 8 * 8));
}

static bool is_defined(const write_record *record)
{
    return record->word != 0 || record->is_zeros;
}

void write_render(const write_record *record, unsigned char *out, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        out[i] = byte_at(record, record->begin + i);
}

void contents_add(contents *held, write_record record)
{
    size_t kept = 0;
    for (size_t i = 0; i < held->count; i++)
        if (held->writes[i].begin < record.begin || held->writes[i].end > record.end)
            held->writes[kept++] = held->writes[i];
    if (kept == WRITE_RECORD_LIMIT)
        memmove(held->writes, held->writes + 1, --kept * sizeof(write_record));
    held->writes[kept] = record;
    held->count = kept + 1;
}

void contents_copy(contents *dst, size_t dst_offset, const contents *src, size_t src_offset,
                   size_t bytes)
{
    size_t shift = dst_offset - src_offset; /* may wrap, as may an origin */
    contents_add(dst, (write_record){.begin = dst_offset, .end = dst_offset + bytes});
    for (size_t i = 0; i < src->count; i++) {
        write_record record = src->writes[i];
        size_t begin = record.begin > src_offset ? record.begin : src_offset;
        size_t end = record.end < src_offset + bytes ? record.end : src_offset + bytes;
        if (begin < end)
            contents_add(dst, (write_record){begin + shift, end + shift, record.origin + shift,
                                             record.word, record.stride, record.is_zeros});
    }
}

void contents_truncate(contents *held, size_t bytes)
{
    size_t kept = 0;
    for (size_t i = 0; i < held->count; i++) {
        write_record record = held->writes[i];
        record.end = record.end < bytes ? record.end : bytes;
        if (record.begin < record.end)
            held->writes[kept++] = record;
    }
    held->count = kept;
}

size_t contents_compare(const contents *held, size_t offset, const unsigned char *actual,
                        size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        /* Find the newest write here, and how far it stays the newest. */
        size_t position = offset + done;
        size_t end = offset + bytes;
        const write_record *top = NULL;
        for (size_t i = held->count; i-- > 0 && !top;) {
            const write_record *record = &held->writes[i];
            if (record->begin > position && record->begin < end)
                end = record->begin;
            if (record->begin <= position && position < record->end)
                top = record;
        }
        if (top && top->end < end)
            end = top->end;
        for (; top && is_defined(top) && position < end; position++)
            if (actual[position - offset] != byte_at(top, position))
                return position - offset;
        done = end - offset;
    }
    return bytes;
}
