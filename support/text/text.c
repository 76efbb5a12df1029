/* Text helpers that ignore the locale. */
#include "text/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/compiler.h"

enum {
    LONGEST_WORD = 64
};

tonn_size_text tonn_format_size(uint64_t bytes)
{
    static const char units[][4] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    tonn_size_text out;
    if (bytes < 1024) {
        snprintf(out.text, sizeof out.text, "%u byte%s", (unsigned)bytes, bytes == 1 ? "" : "s");
        return out;
    }
    size_t unit = tonn_highest_bit(bytes) / 10 - 1;
    uint64_t in_1024ths = bytes >> (10 * unit);
    unsigned hundredths = (unsigned)((in_1024ths * 100 + 512) / 1024);
    if (hundredths == 102400) {
        hundredths = 100;
        unit++;
    }
    unsigned whole = hundredths / 100;
    unsigned part = hundredths % 100;
    if (part == 0)
        snprintf(out.text, sizeof out.text, "%u %s", whole, units[unit]);
    else if (part % 10 == 0)
        snprintf(out.text, sizeof out.text, "%u.%u %s", whole, part / 10, units[unit]);
    else
        snprintf(out.text, sizeof out.text, "%u.%02u %s", whole, part, units[unit]);
    return out;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Edits that turn `a` into `b`; swapping two neighbours is one. Neither passes LONGEST_WORD. */
static size_t edit_distance(tonn_span a, tonn_span b)
{
    size_t rows[3][LONGEST_WORD + 1] = {{0}};
    for (size_t j = 0; j <= b.length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a.length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        char letter = tonn_lower(a.at[i - 1]);
        row[0] = i;
        for (size_t j = 1; j <= b.length; j++) {
            char other = tonn_lower(b.at[j - 1]);
            row[j] = smaller(smaller(above[j], row[j - 1]) + 1, above[j - 1] + (letter != other));
            if (i > 1 && j > 1 && letter == tonn_lower(b.at[j - 2]) &&
                other == tonn_lower(a.at[i - 2]))
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.length % 3][b.length];
}

const char *tonn_nearest_word(const char *word, const char *const *candidates, size_t count)
{
    tonn_span typed = tonn_span_of(word);
    if (typed.length > LONGEST_WORD)
        return NULL;
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        tonn_span candidate = tonn_span_of(candidates[i]);
        if (candidate.length > LONGEST_WORD)
            continue;
        size_t distance = edit_distance(typed, candidate);
        if (distance < least && distance <= (candidate.length + 1) / 3) {
            least = distance;
            nearest = candidates[i];
        }
    }
    return nearest;
}

char *tonn_text_copy(const char *text)
{
    size_t bytes = strlen(text) + 1;
    char *copy = malloc(bytes);
    return copy ? memcpy(copy, text, bytes) : NULL;
}

tonn_span tonn_span_of(const char *text)
{
    return (tonn_span){text, strlen(text)};
}

tonn_span tonn_span_from(tonn_span span, size_t offset)
{
    offset = smaller(offset, span.length);
    return (tonn_span){span.at + offset, span.length - offset};
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_no_break_space(const char *two_bytes)
{
    return memcmp(two_bytes, "\xC2\xA0", 2) == 0;
}

tonn_span tonn_span_trim(tonn_span span)
{
    while (span.length > 0) {
        if (is_space(span.at[0]))
            span = tonn_span_from(span, 1);
        else if (is_space(span.at[span.length - 1]))
            span.length--;
        else if (span.length > 1 && is_no_break_space(span.at))
            span = tonn_span_from(span, 2);
        else if (span.length > 1 && is_no_break_space(span.at + span.length - 2))
            span.length -= 2;
        else
            break;
    }
    return span;
}

bool tonn_span_equal(tonn_span a, tonn_span b)
{
    if (a.length != b.length)
        return false;
    for (size_t i = 0; i < a.length; i++)
        if (tonn_lower(a.at[i]) != tonn_lower(b.at[i]))
            return false;
    return true;
}

bool tonn_span_is(tonn_span span, const char *word)
{
    return tonn_span_equal(span, tonn_span_of(word));
}

size_t tonn_span_find(tonn_span span, const char *characters)
{
    for (size_t offset = 0; offset < span.length; offset++)
        for (const char *wanted = characters; *wanted; wanted++)
            if (span.at[offset] == *wanted)
                return offset;
    return span.length;
}

bool tonn_span_split(tonn_span *rest, const char *separators, tonn_span *piece)
{
    if (!rest->at)
        return false;
    size_t end = tonn_span_find(*rest, separators);
    *piece = tonn_span_trim((tonn_span){rest->at, end});
    *rest = end < rest->length ? tonn_span_from(*rest, end + 1) : (tonn_span){NULL, 0};
    return true;
}

tonn_quoted_text tonn_quote(tonn_span span)
{
    tonn_quoted_text out = {"\""};
    const size_t full = sizeof out.text - sizeof "\\x00...\"";
    size_t used = 1;
    size_t taken = 0;
    for (; taken < span.length; taken++) {
        unsigned char byte = (unsigned char)span.at[taken];
        bool inside_character = (byte & 0xC0) == 0x80;
        if (used >= full || (used >= full - 3 && !inside_character))
            break;
        if (byte < ' ' || byte == 0x7F)
            used += (size_t)snprintf(out.text + used, sizeof out.text - used, "\\x%02X", byte);
        else
            out.text[used++] = (char)byte;
    }
    snprintf(out.text + used, sizeof out.text - used, "%s\"", taken < span.length ? "..." : "");
    return out;
}
