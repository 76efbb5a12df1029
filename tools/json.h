/* Builds and writes JSON, so that no user's text can break a parser. */
#ifndef TONNAGE_TOOLS_JSON_H
#define TONNAGE_TOOLS_JSON_H

#include <jansson.h>

#include "command.h"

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
