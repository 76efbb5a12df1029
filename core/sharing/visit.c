/* tonn_holders_visit: reading the ledgers of a folder without joining them. */
#include <stdio.h>
#include <string.h>
#include <tonnage/sharing.h>

#include "base/error.h"
#include "base/structs.h"
#include "loader/plugins.h"
#include "sharing/holders.h"
#include "text/text.h"
#include "util/numbers.h"

typedef struct visitor {
    tonn_holder_function visit;
    void *user_data;
    size_t ledger_count; /* that were found in use */
} visitor;

static tonn_status visit_account(tonn_ledger *ledger, const tonn_ledger_account *account,
                                 const visitor *to)
{
    tonn_ledger_device device = account->device;
    uint64_t limit_bytes = account->limit_bytes;
    /* Those two are read before the slots, and again after them. */
    tonn_ledger_fence();
    tonn_holder holders[TONN_LEDGER_SLOTS];
    size_t count = tonn_holders_list(ledger, account, holders);
    /* Without the join lock, the account may pass to another device. Its holders then joined after
     * this visit began, and can be left out. */
    if (limit_bytes != account->limit_bytes ||
        memcmp(&device, &account->device, sizeof device) != 0)
        return TONN_OK;
    if (count && holders[0].held_bytes > limit_bytes)
        return TONN_FAIL(TONN_BAD_CONFIG, TONN_LEDGER_DAMAGED, ledger->name, ledger->path,
                         TONN_LEDGER_OVERWRITTEN);
    device.label[sizeof device.label - 1] = device.name[sizeof device.name - 1] = '\0';
    for (size_t i = 0; i < count; i++) {
        const tonn_ledger_arenas *arenas = &holders[i].slot->arenas;
        to->visit(&(tonn_holder_info){.struct_size = sizeof(tonn_holder_info),
                                      .budget = ledger->name,
                                      .device = device.label,
                                      .device_name = device.name,
                                      .program = holders[i].process.name,
                                      .process_id = holders[i].process.id,
                                      .held_bytes = holders[i].held_bytes,
                                      .limit_bytes = limit_bytes,
                                      .awake_arena_count = arenas->awake_count,
                                      .offered_arena_count = arenas->offered_count,
                                      .paused_arena_count = arenas->paused_count,
                                      .offered_bytes =
                                          tonn_min(arenas->offered_bytes, holders[i].held_bytes),
                                      .paused_bytes = arenas->paused_bytes},
                  to->user_data);
    }
    return TONN_OK;
}

static tonn_status visit_ledger(const char *folder, const char *name, visitor *to)
{
    tonn_ledger *ledger;
    tonn_status status = tonn_ledger_peek(folder, name, &ledger);
    if (!ledger)
        return status;
    to->ledger_count++;
    /* A slow visitor must not keep anyone from joining. */
    tonn_ledger_release_join_lock(ledger);
    for (size_t i = 0; status == TONN_OK && i < TONN_LEDGER_ACCOUNTS && !tonn_ledger_damage(ledger);
         i++)
        status = visit_account(ledger, &ledger->layout->accounts[i], to);
    tonn_ledger_close(ledger, false);
    return status;
}

typedef struct name_list {
    char (*items)[TONN_LEDGER_NAME_BYTES];
    size_t count;
    size_t capacity;
} name_list;

static bool add_name(void *list, const char *file_name)
{
    name_list *names = list;
    void *items =
        tonn_array_grow(names->items, names->count, &names->capacity, sizeof *names->items);
    if (!items)
        return false;
    names->items = items;
    names->count += tonn_ledger_name_in(file_name, names->items[names->count]);
    return true;
}

static bool add_open_name(void *list, const char *path, const char *file_name)
{
    (void)path;
    return add_name(list, file_name);
}

/* Lists the ledgers in the folder, and those that holders keep open after their removal. Names may
 * repeat. */
static bool list_ledgers(const char *folder, name_list *names)
{
    tonn_folder_locks locks;
    bool is_whole = tonn_folder_locks_open(&locks, folder) &&
                    tonn_folder_locks_list_open_files(&locks, add_open_name, names);
    tonn_folder_locks_close(&locks);
    return is_whole && tonn_os_list_folder(folder, add_name, names);
}

static int by_name(const void *left, const void *right)
{
    return strcmp(left, right);
}

static tonn_status visit_folder(const char *folder, visitor *to)
{
    name_list names = {0};
    tonn_status status = list_ledgers(folder, &names)
                             ? TONN_OK
                             : TONN_FAIL_HOST_MEMORY("the list of shared budgets");
    if (names.count)
        qsort(names.items, names.count, sizeof *names.items, by_name);
    /* One bad ledger hides no other. The message is the last one's. */
    for (size_t i = 0; i < names.count; i++) {
        if (i && strcmp(names.items[i], names.items[i - 1]) == 0)
            continue;
        tonn_status outcome = visit_ledger(folder, names.items[i], to);
        status = outcome == TONN_OK ? status : outcome;
    }
    free(names.items);
    return status;
}

tonn_status tonn_holders_visit(const tonn_open_options *options, tonn_holder_function visit,
                               void *user_data)
{
    if (!visit)
        return TONN_FAIL_NULL("visit");
    tonn_open_options known;
    tonn_options *loaded = NULL;
    tonn_status status = tonn_struct_load(&known, sizeof known, options, __func__);
    if (status == TONN_OK)
        status = tonn_options_load(known.options, known.overrides, &loaded);
    if (status == TONN_OK)
        status = tonn_plugins_check_options(loaded);
    if (status != TONN_OK) {
        tonn_options_free(loaded);
        return status;
    }
    const char *folder = tonn_options_text(loaded, "budget.shared_folder");
    const char *name = tonn_options_text(loaded, "budget.shared");
    visitor to = {visit, user_data, 0};
    status = name[0] ? visit_ledger(folder, name, &to) : visit_folder(folder, &to);
    if (!to.ledger_count && !tonn_os_file_exists(folder))
        status = TONN_FAIL(TONN_BAD_CONFIG, "budget.shared_folder is %s, which does not exist",
                           TONN_QUOTE(tonn_span_of(folder)));
    tonn_options_free(loaded);
    return status;
}
