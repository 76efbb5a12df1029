#include "csv.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static char *read_all(FILE *stream, size_t *length, const char **trouble)
{
    char *text = NULL;
    *length = 0;
    for (size_t capacity = 1 << 16; !*trouble; capacity *= 2) {
        char *larger = realloc(text, capacity + 2);
        if (!larger) {
            *trouble = "the host has no memory left";
            break;
        }
        text = larger;
        *length += fread(text + *length, 1, capacity + 1 - *length, stream);
        if (ferror(stream))
            *trouble = strerror(errno);
        else if (*length > CSV_MOST_BYTES)
            *trouble = "it is not safetensors or GGUF, and is over 128 MiB, the limit for CSV";
        else if (*length <= capacity)
            return text;
    }
    free(text);
    return NULL;
}

static size_t put_utf8(char *out, uint32_t code)
{
    static const unsigned leads[] = {0, 0xC0, 0xE0, 0xF0};
    size_t more = (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    out[0] = (char)(leads[more] | code >> 6 * more);
    for (size_t i = 1; i <= more; i++)
        out[i] = (char)(0x80 | (code >> 6 * (more - i) & 0x3F));
    return more + 1;
}

/* Takes over `text`. `high` is which byte of a unit is its high one. */
static char *from_utf16(char *text, size_t *length, size_t high)
{
    const unsigned char *in = (const unsigned char *)text;
    char *out = malloc(*length / 2 * 3 + 1);
    size_t used = 0;
    for (size_t i = 0; out && i + 1 < *length; i += 2) {
        uint32_t code = (uint32_t)in[i + high] << 8 | in[i + 1 - high];
        if (code >> 10 == 0xD800 >> 10 && i + 3 < *length && in[i + 2 + high] >> 2 == 0xDC >> 2) {
            i += 2;
            code = 0x10000 + ((code & 0x3FF) << 10 | (in[i + high] & 3U) << 8 | in[i + 1 - high]);
        }
        used += put_utf8(out + used, code);
    }
    free(text);
    *length = used;
    return out;
}

/* Drops the byte order mark, and makes line ends "\n" and no-break spaces plain ones. */
static void normalize(char *text, size_t length)
{
    char *out = text;
    const char *end = text + length;
    text[length] = '\0';
    for (const char *in = text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0); in < end; in++) {
        size_t space = strncmp(in, "\xC2\xA0", 2) == 0       ? 2
                       : strncmp(in, "\xE2\x80\xAF", 3) == 0 ? 3
                                                             : 0;
        if (space) {
            *out++ = ' ';
            in += space - 1;
        } else if (*in != '\r') {
            *out++ = *in;
        } else if (in[1] != '\n') {
            *out++ = '\n';
        }
    }
    *out = '\0';
}

char *csv_load(FILE *stream, const char **trouble)
{
    size_t length;
    *trouble = NULL;
    char *text = read_all(stream, &length, trouble);
    if (!text)
        return NULL;
    if (length >= 2 && (memcmp(text, "\xFF\xFE", 2) == 0 || memcmp(text, "\xFE\xFF", 2) == 0))
        text = from_utf16(text, &length, text[0] == '\xFF');
    if (!text || memchr(text, '\0', length)) {
        *trouble =
            text ? "it is not CSV, safetensors or GGUF: it has a zero byte, which text has not"
                 : "the host has no memory left";
        free(text);
        return NULL;
    }
    normalize(text, length);
    return text;
}

static bool is_blank(const csv_reader *in, char c)
{
    return (c == ' ' || c == '\t') && c != in->separator;
}

static void take_quoted(csv_reader *in, csv_row *row)
{
    for (in->at++; *in->at && (*in->at != '"' || in->at[1] == '"'); in->at++) {
        in->at += *in->at == '"';
        in->line += *in->at == '\n';
        *in->store++ = *in->at;
    }
    if (*in->at)
        in->at++;
    else
        row->trouble = "a quote is never closed";
}

/* Leaves `at` on what ends the cell. */
static const char *take_cell(csv_reader *in, csv_row *row)
{
    char *cell = in->store;
    while (is_blank(in, *in->at))
        in->at++;
    if (*in->at == '"')
        take_quoted(in, row);
    while (*in->at && *in->at != '\n' && *in->at != in->separator)
        *in->store++ = *in->at++;
    while (in->store > cell && is_blank(in, in->store[-1]))
        in->store--;
    *in->store++ = '\0';
    return cell + strspn(cell, " ");
}

static void take_row(csv_reader *in, csv_row *row)
{
    for (size_t column = 0;; column++, in->at++) {
        const char *cell = take_cell(in, row);
        if (column < CSV_MOST_COLUMNS) {
            row->cells[column] = cell;
            row->count = *cell ? column + 1 : row->count;
        } else if (*cell) {
            row->trouble = "the row has over 256 cells, the limit";
        }
        if (*in->at != in->separator)
            return;
    }
}

static bool has_figure(const csv_reader *in)
{
    for (const char *at = in->at; *at && *at != '\n'; at++) {
        const char *cell = *at == in->separator ? at + 1 + strspn(at + 1, " \"") : "";
        if (*cell >= '0' && *cell <= '9')
            return true;
    }
    return false;
}

/* For a line that starts with '#'. "#," heads a column of row numbers, and "#1," is one of them. */
static bool is_comment(const csv_reader *in, csv_row *row)
{
    const char *text = in->at + 1 + strspn(in->at + 1, " ");
    size_t digits = strspn(text, "0123456789");
    if (text[digits] == in->separator)
        return false;
    if (in->at[1] == ' ' || in->at[1] == '#' || !has_figure(in))
        return true;
    if (!digits)
        row->trouble =
            "the row could be a comment or a layer; put a space after the #, or quote the name";
    return false;
}

/* What stands around a table that was copied from Markdown: ``` or ```csv. */
static bool is_fence(const char *line)
{
    if (strncmp(line, "```", 3) != 0)
        return false;
    line += strspn(line, "`");
    line += strspn(line, "abcdefghijklmnopqrstuvwxyzCSTV ");
    return !*line || *line == '\n';
}

bool csv_next(csv_reader *in, csv_row *row)
{
    row->count = 0;
    row->trouble = NULL;
    while (*in->at && !row->count && !row->trouble) {
        row->line = in->line + 1;
        if ((in->at[0] == '#' && is_comment(in, row)) || is_fence(in->at))
            in->at += strcspn(in->at, "\n");
        else
            take_row(in, row);
        in->at += *in->at == '\n';
        in->line++;
    }
    return row->count || row->trouble;
}
