#include "config/sources.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/os.h"
#include "text/lines.h"
#include "text/load.h"
#include "text/sizes.h"

enum {
    /* A new option needs no new version. New syntax, or a new meaning for an option, does. */
    NEWEST_VERSION = 1,
    MOST_BYTES = 1 << 20 /* of a file or a string */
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
    if (section.length == 0)
        return tonn_span_is(line.name, "version") ? check_version(line, origin)
                                                  : visit(argument, line.name, line.value, origin);
    char key[256];
    snprintf(key, sizeof key, "%.*s.%.*s", (int)section.length, section.at, (int)line.name.length,
             line.name.at);
    return visit(argument, tonn_span_of(key), line.value, origin);
}

static tonn_status load(const char *path, char **text)
{
    FILE *stream = fopen(path, "rbe");
    int error = stream ? tonn_text_load(stream, MOST_BYTES, text) : errno;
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

static tonn_status read_file(const char *path, tonn_config_visitor visit, void *argument)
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

const char *tonn_origin_phrase(const char *origin)
{
    if (strcmp(origin, "program") == 0)
        return "the program's options";
    return strcmp(origin, "override") == 0 ? "an override" : origin;
}

tonn_status tonn_config_read_string(const char *text, const char *origin, tonn_config_visitor visit,
                                    void *argument)
{
    tonn_span rest = {text, text ? strnlen(text, MOST_BYTES + 1) : 0};
    if (rest.length > MOST_BYTES)
        return TONN_FAIL(TONN_BAD_CONFIG, "the text from %s is longer than the limit of 1 MiB",
                         tonn_origin_phrase(origin));
    tonn_status status = TONN_OK;
    for (tonn_span key, value; status == TONN_OK && tonn_span_split(&rest, ";\n", &key);) {
        if (tonn_span_cut(&key, "=", &value))
            status = visit(argument, key, value, origin);
        else if (key.length > 0)
            status = TONN_FAIL(TONN_BAD_CONFIG,
                               "cannot use %s from %s: options are key=value, separated by ; or "
                               "new lines",
                               TONN_QUOTE(key), tonn_origin_phrase(origin));
    }
    return status;
}

/* NULL if unset or blank. */
static const char *variable(const char *name)
{
    const char *text = tonn_os_environment(name);
    return text && tonn_span_trim(tonn_span_of(text)).length > 0 ? text : NULL;
}

tonn_status tonn_config_read_environment(tonn_config_visitor visit, void *argument)
{
    const char *path = variable("TONNAGE_CONFIG"), *backend = variable("TONNAGE_BACKEND");
    tonn_status status = path ? read_file(path, visit, argument) : TONN_OK;
    if (status == TONN_OK)
        status = tonn_config_read_string(variable("TONNAGE_OPTIONS"), "TONNAGE_OPTIONS", visit,
                                         argument);
    if (status == TONN_OK && backend)
        status = visit(argument, tonn_span_of("backend"), tonn_span_trim(tonn_span_of(backend)),
                       "TONNAGE_BACKEND");
    return status;
}
