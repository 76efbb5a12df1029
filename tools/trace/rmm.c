/* Reads the CSV log of RMM, the RAPIDS Memory Manager, as a trace. RMM logs an allocation after it
 * is made and a free before, under one lock. So the rows are in a valid order whatever their
 * threads, and the times are not needed. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "reader.h"
#include "rmm_rows.h"

/* The handles that CUDA reserves. */
enum {
    LEGACY_STREAM = 1,
    PER_THREAD_STREAM = 2
};

typedef struct log_reader {
    reader *in;
    rmm_layout layout;
    rmm_row row;
    id_map streams[TRACE_MAX_DEVICES]; /* by handle; only those that are distinct */
} log_reader;

static const char *field_of(const log_reader *log, rmm_column column)
{
    return rmm_row_field(&log->row, &log->layout, column);
}

static void count(const reader *in, trace_tally *tally, uint64_t bytes)
{
    tally->first_line = tally->count++ ? tally->first_line : in->line_number;
    if (__builtin_add_overflow(tally->bytes, bytes, &tally->bytes))
        tally->bytes = UINT64_MAX;
}

/* RMM's versions write null as 0, 0x0 or (nil). A data frame may have saved pointers in decimal. */
static bool read_pointer(log_reader *log, rmm_column column, const char *what, uint64_t *out)
{
    const char *field = field_of(log, column);
    *out = 0;
    if (!log->layout.places[column] || (rmm_is_pointer(field) && *field == '('))
        return true;
    if (!rmm_is_pointer(field) && isdigit((unsigned char)*field))
        return reader_number(log->in, field, what, out);
    size_t digit_count = rmm_is_pointer(field) ? strspn(field + 2, "0123456789abcdefABCDEF") : 0;
    if (digit_count == 0 || digit_count > 16 || field[2 + digit_count])
        return REFUSE(log->in, "the %s \"%.40s\" is not a hexadecimal number of up to 64 bits",
                      what, field);
    *out = strtoull(field, NULL, 16);
    return true;
}

/* A job scheduler's log may put a prefix before the thread's number. */
static uint64_t thread_of(const log_reader *log)
{
    const char *field = field_of(log, RMM_THREAD), *digits = field + strlen(field);
    while (digits > field && (isdigit((unsigned char)digits[-1]) || digits[-1] == '.'))
        digits--;
    return strtoull(digits, NULL, 10);
}

static bool find_stream(log_reader *log, uint16_t device, uint16_t *out)
{
    reader *in = log->in;
    uint64_t key;
    if (!read_pointer(log, RMM_STREAM, "stream", &key))
        return false;
    if (key == PER_THREAD_STREAM)
        key = ~thread_of(log); /* cannot clash with a real handle */
    else if (key == LEGACY_STREAM)
        key = 0;
    uint32_t *stream = id_map_place(&log->streams[device], key);
    if (!stream)
        return REFUSE_MEMORY(in);
    if (*stream != ID_MAP_NEW) {
        *out = (uint16_t)*stream;
        return true;
    }
    size_t count_before = in->result.stream_count;
    *stream = *out = reader_add_stream(in, device);
    if (in->result.stream_count == count_before)
        id_map_remove(&log->streams[device], key);
    return true;
}

/* The oldest logs say where each call was made. */
static const char *label_of(const log_reader *log)
{
    const char *place = field_of(log, RMM_LOCATION), *slash = strrchr(place, '/');
    place = slash ? slash + 1 : place;
    return *place && strlen(place) <= TRACE_MAX_TEXT_BYTES ? place : NULL;
}

static bool add_request(log_reader *log, trace_event_kind kind, uint64_t pointer, uint64_t bytes)
{
    reader *in = log->in;
    uint64_t index = 0;
    uint16_t device = 0;
    trace_extras extras = {.label = label_of(log)};
    trace_event event = {.line = in->line_number,
                         .id = in->result.block_count,
                         .bytes = bytes,
                         .kind = (uint8_t)kind,
                         .extras = extras.label ? &extras : NULL};
    if ((log->layout.places[RMM_DEVICE] &&
         !reader_number(in, field_of(log, RMM_DEVICE), "device", &index)) ||
        !reader_add_device(in, index, &device) || !find_stream(log, device, &event.target))
        return false;
    /* A program that spills and retries logs the request again, so it must not count twice. */
    if (kind == TRACE_REFUSED)
        count(in, &in->result.rmm_refusals, bytes);
    else if (!blocks_add(in, pointer, &event) || !reader_count_request(in, &event))
        return false;
    return reader_add_event(in, &event);
}

static bool add_free(log_reader *log, const trace_block *block, uint16_t stream)
{
    reader *in = log->in;
    in->live_bytes[in->result.stream_devices[stream]] -= block->bytes;
    trace_event event = {
        .line = in->line_number, .slot = block->slot, .target = stream, .kind = TRACE_FREE};
    return reader_add_event(in, &event);
}

static bool read_free(log_reader *log, uint64_t pointer, uint64_t bytes)
{
    reader *in = log->in;
    trace_block block;
    uint16_t stream = 0;
    if (blocks_take(in, pointer, &block))
        return find_stream(log, in->result.stream_devices[block.stream], &stream) &&
               add_free(log, &block, stream);
    /* A size of 0 is an empty block's, but in the oldest logs every free has it. */
    if (pointer && (bytes || log->layout.places[RMM_DEVICE]))
        count(in, &in->result.unknown_frees, bytes);
    return true;
}

static bool read_allocation(log_reader *log, uint64_t pointer, uint64_t bytes)
{
    trace_block block;
    if (blocks_take(log->in, pointer, &block)) {
        count(log->in, &log->in->result.missing_frees, block.bytes);
        if (!add_free(log, &block, block.stream))
            return false;
    }
    return add_request(log, TRACE_ALLOCATE, pointer, bytes);
}

/* A size that overflowed is a common cause of failure, and a data frame may have made it negative
 * or rounded it. No figure depends on it. */
static bool read_failure(log_reader *log)
{
    const char *field = field_of(log, RMM_SIZE);
    char *end;
    double size = strtod(field, &end);
    if (end == field || *end)
        return REFUSE(log->in, "the size \"%.40s\" is not a number", field);
    uint64_t bytes = size >= 0 && size < 0x1p63 ? (uint64_t)size : UINT64_MAX;
    return bytes == 0 || add_request(log, TRACE_REFUSED, 0, bytes);
}

static bool read_row(log_reader *log)
{
    reader *in = log->in;
    rmm_action action = rmm_action_of(field_of(log, RMM_ACTION));
    if (action == RMM_REALLOCATE)
        return REFUSE(in, "RMM did not log which block this Realloc replaced; change the row to an "
                          "Alloc, and add a Free of that block before it");
    if (action == RMM_NO_ACTION)
        return REFUSE(in, "the action \"%.40s\" is none of RMM's: allocate, free, allocate failure",
                      field_of(log, RMM_ACTION));
    uint64_t pointer = 0, bytes = 0;
    if (action != RMM_FAILURE && !read_pointer(log, RMM_POINTER, "pointer", &pointer))
        return false;
    /* The oldest logs show a failure only by its null pointer. */
    if (action != RMM_FREE && !pointer)
        return read_failure(log);
    if (!reader_number(in, field_of(log, RMM_SIZE), "size", &bytes))
        return false;
    if (action == RMM_FREE)
        return read_free(log, pointer, bytes);
    return bytes == 0 || read_allocation(log, pointer, bytes);
}

/* A log may be mixed with the program's own output, and a damaged row must not pass for that. */
static bool looks_like_row(const log_reader *log)
{
    for (size_t i = 0; log->row.field_count > 1 && i < log->row.field_count; i++)
        if (rmm_action_of(log->row.fields[i]) != RMM_NO_ACTION)
            return true;
    return rmm_is_pointer(field_of(log, RMM_POINTER));
}

static size_t count_filled_fields(const rmm_row *row)
{
    size_t filled = row->field_count;
    while (filled > 0 && !*row->fields[filled - 1])
        filled--;
    return filled;
}

/* The fields that a row must have. The location may be empty, or hold the separator. */
static size_t count_needed_fields(const rmm_layout *layout)
{
    size_t needed = 0;
    for (size_t column = 0; column < RMM_LOCATION; column++)
        needed = layout->places[column] > needed ? layout->places[column] : needed;
    return needed;
}

/* RMM writes through a buffer, so a crash cuts the last line anywhere. */
static bool is_cut(log_reader *log, bool is_row)
{
    reader *in = log->in;
    size_t filled = count_filled_fields(&log->row);
    const char *last = log->row.fields[filled - 1];
    bool ends_in_pointer = strcmp(last, "0x") == 0 || (*last == '(' && !strchr(last, ')'));
    return (filled < count_needed_fields(&log->layout) || ends_in_pointer) &&
           (is_row || (!in->has_line_end && isdigit((unsigned char)*log->row.fields[0]))) &&
           reader_at_end(in);
}

static bool check_header(const log_reader *log)
{
    for (size_t column = 0; column < RMM_NEEDED_COLUMNS; column++)
        if (!log->layout.places[column])
            return REFUSE(log->in, "an RMM log needs the columns Action, Pointer and Size");
    return true;
}

static bool read_line(log_reader *log)
{
    reader *in = log->in;
    /* Logs that were joined have a header each. Rows start with a digit, and skip this test. */
    if (!isdigit((unsigned char)*in->text) && rmm_layout_of_header(in->text, &log->layout))
        return check_header(log);
    rmm_row_split(in->text, log->layout.separator, &log->row);
    size_t filled = count_filled_fields(&log->row), expected = log->layout.field_count;
    if (filled == 0)
        return true;
    bool is_row = looks_like_row(log);
    if (is_cut(log, is_row)) {
        in->result.is_cut_short = true;
        return true;
    }
    if (!is_row) {
        count(in, &in->result.other_lines, 0);
        return true;
    }
    if (filled < count_needed_fields(&log->layout) ||
        (filled > expected && !log->layout.places[RMM_LOCATION]))
        return REFUSE(in, "the row has %zu fields, and this RMM log has %zu columns", filled,
                      expected);
    return read_row(log);
}

bool rmm_log_starts(const reader *in)
{
    rmm_layout layout;
    return !strchr(in->text, '#') && /* a trace's comment may quote the log that it came from */
           (rmm_layout_of_header(in->text, &layout) || rmm_layout_of_row(in->text, &layout));
}

bool rmm_log_read(reader *in)
{
    log_reader *log = calloc(1, sizeof *log);
    if (!log)
        return REFUSE_MEMORY(in);
    log->in = in;
    in->result.is_rmm_log = true;
    bool going = rmm_layout_of_header(in->text, &log->layout)
                     ? check_header(log)
                     : rmm_layout_of_row(in->text, &log->layout) && read_line(log);
    while (going && !reader_at_end(in))
        going = reader_next_line(in) && read_line(log);
    for (size_t i = 0; i < in->result.device_count; i++)
        id_map_free(&log->streams[i]);
    free(log);
    return going &&
           (in->result.events.count > 0 ||
            REFUSE(in, "the RMM log has no allocation; it is written late, so let the program "
                       "end, or call rmm.disable_logging() or the adaptor's flush()"));
}
