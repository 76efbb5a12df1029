/* One plugin: loading it and opening it. */
#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"
#include "base/os.h"
#include "loader/plugins.h"
#include "loader/table.h"

void tonn_plugin_mark_unused(tonn_plugin *plugin, const char *format, ...)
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
    if (plugin->is_loaded)
        return TONN_OK;
    if (!plugin->path)
        return TONN_UNAVAILABLE;
    const char *reason;
    tonn_os_function entry = tonn_os_load(plugin->path, "tonn_backend_entry", &reason);
    if (!entry) {
        tonn_plugin_mark_unused(plugin, "its plugin does not load: %s", reason);
        return TONN_UNAVAILABLE;
    }
    plugin->is_loaded = tonn_table_take(&plugin->table, ((const tonn_backend *(*)(void))entry)());
    if (plugin->is_loaded)
        return TONN_OK;
    tonn_plugin_mark_unused(plugin, "%s %s", plugin->path, tonn_driver_message());
    return TONN_UNAVAILABLE;
}

tonn_plugin *tonn_plugins_named(const tonn_plugins *plugins, const char *name)
{
    for (size_t i = 0; i < plugins->count; i++)
        if (strcmp(plugins->items[i].name, name) == 0)
            return &plugins->items[i];
    return NULL;
}

tonn_status tonn_plugin_open(tonn_plugin *plugin)
{
    tonn_status status = plugin->table.open(tonn_options_host(plugin->options), &plugin->driver,
                                            &plugin->device_count);
    plugin->is_open = status == TONN_OK;
    if (status != TONN_OK) {
        tonn_plugin_mark_unused(plugin, "%s", tonn_driver_message());
    } else if (plugin->device_count == 0) {
        tonn_plugin_mark_unused(plugin, "it has no devices");
        status = TONN_UNAVAILABLE;
    }
    return status;
}
