/* The structure of a profile: its version and its sections. Text before and after the profile,
 * such as the rest of a mail, is ignored. */
#include "emu/machine/profile.h"

#include "emu/host/fail.h"
#include "emu/machine/profile_device.h"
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

/* The next line that is not blank, without the > marks of a quoted mail. False at the end. */
static bool next_line(tonn_emu_text *text, tonn_ini_line *out)
{
    for (tonn_span line; tonn_emu_text_line(text, &line);) {
        while (line.length > 0 && line.at[0] == '>')
            line = tonn_span_trim(tonn_span_from(line, 1));
        *out = tonn_ini_parse(line);
        if (out->text.length > 0)
            return true;
    }
    return false;
}

static bool find_opening(tonn_emu_text *text)
{
    for (tonn_ini_line line; next_line(text, &line);)
        if (line.is_section && tonn_span_is(line.name, OPENING))
            return true;
    return false;
}

static tonn_status read_version(tonn_emu_text *text)
{
    tonn_ini_line line;
    uint64_t version = 0;
    if (!next_line(text, &line) || !line.is_pair || !tonn_span_is(line.name, "version") ||
        !tonn_parse_count(tonn_without_quotes(line.value), &version) || version == 0)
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
    uint64_t given;
    return tonn_span_skip(&section, "device") &&
           tonn_parse_count(tonn_span_trim(section), &given) && given == number;
}

/* Checks the sections before any key, since a key may name a later device. */
static tonn_status count_devices(tonn_emu_text text, size_t *count)
{
    for (tonn_ini_line line; next_line(&text, &line);) {
        if (line.is_section && tonn_span_is(line.name, "end") && *count > 0)
            return find_opening(&text) ? TONN_EMU_REFUSE(&text, text.line_number,
                                                         "a second profile starts here; keep one")
                                       : TONN_OK;
        if (line.text.at[0] != '[' && *count > 0)
            continue;
        if (!line.is_section || !is_device(line.name, *count))
            return TONN_EMU_REFUSE(&text, text.line_number,
                                   "%s stands where [device %zu]%s should; the devices are "
                                   "numbered from 0, in order",
                                   TONN_QUOTE(line.text), *count, *count ? " or [end]" : "");
        if (++*count > TONN_EMU_MOST_DEVICES)
            return TONN_EMU_REFUSE(&text, text.line_number, "the limit is %d devices",
                                   TONN_EMU_MOST_DEVICES);
    }
    return TONN_EMU_REFUSE(&text, text.line_number,
                           "the profile stops here, before its [end], so it may be cut short");
}

/* Reads from a device's section line up to and including the next section line. */
static tonn_status read_device(tonn_emu_text *text, tonn_emu_machine *machine, size_t ordinal)
{
    tonn_emu_section section = tonn_emu_section_start(text, machine, ordinal);
    for (tonn_ini_line line; next_line(text, &line) && line.text.at[0] != '[';) {
        if (!line.is_pair)
            return TONN_EMU_REFUSE(text, text->line_number,
                                   "%s is not key = value, a [section] or a comment",
                                   TONN_QUOTE(line.text));
        tonn_status status =
            tonn_emu_section_set(&section, line.name, tonn_without_quotes(line.value));
        if (status != TONN_OK)
            return status;
    }
    return tonn_emu_section_finish(&section);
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
    out->specs = calloc(count, sizeof *out->specs);
    out->routes = calloc(count * count, sizeof *out->routes);
    if (!out->specs || !out->routes)
        return tonn_emu_no_host_memory(text->host, "the profile");
    tonn_ini_line first_section;
    next_line(text, &first_section);
    for (size_t i = 0; status == TONN_OK && i < count; i++)
        status = read_device(text, out, i);
    return status;
}
