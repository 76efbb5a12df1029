/* Text helpers that ignore the locale. */
#ifndef TONN_TEXT_TEXT_H
#define TONN_TEXT_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A size such as "96 MiB", "1.25 GiB" or "1 byte". Returned by value, to pass as an argument. */
typedef struct tonn_size_text {
    char text[24];
} tonn_size_text;

tonn_size_text tonn_format_size(uint64_t bytes);
#define TONN_SIZE(bytes) (tonn_format_size(bytes).text)

/* The candidate that `word` most likely misspells, or NULL if none is near. */
const char *tonn_nearest_word(const char *word, const char *const *candidates, size_t count);

static inline bool tonn_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* -1 if it is not a hexadecimal digit. */
int tonn_hex_value(char c);

static inline char tonn_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* U+00A0 in UTF-8. Text pasted from a web page or a mail has it in place of spaces. */
static inline bool tonn_is_no_break_space(const char *text)
{
    return text[0] == '\xC2' && text[1] == '\xA0';
}

/* A piece of a longer text, with no terminator of its own. */
typedef struct tonn_span {
    const char *at;
    size_t length;
} tonn_span;

tonn_span tonn_span_of(const char *text);
tonn_span tonn_span_from(tonn_span span, size_t offset);

/* Drops white space and no-break spaces at both ends. */
tonn_span tonn_span_trim(tonn_span span);

/* Both ignore ASCII case. */
bool tonn_span_equal(tonn_span a, tonn_span b);
bool tonn_span_is(tonn_span span, const char *word);

/* A word may be neither on nor off. */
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

/* Removes `prefix`, in any case, from the start of `text`. False if it is not there. */
bool tonn_span_skip(tonn_span *text, const char *prefix);

/* Whether the text is not empty, and has only ASCII letters, digits and `punctuation`. */
bool tonn_span_is_name(tonn_span text, const char *punctuation);

tonn_span tonn_leading_digits(tonn_span text);

/* The offset of the first of `characters`, or the span's length. */
size_t tonn_span_find(tonn_span span, const char *characters);

/* Cuts `text` at its first separator, and trims both parts. With no separator it returns false,
 * and `after` is empty. */
bool tonn_span_cut(tonn_span *text, const char *separators, tonn_span *after);

/* Removes the next piece from `rest` and trims it. N separators give N + 1 pieces, then false. */
bool tonn_span_split(tonn_span *rest, const char *separators, tonn_span *piece);

/* The length of the UTF-8 character that starts `text`, which is not empty; 0 if it is invalid. */
size_t tonn_utf8_decode(tonn_span text, uint32_t *code);

typedef struct tonn_escaped {
    char text[5];
    bool is_escape;
} tonn_escaped;

/* Removes the next character from `rest`, which is not empty, and makes it safe for a terminal:
 * each byte of a control character or of invalid UTF-8 becomes \xNN. */
tonn_escaped tonn_escape_next(tonn_span *rest);

/* A user's text as messages show it: in quotes, escaped, and shortened if it is long. */
typedef struct tonn_quoted_text {
    char text[200];
} tonn_quoted_text;

tonn_quoted_text tonn_quote(tonn_span span);
#define TONN_QUOTE(span) (tonn_quote(span).text)

#endif
