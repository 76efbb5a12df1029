/* Writes messages, sizes and JSON, so that no user's text can break a terminal or a parser. */
#ifndef TONNAGE_TOOLS_OUTPUT_H
#define TONNAGE_TOOLS_OUTPUT_H

#include <jansson.h>
#include <stdio.h>

#include "command.h"

/* Writes control characters and bytes that are not UTF-8 as \xNN. Returns how many characters
 * that makes; with a NULL stream it only counts. */
size_t put_text(FILE *stream, const char *text);

/* A line on standard error. */
__attribute__((format(printf, 1, 2))) void put_message(const char *format, ...);
#define complain(...) (put_message(__VA_ARGS__), EXIT_TROUBLE)
#define complain_of_memory() complain("the host has no memory left")

/* "1.25 GiB". Returned by value, to use as an argument. */
typedef struct size_text {
    char text[32];
} size_text;

size_text format_size(uint64_t bytes);

/* These give NULL if memory runs out, which with_item and with_fields pass on. */
json_t *text_or_null(const char *text); /* a byte that is not UTF-8 becomes U+FFFD */
json_t *figure_if(bool known, uint64_t figure);

/* Lists of these end with a NULL key. */
typedef struct field {
    const char *key;
    json_t *value;
} field;

/* Both take over every value, and return the container, or NULL if it or any value is NULL. */
json_t *with_item(json_t *array, json_t *item);
json_t *with_fields(json_t *object, const field *fields);

exit_code put_json(const json_t *report);

#endif
