/* Reads a trace once, checking each line as it comes. */
#include "trace.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "reader.h"
#include "util/numbers.h"

#define FORMAT "a line is \"a ID BYTES STREAM\" or \"f ID STREAM\""

enum {
    BLOCK_KEYS = KEY_LABEL | KEY_BUDGET | KEY_ALIGN | KEY_KIND | KEY_MAX | KEY_ARENA,
    MAX_LINES_BEFORE_A_LOG = 10000,
    NO_EVENT = -1
};

/* A kind of line. */
typedef struct line_form {
    const char *word;
    const char *syntax; /* what follows the word */
    size_t field_count; /* with the word, and without the extras */
    /* An event's line is read into `event`, which is then added. */
    bool (*read)(reader *in, trace_event *event);
    unsigned keys;
    int kind; /* a trace_event_kind, or NO_EVENT */
} line_form;

static bool read_device_index(reader *in, const char *field, uint16_t *out)
{
    uint64_t index = 0;
    return reader_number(in, field, "device", &index) && reader_add_device(in, index, out);
}

/* Adds a new stream number to `shared_streams` if it continues that range. */
static bool joins_range(reader *in, uint64_t number, uint16_t stream)
{
    stream_range *range = &in->shared_streams;
    if (!range->count)
        *range = (stream_range){number, 0, stream};
    bool joins = number - range->first == range->count && stream == range->stream;
    range->count += joins;
    return joins;
}

/* With a `device_field`, the line declares the stream. Otherwise it uses it. */
static bool read_stream_on(reader *in, const char *field, const char *device_field, uint16_t *out)
{
    uint64_t number = 0;
    if (!reader_number(in, field, "stream", &number))
        return false;
    uint32_t of_range = in->shared_streams.stream;
    uint32_t *stream = number - in->shared_streams.first < in->shared_streams.count
                           ? &of_range
                           : id_map_place(&in->streams, number);
    if (!stream)
        return REFUSE_MEMORY(in);
    if (*stream != ID_MAP_NEW) {
        *out = (uint16_t)*stream;
        return !device_field ||
               REFUSE(in, "stream %.40s is on an earlier line; declare it once, before use", field);
    }
    uint16_t device = 0;
    if (!read_device_index(in, device_field ? device_field : "0", &device))
        return false;
    *stream = *out = reader_add_stream(in, device);
    if (in->result.stream_count >= TRACE_DISTINCT_STREAMS && joins_range(in, number, *out))
        id_map_remove(&in->streams, number);
    return true;
}

static bool read_stream(reader *in, const char *field, trace_event *event)
{
    return read_stream_on(in, field, NULL, &event->target);
}

/* The size, the stream and the arena of an allocation or a refusal. */
static bool read_request(reader *in, char *const *fields, trace_event *event)
{
    uint64_t max_bytes = in->extras.max_bytes;
    if (!reader_number(in, fields[0], "size", &event->bytes))
        return false;
    if (!event->bytes && !max_bytes)
        return REFUSE(in, "the size is zero; an allocation has at least 1 byte, or max=BYTES");
    if (max_bytes && event->bytes > max_bytes)
        return REFUSE(in, "the size %" PRIu64 " passes max=%" PRIu64, event->bytes, max_bytes);
    return read_stream(in, fields[1], event) &&
           (!in->arena_number || (arenas_find(in, trace_device_of(&in->result, event),
                                              in->arena_number, &event->arena) &&
                                  arenas_check_awake(in, event->arena)));
}

static bool read_limit(reader *in, const char *field, uint64_t *out)
{
    *out = TRACE_NO_LIMIT;
    return strcasecmp(field, "none") == 0 || reader_number(in, field, "limit", out);
}

static bool read_allocation(reader *in, trace_event *event)
{
    return reader_number(in, in->fields[1], "id", &event->id) &&
           read_request(in, &in->fields[2], event) && blocks_allocate(in, event) &&
           arenas_claim_bytes(in, trace_device_of(&in->result, event), event->arena, event->bytes);
}

static bool check_device(reader *in, uint64_t id, const trace_block *block,
                         const trace_event *event)
{
    size_t device = in->result.stream_devices[block->stream];
    return device == trace_device_of(&in->result, event) ||
           REFUSE(in, "id %" PRIu64 " is on device %" PRIu32 ", but that stream is not", id,
                  in->result.devices[device].index);
}

static bool read_free(reader *in, trace_event *event)
{
    uint64_t id = 0;
    trace_block block;
    if (!reader_number(in, in->fields[1], "id", &id) || !read_stream(in, in->fields[2], event) ||
        !blocks_free(in, id, &block) || !check_device(in, id, &block, event))
        return false;
    event->slot = block.slot;
    arenas_release_bytes(in, trace_device_of(&in->result, event), block.arena, block.bytes);
    return true;
}

static bool read_refusal(reader *in, trace_event *event)
{
    return read_request(in, &in->fields[1], event) && reader_count_request(in, event);
}

static bool read_resize(reader *in, trace_event *event)
{
    uint64_t id = 0;
    trace_block *block = NULL;
    if (!reader_number(in, in->fields[1], "id", &id) ||
        !reader_number(in, in->fields[2], "size", &event->bytes) ||
        !read_stream(in, in->fields[3], event) || !blocks_find(in, id, event, &block) ||
        !check_device(in, id, block, event) || !arenas_check_awake(in, block->arena))
        return false;
    if (!block->can_grow)
        return REFUSE(in, "id %" PRIu64 " has a fixed size; give line %" PRIu64 " max=BYTES", id,
                      block->line);
    size_t device = trace_device_of(&in->result, event);
    if (event->kind == TRACE_REFUSED_RESIZE)
        return reader_count_bytes(in, device, tonn_sub_or_zero(event->bytes, block->bytes), true);
    arenas_release_bytes(in, device, block->arena, block->bytes);
    block->bytes = event->bytes;
    return arenas_claim_bytes(in, device, block->arena, block->bytes);
}

static bool read_arena_call(reader *in, trace_event *event)
{
    uint64_t number = 0;
    return read_device_index(in, in->fields[1], &event->target) &&
           reader_number(in, in->fields[2], "arena", &number) &&
           arenas_read_call(in, number, event);
}

static bool read_call(reader *in, trace_event *event)
{
    if (event->kind >= TRACE_LIMIT && event->kind <= TRACE_ASIDE && !in->extras.budget)
        return REFUSE(in, "the line needs budget=NAME");
    if (!read_device_index(in, in->fields[1], &event->target))
        return false;
    if (event->kind == TRACE_LIMIT)
        return read_limit(in, in->fields[2], &event->bytes);
    return event->kind == TRACE_REMOVE || reader_number(in, in->fields[2], "size", &event->bytes);
}

static bool read_page_size(reader *in, const char *field, const trace_device *device, uint64_t *out)
{
    if (!reader_number(in, field, "page size", out))
        return false;
    if (*out & (*out - 1))
        return REFUSE(in, "the page size %s is neither 0 nor a power of two", field);
    /* In a hand-written trace that is a typo. A recorded device is emulated with fewer pages. */
    return in->result.is_recording || !*out || device->total_bytes / *out <= TRACE_MAX_PAGES ||
           REFUSE(in,
                  "the device has %" PRIu64
                  " pages, and the limit is %d; is the page size in bytes?",
                  device->total_bytes / *out, TRACE_MAX_PAGES);
}

static bool declare_device(reader *in, trace_event *event)
{
    size_t count_before = in->result.device_count;
    if (!read_device_index(in, in->fields[1], &event->target))
        return false;
    trace_device *device = &in->result.devices[event->target];
    if (in->result.device_count == count_before)
        return REFUSE(in, "device %" PRIu32 " is on an earlier line; describe it once, before use",
                      device->index);
    if (in->extras.label && !(device->name = strdup(in->extras.label)))
        return REFUSE_MEMORY(in);
    return reader_number(in, in->fields[2], "device's size", &device->total_bytes) &&
           read_limit(in, in->fields[3], &device->budget_bytes) &&
           read_page_size(in, in->fields[4], device, &device->page_bytes) &&
           (device->total_bytes > 0 || REFUSE(in, "the device's size is zero"));
}

static bool declare_pages(reader *in, trace_event *event)
{
    if (!read_device_index(in, in->fields[1], &event->target))
        return false;
    trace_device *device = &in->result.devices[event->target];
    if (!device->total_bytes || device->page_bytes)
        return REFUSE(in, "no earlier line describes device %" PRIu32 " with a page size of 0",
                      device->index);
    return read_page_size(in, in->fields[2], device, &device->own_page_bytes);
}

static bool declare_stream(reader *in, trace_event *event)
{
    return read_stream_on(in, in->fields[1], in->fields[2], &event->target);
}

static bool declare_version(reader *in, trace_event *event)
{
    (void)event;
    uint64_t version = 0;
    if (!reader_number(in, in->fields[1], "version", &version))
        return false;
    if (!version || version > TRACE_VERSION)
        return REFUSE(
            in, "the trace is of version %" PRIu64 ", and this tonnage reads versions 1 to %d%s",
            version, TRACE_VERSION, version ? "; use a newer one" : "");
    /* A recording raises its version when it first needs to. */
    return version > 1 || in->result.events.count == 0 ||
           REFUSE(in, "version 1 must come before any event");
}

static bool declare_recording(reader *in, trace_event *event)
{
    (void)event;
    in->result.is_recording = true;
    return true;
}

static bool declare_end(reader *in, trace_event *event)
{
    in->end_line = event->line;
    return true;
}

/* The commonest come first. */
static const line_form forms[] = {
    {"a", " ID BYTES STREAM [KEY=VALUE...]", 4, read_allocation, BLOCK_KEYS, TRACE_ALLOCATE},
    {"f", " ID STREAM", 3, read_free, 0, TRACE_FREE},
    {"refused", " BYTES STREAM [KEY=VALUE...]", 3, read_refusal, BLOCK_KEYS, TRACE_REFUSED},
    {"resize", " ID BYTES STREAM", 4, read_resize, 0, TRACE_RESIZE},
    {"refused-resize", " ID BYTES STREAM", 4, read_resize, 0, TRACE_REFUSED_RESIZE},
    {"trim", " DEVICE KEEP_BYTES", 3, read_call, 0, TRACE_TRIM},
    {"release", " DEVICE KEEP_BYTES", 3, read_call, 0, TRACE_RELEASE},
    {"reserve", " DEVICE BYTES", 3, read_call, 0, TRACE_RESERVE},
    {"limit", " DEVICE BYTES|none budget=NAME", 3, read_call, KEY_BUDGET, TRACE_LIMIT},
    {"remove", " DEVICE budget=NAME", 2, read_call, KEY_BUDGET, TRACE_REMOVE},
    {"aside", " DEVICE BYTES budget=NAME", 3, read_call, KEY_BUDGET, TRACE_ASIDE},
    {"charge", " DEVICE BYTES [budget=NAME]", 3, read_call, KEY_BUDGET, TRACE_CHARGE},
    {"refund", " DEVICE BYTES [budget=NAME]", 3, read_call, KEY_BUDGET, TRACE_REFUND},
    {"arena", " DEVICE ARENA [label=TEXT]", 3, read_arena_call, KEY_LABEL, TRACE_CREATE_ARENA},
    {"destroy", " DEVICE ARENA", 3, read_arena_call, 0, TRACE_DESTROY_ARENA},
    {"pause", " DEVICE ARENA", 3, read_arena_call, 0, TRACE_PAUSE},
    {"discard", " DEVICE ARENA", 3, read_arena_call, 0, TRACE_PAUSE},
    {"yield", " DEVICE ARENA", 3, read_arena_call, 0, TRACE_PAUSE},
    {"offer", " DEVICE ARENA", 3, read_arena_call, 0, TRACE_OFFER},
    {"resume", " DEVICE ARENA", 3, read_arena_call, 0, TRACE_RESUME},
    {"refused-resume", " DEVICE ARENA", 3, read_arena_call, 0, TRACE_REFUSED_RESUME},
    {"pages", " DEVICE PAGE_BYTES", 3, declare_pages, 0, NO_EVENT},
    {"device", " DEVICE TOTAL_BYTES BUDGET_BYTES|none PAGE_BYTES [name=TEXT]", 5, declare_device,
     KEY_NAME, NO_EVENT},
    {"stream", " STREAM DEVICE", 3, declare_stream, 0, NO_EVENT},
    {"version", " NUMBER", 2, declare_version, 0, NO_EVENT},
    {"recorded", " LIBRARY_VERSION", 2, declare_recording, 0, NO_EVENT},
    {"end", "", 1, declare_end, 0, NO_EVENT},
};

static const line_form *form_of(const char *word)
{
    for (size_t i = 0; i < sizeof forms / sizeof forms[0]; i++)
        if (strcasecmp(word, forms[i].word) == 0)
            return &forms[i];
    return NULL;
}

static bool check_field_count(reader *in, const line_form *form)
{
    bool has_few = in->field_count < form->field_count;
    bool has_many = in->field_count > MAX_FIELDS;
    for (size_t i = form->field_count; i < in->field_count; i++)
        has_many |= *in->fields[i] && !strchr(in->fields[i], '=');
    if (!has_few && !has_many)
        return true;
    return REFUSE(in, "the line has too %s fields%s; its form is \"%s%s\"%s",
                  has_few ? "few" : "many", in->has_comment ? " before the #" : "", form->word,
                  form->syntax, has_many && form->keys ? ", and a space in a value is %20" : "");
}

static bool parse_line(reader *in)
{
    if (in->field_count == 0)
        return true;
    if (in->end_line)
        return REFUSE(in, "the trace ended on line %" PRIu64 "; a file holds one trace",
                      in->end_line);
    const line_form *form = form_of(in->fields[0]);
    /* A crash can cut the last line anywhere, even so that it looks like a valid one. */
    if (in->result.is_recording && !in->has_line_end && (!form || form->read != declare_end))
        return true;
    if (!form)
        return REFUSE(in, "\"%.40s\" is not an event; " FORMAT, in->fields[0]);
    in->extras = (trace_extras){0};
    in->arena_number = 0;
    trace_event event = {.line = in->line_number, .kind = (uint8_t)form->kind};
    if (!check_field_count(in, form) ||
        !reader_extras(in, form->field_count, form->keys, &in->extras) || !form->read(in, &event))
        return false;
    event.extras = in->field_count > form->field_count ? &in->extras : NULL;
    return form->kind == NO_EVENT || reader_add_event(in, &event);
}

/* The current line is not an event, but may be a title or a program's output above an RMM log. */
static bool find_log(reader *in)
{
    char error[TRACE_ERROR_BYTES];
    memcpy(error, in->error, sizeof error);
    trace_tally passed = {.first_line = in->line_number};
    for (; in->line_number < MAX_LINES_BEFORE_A_LOG && !reader_at_end(in) && reader_next_line(in);
         passed.count += in->field_count > 0) {
        if (rmm_log_starts(in)) {
            in->result.other_lines = passed;
            in->result.other_lines.count++;
            return true;
        }
        reader_split_line(in);
    }
    memcpy(in->error, error, sizeof error);
    return false;
}

/* Reads up to the first line with any content, and splits it unless it starts an RMM log. */
static bool read_start(reader *in, bool *is_log)
{
    do {
        bool is_text = reader_next_line(in);
        if (is_text && (*is_log = rmm_log_starts(in)))
            return true;
        in->other_file = other_file_of(in->text);
        if (!is_text)
            return false;
        reader_split_line(in);
    } while (in->field_count == 0 && !reader_at_end(in));
    if (in->field_count > 0 && !form_of(in->fields[0]) && !parse_line(in) &&
        !(*is_log = find_log(in)))
        return false;
    in->other_file = TRACE_NO_OTHER_FILE;
    return true;
}

static bool read_events(reader *in)
{
    trace *result = &in->result;
    if (!(result->devices = calloc(TRACE_MAX_DEVICES, sizeof *result->devices)))
        return REFUSE_MEMORY(in);
    bool is_log = false;
    if (!read_start(in, &is_log))
        return false;
    if (is_log)
        return rmm_log_read(in);
    if (!parse_line(in))
        return false;
    while (!reader_at_end(in)) {
        if (!reader_next_line(in))
            return false;
        reader_split_line(in);
        if (!parse_line(in))
            return false;
    }
    result->is_cut_short = result->is_recording && !in->end_line;
    if (result->device_count == 0)
        result->device_count = 1;
    return result->events.count > 0 || result->is_recording ||
           REFUSE(in, "the trace ends with no events; " FORMAT);
}

bool trace_read(const char *path, trace_progress *progress, trace *out,
                char error[TRACE_ERROR_BYTES])
{
    *out = (trace){0};
    bool is_stdin = strcmp(path, "-") == 0;
    reader in = {.file = is_stdin ? stdin : fopen(path, "rb"),
                 .error = error,
                 .progress = progress,
                 .result.name = is_stdin ? "standard input" : path};
    if (!in.file) {
        snprintf(error, TRACE_ERROR_BYTES, "%.4096s: cannot open the trace: %s", path,
                 strerror(errno));
        return false;
    }
    bool read = read_events(&in);
    read &= blocks_check_ids(&in); /* its line comes before that of any other error */
    blocks_finish(&in);
    if (!read)
        trace_free(&in.result);
    *out = in.result;
    out->other_file = in.other_file;
    id_map_free(&in.devices);
    id_map_free(&in.streams);
    id_map_free(&in.arenas);
    if (!is_stdin)
        fclose(in.file);
    return read;
}

void trace_free(trace *loaded)
{
    for (size_t i = 0; i < loaded->device_count; i++)
        free(loaded->devices[i].name);
    free(loaded->devices);
    for (size_t i = 0; i < loaded->arena_count; i++)
        free(loaded->arenas[i].name);
    free(loaded->arenas);
    free(loaded->leftovers);
    spool_free(&loaded->events.records);
    *loaded = (trace){0};
}
