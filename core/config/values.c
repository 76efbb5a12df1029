/* Checks each kind of value, and turns the checked text into numbers. */
#include "config/values.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/os.h"
#include "config/budget_names.h"
#include "config/emulation.h"
#include "config/selector.h"
#include "config/uuid.h"
#include "text/sizes.h"
#include "util/numbers.h"

enum {
    MOST_ITEMS = 1024,
    LONGEST_NAME_BYTES = 64
};
#define LARGEST_CAPACITY (UINT64_C(16) << 40)

static const char folder_separators[] = {TONN_OS_PATH_SEPARATOR, ',', '\0'};

const char *tonn_origin_words(const char *origin)
{
    if (strcmp(origin, "program") == 0)
        return "the program's options";
    return strcmp(origin, "override") == 0 ? "an override" : origin;
}

/* `reason` follows the `part` of the value that it is about. */
static tonn_status refuse(const tonn_value *value, tonn_span part, const char *reason)
{
    tonn_quoted_text subject = {"it"};
    if (part.length != value->text.length)
        subject = part.length ? tonn_quote(part) : (tonn_quoted_text){"an item"};
    return TONN_FAIL(TONN_BAD_CONFIG, "cannot use %s=%s from %s: %s %s (%s takes %s)", value->key,
                     TONN_QUOTE(value->text), tonn_origin_words(value->origin), subject.text,
                     reason, value->key, value->syntax);
}

static tonn_span switch_spelling(tonn_span word)
{
    if (tonn_switch_is_on(word))
        return tonn_span_of("on");
    return tonn_switch_is_off(word) ? tonn_span_of("off") : word;
}

static tonn_status check_choice(tonn_value *value)
{
    tonn_span word = switch_spelling(value->text);
    tonn_span rest = tonn_span_of(value->syntax);
    for (tonn_span choice; tonn_span_split(&rest, "|", &choice);) {
        if (tonn_span_equal(word, choice)) {
            value->text = choice;
            return TONN_OK;
        }
    }
    return refuse(value, value->text, word.length ? "is none of the choices" : "is empty");
}

static tonn_status check_count(tonn_value *value)
{
    uint64_t count;
    return tonn_parse_count(value->text, &count)
               ? TONN_OK
               : refuse(value, value->text, "is not a whole number of up to 64 bits");
}

/* A bare 0 could mean "at once" as well as "off", so it needs a unit like any other number. */
/* For a value that is a number or off, where 0 is a number. */
static bool spell_off(tonn_value *value)
{
    bool is_off = tonn_switch_is_off(value->text) && !tonn_span_is(value->text, "0");
    if (is_off)
        value->text = tonn_span_of("off");
    return is_off;
}

static tonn_status check_duration(tonn_value *value)
{
    if (spell_off(value))
        return TONN_OK;
    uint64_t microseconds;
    const char *reason = tonn_parse_duration(value->text, &microseconds);
    return reason ? refuse(value, value->text, reason) : TONN_OK;
}

static tonn_status check_lone_amount(tonn_value *value)
{
    if (spell_off(value))
        return TONN_OK;
    if (tonn_span_is(value->text, "auto")) {
        value->text = tonn_span_of("auto");
        return TONN_OK;
    }
    const char *reason = tonn_parse_amount(value->text, 0, &(uint64_t){0});
    return reason ? refuse(value, value->text, reason) : TONN_OK;
}

/* Checks a comma-separated list. `check_item` returns what is wrong with an item, or NULL. */
static tonn_status check_list(const tonn_value *value, const char *(*check_item)(tonn_span item))
{
    tonn_span rest = value->text;
    size_t count = 0;
    for (tonn_span item; tonn_span_split(&rest, ",", &item);) {
        if (++count > MOST_ITEMS)
            return refuse(value, value->text, "has more than 1024 items");
        const char *reason = item.length ? check_item(item) : "is empty";
        if (reason)
            return refuse(value, item, reason);
    }
    return TONN_OK;
}

/* An item, and the part of it that no other may share. */
typedef struct named_item {
    tonn_span name;
    tonn_span item;
} named_item;

static int by_name_then_place(const void *left, const void *right)
{
    const named_item *a = left;
    const named_item *b = right;
    if (a->name.length != b->name.length)
        return a->name.length < b->name.length ? -1 : 1;
    for (size_t i = 0; i < a->name.length; i++)
        if (tonn_lower(a->name.at[i]) != tonn_lower(b->name.at[i]))
            return tonn_lower(a->name.at[i]) - tonn_lower(b->name.at[i]);
    return (a->item.at > b->item.at) - (a->item.at < b->item.at);
}

/* As check_list, and then no two items may have one name. */
static tonn_status check_set(const tonn_value *value, const char *(*check_item)(tonn_span item),
                             tonn_span (*name_of)(tonn_span item), const char *reason)
{
    tonn_status status = check_list(value, check_item);
    if (status != TONN_OK)
        return status;
    named_item items[MOST_ITEMS];
    size_t count = 0;
    for (tonn_span item, rest = value->text; tonn_span_split(&rest, ",", &item);)
        items[count++] = (named_item){name_of(item), item};
    qsort(items, count, sizeof *items, by_name_then_place);
    for (size_t i = 1; i < count; i++)
        if (tonn_span_equal(items[i - 1].name, items[i].name))
            return refuse(value, items[i].item, reason);
    return TONN_OK;
}

static tonn_span whole_item(tonn_span item)
{
    return item;
}

static tonn_status check_different(const tonn_value *value,
                                   const char *(*check_item)(tonn_span item))
{
    return check_set(value, check_item, whole_item, "is listed twice");
}

static const char *check_backend(tonn_span item)
{
    if (!tonn_is_backend_name(item))
        return "is not a name of at most 63 letters, digits, _ and -";
    if (tonn_span_is(item, "auto"))
        return "cannot be part of a list";
    return NULL;
}

static tonn_status check_backends(tonn_value *value)
{
    return tonn_span_is(value->text, "auto") ? TONN_OK : check_different(value, check_backend);
}

static const char *check_selector(tonn_span item)
{
    return tonn_span_is_selector(item) ? NULL
                                       : tonn_selector_fault(item, "is not a way to name a device");
}

static tonn_status check_selectors(tonn_value *value)
{
    return check_different(value, check_selector);
}

static tonn_status check_file(tonn_value *value)
{
    if (value->text.length >= TONN_OS_PATH_BYTES)
        return refuse(value, value->text, "is longer than a path can be");
    return value->text.length ? TONN_OK : refuse(value, value->text, "is empty");
}

/* It becomes part of a file's name. */
static tonn_status check_name(tonn_value *value)
{
    tonn_span name = value->text;
    for (size_t i = 0; i < name.length; i++) {
        char c = tonn_lower(name.at[i]);
        if (!(c >= 'a' && c <= 'z') && !tonn_is_digit(c) && c != '_' && c != '-' && c != '.')
            return refuse(value, name, "has a character that a name may not");
    }
    if (name.length > LONGEST_NAME_BYTES)
        return refuse(value, name, "is too long");
    return name.length ? TONN_OK : refuse(value, name, "is empty");
}

static tonn_status check_folder(tonn_value *value)
{
    tonn_status status = check_file(value);
    if (status != TONN_OK)
        return status;
    char path[TONN_OS_PATH_BYTES];
    snprintf(path, sizeof path, "%.*s", (int)value->text.length, value->text.at);
    return tonn_os_path_is_absolute(path) ? TONN_OK
                                          : refuse(value, value->text, "is not an absolute path");
}

static tonn_status check_folders(tonn_value *value)
{
    tonn_span rest = value->text;
    size_t count = 0;
    for (tonn_span folder; tonn_span_split(&rest, folder_separators, &folder);) {
        if (folder.length == 0) /* what "$MORE:/opt/plugins" leaves */
            continue;
        if (++count > MOST_ITEMS)
            return refuse(value, value->text, "has more than 1024 items");
        char path[TONN_OS_PATH_BYTES];
        if (folder.length >= sizeof path)
            return refuse(value, folder, "is longer than a path can be");
        memcpy(path, folder.at, folder.length);
        path[folder.length] = '\0';
        if (!tonn_os_path_is_absolute(path))
            return refuse(value, folder,
                          "is not an absolute path, and plugins never come from the working "
                          "directory");
    }
    return TONN_OK;
}

static tonn_status check_commas(const tonn_value *value)
{
    if (!tonn_has_ambiguous_comma(value->text))
        return TONN_OK;
    return refuse(value, value->text,
                  "is ambiguous, since a comma between digits may be a decimal mark, group "
                  "thousands or end an item: write 1.5GiB or 1000MB, and give each item a unit");
}

static bool has_entries(tonn_span text)
{
    return tonn_span_find(text, "=") < text.length;
}

/* Splits "cuda:1=6GiB". */
static void split_entry(tonn_span entry, tonn_span *selector, tonn_span *amount)
{
    size_t equals = tonn_span_find(entry, "=");
    *selector = tonn_span_trim((tonn_span){entry.at, equals});
    *amount = tonn_span_trim(tonn_span_from(entry, equals + 1));
}

static bool is_headroom(tonn_span amount)
{
    return amount.length >= 4 && tonn_span_is((tonn_span){amount.at, 4}, "free");
}

/* An amount, or "free" with or without one to subtract. */
static const char *parse_budget(tonn_span text, uint64_t total_bytes, uint64_t *bytes)
{
    if (!is_headroom(text))
        return tonn_parse_amount(text, total_bytes, bytes);
    tonn_span rest = tonn_span_trim(tonn_span_from(text, 4));
    uint64_t headroom = 0;
    const char *reason = NULL;
    if (rest.length) {
        tonn_span amount = tonn_span_trim(tonn_span_from(rest, 1));
        reason =
            rest.at[0] == '-' && amount.length && (tonn_is_digit(*amount.at) || *amount.at == '.')
                ? tonn_parse_amount(amount, total_bytes, &headroom)
                : "is not free less an amount, as in free-1GiB";
    }
    *bytes = TONN_AMOUNT_HEADROOM | tonn_min(headroom, TONN_AMOUNT_HEADROOM - 2);
    return reason;
}

static const char *check_budget(tonn_span item)
{
    uint64_t bytes;
    if (!has_entries(item))
        return parse_budget(item, 0, &bytes);
    tonn_span selector;
    tonn_span amount;
    split_entry(item, &selector, &amount);
    if (!tonn_span_is_selector(selector))
        return tonn_selector_fault(selector, "does not start with a way to name a device");
    if (amount.length == 0 ||
        !(tonn_is_digit(amount.at[0]) || amount.at[0] == '.' || is_headroom(amount)))
        return "lacks an amount after the =";
    return parse_budget(amount, 0, &bytes);
}

static const char *check_amount(tonn_span item)
{
    tonn_span selector;
    tonn_span amount = item;
    if (has_entries(item))
        split_entry(item, &selector, &amount);
    return is_headroom(amount) ? "depends on free memory, as only the option budget may"
                               : check_budget(item);
}

static const char *check_is_entry(tonn_span item)
{
    return has_entries(item) ? NULL : "names no device, though another item does";
}

static tonn_status check_per_device(const tonn_value *value,
                                    const char *(*check_item)(tonn_span item))
{
    tonn_status status = check_commas(value);
    if (status == TONN_OK && has_entries(value->text))
        status = check_list(value, check_is_entry);
    return status == TONN_OK ? check_list(value, check_item) : status;
}

static tonn_status check_budgets(tonn_value *value)
{
    return check_per_device(value, check_budget);
}

static tonn_status check_amounts(tonn_value *value)
{
    return check_per_device(value, check_amount);
}

static tonn_status refuse_unmatched(const tonn_value *value, tonn_span selector)
{
    char reason[256];
    snprintf(reason, sizeof reason, "names none of the devices in use%s",
             tonn_uuid_advice(selector));
    return refuse(value, selector, reason);
}

static tonn_status resolve_entries(const tonn_value *value, const tonn_device_identity *devices,
                                   size_t count, uint64_t *bytes)
{
    tonn_span rest = value->text;
    for (tonn_span entry; tonn_span_split(&rest, ",", &entry);) {
        tonn_span selector;
        tonn_span amount;
        split_entry(entry, &selector, &amount);
        tonn_candidates candidates = {0};
        for (size_t i = 0; i < count; i++)
            tonn_candidates_consider(&candidates, selector, &devices[i]);
        if (candidates.is_ambiguous)
            return refuse(value, selector, candidates.reason);
        bool found = false;
        for (size_t i = 0; i < count; i++) {
            if (!tonn_span_selects(selector, &devices[i]))
                continue;
            if (bytes[i] != TONN_AMOUNT_UNSET)
                return refuse(value, selector, "names a device that an earlier entry names too");
            parse_budget(amount, devices[i].total_bytes, &bytes[i]);
            found = true;
        }
        if (!found)
            return refuse_unmatched(value, selector);
    }
    return TONN_OK;
}

static tonn_status resolve_list(const tonn_value *value, const tonn_device_identity *devices,
                                size_t count, uint64_t *bytes)
{
    size_t items = 1;
    for (size_t i = 0; i < value->text.length; i++)
        items += value->text.at[i] == ',';
    if (items != 1 && items != count) {
        char reason[80];
        snprintf(reason, sizeof reason, "lists %zu amounts for %zu device%s", items, count,
                 count == 1 ? "" : "s");
        return refuse(value, value->text, reason);
    }
    tonn_span rest = value->text;
    tonn_span amount = rest;
    for (size_t i = 0; i < count; i++) {
        tonn_span_split(&rest, ",", &amount); /* a lone amount stays, for every device */
        parse_budget(amount, devices[i].total_bytes, &bytes[i]);
    }
    return TONN_OK;
}

tonn_status tonn_value_amounts(const tonn_value *value, const tonn_device_identity *devices,
                               size_t count, uint64_t *bytes)
{
    for (size_t i = 0; i < count; i++)
        bytes[i] = TONN_AMOUNT_UNSET;
    if (value->text.length == 0)
        return TONN_OK;
    return has_entries(value->text) ? resolve_entries(value, devices, count, bytes)
                                    : resolve_list(value, devices, count, bytes);
}

static const char *check_named_budget(tonn_span item)
{
    return tonn_parse_named_budget(item, 0, &(tonn_span){0}, &(uint64_t){0});
}

static tonn_span name_of_budget(tonn_span item)
{
    return tonn_span_trim((tonn_span){item.at, tonn_span_find(item, "=")});
}

static tonn_status check_named_budgets(tonn_value *value)
{
    tonn_status status = check_commas(value);
    if (status != TONN_OK)
        return status;
    return check_set(value, check_named_budget, name_of_budget,
                     "names a budget that an earlier entry names too");
}

static const char *check_capacity(tonn_span item)
{
    uint64_t count;
    uint64_t bytes;
    const char *reason = tonn_parse_repeat(item, &count, &bytes);
    if (reason)
        return reason;
    if (count > MOST_ITEMS)
        return "makes more than 1024 devices";
    if (bytes == 0)
        return "makes a device with no memory";
    return bytes > LARGEST_CAPACITY ? "makes a device of more than 16 TiB" : NULL;
}

static tonn_status check_capacities(tonn_value *value)
{
    tonn_status status = check_commas(value);
    if (status == TONN_OK)
        status = check_list(value, check_capacity);
    if (status == TONN_OK && tonn_value_capacities(value->text, NULL, 0) > MOST_ITEMS)
        return refuse(value, value->text, "makes more than 1024 devices");
    return status;
}

size_t tonn_value_capacities(tonn_span text, uint64_t *sizes, size_t capacity)
{
    size_t total = 0;
    for (tonn_span item; tonn_span_split(&text, ",", &item);) {
        uint64_t count;
        uint64_t bytes;
        if (tonn_parse_repeat(item, &count, &bytes))
            continue;
        for (size_t i = total; i < capacity && i - total < count; i++)
            sizes[i] = bytes;
        total += (size_t)count;
    }
    return total;
}

static const char *check_hostile_mode(tonn_span item)
{
    tonn_span word = switch_spelling(item);
    if (tonn_span_is(word, "on") || tonn_span_is(word, "off"))
        return "cannot be part of a list";
    return tonn_hostile_modes(item) ? NULL : "is not a hostile mode";
}

static tonn_status check_hostile_modes(tonn_value *value)
{
    value->text = switch_spelling(value->text);
    return tonn_span_is(value->text, "on") || tonn_span_is(value->text, "off")
               ? TONN_OK
               : check_different(value, check_hostile_mode);
}

static const char *check_loss(tonn_span item)
{
    return tonn_parse_loss(item, &(tonn_fault){0});
}

/* The 1 of "emu:1@100". It has one spelling, since a leading zero is refused. */
static tonn_span lost_device(tonn_span item)
{
    item.length = tonn_span_find(item, "@");
    size_t colon = tonn_span_find(item, ":");
    return tonn_span_trim(tonn_span_from(item, colon < item.length ? colon + 1 : 0));
}

static const char *check_taking(tonn_span item)
{
    return tonn_parse_taking(item, &(tonn_fault){0});
}

static const char *check_corruption(tonn_span item)
{
    return tonn_parse_corruption(item, &(tonn_fault){0});
}

/* "off" has no other spelling here, since 0 names a device. */
static bool has_no_faults(const tonn_value *value)
{
    return tonn_span_is(value->text, "off");
}

static tonn_status check_losses(tonn_value *value)
{
    return has_no_faults(value) ? TONN_OK
                                : check_set(value, check_loss, lost_device,
                                            "names a device that an earlier entry names too");
}

static tonn_status check_takings(tonn_value *value)
{
    return has_no_faults(value) ? TONN_OK : check_list(value, check_taking);
}

static tonn_status check_corruptions(tonn_value *value)
{
    return has_no_faults(value) ? TONN_OK : check_different(value, check_corruption);
}

const tonn_value_kind tonn_kind_choice = {check_choice, "", false};
const tonn_value_kind tonn_kind_count = {check_count, "", false};
const tonn_value_kind tonn_kind_duration = {check_duration, "", false};
const tonn_value_kind tonn_kind_amount = {check_lone_amount, "", false};
const tonn_value_kind tonn_kind_backends = {check_backends, ",", true};
const tonn_value_kind tonn_kind_file = {check_file, "", false};
const tonn_value_kind tonn_kind_name = {check_name, "", false};
const tonn_value_kind tonn_kind_folder = {check_folder, "", false};
const tonn_value_kind tonn_kind_folders = {check_folders, folder_separators, false};
const tonn_value_kind tonn_kind_selectors = {check_selectors, ",", false};
const tonn_value_kind tonn_kind_amounts = {check_amounts, ",", false};
const tonn_value_kind tonn_kind_budgets = {check_budgets, ",", false};
const tonn_value_kind tonn_kind_capacities = {check_capacities, ",", false};
const tonn_value_kind tonn_kind_named_budgets = {check_named_budgets, ",", false};
const tonn_value_kind tonn_kind_hostile_modes = {check_hostile_modes, ",", true};
const tonn_value_kind tonn_kind_losses = {check_losses, ",", false};
const tonn_value_kind tonn_kind_takings = {check_takings, ",", false};
const tonn_value_kind tonn_kind_corruptions = {check_corruptions, ",", false};
