#include "text/text.h"

#include <stdio.h>
#include <string.h>

#include "util/compiler.h"
#include "util/numbers.h"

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
    unsigned part = hundredths % 100;
    int digits = part % 10 ? 2 : part > 0; /* with a precision of 0, a zero prints as nothing */
    snprintf(out.text, sizeof out.text, "%u%s%.*u %s", hundredths / 100, part ? "." : "", digits,
             part % 10 ? part : part / 10, units[unit]);
    return out;
}

/* The number of edits that turn `a` into `b`, where swapping two adjacent letters counts as one.
 * Neither may be longer than LONGEST_WORD. */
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
            row[j] = tonn_min(tonn_min(above[j], row[j - 1]) + 1, above[j - 1] + (letter != other));
            if (i > 1 && j > 1 && letter == tonn_lower(b.at[j - 2]) &&
                other == tonn_lower(a.at[i - 2]))
                row[j] = tonn_min(row[j], two_above[j - 2] + 1);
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

tonn_span tonn_span_of(const char *text)
{
    return (tonn_span){text, strlen(text)};
}

tonn_span tonn_span_from(tonn_span span, size_t offset)
{
    offset = tonn_min(offset, span.length);
    return (tonn_span){span.at + offset, span.length - offset};
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

tonn_span tonn_span_trim(tonn_span span)
{
    while (span.length > 0) {
        if (is_space(span.at[0]))
            span = tonn_span_from(span, 1);
        else if (is_space(span.at[span.length - 1]))
            span.length--;
        else if (span.length > 1 && tonn_is_no_break_space(span.at))
            span = tonn_span_from(span, 2);
        else if (span.length > 1 && tonn_is_no_break_space(span.at + span.length - 2))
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

bool tonn_span_skip(tonn_span *text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (text->length < length || !tonn_span_is((tonn_span){text->at, length}, prefix))
        return false;
    *text = tonn_span_from(*text, length);
    return true;
}

bool tonn_span_is_name(tonn_span text, const char *punctuation)
{
    for (size_t i = 0; i < text.length; i++) {
        char c = tonn_lower(text.at[i]);
        if (!(c >= 'a' && c <= 'z') && !tonn_is_digit(c) && !(c && strchr(punctuation, c)))
            return false;
    }
    return text.length > 0;
}

tonn_span tonn_leading_digits(tonn_span text)
{
    size_t length = 0;
    while (length < text.length && tonn_is_digit(text.at[length]))
        length++;
    return (tonn_span){text.at, length};
}

int tonn_hex_value(char c)
{
    c = tonn_lower(c);
    if (c >= 'a' && c <= 'f')
        return c - 'a' + 10;
    return tonn_is_digit(c) ? c - '0' : -1;
}

size_t tonn_span_find(tonn_span span, const char *characters)
{
    for (size_t offset = 0; offset < span.length; offset++)
        for (const char *wanted = characters; *wanted; wanted++)
            if (span.at[offset] == *wanted)
                return offset;
    return span.length;
}

bool tonn_span_cut(tonn_span *text, const char *separators, tonn_span *after)
{
    size_t at = tonn_span_find(*text, separators);
    bool is_found = at < text->length;
    *after = tonn_span_trim(tonn_span_from(*text, at + 1));
    *text = tonn_span_trim((tonn_span){text->at, at});
    return is_found;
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

size_t tonn_utf8_decode(tonn_span text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = (unsigned char)text.at[0];
    if (*code < 0x80)
        return 1;
    size_t bytes = *code < 0xE0 ? 2 : *code < 0xF0 ? 3 : 4;
    if (*code < 0xC0 || *code >= 0xF8 || bytes > text.length)
        return 0;
    *code &= 0x7FU >> bytes;
    for (size_t i = 1; i < bytes; i++) {
        if (((unsigned char)text.at[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | ((unsigned char)text.at[i] & 0x3FU);
    }
    bool is_surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code >= least[bytes] && *code <= 0x10FFFF && !is_surrogate ? bytes : 0;
}

static bool is_control(uint32_t code)
{
    bool is_bidi_control = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return code < ' ' || (code >= 0x7F && code < 0xA0) || is_bidi_control;
}

tonn_escaped tonn_escape_next(tonn_span *rest)
{
    uint32_t code;
    size_t bytes = tonn_utf8_decode(*rest, &code);
    tonn_escaped out = {.is_escape = bytes == 0 || is_control(code)};
    if (out.is_escape)
        snprintf(out.text, sizeof out.text, "\\x%02X", (unsigned char)rest->at[0]);
    else
        memcpy(out.text, rest->at, bytes);
    *rest = tonn_span_from(*rest, out.is_escape ? 1 : bytes);
    return out;
}

tonn_quoted_text tonn_quote(tonn_span span)
{
    tonn_quoted_text out = {"\""};
    char *at = out.text + 1;
    while (span.length > 0 && at < out.text + sizeof out.text - sizeof "\\x00...\"" - 3)
        at = stpcpy(at, tonn_escape_next(&span).text);
    stpcpy(at, span.length > 0 ? "...\"" : "\"");
    return out;
}
