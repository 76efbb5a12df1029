/* Splits CSV into cells, as people and spreadsheets save it: UTF-8 or UTF-16, any line ends, and
 * commas, semicolons, tabs or bars between cells. */
#ifndef TONNAGE_MODELS_CSV_H
#define TONNAGE_MODELS_CSV_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#define CSV_SEPARATORS ",;\t|"

enum {
    CSV_MAX_BYTES = 128 << 20,
    CSV_MAX_COLUMNS = 256
};

/* The whole stream as one string of UTF-8 from malloc, with "\n" for line ends; or NULL, and what
 * is wrong. */
char *csv_load(FILE *stream, const char **reason);

typedef struct csv_row {
    const char *cells[CSV_MAX_COLUMNS]; /* trimmed and unquoted */
    size_t count;                       /* up to the last that is not empty */
    const char *start;                  /* in the text */
    size_t line;
    const char *error; /* NULL, unless the row is malformed */
} csv_row;

typedef struct csv_reader {
    const char *at;
    char *store; /* the cells go here, one row after another: it needs the text's size */
    char separator;
    size_t line; /* of `at`, from 0 */
} csv_reader;

/* False at the end. Passes over blank rows, code fences, and comments, which start with '#'. */
bool csv_next(csv_reader *in, csv_row *row);

/* Compares letters and digits alone, in any case. All that is not ASCII counts as letters. */
bool csv_spells(const char *cell, const char *word);

/* Whether the text has several cells, by any separator, and one starts with a number. */
bool csv_looks_like_data(const char *text, size_t length);

#endif
