/* One plugin: loading it, opening it, and the services that it gets from the core. */
#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"
#include "base/os.h"
#include "loader/plugins.h"
#include "loader/table.h"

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

tonn_status tonn_plugin_load(tonn_plugin *plugin)
{
    if (plugin->is_registered)
        return TONN_OK;
    if (!plugin->path)
        return TONN_UNAVAILABLE;
    const char *words;
    tonn_os_function entry = tonn_os_load(plugin->path, "tonn_backend_entry", &words);
    if (!entry) {
        tonn_plugin_set_aside(plugin, "its plugin does not load: %s", words);
        return TONN_UNAVAILABLE;
    }
    if (tonn_table_take(&plugin->table, ((const tonn_backend *(*)(void))entry)()))
        return TONN_OK;
    tonn_plugin_set_aside(plugin, "%s %s", plugin->path, tonn_driver_message());
    return TONN_UNAVAILABLE;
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
        tonn_plugin_set_aside(plugin, "%s", tonn_driver_message());
    } else if (plugin->device_count == 0) {
        tonn_plugin_set_aside(plugin, "it has no devices");
        status = TONN_UNAVAILABLE;
    }
    return status;
}
