/* Gathers the options from every source, and keeps the value that wins. */
#include "config/options.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/os.h"
#include "config/file.h"
#include "config/table.h"
#include "text/lines.h"
#include "text/sizes.h"

/* A later one wins. */
typedef enum source {
    FROM_DEFAULT,
    FROM_PROGRAM,
    FROM_ENVIRONMENT,
    FROM_OVERRIDE
} source;

/* One allocation: the strings follow `items`. */
typedef struct setting {
    source from;
    const char *text;
    const char *origin;
    size_t item_count;
    const char *items[];
} setting;

struct tonn_options {
    size_t count;
    setting *settings[]; /* one for each row of the table */
};

static const char *append(char **cursor, tonn_span text, bool lower_case)
{
    char *copy = *cursor;
    memcpy(copy, text.at, text.length);
    copy[text.length] = '\0';
    for (size_t i = 0; lower_case && i < text.length; i++)
        copy[i] = tonn_lower(copy[i]);
    *cursor += text.length + 1;
    return copy;
}

static setting *setting_create(const tonn_value_kind *kind, const tonn_value *value, source from)
{
    size_t item_count = 0;
    tonn_span item;
    for (tonn_span rest = value->text; tonn_span_split(&rest, kind->separators, &item);)
        item_count += item.length > 0;
    tonn_span origin = tonn_span_of(value->origin);
    size_t text_bytes = 2 * (value->text.length + 1) + origin.length + 1;
    setting *made = malloc(sizeof *made + item_count * sizeof made->items[0] + text_bytes);
    if (!made)
        return NULL;
    char *cursor = (char *)&made->items[item_count];
    made->from = from;
    made->text = append(&cursor, value->text, kind->lower_case);
    made->origin = append(&cursor, origin, false);
    made->item_count = 0;
    for (tonn_span rest = value->text; tonn_span_split(&rest, kind->separators, &item);)
        if (item.length > 0)
            made->items[made->item_count++] = append(&cursor, item, kind->lower_case);
    return made;
}

static tonn_status store(tonn_options *options, const tonn_option_row *row, const tonn_value *value,
                         source from)
{
    setting **slot = &options->settings[row - tonn_option_table];
    if (*slot && (*slot)->from > from)
        return TONN_OK;
    setting *made = setting_create(row->kind, value, from);
    if (!made)
        return TONN_FAIL_HOST_MEMORY("the options");
    free(*slot);
    *slot = made;
    return TONN_OK;
}

/* A value is checked even if another wins, so that a mistake shows before it matters. */
static tonn_status set(tonn_options *options, tonn_span key, tonn_span text, const char *origin,
                       source from)
{
    text = tonn_span_trim(tonn_without_quotes(text));
    const tonn_option_row *row = tonn_option_row_of(key);
    if (!row)
        return tonn_option_refuse_key(key, text, origin);
    if (from == FROM_ENVIRONMENT && tonn_span_is(key, "environment"))
        return TONN_FAIL(TONN_BAD_CONFIG,
                         "cannot use environment=%s from %s: only the program or its flags decide "
                         "whether the environment is read",
                         TONN_QUOTE(text), origin);
    tonn_value value = {row->key, row->syntax, origin, text};
    tonn_status status = row->kind->check(&value);
    return status == TONN_OK ? store(options, row, &value, from) : status;
}

static tonn_status check_length(const char *text, const char *origin)
{
    for (size_t length = 0; text[length]; length++)
        if (length == TONN_CONFIG_MOST_BYTES)
            return TONN_FAIL(TONN_BAD_CONFIG, "the text from %s is longer than the limit of 1 MiB",
                             tonn_origin_words(origin));
    return TONN_OK;
}

static tonn_status read_string(tonn_options *options, const char *text, const char *origin,
                               source from)
{
    if (!text)
        return TONN_OK;
    tonn_status status = check_length(text, origin);
    tonn_span rest = tonn_span_of(text);
    for (tonn_span pair; status == TONN_OK && tonn_span_split(&rest, ";\n", &pair);) {
        if (pair.length == 0)
            continue;
        size_t equals = tonn_span_find(pair, "=");
        if (equals == pair.length)
            return TONN_FAIL(TONN_BAD_CONFIG,
                             "cannot use %s from %s: options are key=value, separated by ; or new "
                             "lines",
                             TONN_QUOTE(pair), tonn_origin_words(origin));
        status = set(options, tonn_span_trim((tonn_span){pair.at, equals}),
                     tonn_span_trim(tonn_span_from(pair, equals + 1)), origin, from);
    }
    return status;
}

static tonn_status set_from_file(void *options, tonn_span key, tonn_span value, const char *origin)
{
    return set(options, key, value, origin, FROM_ENVIRONMENT);
}

/* NULL if unset or blank. */
static const char *variable(const char *name)
{
    const char *text = tonn_os_environment(name);
    return text && tonn_span_trim(tonn_span_of(text)).length > 0 ? text : NULL;
}

static tonn_status read_environment(tonn_options *options)
{
    const char *path = variable("TONNAGE_CONFIG");
    tonn_status status = path ? tonn_config_file_read(path, set_from_file, options) : TONN_OK;
    if (status == TONN_OK)
        status =
            read_string(options, variable("TONNAGE_OPTIONS"), "TONNAGE_OPTIONS", FROM_ENVIRONMENT);
    const char *backend = variable("TONNAGE_BACKEND");
    if (status == TONN_OK && backend)
        status = set(options, tonn_span_of("backend"), tonn_span_trim(tonn_span_of(backend)),
                     "TONNAGE_BACKEND", FROM_ENVIRONMENT);
    return status;
}

static tonn_status read_sources(tonn_options *options, const char *program, const char *overrides)
{
    tonn_status status = TONN_OK;
    for (size_t i = 0; i < options->count && status == TONN_OK; i++) {
        const tonn_option_row *row = &tonn_option_table[i];
        tonn_value value = {row->key, row->syntax, "default", tonn_span_of(row->default_text)};
        status = store(options, row, &value, FROM_DEFAULT);
    }
    if (status == TONN_OK)
        status = read_string(options, program, "program", FROM_PROGRAM);
    /* Out of turn, since they may switch the environment off. */
    if (status == TONN_OK)
        status = read_string(options, overrides, "override", FROM_OVERRIDE);
    if (status == TONN_OK && tonn_options_is(options, "environment", "on"))
        status = read_environment(options);
    return status;
}

static const setting *setting_of(const tonn_options *options, const char *key)
{
    const tonn_option_row *row = tonn_option_row_of(tonn_span_of(key));
    return row ? options->settings[row - tonn_option_table] : NULL;
}

/* A profile replaces the sizes of an earlier source. Those of any other would go unheeded. */
static tonn_status check_profile(const tonn_options *options)
{
    const setting *profile = setting_of(options, "emu.profile");
    const setting *sizes = setting_of(options, "emu.devices");
    if (!profile || !sizes || profile->from == FROM_DEFAULT || sizes->from < profile->from)
        return TONN_OK;
    return TONN_FAIL(TONN_BAD_CONFIG,
                     "cannot use emu.devices from %s with emu.profile from %s: the profile gives "
                     "the devices, so leave one out, or edit the profile",
                     tonn_origin_words(sizes->origin), tonn_origin_words(profile->origin));
}

tonn_status tonn_options_load(const char *program, const char *overrides, tonn_options **out)
{
    *out = NULL;
    size_t count = tonn_option_count();
    tonn_options *options = calloc(1, sizeof *options + count * sizeof(setting *));
    if (!options)
        return TONN_FAIL_HOST_MEMORY("the options");
    options->count = count;
    tonn_status status = read_sources(options, program, overrides);
    if (status == TONN_OK)
        status = check_profile(options);
    if (status == TONN_OK)
        *out = options;
    else
        tonn_options_free(options);
    return status;
}

void tonn_options_free(tonn_options *options)
{
    for (size_t i = 0; options && i < options->count; i++)
        free(options->settings[i]);
    free(options);
}

const char *tonn_options_text(const tonn_options *options, const char *key)
{
    const setting *found = setting_of(options, key);
    return found ? found->text : NULL;
}

const char *tonn_options_origin(const tonn_options *options, const char *key)
{
    const setting *found = setting_of(options, key);
    return found ? tonn_origin_words(found->origin) : NULL;
}

bool tonn_options_is(const tonn_options *options, const char *key, const char *value)
{
    const char *text = tonn_options_text(options, key);
    return text && strcmp(text, value) == 0;
}

const char *tonn_options_item(const tonn_options *options, const char *key, size_t index)
{
    const setting *found = setting_of(options, key);
    return found && index < found->item_count ? found->items[index] : NULL;
}

size_t tonn_options_sizes(const tonn_options *options, const char *key, uint64_t *sizes,
                          size_t capacity)
{
    const char *text = tonn_options_text(options, key);
    return text ? tonn_value_capacities(tonn_span_of(text), sizes, capacity) : 0;
}

uint64_t tonn_options_duration_us(const tonn_options *options, const char *key)
{
    uint64_t microseconds;
    (void)tonn_parse_duration(tonn_span_of(tonn_options_text(options, key)), &microseconds);
    return microseconds;
}

uint64_t tonn_options_amount(const tonn_options *options, const char *key, uint64_t total_bytes)
{
    uint64_t bytes;
    tonn_span text = tonn_span_of(tonn_options_text(options, key));
    return tonn_parse_amount(text, total_bytes, &bytes) ? 0 : bytes;
}

void tonn_options_describe(const tonn_options *options, size_t index, tonn_option_info *out)
{
    const tonn_option_row *row = &tonn_option_table[index];
    out->key = row->key;
    out->value = options ? options->settings[index]->text : row->default_text;
    out->origin = options ? options->settings[index]->origin : "default";
    out->syntax = row->syntax;
    out->help = row->help;
}

tonn_status tonn_options_amounts(const tonn_options *options, const char *key,
                                 const tonn_device_identity *devices, size_t count, uint64_t *bytes)
{
    const tonn_option_row *row = tonn_option_row_of(tonn_span_of(key));
    if (!row || (row->kind != &tonn_kind_amounts && row->kind != &tonn_kind_budgets))
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "the option %s gives devices no amounts", key);
    const setting *found = options->settings[row - tonn_option_table];
    tonn_value value = {row->key, row->syntax, found->origin, tonn_span_of(found->text)};
    return tonn_value_amounts(&value, devices, count, bytes);
}
