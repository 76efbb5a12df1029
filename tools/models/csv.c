#include "csv.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "text/load.h"
#include "text/text.h"

/* Makes line ends "\n". No-break spaces, which may group digits, become spaces. So do the byte
 * order marks of joined files. */
static void normalize(char *text)
{
    char *out = text;
    for (const char *in = text; *in; in++) {
        bool is_long = strncmp(in, "\xE2\x80\xAF", 3) == 0 || strncmp(in, "\xEF\xBB\xBF", 3) == 0;
        size_t space = is_long ? 3 : tonn_is_no_break_space(in) ? 2 : 0;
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

static const char *message_for(int error)
{
    if (error == EFBIG)
        return "it is not safetensors or GGUF, and is over 128 MiB, the limit for CSV";
    if (error == EILSEQ)
        return "it is not safetensors or GGUF, and it has a zero byte, so it is not CSV";
    return error == ENOMEM ? "the host has no memory left" : strerror(error);
}

char *csv_load(FILE *stream, const char **reason)
{
    char *text;
    int error = tonn_text_load(stream, CSV_MAX_BYTES, &text);
    *reason = error ? message_for(error) : NULL;
    if (text)
        normalize(text);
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
        row->error = "a quote is never closed";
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
        if (column < CSV_MAX_COLUMNS) {
            row->cells[column] = cell;
            row->count = *cell ? column + 1 : row->count;
        } else if (*cell) {
            row->error = "the row has over 256 cells, the limit";
        }
        if (*in->at != in->separator)
            return;
    }
}

static bool has_number_cell(const csv_reader *in)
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
    if (in->at[1] == ' ' || in->at[1] == '#' || !has_number_cell(in))
        return true;
    if (!digits)
        row->error =
            "the row could be a comment or a layer; put a space after the #, or quote the name";
    return false;
}

/* The lines around a table that was copied from Markdown: ``` or ```csv. */
static bool is_code_fence(const char *line)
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
    row->error = NULL;
    while (*in->at && !row->count && !row->error) {
        row->start = in->at;
        row->line = in->line + 1;
        if ((in->at[0] == '#' && is_comment(in, row)) || is_code_fence(in->at))
            in->at += strcspn(in->at, "\n");
        else
            take_row(in, row);
        in->at += *in->at == '\n';
        in->line++;
    }
    return row->count || row->error;
}

bool csv_spells(const char *cell, const char *word)
{
    for (const unsigned char *at = (const unsigned char *)cell; *at; at++)
        if ((*at > 0x7F || isalnum(*at)) && tolower(*at) != (unsigned char)*word++)
            return false;
    return !*word;
}

bool csv_looks_like_data(const char *text, size_t length)
{
    bool has_separator = false, has_number = false, starts_cell = true;
    for (const char *at = text; at < text + length; at++) {
        bool separates = strchr(CSV_SEPARATORS, *at) != NULL;
        has_separator |= separates;
        has_number |= starts_cell && isdigit((unsigned char)*at);
        starts_cell = separates || *at == '\n' || (starts_cell && strchr(" \"'#+-.", *at));
    }
    return has_separator && has_number;
}
