/* Reads a config file. inih parses sections and keys, but never sees a value or any indentation:
 * it would cut a line at 200 characters and join an indented one to the line above, and its
 * switches for that are compiled in or shared with the rest of the process. */
#include "config/file.h"

#include "base/error.h"

#ifdef TONN_HAVE_INIH

#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "config/table.h"
#include "text/lines.h"
#include "text/load.h"
#include "text/sizes.h"

enum {
    /* A new option takes no new version. New syntax, or a new meaning for an option, does. */
    NEWEST_VERSION = 1,
    LONGEST_NAME = 48 /* inih cuts a longer section short */
};

typedef struct reader {
    const char *path;
    tonn_config_visitor visit;
    void *argument;
    tonn_span rest;   /* not yet read */
    tonn_span line;   /* the present one, without its comment */
    tonn_span value;  /* the present line's */
    bool awaits_pair; /* inih has the present line's key and has yet to report it */
    size_t line_number;
    tonn_status status; /* the first failure */
} reader;

static char *refuse_line(reader *file, const char *reason)
{
    file->status = TONN_FAIL(TONN_BAD_CONFIG, "cannot use %s from %s:%zu: %s",
                             TONN_QUOTE(file->line), file->path, file->line_number, reason);
    return NULL;
}

static char *feed_section(reader *file, char *buffer, size_t capacity)
{
    size_t bracket = tonn_span_find(file->line, "];");
    if (bracket != file->line.length - 1 || file->line.at[bracket] != ']')
        return refuse_line(file, "a section is a name in brackets, alone on its line");
    tonn_span name = tonn_span_trim((tonn_span){file->line.at + 1, bracket - 1});
    if (name.length > LONGEST_NAME)
        return refuse_line(file, "no section has so long a name");
    if (tonn_span_is(name, "tonnage"))
        name.length = 0;
    snprintf(buffer, capacity, "[%.*s]\n", (int)name.length, name.at);
    return buffer;
}

static char *feed_key(reader *file, char *buffer, size_t capacity)
{
    size_t delimiter = tonn_span_find(file->line, "=:");
    tonn_span key = tonn_span_trim((tonn_span){file->line.at, delimiter});
    if (delimiter == file->line.length || key.length == 0 || key.length > LONGEST_NAME)
        return refuse_line(file, "a line is key = value, a [section] or a comment");
    file->value = tonn_span_trim(tonn_span_from(file->line, delimiter + 1));
    file->awaits_pair = true;
    snprintf(buffer, capacity, "%.*s=\n", (int)key.length, key.at);
    return buffer;
}

/* inih's fgets. */
static char *feed_line(char *buffer, int capacity, void *argument)
{
    reader *file = argument;
    if (file->awaits_pair)
        return refuse_line(file, "a line is key = value, a [section] or a comment");
    while (file->status == TONN_OK && file->rest.length > 0) {
        file->line_number++;
        file->line = tonn_line_without_comment(tonn_line_take(&file->rest));
        if (file->line.length > 0)
            return file->line.at[0] == '[' ? feed_section(file, buffer, (size_t)capacity)
                                           : feed_key(file, buffer, (size_t)capacity);
    }
    return NULL;
}

/* A file that states no version is of the first. */
static void check_version(reader *file)
{
    uint64_t version;
    if (!tonn_parse_count(tonn_without_quotes(file->value), &version) || version == 0)
        refuse_line(file, "this is the version of the file's format, as in version = 1");
    else if (version > NEWEST_VERSION)
        file->status =
            TONN_FAIL(TONN_BAD_CONFIG,
                      "cannot use %s from %s:%zu: tonnage " TONN_VERSION
                      " reads config files up to version %d; use a newer tonnage",
                      TONN_QUOTE(file->line), file->path, file->line_number, NEWEST_VERSION);
}

static int take_pair(void *argument, const char *section, const char *name, const char *no_value)
{
    (void)no_value;
    reader *file = argument;
    file->awaits_pair = false;
    char key[2 * LONGEST_NAME + 2];
    snprintf(key, sizeof key, "%s%s%s", section, *section ? "." : "", name);
    char origin[TONN_OS_PATH_BYTES + 24];
    snprintf(origin, sizeof origin, "%s:%zu", file->path, file->line_number);
    bool is_version = tonn_span_is(tonn_span_of(name), "version");
    if (is_version && !*section)
        check_version(file);
    else if (!tonn_option_row_of(tonn_span_of(key)) &&
             (is_version || tonn_option_row_of(tonn_span_of(name))))
        file->status =
            TONN_FAIL(TONN_BAD_CONFIG,
                      "cannot use %s from %s: the section %s has no such option; move the line "
                      "above the first section",
                      TONN_QUOTE(file->line), origin, TONN_QUOTE(tonn_span_of(section)));
    else
        file->status = file->visit(file->argument, tonn_span_of(key), file->value, origin);
    return 1;
}

static tonn_status refuse_file(const char *path, const char *reason)
{
    return TONN_FAIL(TONN_BAD_CONFIG, "cannot read the config file %s from TONNAGE_CONFIG: %s",
                     TONN_QUOTE(tonn_span_of(path)), reason);
}

static tonn_status load(const char *path, char **text)
{
    FILE *stream = fopen(path, "rb");
    int error = stream ? tonn_text_load(stream, TONN_CONFIG_MOST_BYTES, text) : errno;
    if (stream)
        fclose(stream);
    if (error == ENOMEM)
        return TONN_FAIL_HOST_MEMORY("the config file");
    if (error == EFBIG)
        return refuse_file(path, "it is larger than the limit of 1 MiB");
    if (error == EILSEQ)
        return refuse_file(path, "it is binary, or UTF-16 with no mark; save it as UTF-8 text");
    return *text ? TONN_OK : refuse_file(path, strerror(error));
}

static tonn_status parse(reader *file)
{
    int result = ini_parse_stream(feed_line, file, take_pair, file);
    if (file->status != TONN_OK || result == 0)
        return file->status;
    if (result < 0)
        return TONN_FAIL_HOST_MEMORY("the config file");
    return refuse_file(file->path, "it is not in INI form");
}

tonn_status tonn_config_file_read(const char *path, tonn_config_visitor visit, void *argument)
{
    char *text = NULL;
    tonn_status status = load(path, &text);
    if (status == TONN_OK)
        status = parse(&(reader){path, visit, argument, .rest = tonn_span_of(text)});
    free(text);
    return status;
}

#else

tonn_status tonn_config_file_read(const char *path, tonn_config_visitor visit, void *argument)
{
    (void)visit;
    (void)argument;
    return TONN_FAIL(TONN_UNSUPPORTED,
                     "cannot read the config file %s from TONNAGE_CONFIG: this library was built "
                     "without inih; put the options in TONNAGE_OPTIONS instead",
                     TONN_QUOTE(tonn_span_of(path)));
}

#endif
