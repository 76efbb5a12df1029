/* Splits a trace into lines and fields, however it was saved. */
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "reader.h"
#include "text/text.h"

#define DIGITS "0123456789"

enum {
    LINES_PER_PROGRESS = 1 << 16
};

void reader_explain(reader *in, const char *format, ...)
{
    char message[400];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    snprintf(in->error, TRACE_ERROR_BYTES, "%.4096s:%" PRIu64 ": %s", in->result.name,
             in->line_number, message);
}

static bool starts_with(const char *text, const char *mark)
{
    return strncmp(text, mark, strlen(mark)) == 0;
}

static bool refuse_binary(reader *in)
{
    if (starts_with(in->line, "\xFF\xFE") || starts_with(in->line, "\xFE\xFF"))
        return REFUSE(in, "the file is UTF-16; save it as UTF-8");
    return REFUSE(in, "the file is binary or UTF-16, but a trace is UTF-8 text");
}

/* A line ends in LF, CRLF or CR. */
static bool read_line(reader *in)
{
    in->line_number++;
    size_t length = 0;
    int c;
    while ((c = getc_unlocked(in->file)) != EOF && c != '\n' && c != '\r' && c != '\0') {
        if (length == TRACE_MAX_LINE_BYTES)
            return REFUSE(in, "the line passes the limit of %d bytes", TRACE_MAX_LINE_BYTES);
        in->line[length++] = (char)c;
        if (c > 0x7F && length > 1 && tonn_is_no_break_space(in->line + length - 2))
            in->line[--length - 1] = ' ';
    }
    in->line[length] = '\0';
    in->has_line_end = c != EOF;
    if (c == '\0')
        return refuse_binary(in);
    if (c == '\r' && (c = getc_unlocked(in->file)) != '\n')
        ungetc(c, in->file);
    return !ferror(in->file) || REFUSE(in, "cannot read the trace: %s", strerror(errno));
}

/* Fields are a few bytes long, and for those a loop is several times as fast as strspn. */
static bool is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\v' || c == '\f';
}

static char *skip_spaces(char *at)
{
    while (is_space(*at))
        at++;
    return at;
}

/* Drops the spaces around a field, and the quotes that a spreadsheet adds. */
static char *trim(char *field, char *end)
{
    while (field < end && (is_space(*field) || *field == '"'))
        field++;
    while (field < end && (is_space(end[-1]) || end[-1] == '"'))
        end--;
    *end = '\0';
    return field;
}

/* Returns how many fields there are, up to MAX_FIELDS + 1. One line has one kind of separator,
 * the one after its first field, so that "a 1 1,000" is never read as four fields. */
static size_t split(char *line, char *fields[MAX_FIELDS + 1])
{
    char *after_first = line = skip_spaces(line);
    while (*after_first && !is_space(*after_first) && *after_first != ',' && *after_first != ';')
        after_first++;
    char mark = *skip_spaces(after_first);
    bool by_spaces = mark != ',' && mark != ';';
    size_t count = 0;
    size_t filled = 0; /* empty fields at the end are a spreadsheet's padding */
    while (*line && filled <= MAX_FIELDS) {
        char *end = line;
        while (*end && (by_spaces ? !is_space(*end) : *end != mark))
            end++;
        char *next = *end ? end + 1 : end;
        char *field = trim(line, end);
        line = next;
        if (!*field && by_spaces)
            continue;
        size_t place = count < MAX_FIELDS ? count++ : MAX_FIELDS;
        fields[place] = field;
        filled = *field ? place + 1 : filled;
    }
    return filled;
}

bool reader_next_line(reader *in)
{
    bool is_read = read_line(in);
    in->text = in->line + (starts_with(in->line, "\xEF\xBB\xBF") ? 3 : 0);
    if (in->progress && in->line_number % LINES_PER_PROGRESS == 0)
        in->progress(in->line_number);
    return is_read;
}

void reader_split_line(reader *in)
{
    char *line = in->text;
    bool is_excels_hint = in->line_number == 1 && starts_with(line, "sep=");
    char *comment = strchr(line, '#'); /* or a spreadsheet's "#N/A" */
    in->has_comment = comment != NULL;
    if (comment)
        *comment = '\0';
    in->field_count = is_excels_hint ? 0 : split(line, in->fields);
}

/* A data frame writes whole numbers as "4096.0". "1.000" may be a thousand, so it is refused. */
bool reader_number(reader *in, const char *field, const char *what, uint64_t *out)
{
    const char *rest = field;
    bool overflows = false;
    uint64_t value = 0;
    for (; *rest >= '0' && *rest <= '9'; rest++)
        overflows |= __builtin_mul_overflow(value, 10, &value) ||
                     __builtin_add_overflow(value, *rest - '0', &value);
    if (rest > field && *rest && !rest[strspn(rest, DIGITS ".eE+")] && strpbrk(rest, "eE"))
        return REFUSE(in, "the %s %.40s may have been rounded; save it in full, with no exponent",
                      what, field);
    if (rest == field || (*rest && strcmp(rest, ".0") != 0 && strcmp(rest, ".00") != 0))
        return REFUSE(in, "the %s \"%.40s\" is not a whole number in plain decimal digits", what,
                      field);
    *out = value;
    return !overflows || REFUSE(in, "the %s %.40s does not fit in 64 bits", what, field);
}

bool reader_at_end(reader *in)
{
    int c = getc_unlocked(in->file);
    return ungetc(c, in->file) == EOF && !ferror(in->file);
}
