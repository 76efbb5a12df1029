#include "loader/option_keys.h"

#include <string.h>

#include "base/os.h"
#include "config/table.h"
#include "loader/registered.h"
#include "loader/table.h"

/* The emulator that needs no context to be found: a registered one, or else the one beside the
 * library. Its keys count among those that always exist. All zero if there is none. */
static tonn_backend default_emulator(void)
{
    for (const tonn_registered *entry = tonn_registered_list(); entry; entry = entry->next)
        if (strcmp(entry->name, "emu") == 0)
            return entry->table;
    static const char file[] = "/tonnage/tonnage-emu" TONN_OS_PLUGIN_SUFFIX;
    char path[TONN_OS_PATH_BYTES + sizeof file];
    if (!tonn_os_library_folder(path))
        return (tonn_backend){0};
    memcpy(path + strlen(path), file, sizeof file);
    tonn_plugin plugin = {.path = tonn_os_file_exists(path) ? path : NULL};
    return tonn_plugin_load(&plugin) == TONN_OK ? plugin.table : (tonn_backend){0};
}

size_t tonn_option_count(void)
{
    return tonn_core_option_count + default_emulator().option_count;
}

void tonn_option_describe_default(size_t index, tonn_option_info *out)
{
    tonn_backend emulator = default_emulator();
    tonn_backend_option option = index < tonn_core_option_count
                                     ? tonn_core_options[index].option
                                     : tonn_table_option(&emulator, index - tonn_core_option_count);
    *out = (tonn_option_info){sizeof *out, option.key,    option.default_value,
                              "default",   option.syntax, option.help};
}

tonn_status tonn_backend_declare_options(tonn_options *options, const tonn_backend *table)
{
    tonn_status status = TONN_OK;
    for (size_t i = 0; status == TONN_OK && i < table->option_count; i++)
        status = tonn_options_declare(options, tonn_table_option(table, i));
    return status;
}

static bool is_named(const tonn_options *options, const char *backend)
{
    const char *item;
    for (size_t i = 0; (item = tonn_options_item(options, "backend", i)); i++)
        if (strcmp(item, backend) == 0)
            return true;
    return false;
}

tonn_status tonn_plugins_declare_options(tonn_plugins *plugins, tonn_options *options, bool for_use)
{
    /* The emulator's keys come first, so that the indexes are the same with and without a context.
     */
    tonn_plugin *emulator = tonn_plugins_named(plugins, "emu");
    tonn_status status = tonn_plugin_load(emulator) == TONN_OK
                             ? tonn_backend_declare_options(options, &emulator->table)
                             : TONN_OK;
    tonn_backend fallback = default_emulator();
    if (status == TONN_OK)
        status = tonn_backend_declare_options(options, &fallback);
    for (size_t i = 0; status == TONN_OK && i < plugins->count; i++) {
        tonn_plugin *plugin = &plugins->items[i];
        bool is_automatic = is_named(options, "auto") && !tonn_plugin_is_last_resort(plugin);
        bool is_used = for_use && (is_automatic || is_named(options, plugin->name));
        if ((is_used || tonn_options_has_pending(options, plugin->name)) &&
            tonn_plugin_load(plugin) == TONN_OK)
            status = tonn_backend_declare_options(options, &plugin->table);
    }
    /* The keys of a plugin that does not load cannot be checked. They are ignored, so that one
     * config file serves machines with and without its driver. */
    for (const tonn_plugin *plugin = plugins->items; plugin < plugins->items + plugins->count;
         plugin++) {
        bool is_known = plugin == emulator ? !fallback.option_count
                                           : plugin->path || is_named(options, plugin->name);
        if (is_known && !plugin->is_loaded)
            tonn_options_drop_pending(options, plugin->name);
    }
    return status == TONN_OK ? tonn_options_refuse_pending(options) : status;
}
