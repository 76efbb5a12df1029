/* Follows writes and copies without a copy of the bytes, so that large buffers stay cheap. */
#include "contents.h"

#include <stdbool.h>
#include <string.h>

static unsigned char byte_at(const stroke *paint, size_t position)
{
    size_t index = position - paint->origin;
    return (unsigned char)((paint->word + index / 8 * paint->stride) >> (index % 8 * 8));
}

/* A stroke whose word is zero marks its bytes as undefined. */
static bool is_defined(const stroke *paint)
{
    return paint->word != 0;
}

void stroke_render(const stroke *paint, unsigned char *out, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        out[i] = byte_at(paint, paint->begin + i);
}

void contents_paint(contents *held, stroke paint)
{
    size_t kept = 0;
    for (size_t i = 0; i < held->count; i++)
        if (held->strokes[i].begin < paint.begin || held->strokes[i].end > paint.end)
            held->strokes[kept++] = held->strokes[i];
    if (kept == STROKE_LIMIT)
        memmove(held->strokes, held->strokes + 1, --kept * sizeof(stroke));
    held->strokes[kept] = paint;
    held->count = kept + 1;
}

void contents_copy(contents *dst, size_t dst_offset, const contents *src, size_t src_offset,
                   size_t bytes)
{
    size_t shift = dst_offset - src_offset; /* may wrap, as may an origin */
    contents_paint(dst, (stroke){.begin = dst_offset, .end = dst_offset + bytes});
    for (size_t i = 0; i < src->count; i++) {
        stroke paint = src->strokes[i];
        size_t begin = paint.begin > src_offset ? paint.begin : src_offset;
        size_t end = paint.end < src_offset + bytes ? paint.end : src_offset + bytes;
        if (begin < end)
            contents_paint(dst, (stroke){begin + shift, end + shift, paint.origin + shift,
                                         paint.word, paint.stride});
    }
}

size_t contents_compare(const contents *held, size_t offset, const unsigned char *actual,
                        size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        /* Find the newest stroke here, and how far it stays the newest. */
        size_t position = offset + done;
        size_t end = offset + bytes;
        const stroke *top = NULL;
        for (size_t i = held->count; i-- > 0 && !top;) {
            const stroke *paint = &held->strokes[i];
            if (paint->begin > position && paint->begin < end)
                end = paint->begin;
            if (paint->begin <= position && position < paint->end)
                top = paint;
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
