#include "config/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/os.h"
#include "config/table.h"
#include "text/lines.h"
#include "text/load.h"
#include "text/sizes.h"

enum {
    /* A new option needs no new version. New syntax, or a new meaning for an option, does. */
    NEWEST_VERSION = 1
};

#define REFUSE(line, origin, format, ...)                                                          \
    TONN_FAIL(TONN_BAD_CONFIG, "cannot use %s from %s: " format, TONN_QUOTE((line).text), origin,  \
              __VA_ARGS__)

static tonn_status check_version(tonn_ini_line line, const char *origin)
{
    uint64_t version;
    if (!tonn_parse_count(tonn_without_quotes(line.value), &version) || version == 0)
        return REFUSE(line, origin, "this is the version of the file's format, as in version = %d",
                      NEWEST_VERSION);
    if (version > NEWEST_VERSION)
        return REFUSE(line, origin,
                      "tonnage " TONN_VERSION
                      " reads config files up to version %d; use a newer tonnage",
                      NEWEST_VERSION);
    return TONN_OK;
}

static tonn_status read_pair(tonn_span section, tonn_ini_line line, const char *origin,
                             tonn_config_visitor visit, void *argument)
{
    if (!line.is_pair)
        return REFUSE(line, origin, "%s",
                      line.text.at[0] == '[' ? "a section is a name in brackets, alone on its line"
                                             : "a line is key = value, a [section] or a comment");
    bool is_version = tonn_span_is(line.name, "version");
    if (section.length == 0)
        return is_version ? check_version(line, origin)
                          : visit(argument, line.name, line.value, origin);
    char key[256];
    snprintf(key, sizeof key, "%.*s.%.*s", (int)section.length, section.at, (int)line.name.length,
             line.name.at);
    if (!tonn_option_row_of(tonn_span_of(key)) && (is_version || tonn_option_row_of(line.name)))
        return REFUSE(line, origin,
                      "the section %s has no such option; move the line above the first section",
                      TONN_QUOTE(section));
    return visit(argument, tonn_span_of(key), line.value, origin);
}

static tonn_status load(const char *path, char **text)
{
    FILE *stream = fopen(path, "rbe");
    int error = stream ? tonn_text_load(stream, TONN_CONFIG_MOST_BYTES, text) : errno;
    if (stream)
        fclose(stream);
    if (*text)
        return TONN_OK;
    if (error == ENOMEM)
        return TONN_FAIL_HOST_MEMORY("the config file");
    return TONN_FAIL(TONN_BAD_CONFIG, "cannot read the config file %s from TONNAGE_CONFIG: %s",
                     TONN_QUOTE(tonn_span_of(path)),
                     error == EFBIG    ? "it is larger than the limit of 1 MiB"
                     : error == EILSEQ ? "it is binary or not in UTF-8; save it as UTF-8 text"
                                       : strerror(error));
}

tonn_status tonn_config_file_read(const char *path, tonn_config_visitor visit, void *argument)
{
    char *text = NULL;
    tonn_status status = load(path, &text);
    tonn_span rest = tonn_span_of(text ? text : ""), section = {"", 0};
    for (size_t line_number = 1; status == TONN_OK && rest.length > 0; line_number++) {
        tonn_ini_line line = tonn_ini_parse(tonn_line_take(&rest));
        if (line.is_section) {
            section = tonn_span_is(line.name, "tonnage") ? tonn_span_of("") : line.name;
        } else if (line.text.length > 0) {
            char origin[TONN_OS_PATH_BYTES + 24];
            snprintf(origin, sizeof origin, "%s:%zu", path, line_number);
            status = read_pair(section, line, origin, visit, argument);
        }
    }
    free(text);
    return status;
}
