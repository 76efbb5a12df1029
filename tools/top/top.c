/* tonnage top: lists the processes that hold memory in each shared budget. */
#include <stdlib.h>
#include <string.h>
#include <tonnage/tonnage.h>

#include "common/json.h"
#include "common/output.h"

static const column holder_columns[] = {
    {"process_id", "process", CELL_NUMBER},   {"program", "program", CELL_TEXT},
    {"held_bytes", "holds", CELL_SIZE},       {"state", "state", CELL_TEXT},
    {"awake_arenas", "awake", CELL_NUMBER},   {"offered_arenas", "offered", CELL_NUMBER},
    {"paused_arenas", "paused", CELL_NUMBER}, {"offered_bytes", "offered", CELL_SIZE},
    {"paused_bytes", "paused", CELL_SIZE},    {0}};

/* The holders of one device in one budget arrive one after another, and make a group. */
typedef struct listing {
    bool is_json;
    json_t *groups;
    char *title; /* of the open group; NULL if there is none */
    table holders;
    bool has_arenas;
    uint64_t held_bytes;
    uint64_t limit_bytes;
} listing;

static void close_group(listing *list)
{
    if (!list->title)
        return;
    size_t count = json_array_size(list->groups);
    ADD_FIELDS(json_array_get(list->groups, count - 1),
               {
                   {"held_bytes", NUMBER(list->held_bytes)},
                   {"holders", table_json(&list->holders, NULL)},
               });
    if (!list->is_json) {
        fputs(count > 1 ? "\n" : "", stdout);
        put_line("%s: %s of %s", list->title, TONN_SIZE(list->held_bytes),
                 TONN_SIZE(list->limit_bytes));
        table_print(&list->holders,
                    list->has_arenas
                        ? "process_id held_bytes offered_bytes paused_bytes state program"
                        : "process_id held_bytes program");
    }
    table_free(&list->holders);
    free(list->title);
}

/* That of its most wakeful arena. A holder with no arena is awake. */
static const char *state_of(const tonn_holder_info *holder)
{
    if (holder->awake_arena_count)
        return "awake";
    return holder->offered_arena_count  ? "offered"
           : holder->paused_arena_count ? "asleep"
                                        : "awake";
}

static void add_holder(const tonn_holder_info *holder, void *state)
{
    listing *list = state;
    char *title = formatted("%s on %s (%s)", holder->budget, holder->device, holder->device_name);
    if (list->title && strcmp(title, list->title) == 0) {
        free(title);
    } else {
        close_group(list);
        add_item(list->groups, OBJECT({
                                   {"name", text_or_null(holder->budget)},
                                   {"device", text_or_null(holder->device)},
                                   {"device_name", text_or_null(holder->device_name)},
                                   {"limit_bytes", NUMBER(holder->limit_bytes)},
                               }));
        list->title = title;
        list->holders = (table){.columns = holder_columns};
        list->has_arenas = false;
        list->held_bytes = 0;
        list->limit_bytes = holder->limit_bytes;
    }
    TABLE_ADD(&list->holders, holder->process_id ? NUMBER_CELL(holder->process_id) : NULL,
              holder->program, NUMBER_CELL(holder->held_bytes), state_of(holder),
              NUMBER_CELL(holder->awake_arena_count), NUMBER_CELL(holder->offered_arena_count),
              NUMBER_CELL(holder->paused_arena_count), NUMBER_CELL(holder->offered_bytes),
              NUMBER_CELL(holder->paused_bytes));
    list->has_arenas |=
        holder->awake_arena_count || holder->offered_arena_count || holder->paused_arena_count;
    list->held_bytes += holder->held_bytes;
}

static exit_code run_top(const arguments *args)
{
    tonn_open_options options = {.struct_size = sizeof options, .overrides = args->overrides};
    listing list = {.is_json = args->json, .groups = json_array()};
    tonn_status status = tonn_holders_visit(&options, add_holder, &list);
    close_group(&list);
    /* The budgets that could be read are shown even if another's ledger is damaged. */
    bool has_groups = json_array_size(list.groups) > 0;
    if (args->json && (status == TONN_OK || has_groups))
        put_json(OBJECT({{"budgets", json_incref(list.groups)}}));
    else if (status == TONN_OK && !has_groups)
        puts("No shared budget is in use. Programs join one with the options budget.shared and\n"
             "budget.shared_limit.");
    json_decref(list.groups);
    return status == TONN_OK ? EXIT_OK : complain("%s", tonn_last_error());
}

const subcommand top_subcommand = {
    .name = "top",
    .usage = "[FLAGS]",
    .summary = "show which processes hold memory in the shared budgets",
    .help = "Shows how much memory each process holds in each of your shared budgets, or in the\n"
            "one that the option budget.shared names. Where processes have arenas, it also shows\n"
            "which are awake, which have offered their memory, and which are asleep.\n",
    .examples = "    tonnage top\n",
    .run = run_top,
};
