/* Keeps a sheet's cells, row after row. */
#include "sheet.h"

#include <stdlib.h>
#include <string.h>

#include "../output.h"

void sheet_insert(sheet *table, size_t position, const char *const *cells)
{
    size_t row_bytes = table->column_count * sizeof *table->cells;
    if (table->row_count == table->row_capacity) {
        table->row_capacity = 2 * table->row_capacity + 8;
        table->cells = or_exit(realloc(table->cells, table->row_capacity * row_bytes));
    }
    char **row = table->cells + position * table->column_count;
    memmove(row + table->column_count, row, (table->row_count++ - position) * row_bytes);
    for (size_t i = 0; i < table->column_count; i++)
        row[i] = or_exit(strdup(cells[i]));
}

void sheet_add(sheet *table, const char *const *cells)
{
    sheet_insert(table, table->row_count, cells);
}

void sheet_set(sheet *table, size_t row, size_t column, const char *text)
{
    char **cell = &table->cells[row * table->column_count + column];
    free(*cell);
    *cell = or_exit(strdup(text));
}

const char *sheet_cell(const sheet *table, size_t row, size_t column)
{
    return table->cells[row * table->column_count + column];
}

void sheet_free(sheet *table)
{
    for (size_t i = 0; i < table->row_count * table->column_count; i++)
        free(table->cells[i]);
    free(table->cells);
}

number_text spell_number(unsigned long long number)
{
    number_text out;
    snprintf(out.text, sizeof out.text, "%llu", number);
    return out;
}

unsigned long long sheet_number(const sheet *table, size_t row, size_t column)
{
    return strtoull(sheet_cell(table, row, column), NULL, 10);
}
