/* Builds and prints JSON. A function here ends the process if the host runs out of memory, and
 * takes over the reference to each value that it is given. */
#ifndef TONNAGE_TOOLS_JSON_H
#define TONNAGE_TOOLS_JSON_H

#include <jansson.h>

#include "command.h"
#include "table.h"

/* NULL gives null. A byte that is not valid UTF-8 becomes U+FFFD. */
json_t *text_or_null(const char *text);
/* Null if it is not known, or is too large for a signed 64-bit integer. */
json_t *number_if(bool is_known, uint64_t number);
#define NUMBER(number) number_if(true, number)

typedef struct field {
    const char *key;
    json_t *value;
} field;

void add_item(json_t *array, json_t *item);
/* Returns the object. Write ADD_FIELDS(object, {{"key", value}, ...}). */
json_t *add_fields(json_t *object, const field *fields, size_t count);
#define ADD_FIELDS(object, ...)                                                                    \
    add_fields(object, (field[])__VA_ARGS__, sizeof((field[])__VA_ARGS__) / sizeof(field))
#define OBJECT(...) ADD_FIELDS(json_object(), __VA_ARGS__)

/* An array with an object for each row. `keys` is as for table_select. */
json_t *table_json(const table *from, const char *keys);

void put_json(json_t *report);

#endif
