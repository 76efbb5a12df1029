/* Prints cells of any kind in aligned columns. */
#ifndef TONNAGE_TOOLS_GRID_H
#define TONNAGE_TOOLS_GRID_H

#include <stdbool.h>
#include <stdio.h>

enum {
    GRID_MOST_COLUMNS = 16,
    GRID_GAP = 2
};

typedef struct grid {
    const void *source;
    size_t row_count; /* row 0, the headings, included */
    size_t column_count;
    /* Like put_text, it returns the width and only measures if `stream` is NULL. */
    size_t (*put_cell)(FILE *stream, const void *source, size_t row, size_t column);
    bool to_right[GRID_MOST_COLUMNS];
} grid;

void grid_print(const grid *cells);

#endif
