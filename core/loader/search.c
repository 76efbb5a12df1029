/* Finds backends: the registered ones, and then those in backend.path, in TONNAGE_BACKEND_PATH and
 * beside the library. Only absolute folders are searched, so the working directory never is. */
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/os.h"
#include "config/selector.h"
#include "loader/option_keys.h"
#include "loader/registered.h"
#include "text/text.h"
#include "util/numbers.h"

#define PREFIX "tonnage-"

#ifdef TONN_STATIC
#define REMEDY "; link it, and call tonn_backend_register"
#else
#define REMEDY ""
#endif

/* In the order of backend=auto, with the flags that decide whether to load the plugin at all. */
static const struct {
    const char *name;
    uint64_t flags;
} own_backends[] = {
    {"cuda", 0}, {"hip", 0}, {"opencl", 0}, {"vulkan", TONN_BACKEND_LAST_RESORT}, {"emu", 0}};

typedef struct search {
    tonn_plugins *plugins;
    const tonn_options *options;
    const char *folder;
    char folders_text[700]; /* for messages */
} search;

/* The plugin of that name, added if new; NULL if memory ran out. */
static tonn_plugin *find_or_add(const search *state, const char *name)
{
    tonn_plugins *plugins = state->plugins;
    tonn_plugin *known = tonn_plugins_named(plugins, name);
    if (known)
        return known;
    tonn_plugin *items =
        tonn_array_grow(plugins->items, plugins->count, &plugins->capacity, sizeof *items);
    if (!items)
        return NULL;
    plugins->items = items;
    items[plugins->count] = (tonn_plugin){.options = state->options, .name = strdup(name)};
    return items[plugins->count].name ? &items[plugins->count++] : NULL;
}

static bool add_registered(const search *state)
{
    for (const tonn_registered *entry = tonn_registered_list(); entry; entry = entry->next) {
        tonn_plugin *plugin = find_or_add(state, entry->name);
        if (!plugin)
            return false;
        plugin->table = entry->table;
        plugin->is_loaded = true;
    }
    return true;
}

static bool is_found(const tonn_plugin *plugin)
{
    return plugin->is_loaded || plugin->path;
}

/* Sets a plugin's path, if it has none yet and its file is in the current search folder. */
static bool locate(const search *state, tonn_plugin *plugin)
{
    char path[TONN_OS_PATH_BYTES];
    if (is_found(plugin) ||
        snprintf(path, sizeof path, "%s/" PREFIX "%s" TONN_OS_PLUGIN_SUFFIX, state->folder,
                 plugin->name) >= (int)sizeof path ||
        !tonn_os_file_exists(path))
        return true;
    plugin->path = strdup(path);
    return plugin->path != NULL;
}

static bool visit_file(void *argument, const char *file)
{
    const size_t prefix = strlen(PREFIX), affixes = prefix + strlen(TONN_OS_PLUGIN_SUFFIX);
    char name[256];
    size_t length = strlen(file);
    if (length <= affixes || length >= sizeof name || strncmp(file, PREFIX, prefix) != 0 ||
        strcmp(file + length - affixes + prefix, TONN_OS_PLUGIN_SUFFIX) != 0)
        return true;
    snprintf(name, sizeof name, "%.*s", (int)(length - affixes), file + prefix);
    return !tonn_is_backend_name(tonn_span_of(name)) || find_or_add(argument, name);
}

static bool search_folder(search *state, const char *folder)
{
    bool is_absolute = tonn_os_path_is_absolute(folder);
    if (!*folder)
        return true;
    size_t used = strlen(state->folders_text);
    snprintf(state->folders_text + used, sizeof state->folders_text - used, "%s%.500s%s",
             used ? ", " : "", folder,
             is_absolute ? "" : " (not searched, since it is not an absolute path)");
    if (!is_absolute)
        return true;
    state->folder = folder;
    bool has_memory = tonn_os_list_folder(folder, visit_file, state);
    for (size_t i = 0; has_memory && i < state->plugins->count; i++)
        has_memory = locate(state, &state->plugins->items[i]);
    return has_memory;
}

static bool search_folders(search *state)
{
    bool has_memory = true;
    const char *item;
    for (size_t i = 0; has_memory && (item = tonn_options_item(state->options, "backend.path", i));
         i++)
        has_memory = search_folder(state, item);

    char folder[TONN_OS_PATH_BYTES + sizeof "/tonnage"];
    const char *list = tonn_options_is(state->options, "environment", "on")
                           ? tonn_os_environment("TONNAGE_BACKEND_PATH")
                           : NULL;
    tonn_span rest = tonn_span_of(list ? list : "");
    for (tonn_span piece; has_memory && tonn_span_split(&rest, TONN_OS_PATH_SEPARATOR, &piece);) {
        if (piece.length < TONN_OS_PATH_BYTES) {
            snprintf(folder, sizeof folder, "%.*s", (int)piece.length, piece.at);
            has_memory = search_folder(state, folder);
        }
    }

    if (has_memory && tonn_os_library_folder(folder)) {
        memcpy(folder + strlen(folder), "/tonnage", sizeof "/tonnage");
        has_memory = search_folder(state, folder);
    }
    return has_memory;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const tonn_plugin *)a)->name, ((const tonn_plugin *)b)->name);
}

static tonn_status find(tonn_plugins *plugins, tonn_options *options, bool for_use)
{
    search state = {.plugins = plugins, .options = options};
    bool has_memory = true;
    const char *name;
    for (size_t i = 0; has_memory && (name = tonn_options_item(options, "backend", i)); i++)
        has_memory = strcmp(name, "auto") == 0 || find_or_add(&state, name);
    for (size_t i = 0; has_memory && i < TONN_COUNT_OF(own_backends); i++) {
        tonn_plugin *plugin = find_or_add(&state, own_backends[i].name);
        has_memory = plugin != NULL;
        if (plugin)
            plugin->table.flags = own_backends[i].flags;
    }
    size_t ordered = plugins->count;
    if (!has_memory || !add_registered(&state) || !search_folders(&state))
        return TONN_FAIL_HOST_MEMORY("the list of backends");
    qsort(plugins->items + ordered, plugins->count - ordered, sizeof(tonn_plugin), by_name);

    for (size_t i = 0; i < plugins->count; i++) {
        tonn_plugin *plugin = &plugins->items[i];
        if (is_found(plugin))
            tonn_plugin_mark_unused(plugin, "backend=%s leaves it out",
                                    tonn_options_text(options, "backend"));
        else
            tonn_plugin_mark_unused(
                plugin, "there is no " PREFIX "%s" TONN_OS_PLUGIN_SUFFIX " in %s" REMEDY,
                plugin->name, state.folders_text[0] ? state.folders_text : "any folder");
    }
    return tonn_plugins_declare_options(plugins, options, for_use);
}

tonn_status tonn_plugins_find(tonn_plugins *plugins, tonn_options *options)
{
    return find(plugins, options, true);
}

tonn_status tonn_plugins_check_options(tonn_options *options)
{
    tonn_plugins plugins = {0};
    tonn_status status = find(&plugins, options, false);
    tonn_plugins_destroy(&plugins);
    return status;
}

void tonn_plugins_destroy(tonn_plugins *plugins)
{
    for (size_t i = plugins->count; i-- > 0;) {
        tonn_plugin_mark_unused(&plugins->items[i], "its context has closed");
        free(plugins->items[i].name);
        free(plugins->items[i].path);
    }
    free(plugins->items);
}
