/* Reads a trace in one pass, checking each line as it comes. */
#include "trace.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "reader.h"

#define FORMAT "a line is \"a ID BYTES STREAM\" or \"f ID STREAM\""
#define MOST_LIVE_BYTES ((uint64_t)INT64_MAX)

enum {
    BLOCK_KEYS = KEY_LABEL | KEY_BUDGET | KEY_ALIGN | KEY_KIND
};

typedef struct form {
    const char *word;
    const char *syntax; /* what follows the word */
    size_t field_count; /* with the word, and without the extras */
    /* An event's line is read into `event`, which is then added. */
    bool (*read)(reader *in, const trace_extras *extras, trace_event *event);
    unsigned keys;
    int kind; /* a trace_event_kind, or NO_EVENT */
} form;

enum {
    NO_EVENT = -1
};

static bool number_device(reader *in, uint64_t index, uint16_t *out)
{
    if (index >= TRACE_MOST_DEVICES)
        return REFUSE(in, "device %" PRIu64 " passes the limit: they are numbered from 0 to %d",
                      index, TRACE_MOST_DEVICES - 1);
    uint32_t *place = id_map_place(&in->devices, index);
    if (!place)
        return REFUSE_MEMORY(in);
    if (*place == ID_MAP_NEW) {
        *place = (uint32_t)in->result.device_count++;
        in->result.devices[*place].index = (uint32_t)index;
    }
    *out = (uint16_t)*place;
    return true;
}

static bool read_device_index(reader *in, const char *field, uint16_t *out)
{
    uint64_t index = 0;
    return reader_number(in, field, "device", &index) && number_device(in, index, out);
}

static uint16_t add_stream(reader *in, uint16_t device)
{
    uint16_t *latest = &in->latest_streams[device];
    if (!*latest || in->result.stream_count < TRACE_DISTINCT_STREAMS) {
        in->result.stream_devices[in->result.stream_count++] = device;
        *latest = (uint16_t)in->result.stream_count;
    }
    return *latest - 1;
}

/* With a `device_field` it is a declaration. */
static bool read_stream_on(reader *in, const char *field, const char *device_field, uint16_t *out)
{
    uint64_t stream = 0;
    if (!reader_number(in, field, "stream", &stream))
        return false;
    uint32_t *index = id_map_place(&in->streams, stream);
    if (!index)
        return REFUSE_MEMORY(in);
    if (*index == ID_MAP_NEW) {
        uint16_t device = 0;
        if (!read_device_index(in, device_field ? device_field : "0", &device))
            return false;
        *index = add_stream(in, device);
    } else if (device_field) {
        return REFUSE(in, "stream %.40s is on an earlier line; declare it once, before use", field);
    }
    *out = (uint16_t)*index;
    return true;
}

static bool read_stream(reader *in, const char *field, trace_event *event)
{
    return read_stream_on(in, field, NULL, &event->target);
}

static bool read_block_size(reader *in, const char *field, trace_event *event)
{
    return reader_number(in, field, "size", &event->bytes) &&
           (event->bytes > 0 || REFUSE(in, "the size is zero; an allocation has at least 1 byte"));
}

static bool read_limit(reader *in, const char *field, uint64_t *out)
{
    *out = TRACE_NO_LIMIT;
    return strcasecmp(field, "none") == 0 || reader_number(in, field, "limit", out);
}

/* Makes the event that is about to be added the id's latest, and gives the one before, or NULL. */
static bool pass_id(reader *in, uint64_t id, const trace_event **before)
{
    uint32_t *index = id_map_place(&in->latest_events, id);
    if (!index)
        return REFUSE_MEMORY(in);
    *before = *index == ID_MAP_NEW ? NULL : &in->result.events[*index];
    *index = (uint32_t)in->result.event_count;
    return true;
}

static void note_peak(trace_device *device, uint64_t live_bytes)
{
    if (live_bytes > device->peak_live_bytes)
        device->peak_live_bytes = live_bytes;
}

static bool read_allocation(reader *in, const trace_extras *extras, trace_event *event)
{
    (void)extras;
    uint64_t id = 0;
    const trace_event *before = NULL;
    if (!reader_number(in, in->fields[1], "id", &id) ||
        !read_block_size(in, in->fields[2], event) || !read_stream(in, in->fields[3], event) ||
        !pass_id(in, id, &before))
        return false;
    if (before)
        return REFUSE(in, "id %" PRIu64 " was used on line %" PRIu32 "; each is allocated once", id,
                      before->line);
    size_t device = trace_device_of(&in->result, event);
    if (event->bytes > MOST_LIVE_BYTES - in->live_bytes[device])
        return REFUSE(in, "the size %" PRIu64 " takes the live bytes past the limit of 8 EiB",
                      event->bytes);
    event->block = (uint32_t)in->result.block_count++;
    in->live_bytes[device] += event->bytes;
    note_peak(&in->result.devices[device], in->live_bytes[device]);
    return true;
}

static bool read_free(reader *in, const trace_extras *extras, trace_event *event)
{
    (void)extras;
    uint64_t id = 0;
    const trace_event *before = NULL;
    if (!reader_number(in, in->fields[1], "id", &id) || !read_stream(in, in->fields[2], event) ||
        !pass_id(in, id, &before))
        return false;
    if (!before)
        return REFUSE(in, "id %" PRIu64 " is freed, but no earlier line allocates it", id);
    if (before->kind == TRACE_FREE)
        return REFUSE(in, "id %" PRIu64 " was already freed on line %" PRIu32, id, before->line);
    size_t device = trace_device_of(&in->result, before);
    if (device != trace_device_of(&in->result, event))
        return REFUSE(in, "id %" PRIu64 " is on device %" PRIu32 ", but that stream is not", id,
                      in->result.devices[device].index);
    event->block = before->block;
    event->bytes = before->bytes;
    event->extras = before->extras;
    in->live_bytes[device] -= event->bytes;
    return true;
}

/* A program may well have asked for an absurd size, so none is past the limit. */
static bool read_refusal(reader *in, const trace_extras *extras, trace_event *event)
{
    (void)extras;
    if (!read_block_size(in, in->fields[1], event) || !read_stream(in, in->fields[2], event))
        return false;
    size_t place = trace_device_of(&in->result, event);
    uint64_t live = in->live_bytes[place];
    trace_device *device = &in->result.devices[place];
    note_peak(device,
              event->bytes < MOST_LIVE_BYTES - live ? live + event->bytes : MOST_LIVE_BYTES);
    device->last_refused_line = event->line;
    return true;
}

static bool read_call(reader *in, const trace_extras *extras, trace_event *event)
{
    if (event->kind >= TRACE_LIMIT && event->kind <= TRACE_ASIDE && !extras->budget)
        return REFUSE(in, "the line needs budget=NAME");
    if (!read_device_index(in, in->fields[1], &event->target))
        return false;
    if (event->kind == TRACE_LIMIT)
        return read_limit(in, in->fields[2], &event->bytes);
    return event->kind == TRACE_REMOVE || reader_number(in, in->fields[2], "size", &event->bytes);
}

static bool declare_device(reader *in, const trace_extras *extras, trace_event *event)
{
    size_t count_before = in->result.device_count;
    if (!read_device_index(in, in->fields[1], &event->target))
        return false;
    trace_device *device = &in->result.devices[event->target];
    if (in->result.device_count == count_before)
        return REFUSE(in, "device %" PRIu32 " is on an earlier line; describe it once, before use",
                      device->index);
    device->name = extras->label;
    if (!reader_number(in, in->fields[2], "device's size", &device->total_bytes) ||
        !read_limit(in, in->fields[3], &device->budget_bytes) ||
        !reader_number(in, in->fields[4], "page size", &device->page_bytes))
        return false;
    if (device->page_bytes & (device->page_bytes - 1))
        return REFUSE(in, "the page size %s is neither 0 nor a power of two", in->fields[4]);
    if (device->page_bytes && device->total_bytes / device->page_bytes > TRACE_MOST_PAGES)
        return REFUSE(
            in, "the device has %" PRIu64 " pages, and the limit is %d; is the page size in bytes?",
            device->total_bytes / device->page_bytes, TRACE_MOST_PAGES);
    return device->total_bytes > 0 || REFUSE(in, "the device's size is zero");
}

static bool declare_stream(reader *in, const trace_extras *extras, trace_event *event)
{
    (void)extras;
    return read_stream_on(in, in->fields[1], in->fields[2], &event->target);
}

static bool declare_version(reader *in, const trace_extras *extras, trace_event *event)
{
    (void)extras;
    (void)event;
    uint64_t version = 0;
    if (!reader_number(in, in->fields[1], "version", &version))
        return false;
    if (version != TRACE_VERSION)
        return REFUSE(in,
                      "the trace is of version %" PRIu64 ", and this tonnage reads version %d%s",
                      version, TRACE_VERSION, version ? "; use a newer one" : "");
    return in->result.event_count == 0 || REFUSE(in, "the version must come before any event");
}

static bool declare_recording(reader *in, const trace_extras *extras, trace_event *event)
{
    (void)extras;
    (void)event;
    in->is_recording = true;
    return true;
}

static bool declare_end(reader *in, const trace_extras *extras, trace_event *event)
{
    (void)extras;
    in->end_line = event->line;
    return true;
}

/* The commonest come first. */
static const form forms[] = {
    {"a", " ID BYTES STREAM [KEY=VALUE...]", 4, read_allocation, BLOCK_KEYS, TRACE_ALLOCATE},
    {"f", " ID STREAM", 3, read_free, 0, TRACE_FREE},
    {"refused", " BYTES STREAM [KEY=VALUE...]", 3, read_refusal, BLOCK_KEYS, TRACE_REFUSED},
    {"trim", " DEVICE KEEP_BYTES", 3, read_call, 0, TRACE_TRIM},
    {"reserve", " DEVICE BYTES", 3, read_call, 0, TRACE_RESERVE},
    {"limit", " DEVICE BYTES|none budget=NAME", 3, read_call, KEY_BUDGET, TRACE_LIMIT},
    {"remove", " DEVICE budget=NAME", 2, read_call, KEY_BUDGET, TRACE_REMOVE},
    {"aside", " DEVICE BYTES budget=NAME", 3, read_call, KEY_BUDGET, TRACE_ASIDE},
    {"charge", " DEVICE BYTES [budget=NAME]", 3, read_call, KEY_BUDGET, TRACE_CHARGE},
    {"refund", " DEVICE BYTES [budget=NAME]", 3, read_call, KEY_BUDGET, TRACE_REFUND},
    {"device", " DEVICE TOTAL_BYTES BUDGET_BYTES|none PAGE_BYTES [name=TEXT]", 5, declare_device,
     KEY_NAME, NO_EVENT},
    {"stream", " STREAM DEVICE", 3, declare_stream, 0, NO_EVENT},
    {"version", " NUMBER", 2, declare_version, 0, NO_EVENT},
    {"recorded", " LIBRARY_VERSION", 2, declare_recording, 0, NO_EVENT},
    {"end", "", 1, declare_end, 0, NO_EVENT},
};

static const form *form_of(const char *word)
{
    for (size_t i = 0; i < sizeof forms / sizeof forms[0]; i++)
        if (strcasecmp(word, forms[i].word) == 0)
            return &forms[i];
    return NULL;
}

static bool check_field_count(reader *in, const form *shape)
{
    bool has_few = in->field_count < shape->field_count;
    bool has_many = in->field_count > MOST_FIELDS;
    for (size_t i = shape->field_count; i < in->field_count; i++)
        has_many |= *in->fields[i] && !strchr(in->fields[i], '=');
    if (!has_few && !has_many)
        return true;
    return REFUSE(in, "the line has too %s fields%s; its form is \"%s%s\"%s",
                  has_few ? "few" : "many", in->has_comment ? " before the #" : "", shape->word,
                  shape->syntax, has_many && shape->keys ? ", and a space in a value is %20" : "");
}

static bool add_extras(reader *in, const trace_extras *extras)
{
    trace_extras *all =
        reader_make_room(in->result.extras, in->extras_count, &in->extras_capacity, sizeof *all);
    if (!all)
        return REFUSE_MEMORY(in);
    in->result.extras = all;
    all[in->extras_count++] = *extras;
    return true;
}

static bool add_event(reader *in, const trace_event *event)
{
    trace *result = &in->result;
    trace_event *all =
        reader_make_room(result->events, result->event_count, &in->event_capacity, sizeof *all);
    if (!all)
        return REFUSE_MEMORY(in);
    result->events = all;
    all[result->event_count++] = *event;
    return true;
}

static bool parse_line(reader *in)
{
    if (in->field_count == 0)
        return true;
    if (in->end_line)
        return REFUSE(in, "the trace ended on line %" PRIu32 "; a file holds one trace",
                      in->end_line);
    const form *shape = form_of(in->fields[0]);
    /* A crash can cut the last line anywhere, even where it still reads as another. */
    if (in->is_recording && !in->has_line_end && (!shape || shape->read != declare_end))
        return true;
    if (!shape)
        return REFUSE(in, "\"%.40s\" is not an event; " FORMAT, in->fields[0]);
    trace_extras extras = {0};
    trace_event event = {.line = in->line_number, .kind = (uint8_t)shape->kind};
    if (!check_field_count(in, shape) ||
        !reader_extras(in, shape->field_count, shape->keys, &extras) ||
        !shape->read(in, &extras, &event))
        return false;
    if (shape->kind == NO_EVENT)
        return true;
    if (in->field_count == shape->field_count)
        return add_event(in, &event);
    event.extras = (uint32_t)in->extras_count;
    return add_extras(in, &extras) && add_event(in, &event);
}

static bool read_events(reader *in)
{
    trace *result = &in->result;
    if (!(result->devices = calloc(TRACE_MOST_DEVICES, sizeof *result->devices)))
        return REFUSE_MEMORY(in);
    if (!add_extras(in, &(trace_extras){0}))
        return false;
    do {
        if (!reader_next_line(in) || !parse_line(in))
            return false;
    } while (!reader_at_end(in));
    result->is_cut_short = in->is_recording && !in->end_line;
    if (result->device_count == 0)
        result->device_count = 1;
    return result->event_count > 0 || in->is_recording ||
           REFUSE(in, "the trace ends with no events; " FORMAT);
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
    id_map_free(&in.texts);
    id_map_free(&in.devices);
    id_map_free(&in.streams);
    id_map_free(&in.latest_events);
    if (!is_stdin)
        fclose(in.file);
    return read;
}

void trace_free(trace *loaded)
{
    for (size_t i = 0; i < loaded->text_count; i++)
        free(loaded->texts[i]);
    free(loaded->texts);
    free(loaded->devices);
    free(loaded->extras);
    free(loaded->events);
    *loaded = (trace){0};
}
