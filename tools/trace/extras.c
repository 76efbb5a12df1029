/* Reads a line's key=value fields. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "reader.h"

enum {
    MAX_ALIGNMENT_BYTES = 1 << 30
};

/* In the order of their bits. */
static const char *const keys[] = {"label", "budget", "align", "kind",
                                   "name",  "max",    "arena", NULL};

static bool decode(reader *in, const char *key, char *text)
{
    size_t length = 0;
    for (const char *at = text; *at; at++) {
        char byte = *at;
        if (byte == '%') {
            bool is_hex = isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
            byte = (char)(is_hex ? strtol((const char[]){at[1], at[2], '\0'}, NULL, 16) : 0);
            if (!byte)
                return REFUSE(in,
                              "the %s holds \"%.3s\", but %% starts a byte from %%01 to %%FF; "
                              "write a percent sign as %%25",
                              key, at);
            at += 2;
        }
        text[length++] = byte;
    }
    text[length] = '\0';
    return length <= TRACE_MAX_TEXT_BYTES ||
           REFUSE(in, "the %s passes the limit of %d bytes", key, TRACE_MAX_TEXT_BYTES);
}

static bool read_text(reader *in, const char *key, char *text, const char **out)
{
    *out = *text ? text : NULL;
    return decode(in, key, text);
}

static bool read_alignment(reader *in, const char *value, trace_extras *out)
{
    uint64_t bytes = 0;
    if (!reader_number(in, value, "alignment", &bytes))
        return false;
    if (bytes == 0 || bytes > MAX_ALIGNMENT_BYTES || (bytes & (bytes - 1)))
        return REFUSE(in, "the alignment %.40s is not a power of two up to 1 GiB", value);
    out->alignment_bytes = (uint32_t)bytes;
    return true;
}

static bool read_kind(reader *in, const char *value, trace_extras *out)
{
    out->is_managed = strcasecmp(value, "managed") == 0;
    out->is_dedicated = out->is_managed || strcasecmp(value, "dedicated") == 0;
    out->is_shareable = strcasecmp(value, "shareable") == 0;
    return out->is_dedicated || out->is_shareable ||
           REFUSE(in, "the kind \"%.40s\" is not dedicated, managed or shareable", value);
}

static bool read_positive(reader *in, const char *key, const char *value, uint64_t *out)
{
    return reader_number(in, value, key, out) &&
           (*out || REFUSE(in, "the %s is zero; for none, leave %s= out", key, key));
}

static bool read_value(reader *in, size_t key, char *value, trace_extras *out)
{
    switch (1U << key) {
    case KEY_ALIGN:
        return read_alignment(in, value, out);
    case KEY_KIND:
        return read_kind(in, value, out);
    case KEY_MAX:
        return read_positive(in, keys[key], value, &out->max_bytes);
    case KEY_ARENA:
        return read_positive(in, keys[key], value, &in->arena_number);
    case KEY_BUDGET:
        return read_text(in, "budget's name", value, &out->budget);
    default:
        return read_text(in, keys[key], value, &out->label);
    }
}

bool reader_extras(reader *in, size_t first, unsigned allowed_keys, trace_extras *out)
{
    unsigned seen = 0;
    for (size_t i = first; i < in->field_count; i++) {
        char *value = strchr(in->fields[i], '=');
        if (!value)
            continue;
        *value++ = '\0';
        size_t key = 0;
        while (keys[key] && strcasecmp(in->fields[i], keys[key]) != 0)
            key++;
        if (!(allowed_keys >> key & 1))
            return REFUSE(in, "\"%.40s\" is not a key of \"%s\" lines", in->fields[i],
                          in->fields[0]);
        if (seen >> key & 1)
            return REFUSE(in, "the line gives its %s twice", keys[key]);
        seen |= 1U << key;
        if (!read_value(in, key, value, out))
            return false;
    }
    return true;
}
