/* tonnage top: who holds what in the shared budgets. */
#include <string.h>
#include <tonnage/tonnage.h>

#include "command.h"
#include "json.h"
#include "output.h"
#include "table.h"

static bool has_same(const json_t *a, const json_t *b, const char *key)
{
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

/* The holders of one device in one budget come one after another. */
static json_t *entry_for(json_t *budgets, const tonn_holder_info *holder)
{
    const field fields[] = {
        {"name", text_or_null(holder->budget)},
        {"device", text_or_null(holder->device)},
        {"device_name", text_or_null(holder->device_name)},
        {"limit_bytes", figure_if(true, holder->limit_bytes)},
        {"held_bytes", json_integer(0)},
        {"holders", json_array()},
        {NULL, NULL},
    };
    json_t *entry = or_exit(with_fields(json_object(), fields));
    json_t *last = json_array_get(budgets, json_array_size(budgets) - 1);
    if (last && has_same(last, entry, "name") && has_same(last, entry, "device")) {
        json_decref(entry);
        return last;
    }
    or_exit(with_item(budgets, entry));
    return entry;
}

static void add_holder(const tonn_holder_info *holder, void *budgets)
{
    json_t *entry = entry_for(budgets, holder);
    const field fields[] = {
        {"process_id", figure_if(holder->process_id, holder->process_id)},
        {"program", text_or_null(holder->program)},
        {"held_bytes", figure_if(true, holder->held_bytes)},
        {NULL, NULL},
    };
    or_exit(with_item(json_object_get(entry, "holders"), with_fields(json_object(), fields)));
    json_t *sum = json_object_get(entry, "held_bytes");
    uint64_t held_bytes = (uint64_t)json_integer_value(sum) + holder->held_bytes;
    json_integer_set(sum, (json_int_t)held_bytes);
}

static void print_entry(const json_t *entry)
{
    static const column holders[] = {
        {"process_id", "process"}, {"held_bytes", "holds"}, {"program", "program"}, {NULL, NULL}};
    static const char *const heading[][2] = {
        {"name", " on "}, {"device", " ("}, {"device_name", "): "}};
    for (size_t i = 0; i < sizeof heading / sizeof heading[0]; i++) {
        put_text(stdout, json_string_value(json_object_get(entry, heading[i][0])));
        fputs(heading[i][1], stdout);
    }
    printf("%s of %s\n",
           format_size((uint64_t)json_integer_value(json_object_get(entry, "held_bytes"))).text,
           format_size((uint64_t)json_integer_value(json_object_get(entry, "limit_bytes"))).text);
    table_print(json_object_get(entry, "holders"), holders);
}

static void print_budgets(const json_t *budgets)
{
    if (json_array_size(budgets) == 0)
        puts("No shared budget is in use. Programs join one with the options budget.shared and\n"
             "budget.shared_limit.");
    for (size_t i = 0; i < json_array_size(budgets); i++) {
        fputs(i ? "\n" : "", stdout);
        print_entry(json_array_get(budgets, i));
    }
}

exit_code answer_top(const request *asked)
{
    tonn_open_options options = {.struct_size = sizeof options, .overrides = asked->overrides};
    json_t *budgets = json_array();
    const field fields[] = {{"budgets", budgets}, {NULL, NULL}};
    json_t *report = or_exit(with_fields(json_object(), fields));
    exit_code code = EXIT_OK;
    if (tonn_holders_visit(&options, add_holder, budgets) != TONN_OK)
        code = complain("%s", tonn_last_error());
    /* What could be read is shown even after a bad ledger. */
    bool has_answer = code == EXIT_OK || json_array_size(budgets) > 0;
    if (has_answer && !asked->json)
        print_budgets(budgets);
    else if (has_answer && put_json(report) != EXIT_OK)
        code = EXIT_TROUBLE;
    json_decref(report);
    return code;
}
