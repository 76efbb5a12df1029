/* Collects the results, and prints them as text or JSON. */
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "internal.h"
#ifdef HAVE_JANSSON
#include "common/json.h"
#endif

static const column link_columns[] = {
    {"device", "device", CELL_TEXT}, {"peer", "peer", CELL_TEXT},     {"link", "link", CELL_TEXT},
    {"access", "access", CELL_FLAG}, {"reason", "reason", CELL_TEXT}, {0}};

static const column run_columns[] = {{"device", "device", CELL_TEXT},
                                     {"peer", "peer", CELL_TEXT},
                                     {"pool", "pool", CELL_TEXT},
                                     {"passed", "passed", CELL_NUMBER},
                                     {"failed", "failed", CELL_NUMBER},
                                     {"skipped", "skipped", CELL_NUMBER},
                                     {0}};

static const column skip_columns[] = {
    {"reason", "reason", CELL_TEXT}, {"count", "cases", CELL_NUMBER}, {0}};

static const column failure_columns[] = {
    {.key = "case"},    {.key = "device"}, {.key = "peer"},   {.key = "pool"},
    {.key = "message"}, {.key = "output"}, {.key = "driver"}, {0}};

/* Keys that are NULL mean every column. A report is meant to be published, so it has no UUID. */
static const struct {
    const column *columns;
    const char *json_name;
    const char *json_keys;
    const char *title;
    const char *text_keys;
} sections[TABLE_COUNT] = {
    [BACKENDS] = {backend_columns, "backends", NULL, "Backends", "name available reason"},
    [DEVICES] = {device_columns, "devices",
                 "selector backend type total_bytes free_bytes pool can_remap page_bytes "
                 "unified_memory architecture pci_address driver name",
                 "Devices",
                 "selector type total_bytes free_bytes pool page_bytes unified_memory "
                 "architecture pci_address driver name"},
    [LINKS] = {link_columns, "links", NULL, "Links", NULL},
    [OPTIONS] = {option_columns, "options", NULL, "Options", NULL},
    [RUNS] = {run_columns, "runs", NULL, "Runs", NULL},
    [SKIPS] = {skip_columns, "skips", "count reason", "Skipped", "count reason"},
    [FAILURES] = {failure_columns, "failures", NULL, "Failures", NULL},
};

check_report report_create(void)
{
    check_report report = {0};
    for (size_t i = 0; i < TABLE_COUNT; i++)
        report.tables[i].columns = sections[i].columns;
    return report;
}

void report_free(check_report *report)
{
    for (size_t i = 0; i < TABLE_COUNT; i++)
        table_free(&report->tables[i]);
}

void report_failure(check_report *report, const char *name, location where, const char *message,
                    const char *output)
{
    TABLE_ADD(&report->tables[FAILURES], name, where.device, where.peer, where.pool, message,
              output, where.driver);
    report->sum.failed++;
}

void report_skip(check_report *report, const char *reason)
{
    table *skips = &report->tables[SKIPS];
    size_t row = 0;
    while (row < skips->row_count && strcmp(table_get(skips, row, "reason"), reason) != 0)
        row++;
    if (row == skips->row_count)
        TABLE_ADD(skips, reason, "0");
    table_set(skips, row, "count",
              NUMBER_CELL(strtoull(table_get(skips, row, "count"), NULL, 10) + 1));
    report->sum.skipped++;
}

/* From malloc. */
static char *describe_system(void)
{
    char line[256], name[128], distribution[160] = "";
    FILE *file = fopen("/etc/os-release", "re");
    while (file && fgets(line, sizeof line, file))
        if (sscanf(line, "PRETTY_NAME=\"%127[^\"]", name) == 1)
            snprintf(distribution, sizeof distribution, " (%s)", name);
    if (file)
        fclose(file);
    struct utsname kernel = {0};
    uname(&kernel);
    return formatted("%s %s %s%s", kernel.sysname, kernel.release, kernel.machine, distribution);
}

static void put_unless_empty(const char *before, const char *text, const char *after)
{
    if (!*text)
        return;
    fputs(before, stdout);
    put_text(stdout, text);
    fputs(after, stdout);
}

static void print_failure(const table *failures, size_t row)
{
    put_unless_empty("  ", table_get(failures, row, "case"), "");
    put_unless_empty(" on ", table_get(failures, row, "device"), "");
    put_unless_empty(" with ", table_get(failures, row, "peer"), "");
    put_unless_empty(" (", table_get(failures, row, "pool"), ")");
    put_unless_empty(", driver ", table_get(failures, row, "driver"), "");
    putchar('\n');
    put_unless_empty("    ", table_get(failures, row, "message"), "\n");
    /* Each line of the worker's output gets a bar, so that it cannot pass for the report's own. */
    char *output = or_exit(strdup(table_get(failures, row, "output")));
    for (char *rest = output; rest;)
        put_unless_empty("    | ", strsep(&rest, "\n"), "\n");
    free(output);
}

static void print_text(const check_report *report, const char *system)
{
    put_line("tonnage %s on %s", tonn_version(), system);
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        if (report->tables[i].row_count)
            printf("\n%s\n", sections[i].title);
        if (report->tables[i].row_count && i != FAILURES)
            table_print(&report->tables[i], sections[i].text_keys);
    }
    for (size_t row = 0; row < report->tables[FAILURES].row_count; row++)
        print_failure(&report->tables[FAILURES], row);
    printf("\n%zu passed, %zu failed, %zu skipped\n", report->sum.passed, report->sum.failed,
           report->sum.skipped);
}

void report_print(check_report *report, bool as_json)
{
    /* The order must not depend on which worker finished first. */
    table_sort(&report->tables[SKIPS]);
    table_sort(&report->tables[FAILURES]);
    char *system = describe_system();
    if (!as_json)
        print_text(report, system);
#ifdef HAVE_JANSSON
    if (as_json) {
        json_t *whole = OBJECT({
            {"passed", NUMBER(report->sum.passed)},
            {"failed", NUMBER(report->sum.failed)},
            {"skipped", NUMBER(report->sum.skipped)},
            {"version", text_or_null(tonn_version())},
            {"system", text_or_null(system)},
        });
        for (size_t i = 0; i < TABLE_COUNT; i++)
            ADD_FIELDS(whole, {{sections[i].json_name,
                                table_json(&report->tables[i], sections[i].json_keys)}});
        put_json(whole);
    }
#endif
    free(system);
}
