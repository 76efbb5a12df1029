/* Prints parts of a JSON report for people, so that both forms always say the same. A key that
 * ends in _bytes is shown as a size, and null as "-". */
#ifndef TONNAGE_TOOLS_TABLE_H
#define TONNAGE_TOOLS_TABLE_H

#include <jansson.h>

/* Lists of these end with a NULL key. */
typedef struct column {
    const char *key;
    const char *heading;
} column;

/* A row for each object of the array `rows`, in aligned columns. */
void table_print(const json_t *rows, const column *columns);

/* A line for each field that `object` has, with sizes in exact bytes too. */
void table_print_fields(const json_t *object, const column *fields);

#endif
