#include "loader/table.h"

#include <string.h>

#include "base/error.h"
#include "util/numbers.h"

static const char *missing_operation(const tonn_backend *table)
{
#define REQUIRED(name)                                                                             \
    {                                                                                              \
#name, table->name != NULL                                                                 \
    }
    const struct {
        const char *name;
        bool present;
    } operations[] = {
        REQUIRED(open),        REQUIRED(close),         REQUIRED(device_describe),
        REQUIRED(device_open), REQUIRED(device_close),  REQUIRED(memory_alloc),
        REQUIRED(memory_free), REQUIRED(stream_create), REQUIRED(stream_destroy),
        REQUIRED(stream_sync), REQUIRED(write),         REQUIRED(read),
        REQUIRED(copy),        REQUIRED(event_record),  REQUIRED(event_query),
        REQUIRED(event_sync),  REQUIRED(event_release), REQUIRED(stream_wait_event),
    };
#undef REQUIRED
    for (size_t i = 0; i < TONN_COUNT_OF(operations); i++)
        if (!operations[i].present)
            return operations[i].name;
    return NULL;
}

tonn_backend_option tonn_table_option(const tonn_backend *table, size_t index)
{
    tonn_backend_option option = {0};
    if (table->options)
        memcpy(&option, (const char *)table->options + index * table->option_size,
               tonn_min(tonn_round_down(table->option_size, sizeof option.key), sizeof option));
    option.default_value = option.default_value ? option.default_value : "";
    return option;
}

bool tonn_table_take(tonn_backend *copy, const tonn_backend *table)
{
    memset(copy, 0, sizeof *copy);
    if (!table) {
        tonn_driver_fail(TONN_UNAVAILABLE, "gave no table of operations");
        return false;
    }
    if (table->abi_version == 1) {
        tonn_driver_fail(TONN_UNAVAILABLE,
                         "was written for plugin ABI 1 and this library needs ABI %d; upgrade it "
                         "as docs/backends.md#upgrading-from-abi-1 describes",
                         TONN_BACKEND_ABI_VERSION);
        return false;
    }
    if (table->abi_version != TONN_BACKEND_ABI_VERSION) {
        tonn_driver_fail(TONN_UNAVAILABLE,
                         "has ABI version %u and this library needs version %d; rebuild it "
                         "against these headers",
                         table->abi_version, TONN_BACKEND_ABI_VERSION);
        return false;
    }
    size_t whole_members = tonn_round_down(table->struct_size, sizeof table->open);
    memcpy(copy, table, tonn_min(whole_members, sizeof *copy));
    for (size_t i = 0; i < copy->option_count; i++) {
        tonn_backend_option option = tonn_table_option(copy, i);
        if (!option.key || !strchr(option.key, '.') || !option.syntax || !option.help) {
            tonn_driver_fail(TONN_UNAVAILABLE,
                             "has no key of the form NAME.KEY, no syntax or no help in option %zu; "
                             "check option_size too",
                             i);
            return false;
        }
    }
    const char *missing = missing_operation(copy);
    if (missing)
        tonn_driver_fail(TONN_UNAVAILABLE, "lacks the required operation %s", missing);
    return !missing;
}
