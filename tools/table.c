/* Lays JSON values out as text. */
#include "table.h"

#include <assert.h>
#include <string.h>

#include "output.h"

enum {
    MOST_COLUMNS = 8,
    GAP = 2
};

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

/* A NULL row is the headings. */
static size_t put_cell(FILE *stream, const json_t *row, const column *of)
{
    return row ? put_value(stream, of->key, json_object_get(row, of->key))
               : put_text(stream, of->heading);
}

static void pad(size_t spaces)
{
    printf("%*s", (int)spaces, "");
}

typedef struct layout {
    size_t width;
    bool to_right;
} layout;

static void print_row(const json_t *row, const column *columns, const layout *layouts)
{
    for (size_t i = 0; columns[i].key; i++) {
        size_t spare = layouts[i].width - put_cell(NULL, row, &columns[i]);
        pad(GAP + (layouts[i].to_right ? spare : 0));
        put_cell(stdout, row, &columns[i]);
        if (!layouts[i].to_right && columns[i + 1].key)
            pad(spare);
    }
    putchar('\n');
}

void table_print(const json_t *rows, const column *columns)
{
    layout layouts[MOST_COLUMNS] = {{0}};
    for (size_t i = 0; columns[i].key; i++) {
        assert(i < MOST_COLUMNS);
        layouts[i].width = put_cell(NULL, NULL, &columns[i]);
        for (size_t r = 0; r < json_array_size(rows); r++) {
            const json_t *row = json_array_get(rows, r);
            size_t width = put_cell(NULL, row, &columns[i]);
            if (width > layouts[i].width)
                layouts[i].width = width;
            if (json_is_number(json_object_get(row, columns[i].key)))
                layouts[i].to_right = true;
        }
    }
    print_row(NULL, columns, layouts);
    for (size_t r = 0; r < json_array_size(rows); r++)
        print_row(json_array_get(rows, r), columns, layouts);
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
        pad(width - put_text(stdout, line->heading) + GAP);
        put_value(stdout, line->key, value);
        if (is_size(line->key, value))
            printf(" (%" JSON_INTEGER_FORMAT " bytes)", json_integer_value(value));
        putchar('\n');
    }
}
