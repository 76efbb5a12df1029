/* A table of text with typed columns: the one form in which the report is gathered, whether it is
 * then printed for people or as JSON. */
#ifndef CHECK_SHEET_H
#define CHECK_SHEET_H

#include <stddef.h>

typedef enum cell_kind {
    CELL_TEXT,
    CELL_NUMBER, /* in decimal */
    CELL_SIZE,   /* bytes, in decimal */
    CELL_FLAG    /* "yes" or "no" */
} cell_kind;

typedef struct sheet_column {
    const char *key;     /* in JSON */
    const char *heading; /* NULL if it is for JSON alone */
    cell_kind kind;
} sheet_column;

/* A cell that is not known is "". */
typedef struct sheet {
    const char *key;
    const sheet_column *columns;
    size_t column_count;
    size_t row_count;
    size_t row_capacity;
    char **cells;
} sheet;

/* Copies `column_count` cells into a new row, before the row at `position`. */
void sheet_insert(sheet *table, size_t position, const char *const *cells);
void sheet_add(sheet *table, const char *const *cells);
void sheet_set(sheet *table, size_t row, size_t column, const char *text);
const char *sheet_cell(const sheet *table, size_t row, size_t column);
void sheet_free(sheet *table);

/* A number as a cell. Returned by value, to use as an argument. */
typedef struct number_text {
    char text[24];
} number_text;

number_text spell_number(unsigned long long number);
unsigned long long sheet_number(const sheet *table, size_t row, size_t column);

#endif
