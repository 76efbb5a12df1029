#include "config/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "config/sources.h"
#include "config/table.h"
#include "text/lines.h"
#include "text/sizes.h"
#include "util/numbers.h"

/* A later one wins. These are the ranks of tonn_backend_host.option_origin. */
typedef enum source {
    FROM_DEFAULT,
    FROM_PROGRAM,
    FROM_ENVIRONMENT,
    FROM_OVERRIDE
} source;

/* One allocation: the strings follow `items`. */
typedef struct setting {
    struct setting *next; /* among the pending ones */
    source from;
    const char *key;
    const char *text;
    const char *origin;
    size_t item_count;
    const char *items[];
} setting;

typedef struct entry {
    tonn_option_row row;
    setting *value;
} entry;

struct tonn_options {
    tonn_backend_host host; /* first, so that its services can find the options */
    entry *entries;
    size_t count;
    size_t capacity;
    setting *pending; /* in the order in which they were read */
    setting **pending_end;
    source reading; /* the source that tonn_options_load is at */
};

static const char *append(char **cursor, tonn_span text, bool is_lower_case)
{
    char *copy = memcpy(*cursor, text.at, text.length);
    copy[text.length] = '\0';
    for (size_t i = 0; is_lower_case && i < text.length; i++)
        copy[i] = tonn_lower(copy[i]);
    *cursor += text.length + 1;
    return copy;
}

/* NULL if memory ran out. */
static setting *setting_create(const tonn_option_row *row, tonn_span key, tonn_span text,
                               const char *origin, source from)
{
    size_t item_count = 0;
    tonn_span item, list = row->separators ? text : (tonn_span){NULL, 0};
    for (tonn_span rest = list; tonn_span_split(&rest, row->separators, &item);)
        item_count += item.length > 0;
    size_t text_bytes = key.length + text.length + list.length + strlen(origin) + 4;
    setting *made = malloc(sizeof *made + item_count * sizeof made->items[0] + text_bytes);
    if (!made)
        return NULL;
    char *cursor = (char *)&made->items[item_count];
    *made = (setting){.from = from};
    made->key = append(&cursor, key, false);
    made->text = append(&cursor, text, row->is_lower_case);
    made->origin = append(&cursor, tonn_span_of(origin), false);
    while (tonn_span_split(&list, row->separators, &item))
        if (item.length > 0)
            made->items[made->item_count++] = append(&cursor, item, row->is_lower_case);
    return made;
}

static entry *entry_of(const tonn_options *options, tonn_span key)
{
    for (size_t i = 0; i < options->count; i++)
        if (tonn_span_is(key, options->entries[i].row.option.key))
            return &options->entries[i];
    return NULL;
}

static const setting *setting_of(const tonn_options *options, const char *key)
{
    const entry *found = entry_of(options, tonn_span_of(key));
    return found ? found->value : NULL;
}

/* Returns the word as `words` spells it, or an empty span if it is not among them. */
static tonn_span find_word(const char *words, tonn_span word)
{
    for (tonn_span each, rest = tonn_span_of(words ? words : "");
         tonn_span_split(&rest, "|", &each);)
        if (tonn_span_equal(each, word))
            return each;
    return (tonn_span){NULL, 0};
}

/* The same, with the other spellings of a switch. Where there is no "on", 0 is a number. */
static tonn_span match_word(const char *words, tonn_span text)
{
    tonn_span on = find_word(words, tonn_span_of("on")),
              off = find_word(words, tonn_span_of("off"));
    if (on.length && tonn_switch_is_on(text))
        return on;
    if (off.length && tonn_switch_is_off(text) && (on.length || !tonn_span_is(text, "0")))
        return off;
    return find_word(words, text);
}

/* If `subject` is empty, `reason` has its own. */
static tonn_status refuse_value(const tonn_option_row *row, const setting *value,
                                const char *subject, const char *reason)
{
    return TONN_FAIL(TONN_BAD_CONFIG, "cannot use %s=%s from %s: %s%s%s (%s takes %s)",
                     row->option.key, TONN_QUOTE(tonn_span_of(value->text)),
                     tonn_origin_phrase(value->origin), subject, *subject ? " " : "", reason,
                     row->option.key, row->option.syntax);
}

static tonn_status refuse_if_error(const tonn_option_row *row, const setting *value,
                                   tonn_value_error error)
{
    return error.reason
               ? refuse_value(row, value,
                              tonn_value_error_subject(error, tonn_span_of(value->text)).text,
                              error.reason)
               : TONN_OK;
}

/* For a value that is none of the option's words. */
static tonn_status check_value(const tonn_options *options, const tonn_option_row *row,
                               const setting *value)
{
    if (row->check)
        return refuse_if_error(row, value, row->check(tonn_span_of(value->text)));
    if (!row->option.check && row->option.words)
        return refuse_value(row, value, "it", *value->text ? "is none of the choices" : "is empty");
    tonn_driver_fail(TONN_OK, "%s", "");
    return !row->option.check || row->option.check(&options->host, value->text) == TONN_OK
               ? TONN_OK
               : refuse_value(row, value, "", tonn_driver_message());
}

/* A value is checked even if another one wins, so that a mistake shows before it matters. */
static tonn_status assign(const tonn_options *options, entry *to, const setting *given)
{
    tonn_span text = tonn_span_of(given->text), word = match_word(to->row.option.words, text);
    tonn_status status = word.length || given->from == FROM_DEFAULT
                             ? TONN_OK
                             : check_value(options, &to->row, given);
    if (status != TONN_OK || (to->value && to->value->from > given->from))
        return status;
    setting *value = setting_create(&to->row, tonn_span_of(""), word.length ? word : text,
                                    given->origin, given->from);
    if (!value)
        return TONN_FAIL_HOST_MEMORY("the options");
    free(to->value);
    to->value = value;
    return TONN_OK;
}

static tonn_status add_row(tonn_options *options, tonn_option_row row)
{
    entry *entries =
        tonn_array_grow(options->entries, options->count, &options->capacity, sizeof *entries);
    if (!entries)
        return TONN_FAIL_HOST_MEMORY("the options");
    options->entries = entries;
    entries[options->count] = (entry){row, NULL};
    const setting initial = {.text = row.option.default_value, .origin = "default"};
    return assign(options, &entries[options->count++], &initial);
}

static tonn_status take_pair(void *argument, tonn_span key, tonn_span text, const char *origin)
{
    tonn_options *options = argument;
    text = tonn_span_trim(tonn_without_quotes(text));
    if (options->reading == FROM_ENVIRONMENT && tonn_span_is(key, "environment"))
        return TONN_FAIL(TONN_BAD_CONFIG,
                         "cannot use environment=%s from %s: only the program or its flags decide "
                         "whether the environment is read",
                         TONN_QUOTE(text), origin);
    setting *given = setting_create(&(tonn_option_row){0}, key, text, origin, options->reading);
    if (!given)
        return TONN_FAIL_HOST_MEMORY("the options");
    entry *known = entry_of(options, key);
    if (!known) {
        *options->pending_end = given;
        options->pending_end = &given->next;
        return TONN_OK;
    }
    tonn_status status = assign(options, known, given);
    free(given);
    return status;
}

static tonn_status read_sources(tonn_options *options, const char *program, const char *overrides)
{
    tonn_status status = TONN_OK;
    for (size_t i = 0; i < tonn_core_option_count && status == TONN_OK; i++)
        status = add_row(options, tonn_core_options[i]);
    options->reading = FROM_PROGRAM;
    if (status == TONN_OK)
        status = tonn_config_read_string(program, "program", take_pair, options);
    /* The overrides are read before the environment, since they may switch it off. */
    options->reading = FROM_OVERRIDE;
    if (status == TONN_OK)
        status = tonn_config_read_string(overrides, "override", take_pair, options);
    options->reading = FROM_ENVIRONMENT;
    if (status == TONN_OK && tonn_options_is(options, "environment", "on"))
        status = tonn_config_read_environment(take_pair, options);
    return status;
}

static const char *host_option(const tonn_backend_host *host, const char *key)
{
    return tonn_options_text((const tonn_options *)host, key);
}

static const char *host_option_origin(const tonn_backend_host *host, const char *key,
                                      uint32_t *rank)
{
    const setting *found = setting_of((const tonn_options *)host, key);
    *rank = found ? found->from : FROM_DEFAULT;
    return found ? tonn_origin_phrase(found->origin) : NULL;
}

static tonn_status host_parse_size(const char *text, uint64_t *bytes)
{
    tonn_span size = tonn_span_trim(tonn_span_of(text));
    const char *reason = tonn_parse_size(size, bytes);
    return reason ? TONN_DRIVER_FAIL(TONN_BAD_CONFIG, "%s %s", TONN_QUOTE(size), reason) : TONN_OK;
}

tonn_status tonn_options_load(const char *program, const char *overrides, tonn_options **out)
{
    tonn_options *options = *out = malloc(sizeof *options);
    if (!options)
        return TONN_FAIL_HOST_MEMORY("the options");
    *options = (tonn_options){
        {sizeof options->host, tonn_driver_fail, host_option, host_option_origin, host_parse_size},
        .pending_end = &options->pending};
    tonn_status status = read_sources(options, program, overrides);
    if (status != TONN_OK) {
        tonn_options_free(options);
        *out = NULL;
    }
    return status;
}

static void remove_pending(setting **link)
{
    setting *removed = *link;
    *link = removed->next;
    free(removed);
}

void tonn_options_free(tonn_options *options)
{
    if (!options)
        return;
    while (options->pending)
        remove_pending(&options->pending);
    for (size_t i = 0; i < options->count; i++)
        free(options->entries[i].value);
    free(options->entries);
    free(options);
}

static bool is_in_section(const setting *pending, const char *name)
{
    tonn_span key = tonn_span_of(pending->key);
    return tonn_span_skip(&key, name) && tonn_span_skip(&key, ".");
}

bool tonn_options_has_pending(const tonn_options *options, const char *name)
{
    const setting *each = options->pending;
    while (each && !is_in_section(each, name))
        each = each->next;
    return each != NULL;
}

void tonn_options_drop_pending(tonn_options *options, const char *name)
{
    for (setting **link = &options->pending; *link;)
        if (is_in_section(*link, name))
            remove_pending(link);
        else
            link = &(*link)->next;
}

tonn_status tonn_options_declare(tonn_options *options, tonn_backend_option option)
{
    if (entry_of(options, tonn_span_of(option.key)))
        return TONN_OK;
    tonn_status status = add_row(options, (tonn_option_row){.option = option});
    for (setting **link = &options->pending; status == TONN_OK && *link;) {
        if (tonn_span_is(tonn_span_of((*link)->key), option.key)) {
            status = assign(options, &options->entries[options->count - 1], *link);
            remove_pending(link);
        } else {
            link = &(*link)->next;
        }
    }
    return status;
}

static const char *last_part(const char *key)
{
    const char *point = strrchr(key, '.');
    return point ? point + 1 : key;
}

/* The key that is misspelt, or else one with the same name in another section. */
static const char *nearest_key(const char *key, const char *const *keys, size_t count)
{
    const char *nearest = tonn_nearest_word(key, keys, count);
    for (size_t i = 0; i < count && !nearest; i++)
        if (tonn_span_is(tonn_span_of(last_part(key)), last_part(keys[i])))
            nearest = keys[i];
    return nearest;
}

tonn_status tonn_options_refuse_pending(const tonn_options *options)
{
    const setting *given = options->pending;
    if (!given)
        return TONN_OK;
    const char **keys = calloc(options->count, sizeof *keys);
    if (!keys)
        return TONN_FAIL_HOST_MEMORY("the options");
    char advice[640] = "";
    for (size_t i = 0, used = 0; i < options->count; i++, used = strlen(advice)) {
        keys[i] = options->entries[i].row.option.key;
        snprintf(advice + used, sizeof advice - used, "%s%s", i ? ", " : "the options are ",
                 keys[i]);
    }
    const char *nearest = nearest_key(given->key, keys, options->count);
    free(keys);
    if (nearest)
        snprintf(advice, sizeof advice, "did you mean %s?", nearest);
    tonn_span section = tonn_span_of(given->key), name;
    bool is_from_file = strchr(given->origin, ':');
    if (is_from_file && tonn_span_cut(&section, ".", &name) &&
        (tonn_span_is(name, "version") || entry_of(options, name)))
        snprintf(advice, sizeof advice,
                 "the section %s has no such option; move the line above the first section",
                 TONN_QUOTE(section));
    return TONN_FAIL(TONN_BAD_CONFIG, "unknown option %s (set to %s) from %s: %s",
                     TONN_QUOTE(tonn_span_of(given->key)), TONN_QUOTE(tonn_span_of(given->text)),
                     tonn_origin_phrase(given->origin), advice);
}

const tonn_backend_host *tonn_options_host(const tonn_options *options)
{
    return &options->host;
}

const char *tonn_options_text(const tonn_options *options, const char *key)
{
    const setting *found = setting_of(options, key);
    return found ? found->text : NULL;
}

const char *tonn_options_origin(const tonn_options *options, const char *key)
{
    return host_option_origin(&options->host, key, &(uint32_t){0});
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

tonn_status tonn_options_amounts(const tonn_options *options, const char *key,
                                 const tonn_device_identity *devices, size_t count, uint64_t *bytes)
{
    const entry *found = entry_of(options, tonn_span_of(key));
    tonn_span text = tonn_span_of(found->value->text);
    tonn_candidates scratch;
    return refuse_if_error(&found->row, found->value,
                           tonn_resolve_amounts(text, devices, count, bytes, &scratch));
}

size_t tonn_options_count(const tonn_options *options)
{
    return options->count;
}

void tonn_options_describe(const tonn_options *options, size_t index, tonn_option_info *out)
{
    const entry *found = &options->entries[index];
    *out =
        (tonn_option_info){sizeof *out,          found->row.option.key,    found->value->text,
                           found->value->origin, found->row.option.syntax, found->row.option.help};
}
