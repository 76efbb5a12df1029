/* Text helpers that ignore the locale. */
#ifndef TONN_TEXT_TEXT_H
#define TONN_TEXT_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A size for people: "96 MiB", "1.25 GiB", "1 byte". Returned by value, to use as an argument. */
typedef struct tonn_size_text {
    char text[24];
} tonn_size_text;

tonn_size_text tonn_format_size(uint64_t bytes);
#define TONN_SIZE(bytes) (tonn_format_size(bytes).text)

/* The candidate that `word` most likely misspells, or NULL if none is near. */
const char *tonn_nearest_word(const char *word, const char *const *candidates, size_t count);

/* A copy from malloc; NULL if memory ran out. */
char *tonn_text_copy(const char *text);

static inline bool tonn_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline char tonn_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* A piece of a longer text, with no terminator of its own. */
typedef struct tonn_span {
    const char *at;
    size_t length;
} tonn_span;

tonn_span tonn_span_of(const char *text);
tonn_span tonn_span_from(tonn_span span, size_t offset);

/* Drops white space at both ends, with the no-break spaces that pasted text brings. */
tonn_span tonn_span_trim(tonn_span span);

/* Both ignore ASCII case. */
bool tonn_span_equal(tonn_span a, tonn_span b);
bool tonn_span_is(tonn_span span, const char *word);

/* Each has four spellings. A word may be neither. */
static inline bool tonn_switch_is_on(tonn_span word)
{
    return tonn_span_is(word, "on") || tonn_span_is(word, "1") || tonn_span_is(word, "true") ||
           tonn_span_is(word, "yes");
}

static inline bool tonn_switch_is_off(tonn_span word)
{
    return tonn_span_is(word, "off") || tonn_span_is(word, "0") || tonn_span_is(word, "false") ||
           tonn_span_is(word, "no");
}

/* The offset of the first of `characters`, or the span's length. */
size_t tonn_span_find(tonn_span span, const char *characters);

/* Takes the next trimmed piece off `rest`. N separators give N + 1 pieces, then false. */
bool tonn_span_split(tonn_span *rest, const char *separators, tonn_span *piece);

/* A user's text made fit for a message: in quotes, cut if long, control characters escaped. */
typedef struct tonn_quoted_text {
    char text[200];
} tonn_quoted_text;

tonn_quoted_text tonn_quote(tonn_span span);
#define TONN_QUOTE(span) (tonn_quote(span).text)

#endif
