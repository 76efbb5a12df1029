/* A table of text cells in typed columns, which prints for people and converts to JSON (json.h).
 * It needs no Jansson itself, because `tonnage check` must work without that. */
#ifndef TONNAGE_TOOLS_TABLE_H
#define TONNAGE_TOOLS_TABLE_H

#include <stddef.h>
#include <stdint.h>

enum {
    TABLE_MAX_COLUMNS = 24
};

typedef enum cell_kind {
    CELL_TEXT,
    CELL_LIST,   /* words, separated by ", " */
    CELL_FLAG,   /* "yes" or "no" */
    CELL_NUMBER, /* in decimal */
    CELL_SIZE    /* bytes, in decimal */
} cell_kind;

typedef struct column {
    const char *key; /* its name in JSON and in the calls below */
    const char *heading;
    cell_kind kind;
} column;

/* An empty table is {.columns = ...}. An unknown value is "", which prints as "-". */
typedef struct table {
    const column *columns; /* ends with a NULL key */
    size_t row_count;
    size_t row_capacity;
    char *(*rows)[TABLE_MAX_COLUMNS];
} table;

/* Appends a copy of one cell for each column. A NULL cell becomes "". */
void table_add(table *to, const char *const *cells);
#define TABLE_ADD(to, ...) table_add(to, (const char *[TABLE_MAX_COLUMNS]){__VA_ARGS__})
const char *table_get(const table *from, size_t row, const char *key);
void table_set(table *in, size_t row, const char *key, const char *text);
/* Sorts the rows as text, by the first column, then the second, and so on. */
void table_sort(table *sorted);
void table_free(table *freed);

/* `keys` names columns, separated by spaces; NULL means all. Returns how many indexes it gave. */
size_t table_select(const table *from, const char *keys, size_t indexes[TABLE_MAX_COLUMNS]);
/* Prints those columns, aligned. */
void table_print(const table *shown, const char *keys);

/* Returned by value, to use as an argument. */
typedef struct short_text {
    char text[96];
} short_text;

__attribute__((format(printf, 1, 2))) short_text short_format(const char *format, ...);
#define NUMBER_CELL(number) (short_format("%llu", (unsigned long long)(number)).text)
#define FLAG_CELL(value) ((value) ? "yes" : "no")

#endif
