/* Measures the columns, then prints the rows. */
#include "grid.h"

static void pad(size_t spaces)
{
    printf("%*s", (int)spaces, "");
}

static void print_row(const grid *cells, size_t row, const size_t *widths)
{
    for (size_t i = 0; i < cells->column_count; i++) {
        size_t spare = widths[i] - cells->put_cell(NULL, cells->source, row, i);
        pad(GRID_GAP + (cells->to_right[i] ? spare : 0));
        cells->put_cell(stdout, cells->source, row, i);
        if (!cells->to_right[i] && i + 1 < cells->column_count)
            pad(spare);
    }
    putchar('\n');
}

void grid_print(const grid *cells)
{
    size_t widths[GRID_MOST_COLUMNS] = {0};
    for (size_t row = 0; row < cells->row_count; row++) {
        for (size_t i = 0; i < cells->column_count; i++) {
            size_t width = cells->put_cell(NULL, cells->source, row, i);
            if (width > widths[i])
                widths[i] = width;
        }
    }
    for (size_t row = 0; row < cells->row_count; row++)
        print_row(cells, row, widths);
}
