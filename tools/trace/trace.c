/* Reads a trace in one pass, checking each line as it comes. */
#include "trace.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "id_map.h"

#define DIGITS "0123456789"
#define SPACES " \t\v\f"
#define FORMAT "a line is \"a ID BYTES STREAM\" or \"f ID STREAM\""
#define MOST_LIVE_BYTES ((uint64_t)INT64_MAX)

enum {
    MOST_FIELDS = 4
};

typedef struct reader {
    FILE *file;
    char *error;
    trace result;
    size_t event_capacity;
    id_map latest_events; /* of each id */
    id_map streams;
    uint64_t live_bytes;
    uint32_t line_number;
    char line[TRACE_LONGEST_LINE + 1];
} reader;

__attribute__((format(printf, 2, 3))) static void explain(reader *in, const char *format, ...)
{
    char sentence[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    snprintf(in->error, TRACE_ERROR_BYTES, "%.4096s:%" PRIu32 ": %s", in->result.name,
             in->line_number, sentence);
}

#define REFUSE(in, ...) (explain(in, __VA_ARGS__), false)

static bool starts_with(const char *text, const char *mark)
{
    return strncmp(text, mark, strlen(mark)) == 0;
}

static bool refuse_binary(reader *in)
{
    if (starts_with(in->line, "\xFF\xFE") || starts_with(in->line, "\xFE\xFF"))
        return REFUSE(in, "the file is UTF-16; save it as UTF-8");
    if (starts_with(in->line, "\x1F\x8B"))
        return REFUSE(in, "the file is compressed; pipe it through zcat and name the trace -");
    return REFUSE(in, "the file is binary or UTF-16, but a trace is UTF-8 text");
}

/* A line ends in LF, CRLF or CR. */
static bool read_line(reader *in)
{
    if (++in->line_number > TRACE_MOST_LINES)
        return REFUSE(in, "the trace passes the limit of %d lines", TRACE_MOST_LINES);
    size_t length = 0;
    int c;
    while ((c = getc_unlocked(in->file)) != EOF && c != '\n' && c != '\r' && c != '\0') {
        if (length == TRACE_LONGEST_LINE)
            return REFUSE(in, "the line passes the limit of %d bytes", TRACE_LONGEST_LINE);
        in->line[length++] = (char)c;
        if (c == 0xA0 && length > 1 && in->line[length - 2] == '\xC2') /* a no-break space */
            in->line[--length - 1] = ' ';
    }
    in->line[length] = '\0';
    if (c == '\0')
        return refuse_binary(in);
    if (c == '\r' && (c = getc_unlocked(in->file)) != '\n')
        ungetc(c, in->file);
    return !ferror(in->file) || REFUSE(in, "cannot read the trace: %s", strerror(errno));
}

/* Drops the spaces around a field, and the quotes that a spreadsheet adds. */
static char *trim(char *field)
{
    field += strspn(field, SPACES "\"");
    size_t length = strlen(field);
    while (length > 0 && strchr(SPACES "\"", field[length - 1]))
        length--;
    field[length] = '\0';
    return field;
}

/* Returns how many fields there are, up to MOST_FIELDS + 1. One line has one kind of separator,
 * the one after its first field, so that "a 1 1,000" is never read as four fields. */
static size_t split(char *line, char *fields[MOST_FIELDS + 1])
{
    line[strcspn(line, "#")] = '\0';
    line += strspn(line, SPACES);
    const char *after_first = line + strcspn(line, SPACES ",;");
    char mark = after_first[strspn(after_first, SPACES)];
    bool by_spaces = mark != ',' && mark != ';';
    const char *separators = by_spaces ? SPACES : mark == ',' ? "," : ";";
    size_t count = 0;
    size_t filled = 0; /* empty fields at the end are a spreadsheet's padding */
    while (*line && filled <= MOST_FIELDS) {
        char *end = line + strcspn(line, separators);
        char *next = *end ? end + 1 : end;
        *end = '\0';
        char *field = trim(line);
        line = next;
        if (!*field && by_spaces)
            continue;
        size_t place = count < MOST_FIELDS ? count++ : MOST_FIELDS;
        fields[place] = field;
        filled = *field ? place + 1 : filled;
    }
    return filled;
}

/* A data frame writes whole numbers as "4096.0". "1.000" may be a thousand, so it is refused. */
static bool parse_number(reader *in, const char *field, const char *what, uint64_t *out)
{
    const char *rest = field + strspn(field, DIGITS);
    if (rest > field && !rest[strspn(rest, DIGITS ".eE+")] && strpbrk(rest, "eE"))
        return REFUSE(in, "the %s %.40s may have been rounded; save it in full, with no exponent",
                      what, field);
    if (rest == field || (*rest && strcmp(rest, ".0") != 0 && strcmp(rest, ".00") != 0))
        return REFUSE(in, "the %s \"%.40s\" is not a whole number in plain decimal digits", what,
                      field);
    errno = 0;
    *out = strtoull(field, NULL, 10);
    return errno == 0 || REFUSE(in, "the %s %.40s does not fit in 64 bits", what, field);
}

static bool refuse_memory(reader *in)
{
    return REFUSE(in, "the host has no memory left for the trace");
}

static bool number_stream(reader *in, uint64_t stream, trace_event *event)
{
    uint32_t *index = id_map_place(&in->streams, stream);
    if (!index)
        return refuse_memory(in);
    if (*index == ID_MAP_NEW) {
        if (in->result.stream_count == TRACE_MOST_STREAMS)
            return REFUSE(in, "stream %" PRIu64 " passes the limit of %d different streams", stream,
                          TRACE_MOST_STREAMS);
        *index = (uint32_t)in->result.stream_count++;
    }
    event->stream = *index;
    return true;
}

static bool begin_block(reader *in, uint64_t id, const trace_event *latest, trace_event *event)
{
    if (latest)
        return REFUSE(in, "id %" PRIu64 " was used on line %" PRIu32 "; each is allocated once", id,
                      latest->line);
    if (event->bytes == 0)
        return REFUSE(in, "the size is zero; an allocation has at least 1 byte");
    if (event->bytes > MOST_LIVE_BYTES - in->live_bytes)
        return REFUSE(in, "the size %" PRIu64 " takes the live bytes past the limit of 8 EiB",
                      event->bytes);
    event->block = (uint32_t)in->result.block_count++;
    in->live_bytes += event->bytes;
    if (in->live_bytes > in->result.peak_live_bytes)
        in->result.peak_live_bytes = in->live_bytes;
    return true;
}

static bool end_block(reader *in, uint64_t id, const trace_event *latest, trace_event *event)
{
    if (!latest)
        return REFUSE(in, "id %" PRIu64 " is freed, but no earlier line allocates it", id);
    if (latest->is_free)
        return REFUSE(in, "id %" PRIu64 " was already freed on line %" PRIu32, id, latest->line);
    event->block = latest->block;
    event->bytes = latest->bytes;
    in->live_bytes -= event->bytes;
    return true;
}

static bool add_event(reader *in, uint64_t id, trace_event *event)
{
    trace *result = &in->result;
    if (result->event_count == in->event_capacity) {
        size_t capacity = in->event_capacity ? 2 * in->event_capacity : 1024;
        trace_event *events = realloc(result->events, capacity * sizeof *events);
        if (!events)
            return refuse_memory(in);
        result->events = events;
        in->event_capacity = capacity;
    }
    uint32_t *index = id_map_place(&in->latest_events, id);
    if (!index)
        return refuse_memory(in);
    const trace_event *latest = *index == ID_MAP_NEW ? NULL : &result->events[*index];
    if (!(event->is_free ? end_block : begin_block)(in, id, latest, event))
        return false;
    *index = (uint32_t)result->event_count;
    result->events[result->event_count++] = *event;
    return true;
}

static bool parse_line(reader *in)
{
    char *fields[MOST_FIELDS + 1];
    char *line = in->line + (starts_with(in->line, "\xEF\xBB\xBF") ? 3 : 0);
    if (in->line_number == 1 && starts_with(line, "sep=")) /* Excel's hint */
        return true;
    bool has_comment = strchr(line, '#') != NULL; /* or a spreadsheet's "#N/A" */
    size_t count = split(line, fields);
    if (count == 0)
        return true;
    if (strlen(fields[0]) != 1 || !strchr("aAfF", fields[0][0]))
        return REFUSE(in, "\"%.40s\" is not an event; " FORMAT, fields[0]);
    trace_event event = {.line = in->line_number, .is_free = strchr("fF", fields[0][0]) != NULL};
    size_t expected = event.is_free ? 3 : 4;
    if (count != expected)
        return REFUSE(in, "the line has too %s fields%s; " FORMAT,
                      count < expected ? "few" : "many", has_comment ? " before the #" : "");
    uint64_t id = 0;
    uint64_t stream = 0;
    return parse_number(in, fields[1], "id", &id) &&
           (event.is_free || parse_number(in, fields[2], "size", &event.bytes)) &&
           parse_number(in, fields[expected - 1], "stream", &stream) &&
           number_stream(in, stream, &event) && add_event(in, id, &event);
}

static bool at_end(reader *in)
{
    int c = getc_unlocked(in->file);
    return ungetc(c, in->file) == EOF && !ferror(in->file);
}

static bool read_events(reader *in)
{
    do {
        if (!read_line(in) || !parse_line(in))
            return false;
    } while (!at_end(in));
    return in->result.event_count > 0 || REFUSE(in, "the trace ends with no events; " FORMAT);
}

bool trace_read(const char *path, trace *out, char error[TRACE_ERROR_BYTES])
{
    *out = (trace){0};
    bool is_stdin = strcmp(path, "-") == 0;
    reader in = {.file = is_stdin ? stdin : fopen(path, "rb"),
                 .error = error,
                 .result.name = is_stdin ? "standard input" : path};
    if (!in.file) {
        snprintf(error, TRACE_ERROR_BYTES, "%.4096s: cannot open the trace: %s", path,
                 strerror(errno));
        return false;
    }
    bool read = read_events(&in);
    if (read)
        *out = in.result;
    else
        trace_free(&in.result);
    id_map_free(&in.streams);
    id_map_free(&in.latest_events);
    if (!is_stdin)
        fclose(in.file);
    return read;
}

void trace_free(trace *loaded)
{
    free(loaded->events);
    *loaded = (trace){0};
}
