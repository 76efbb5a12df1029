/* Lays JSON values out as text. */
#include "table.h"

#include <assert.h>
#include <string.h>

#include "grid.h"
#include "output.h"

static bool is_size(const char *key, const json_t *value)
{
    const char *ending = strrchr(key, '_');
    return json_is_integer(value) && ending && strcmp(ending, "_bytes") == 0;
}

/* Like put_text, it returns the width and only measures if `stream` is NULL. */
static size_t put_scalar(FILE *stream, const char *key, const json_t *value)
{
    size_text number = {"-"};
    if (json_string_length(value) > 0)
        return put_text(stream, json_string_value(value));
    if (json_is_boolean(value))
        return put_text(stream, json_is_true(value) ? "yes" : "no");
    if (is_size(key, value))
        number = format_size((uint64_t)json_integer_value(value));
    else if (json_is_integer(value))
        snprintf(number.text, sizeof number.text, "%" JSON_INTEGER_FORMAT,
                 json_integer_value(value));
    else if (json_is_real(value))
        snprintf(number.text, sizeof number.text, "%.4f", json_real_value(value));
    return put_text(stream, number.text);
}

static size_t put_value(FILE *stream, const char *key, const json_t *value)
{
    if (json_array_size(value) == 0)
        return put_scalar(stream, key, value);
    size_t width = 0;
    for (size_t i = 0; i < json_array_size(value); i++) {
        width += put_text(stream, i ? ", " : "");
        width += put_scalar(stream, key, json_array_get(value, i));
    }
    return width;
}

typedef struct table {
    const json_t *rows;
    const column *columns;
} table;

static size_t put_cell(FILE *stream, const void *source, size_t row, size_t place)
{
    const table *shown = source;
    const column *of = &shown->columns[place];
    if (row == 0)
        return put_text(stream, of->heading);
    return put_value(stream, of->key,
                     json_object_get(json_array_get(shown->rows, row - 1), of->key));
}

void table_print(const json_t *rows, const column *columns)
{
    grid cells = {.source = &(table){rows, columns},
                  .row_count = json_array_size(rows) + 1,
                  .put_cell = put_cell};
    for (const column *of = columns; of->key; of++, cells.column_count++) {
        assert(cells.column_count < GRID_MOST_COLUMNS);
        for (size_t row = 0; row < json_array_size(rows); row++)
            cells.to_right[cells.column_count] |=
                json_is_number(json_object_get(json_array_get(rows, row), of->key));
    }
    grid_print(&cells);
}

void table_print_fields(const json_t *object, const column *fields)
{
    size_t width = 0;
    for (const column *line = fields; line->key; line++)
        if (strlen(line->heading) > width)
            width = strlen(line->heading);
    for (const column *line = fields; line->key; line++) {
        const json_t *value = json_object_get(object, line->key);
        if (!value)
            continue;
        printf("%-*s", (int)(width + GRID_GAP), line->heading);
        put_value(stdout, line->key, value);
        if (is_size(line->key, value))
            printf(" (%" JSON_INTEGER_FORMAT " bytes)", json_integer_value(value));
        putchar('\n');
    }
}
