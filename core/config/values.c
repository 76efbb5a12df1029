#include "config/values.h"

#include <stdio.h>

#include "base/os.h"
#include "config/budget_names.h"
#include "config/uuid.h"
#include "text/sizes.h"
#include "util/numbers.h"

enum {
    LONGEST_SHARED_NAME_BYTES = 64
};

static tonn_value_error whole(const char *reason)
{
    return (tonn_value_error){.reason = reason};
}

tonn_value_error tonn_check_count(tonn_span value)
{
    return whole(
        tonn_parse_count(value, &(uint64_t){0}) ? NULL : "is not a whole number of up to 64 bits");
}

tonn_value_error tonn_check_duration(tonn_span value)
{
    return whole(tonn_parse_duration(value, &(uint64_t){0}));
}

tonn_value_error tonn_check_amount(tonn_span value)
{
    return whole(tonn_parse_amount(value, 0, &(uint64_t){0}));
}

static const char *check_backend(tonn_span item)
{
    if (!tonn_is_backend_name(item))
        return "is not a name of at most 63 letters, digits, _ and -";
    return tonn_span_is(item, "auto") ? "cannot be part of a list" : NULL;
}

tonn_value_error tonn_check_backends(tonn_span value)
{
    return tonn_check_set(value, check_backend, NULL, "is listed twice");
}

static const char *check_check(tonn_span item)
{
    if (tonn_span_is(item, "auto") || tonn_switch_is_on(item) || tonn_switch_is_off(item))
        return "cannot be part of a list";
    bool is_known =
        tonn_span_is(item, "races") || tonn_span_is(item, "poison") || tonn_span_is(item, "guard");
    return is_known ? NULL : "is not a check";
}

tonn_value_error tonn_check_checks(tonn_span value)
{
    return tonn_check_set(value, check_check, NULL, "is listed twice");
}

static const char *check_selector(tonn_span item)
{
    return tonn_span_is_selector(item) ? NULL
                                       : tonn_selector_error(item, "is not a way to name a device");
}

tonn_value_error tonn_check_selectors(tonn_span value)
{
    return tonn_check_set(value, check_selector, NULL, "is listed twice");
}

tonn_value_error tonn_check_file(tonn_span value)
{
    if (value.length >= TONN_OS_PATH_BYTES)
        return whole("is longer than a path can be");
    return whole(value.length ? NULL : "is empty");
}

tonn_value_error tonn_check_folder(tonn_span value)
{
    tonn_value_error error = tonn_check_file(value);
    return error.reason || tonn_os_path_is_absolute(value.at) ? error
                                                              : whole("is not an absolute path");
}

tonn_value_error tonn_check_folders(tonn_span value)
{
    size_t count = 0;
    for (tonn_span folder; tonn_span_split(&value, TONN_FOLDER_SEPARATORS, &folder);) {
        if (folder.length == 0) /* as in "$MORE:/opt/plugins" with MORE unset */
            continue;
        if (++count > TONN_MOST_LIST_ITEMS)
            return whole("has more than 1024 items");
        const char *reason = tonn_check_file(folder).reason;
        if (!reason && !tonn_os_path_is_absolute(folder.at))
            reason = "is not an absolute path, and plugins never come from the working directory";
        if (reason)
            return (tonn_value_error){reason, folder};
    }
    return whole(NULL);
}

/* The name becomes part of a file's name. */
tonn_value_error tonn_check_shared_name(tonn_span value)
{
    if (!tonn_span_is_name(value, "_-."))
        return whole(value.length ? "has a character that a name may not" : "is empty");
    return whole(value.length > LONGEST_SHARED_NAME_BYTES ? "is too long" : NULL);
}

static const char *check_named_budget(tonn_span item)
{
    return tonn_parse_named_budget(item, 0, &(tonn_span){0}, &(uint64_t){0});
}

static tonn_span name_of_budget(tonn_span item)
{
    tonn_span_cut(&item, "=", &(tonn_span){0});
    return item;
}

tonn_value_error tonn_check_named_budgets(tonn_span value)
{
    tonn_value_error error = tonn_check_commas(value);
    return error.reason ? error
                        : tonn_check_set(value, check_named_budget, name_of_budget,
                                         "names a budget that an earlier entry names too");
}

/* An entry names its device, as in "cuda:1=6GiB". */
static bool has_entries(tonn_span text)
{
    return tonn_span_find(text, "=") < text.length;
}

static bool starts_with_number(tonn_span text)
{
    return text.length > 0 && (tonn_is_digit(text.at[0]) || text.at[0] == '.');
}

/* Parses an amount, "free", or "free-AMOUNT". */
static const char *parse_budget(tonn_span text, uint64_t total_bytes, uint64_t *bytes)
{
    if (!tonn_span_skip(&text, "free"))
        return tonn_parse_amount(text, total_bytes, bytes);
    tonn_span amount;
    uint64_t headroom = 0;
    const char *reason = NULL;
    if (text.length > 0)
        reason = tonn_span_cut(&text, "-", &amount) && !text.length && starts_with_number(amount)
                     ? tonn_parse_amount(amount, total_bytes, &headroom)
                     : "is not free less an amount, as in free-1GiB";
    *bytes = TONN_AMOUNT_HEADROOM | tonn_min(headroom, TONN_AMOUNT_HEADROOM - 2);
    return reason;
}

static const char *check_device_amount(tonn_span item, bool allows_free)
{
    tonn_span selector = item, amount;
    bool is_entry = tonn_span_cut(&selector, "=", &amount);
    amount = is_entry ? amount : item;
    bool is_free = tonn_span_skip(&(tonn_span){amount.at, amount.length}, "free");
    if (is_free && !allows_free)
        return "depends on free memory, as only the option budget may";
    if (is_entry && !tonn_span_is_selector(selector))
        return tonn_selector_error(selector, "does not start with a way to name a device");
    if (is_entry && !is_free && !starts_with_number(amount))
        return "lacks an amount after the =";
    return parse_budget(amount, 0, &(uint64_t){0});
}

static const char *check_budget(tonn_span item)
{
    return check_device_amount(item, true);
}

static const char *check_amount(tonn_span item)
{
    return check_device_amount(item, false);
}

static const char *check_is_entry(tonn_span item)
{
    return has_entries(item) ? NULL : "names no device, though another item does";
}

static tonn_value_error check_per_device(tonn_span value, tonn_item_check *check)
{
    tonn_value_error error = tonn_check_commas(value);
    if (!error.reason && has_entries(value))
        error = tonn_check_list(value, check_is_entry);
    return error.reason ? error : tonn_check_list(value, check);
}

tonn_value_error tonn_check_budgets(tonn_span value)
{
    return check_per_device(value, check_budget);
}

tonn_value_error tonn_check_amounts(tonn_span value)
{
    return check_per_device(value, check_amount);
}

static const char *resolve_entry(tonn_span selector, tonn_span amount,
                                 const tonn_device_identity *devices, size_t count, uint64_t *bytes,
                                 tonn_candidates *scratch)
{
    *scratch = (tonn_candidates){0};
    for (size_t i = 0; i < count; i++)
        tonn_candidates_consider(scratch, selector, &devices[i]);
    if (scratch->is_ambiguous)
        return scratch->reason;
    snprintf(scratch->reason, sizeof scratch->reason, "names none of the devices in use%s",
             tonn_uuid_advice(selector));
    const char *reason = scratch->reason;
    for (size_t i = 0; i < count; i++) {
        if (!tonn_span_selects(selector, &devices[i]))
            continue;
        if (bytes[i] != TONN_AMOUNT_UNSET)
            return "names a device that an earlier entry names too";
        reason = parse_budget(amount, devices[i].total_bytes, &bytes[i]);
    }
    return reason;
}

tonn_value_error tonn_resolve_amounts(tonn_span value, const tonn_device_identity *devices,
                                      size_t count, uint64_t *bytes, tonn_candidates *scratch)
{
    for (size_t i = 0; i < count; i++)
        bytes[i] = TONN_AMOUNT_UNSET;
    tonn_span item, amount = value;
    if (has_entries(value)) {
        tonn_value_error error = {0};
        while (!error.reason && tonn_span_split(&value, ",", &item)) {
            tonn_span_cut(&item, "=", &amount);
            error = (tonn_value_error){resolve_entry(item, amount, devices, count, bytes, scratch),
                                       item};
        }
        return error;
    }
    size_t item_count = 1;
    for (size_t i = 0; i < value.length; i++)
        item_count += value.at[i] == ',';
    if (item_count != 1 && item_count != count) {
        snprintf(scratch->reason, sizeof scratch->reason, "lists %zu amounts for %zu device%s",
                 item_count, count, count == 1 ? "" : "s");
        return whole(scratch->reason);
    }
    for (size_t i = 0; i < count && amount.length > 0; i++) {
        tonn_span_split(&value, ",", &amount); /* a single amount is reused for every device */
        parse_budget(amount, devices[i].total_bytes, &bytes[i]);
    }
    return whole(NULL);
}
