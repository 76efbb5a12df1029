/* Writes messages, sizes and JSON. */
#include "output.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* The bytes in the UTF-8 character that starts `text`, or 0 if none does. */
static size_t character_bytes(const char *text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = (unsigned char)text[0];
    if (*code < 0x80)
        return 1;
    if (*code < 0xC0 || *code >= 0xF8)
        return 0;
    size_t bytes = *code < 0xE0 ? 2 : *code < 0xF0 ? 3 : 4;
    *code &= 0x7FU >> bytes;
    for (size_t i = 1; i < bytes; i++) {
        if (((unsigned char)text[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | ((unsigned char)text[i] & 0x3FU);
    }
    bool is_surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code >= least[bytes] && *code <= 0x10FFFF && !is_surrogate ? bytes : 0;
}

static bool is_control(uint32_t code)
{
    bool turns_direction = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return code < ' ' || (code >= 0x7F && code < 0xA0) || turns_direction;
}

size_t put_text(FILE *stream, const char *text)
{
    size_t characters = 0;
    while (*text) {
        uint32_t code;
        size_t bytes = character_bytes(text, &code);
        bool is_plain = bytes > 0 && !is_control(code);
        if (stream && is_plain)
            fwrite(text, 1, bytes, stream);
        else if (stream)
            fprintf(stream, "\\x%02X", (unsigned char)*text);
        characters += is_plain ? 1 : 4;
        text += is_plain ? bytes : 1;
    }
    return characters;
}

void put_message(const char *format, ...)
{
    char message[8192];
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(message, sizeof message, format, arguments) >= (int)sizeof message)
        memcpy(message + sizeof message - sizeof "...", "...", sizeof "...");
    va_end(arguments);
    fflush(stdout);
    fputs("tonnage: ", stderr);
    put_text(stderr, message);
    fputc('\n', stderr);
}

size_text format_size(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1023.995; unit++)
        amount /= 1024;
    size_text out;
    bool is_whole = bytes % (UINT64_C(1) << 10 * unit) == 0;
    snprintf(out.text, sizeof out.text, "%.*f %s", is_whole ? 0 : 2, amount, units[unit]);
    return out;
}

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
