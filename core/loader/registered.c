#include "loader/registered.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "config/selector.h"
#include "loader/table.h"
#include "text/text.h"

static const tonn_registered *_Atomic newest;

const tonn_registered *tonn_registered_list(void)
{
    return newest;
}

/* Adds `entry` unless its name is taken. Returns the entry that has the name. */
static const tonn_registered *add_entry(tonn_registered *entry)
{
    entry->next = newest;
    do {
        for (const tonn_registered *other = entry->next; other; other = other->next)
            if (strcmp(other->name, entry->name) == 0)
                return other;
    } while (!atomic_compare_exchange_weak(&newest, &entry->next, entry));
    return entry;
}

tonn_status tonn_backend_register(const char *name, const tonn_backend *table)
{
    if (!name)
        return TONN_FAIL_NULL("name");
    if (!table)
        return TONN_FAIL_NULL("table");
    tonn_span text = tonn_span_of(name);
    if (!tonn_is_backend_name(text) || tonn_span_is(text, "auto"))
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "cannot register the backend %s: a name has 1 to 63 letters, digits, _ "
                         "and -, and is not auto",
                         TONN_QUOTE(text));
    tonn_backend copy;
    if (!tonn_table_take(&copy, table))
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "cannot register the backend %s: it %s", name,
                         tonn_driver_message());

    tonn_registered *entry = calloc(1, sizeof *entry + text.length + 1);
    if (!entry)
        return TONN_FAIL_HOST_MEMORY("the list of backends");
    entry->table = copy;
    for (size_t i = 0; i < text.length; i++)
        entry->name[i] = tonn_lower(name[i]);
    const tonn_registered *holder = add_entry(entry);
    if (holder == entry)
        return TONN_OK;
    free(entry);
    if (memcmp(&holder->table, &copy, sizeof copy) == 0)
        return TONN_OK;
    return TONN_FAIL(TONN_INVALID_ARGUMENT,
                     "cannot register the backend %s: another table has that name", name);
}
