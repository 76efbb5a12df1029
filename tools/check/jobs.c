/* Decides which cases run on which devices, in which pool modes and with which options. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "internal.h"

static const char *device_cell(const job_list *list, size_t device, const char *key)
{
    return table_get(&list->report->tables[DEVICES], device, key);
}

static const char *option_value(const job_list *list, const char *key)
{
    const table *options = &list->report->tables[OPTIONS];
    for (size_t row = 0; row < options->row_count; row++)
        if (strcmp(table_get(options, row, "key"), key) == 0)
            return table_get(options, row, "value");
    return "";
}

/* If the user chose a pool mode, only that mode is checked. */
static bool has_mode(const job_list *list, size_t device, bool remaps)
{
    if (strcasecmp(option_value(list, "pool.remap"), "auto") != 0)
        return remaps == (strcmp(device_cell(list, device, "pool"), "remap") == 0);
    return !remaps || strcmp(device_cell(list, device, "can_remap"), "yes") == 0;
}

static bool matches(const char *patterns, const char *name)
{
    char *copy = or_exit(strdup(patterns));
    bool found = false;
    for (char *rest = copy; rest && !found;)
        found = fnmatch(strsep(&rest, ","), name, 0) == 0;
    free(copy);
    return found;
}

const test_case *next_case(const test_case *entry, const char *patterns, bool needs_pair)
{
    while (entry && (entry->needs_pair != needs_pair || !matches(patterns, entry->identifier)))
        entry = entry->next;
    return entry;
}

size_t count_cases(const char *patterns, bool needs_pair)
{
    size_t count = 0;
    for (const test_case *entry = case_first(); (entry = next_case(entry, patterns, needs_pair));
         entry = entry->next)
        count++;
    return count;
}

static void add_job(job_list *list, size_t a, size_t b, size_t case_count)
{
    job *made = &list->jobs[list->job_count++];
    /* A device that cannot remap uses slabs under pool.remap=on, so one device is enough. */
    const bool wanted[] = {has_mode(list, a, true) || has_mode(list, b, true),
                           has_mode(list, a, false) && has_mode(list, b, false)};
    for (size_t mode = 0; mode < COUNT(wanted); mode++) {
        if (wanted[mode])
            made->runs[made->run_count++] = (run){a, b, .remaps = mode == 0};
        if (wanted[mode] && a != b)
            made->runs[made->run_count++] = (run){b, a, .remaps = mode == 0};
    }
    list->case_count += made->run_count * case_count;
}

job_list jobs_create(check_report *report, const char *patterns)
{
    size_t count = report->tables[DEVICES].row_count;
    size_t alone = count_cases(patterns, false), paired = count_cases(patterns, true);
    job_list list = {report, patterns,
                     .jobs = or_exit(calloc(count * (count + 1) / 2, sizeof(job)))};
    for (size_t a = 0; alone && a < count; a++)
        add_job(&list, a, a, alone);
    for (size_t a = 0; paired && a < count; a++)
        for (size_t b = a + 1; b < count; b++)
            add_job(&list, a, b, paired);
    return list;
}

/* The run sets its own devices and pool mode, and each case sets its own budgets. */
static bool is_forwarded(const char *key, const char *value)
{
    static const char *const ours[] = {
        "backend", "fallback",     "devices",       "pool.remap",
        "budget",  "pool.reserve", "budget.shared", "budget.shared_limit"};
    for (size_t i = 0; i < COUNT(ours); i++)
        if (strcmp(key, ours[i]) == 0)
            return false;
    return *value;
}

char *run_options(const job_list *list, const run *wanted)
{
    string_stream text;
    FILE *stream = string_open(&text);
    /* `environment` is forwarded too, so that TONNAGE_BACKEND_PATH finds the same plugins. */
    const table *options = &list->report->tables[OPTIONS];
    for (size_t row = 0; row < options->row_count; row++) {
        const char *key = table_get(options, row, "key");
        const char *value = table_get(options, row, "value");
        bool is_replaced = strcmp(key, "emu.devices") == 0 && *option_value(list, "emu.profile");
        if (is_forwarded(key, value) && !is_replaced)
            fprintf(stream, "%s=%s;", key, value);
    }
    const char *backend = device_cell(list, wanted->device, "backend");
    const char *other = device_cell(list, wanted->peer, "backend");
    fprintf(stream, "pool.remap=%s;backend=%s", wanted->remaps ? "on" : "off", backend);
    if (strcmp(other, backend) != 0)
        fprintf(stream, ",%s", other);
    fprintf(stream, ";devices=%s", device_cell(list, wanted->device, "selector"));
    if (wanted->peer != wanted->device)
        fprintf(stream, ",%s", device_cell(list, wanted->peer, "selector"));
    return string_close(&text);
}

location run_location(const job_list *list, const run *wanted)
{
    return (location){
        device_cell(list, wanted->device, "selector"),
        wanted->peer != wanted->device ? device_cell(list, wanted->peer, "selector") : NULL,
        wanted->remaps ? "remap" : "slabs", device_cell(list, wanted->device, "driver")};
}
