/* The frame of a profile: its version, its sections and their pairs. A profile must open in every
 * build, so this does without inih. What lies outside the frame, such as a mail, is passed over. */
#include "profile.h"

#include "device.h"
#include "profile_device.h"
#include "text/lines.h"
#include "text/sizes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define OPENING "tonnage-machine"

/* A new key or a new meaning takes a new version, and every earlier one stays readable. */
enum {
    NEWEST_VERSION = 1
};

/* The next line that says anything, less its comment and the marks of a quoted mail. */
static bool next_line(tonn_emu_text *text, tonn_span *line)
{
    while (tonn_emu_text_line(text, line)) {
        while (line->length > 0 && line->at[0] == '>')
            *line = tonn_span_trim(tonn_span_from(*line, 1));
        *line = tonn_line_without_comment(*line);
        if (line->length > 0)
            return true;
    }
    return false;
}

/* Empty if the line starts no section. */
static tonn_span section_of(tonn_span line)
{
    bool is_section = line.length > 1 && line.at[0] == '[' && line.at[line.length - 1] == ']';
    return tonn_span_trim((tonn_span){line.at + 1, is_section ? line.length - 2 : 0});
}

static bool find_opening(tonn_emu_text *text)
{
    for (tonn_span line; next_line(text, &line);)
        if (tonn_span_is(section_of(line), OPENING))
            return true;
    return false;
}

static bool split_pair(tonn_span line, tonn_span *key, tonn_span *value)
{
    size_t delimiter = tonn_span_find(line, "=:");
    *key = tonn_span_trim((tonn_span){line.at, delimiter});
    *value = tonn_without_quotes(tonn_span_trim(tonn_span_from(line, delimiter + 1)));
    return delimiter < line.length && key->length > 0;
}

static tonn_status read_version(tonn_emu_text *text)
{
    tonn_span line, key, value;
    uint64_t version = 0;
    if (!next_line(text, &line) || !split_pair(line, &key, &value) ||
        !tonn_span_is(key, "version") || !tonn_parse_count(value, &version) || version == 0)
        return TONN_EMU_REFUSE(text, text->line_number,
                               "[" OPENING "] must be followed by its version, as in version = 1");
    if (version > NEWEST_VERSION)
        return TONN_EMU_REFUSE(text, text->line_number,
                               "the profile is of version %" PRIu64 ", and tonnage " TONN_VERSION
                               " reads up to version %d; use a newer tonnage",
                               version, NEWEST_VERSION);
    return TONN_OK;
}

static bool is_device(tonn_span section, uint64_t number)
{
    const size_t length = strlen("device");
    uint64_t given;
    return section.length > length && tonn_span_is((tonn_span){section.at, length}, "device") &&
           tonn_parse_count(tonn_span_trim(tonn_span_from(section, length)), &given) &&
           given == number;
}

/* Checks the sections before any key, since a key may name a later device. */
static tonn_status count_devices(tonn_emu_text text, size_t *count)
{
    for (tonn_span line; next_line(&text, &line);) {
        tonn_span section = section_of(line);
        if (tonn_span_is(section, "end") && *count > 0)
            return find_opening(&text) ? TONN_EMU_REFUSE(&text, text.line_number,
                                                         "a second profile starts here; keep one")
                                       : TONN_OK;
        if (line.at[0] != '[' && *count > 0)
            continue;
        if (!is_device(section, *count))
            return TONN_EMU_REFUSE(&text, text.line_number,
                                   "%s stands where [device %zu]%s should; the devices are "
                                   "numbered from 0, in order",
                                   TONN_QUOTE(line), *count, *count ? " or [end]" : "");
        if (++*count > TONN_EMU_MOST_DEVICES)
            return TONN_EMU_REFUSE(&text, text.line_number, "the limit is %d devices",
                                   TONN_EMU_MOST_DEVICES);
    }
    return TONN_EMU_REFUSE(&text, text.line_number,
                           "the profile stops here, before its [end], so it may be cut short");
}

/* From the line of its section to that of the next. */
static tonn_status read_device(tonn_emu_text *text, tonn_emu_machine *machine, size_t ordinal)
{
    tonn_emu_draft draft = tonn_emu_draft_start(text, machine, ordinal);
    for (tonn_span line, key, value; next_line(text, &line) && line.at[0] != '[';) {
        if (!split_pair(line, &key, &value))
            return TONN_EMU_REFUSE(text, text->line_number,
                                   "%s is not key = value, a [section] or a comment",
                                   TONN_QUOTE(line));
        tonn_status status = tonn_emu_draft_set(&draft, key, value);
        if (status != TONN_OK)
            return status;
    }
    return tonn_emu_draft_finish(&draft);
}

tonn_status tonn_emu_profile_parse(tonn_emu_text *text, tonn_emu_machine *out)
{
    if (!find_opening(text))
        return TONN_EMU_REFUSE(text, 0,
                               "it has no line [" OPENING "], so it is not a profile; write one "
                               "with tonnage info --save FILE");
    size_t count = 0;
    tonn_status status = read_version(text);
    if (status == TONN_OK)
        status = count_devices(*text, &count);
    if (status != TONN_OK)
        return status;
    out->device_count = count;
    out->models = calloc(count, sizeof *out->models);
    out->routes = calloc(count * count, sizeof *out->routes);
    if (!out->models || !out->routes)
        return tonn_emu_no_host_memory(text->host, "the profile");
    tonn_span first_section;
    next_line(text, &first_section);
    for (size_t i = 0; status == TONN_OK && i < count; i++)
        status = read_device(text, out, i);
    return status;
}
