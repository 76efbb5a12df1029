/* One plugin: loading it, checking its table, and the services that it gets from the core. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/numbers.h"
#include "base/os.h"
#include "loader/plugins.h"

void tonn_plugin_set_aside(tonn_plugin *plugin, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(plugin->reason, sizeof plugin->reason, format, arguments);
    va_end(arguments);
    if (plugin->is_open)
        plugin->table.close(plugin->driver);
    plugin->is_open = false;
    plugin->device_count = 0;
}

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
        REQUIRED(open),
        REQUIRED(close),
        REQUIRED(device_describe),
        REQUIRED(device_open),
        REQUIRED(device_close),
        REQUIRED(device_native),
        REQUIRED(memory_alloc),
        REQUIRED(memory_free),
        REQUIRED(host_alloc),
        REQUIRED(host_free),
        REQUIRED(stream_create),
        REQUIRED(stream_destroy),
        REQUIRED(stream_sync),
        REQUIRED(stream_native),
        REQUIRED(write),
        REQUIRED(read),
        REQUIRED(copy),
        REQUIRED(fill),
        REQUIRED(call),
        REQUIRED(event_record),
        REQUIRED(event_query),
        REQUIRED(event_sync),
        REQUIRED(event_elapsed_ms),
        REQUIRED(event_release),
        REQUIRED(stream_wait_event),
    };
#undef REQUIRED
    for (size_t i = 0; i < TONN_COUNT_OF(operations); i++)
        if (!operations[i].present)
            return operations[i].name;
    return NULL;
}

static bool take_table(tonn_plugin *plugin, const tonn_backend *table)
{
    if (!table) {
        tonn_plugin_set_aside(plugin, "%s gave no table of operations", plugin->path);
        return false;
    }
    if (table->abi_version != TONN_BACKEND_ABI_VERSION) {
        tonn_plugin_set_aside(
            plugin,
            "%s has ABI version %u and this library needs version %d; rebuild the "
            "plugin against these headers",
            plugin->path, table->abi_version, TONN_BACKEND_ABI_VERSION);
        return false;
    }
    size_t whole_members = tonn_round_down(table->struct_size, sizeof table->open);
    memcpy(&plugin->table, table, tonn_min(whole_members, sizeof plugin->table));
    const char *missing = missing_operation(&plugin->table);
    if (missing)
        tonn_plugin_set_aside(plugin, "%s lacks the required operation %s", plugin->path, missing);
    return !missing;
}

tonn_status tonn_plugin_load(tonn_plugin *plugin)
{
    if (!plugin->path)
        return TONN_UNAVAILABLE;
    const char *words;
    tonn_os_function entry = tonn_os_load(plugin->path, "tonn_backend_entry", &words);
    if (!entry) {
        tonn_plugin_set_aside(plugin, "its plugin does not load: %s", words);
        return TONN_UNAVAILABLE;
    }
    return take_table(plugin, ((const tonn_backend *(*)(void))entry)()) ? TONN_OK
                                                                        : TONN_UNAVAILABLE;
}

static const char *option(const tonn_backend_host *host, const char *key)
{
    return tonn_options_text(((const tonn_plugin *)host)->options, key);
}

static size_t option_sizes(const tonn_backend_host *host, const char *key, uint64_t *sizes,
                           size_t capacity)
{
    return tonn_options_sizes(((const tonn_plugin *)host)->options, key, sizes, capacity);
}

tonn_status tonn_plugin_open(tonn_plugin *plugin)
{
    plugin->host = (tonn_backend_host){sizeof plugin->host, tonn_driver_fail, option, option_sizes};
    tonn_status status = plugin->table.open(&plugin->host, &plugin->driver, &plugin->device_count);
    plugin->is_open = status == TONN_OK;
    if (status != TONN_OK) {
        tonn_plugin_set_aside(plugin, "%s", tonn_driver_words());
    } else if (plugin->device_count == 0) {
        tonn_plugin_set_aside(plugin, "it has no devices");
        status = TONN_UNAVAILABLE;
    }
    return status;
}
