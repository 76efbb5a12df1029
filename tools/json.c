/* Makes JSON values of text and figures. */
#include "json.h"

#include <stdlib.h>
#include <string.h>

#include "output.h"

json_t *text_or_null(const char *text)
{
    static const char replacement[3] = {'\xEF', '\xBF', '\xBD'};
    if (!text)
        return json_null();
    char *clean = malloc(sizeof replacement * strlen(text) + 1);
    if (!clean)
        return NULL;
    size_t length = 0;
    while (*text) {
        uint32_t code;
        size_t bytes = character_bytes(text, &code);
        size_t written = bytes ? bytes : sizeof replacement;
        memcpy(clean + length, bytes ? text : replacement, written);
        length += written;
        text += bytes ? bytes : 1;
    }
    json_t *string = json_stringn(clean, length);
    free(clean);
    return string;
}

json_t *figure_if(bool known, uint64_t figure)
{
    return known && figure <= INT64_MAX ? json_integer((json_int_t)figure) : json_null();
}

json_t *with_item(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

json_t *with_fields(json_t *object, const field *fields)
{
    bool whole = true;
    for (; fields->key; fields++)
        whole &= json_object_set_new(object, fields->key, fields->value) == 0;
    if (whole)
        return object;
    json_decref(object);
    return NULL;
}

exit_code put_json(const json_t *report)
{
    size_t flags = JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(7);
    /* A failed write is reported once, on the way out. */
    if (json_dumpf(report, stdout, flags) != 0 && !ferror(stdout))
        return complain_of_memory();
    putchar('\n');
    return EXIT_OK;
}
