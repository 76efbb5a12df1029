#include "json.h"

#include <stdlib.h>
#include <string.h>

#include "output.h"

json_t *text_or_null(const char *text)
{
    json_t *string = text ? json_string(text) : json_null(); /* NULL for invalid UTF-8 */
    if (string)
        return string;
    string_stream clean;
    string_open(&clean);
    for (tonn_span rest = tonn_span_of(text); rest.length > 0;) {
        size_t bytes = tonn_utf8_decode(rest, &(uint32_t){0});
        fwrite(bytes ? rest.at : "\xEF\xBF\xBD", 1, bytes ? bytes : 3, clean.file);
        rest = tonn_span_from(rest, bytes ? bytes : 1);
    }
    string = json_string(string_close(&clean));
    free(clean.text);
    return or_exit(string);
}

json_t *number_if(bool is_known, uint64_t number)
{
    return is_known && number <= INT64_MAX ? json_integer((json_int_t)number) : json_null();
}

void add_item(json_t *array, json_t *item)
{
    or_exit(json_array_append_new(array, item) == 0 ? array : NULL);
}

json_t *add_fields(json_t *object, const field *fields, size_t count)
{
    for (size_t i = 0; i < count; i++)
        or_exit(json_object_set_new(object, fields[i].key, fields[i].value) == 0 ? object : NULL);
    return object;
}

static json_t *cell_json(const char *cell, cell_kind kind)
{
    if (kind == CELL_LIST) {
        json_t *words = json_array();
        for (tonn_span rest = tonn_span_of(cell), word;
             *cell && tonn_span_split(&rest, ",", &word);)
            add_item(words, json_stringn(word.at, word.length));
        return words;
    }
    if (!*cell || kind == CELL_TEXT)
        return text_or_null(*cell ? cell : NULL);
    return kind == CELL_FLAG ? json_boolean(*cell == 'y') : NUMBER(strtoull(cell, NULL, 10));
}

json_t *table_json(const table *from, const char *keys)
{
    size_t indexes[TABLE_MAX_COLUMNS], count = table_select(from, keys, indexes);
    json_t *rows = json_array();
    for (size_t row = 0; row < from->row_count; row++) {
        json_t *object = json_object();
        for (size_t i = 0; i < count; i++) {
            const column *of = &from->columns[indexes[i]];
            ADD_FIELDS(object, {{of->key, cell_json(from->rows[row][indexes[i]], of->kind)}});
        }
        add_item(rows, object);
    }
    return rows;
}

void put_json(json_t *report)
{
    size_t flags = JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(7);
    /* main reports a failed write. Any other failure is a lack of memory. */
    or_exit(json_dumpf(report, stdout, flags) == 0 || ferror(stdout) ? report : NULL);
    putchar('\n');
    json_decref(report);
}
