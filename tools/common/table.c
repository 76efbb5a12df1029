#include "table.h"

#include <assert.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "output.h"
#include "util/numbers.h"

void table_add(table *to, const char *const *cells)
{
    to->rows =
        or_exit(tonn_array_grow(to->rows, to->row_count, &to->row_capacity, sizeof *to->rows));
    char **row = memset(to->rows[to->row_count++], 0, sizeof *to->rows);
    for (size_t i = 0; to->columns[i].key; i++)
        row[i] = or_exit(strdup(cells[i] ? cells[i] : ""));
}

static size_t column_index(const table *from, tonn_span key)
{
    size_t index = 0;
    while (from->columns[index].key && !tonn_span_is(key, from->columns[index].key))
        index++;
    assert(from->columns[index].key);
    return index;
}

const char *table_get(const table *from, size_t row, const char *key)
{
    return from->rows[row][column_index(from, tonn_span_of(key))];
}

void table_set(table *in, size_t row, const char *key, const char *text)
{
    char **cell = &in->rows[row][column_index(in, tonn_span_of(key))];
    free(*cell);
    *cell = or_exit(strdup(text));
}

static int compare_rows(const void *left, const void *right)
{
    char *const *a = left, *const *b = right;
    int order = 0;
    for (size_t i = 0; !order && i < TABLE_MAX_COLUMNS && a[i]; i++)
        order = strcmp(a[i], b[i]);
    return order;
}

void table_sort(table *sorted)
{
    if (sorted->row_count)
        qsort(sorted->rows, sorted->row_count, sizeof *sorted->rows, compare_rows);
}

void table_free(table *freed)
{
    for (size_t row = 0; row < freed->row_count; row++)
        for (size_t i = 0; i < TABLE_MAX_COLUMNS; i++)
            free(freed->rows[row][i]);
    free(freed->rows);
}

size_t table_select(const table *from, const char *keys, size_t indexes[TABLE_MAX_COLUMNS])
{
    size_t count = 0;
    for (; !keys && from->columns[count].key; count++)
        indexes[count] = count;
    for (tonn_span rest = {keys, keys ? strlen(keys) : 0}, key; tonn_span_split(&rest, " ", &key);)
        indexes[count++] = column_index(from, key);
    return count;
}

/* Line 0 is the headings. Returns the width, and only measures if `stream` is NULL. */
static size_t put_cell(FILE *stream, const table *shown, size_t line, size_t index)
{
    const char *cell = line ? shown->rows[line - 1][index] : shown->columns[index].heading;
    if (line && *cell && shown->columns[index].kind == CELL_SIZE)
        return put_text(stream, TONN_SIZE(strtoull(cell, NULL, 10)));
    return put_text(stream, *cell ? cell : "-");
}

void table_print(const table *shown, const char *keys)
{
    size_t indexes[TABLE_MAX_COLUMNS], widths[TABLE_MAX_COLUMNS] = {0};
    size_t count = table_select(shown, keys, indexes);
    for (size_t line = 0; line <= shown->row_count; line++)
        for (size_t i = 0; i < count; i++)
            widths[i] = tonn_max(widths[i], put_cell(NULL, shown, line, indexes[i]));
    for (size_t line = 0; line <= shown->row_count; line++) {
        for (size_t i = 0; i < count; i++) {
            int padding = (int)(widths[i] - put_cell(NULL, shown, line, indexes[i]));
            bool aligns_right = shown->columns[indexes[i]].kind >= CELL_NUMBER;
            printf("  %*s", aligns_right ? padding : 0, "");
            put_cell(stdout, shown, line, indexes[i]);
            printf("%*s", aligns_right || i + 1 == count ? 0 : padding, "");
        }
        putchar('\n');
    }
}

short_text short_format(const char *format, ...)
{
    short_text out;
    va_list values;
    va_start(values, format);
    vsnprintf(out.text, sizeof out.text, format, values);
    va_end(values);
    return out;
}
