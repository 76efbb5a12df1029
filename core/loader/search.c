/* Where backends are: registered, then in configured folders, in TONNAGE_BACKEND_PATH, and beside
 * the library. Only absolute folders count, so the working directory never does. */
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/os.h"
#include "config/selector.h"
#include "loader/plugins.h"
#include "loader/registered.h"
#include "text/text.h"
#include "util/numbers.h"

#define PREFIX "tonnage-"

#ifdef TONN_STATIC
#define REMEDY "; link it, and call tonn_backend_register"
#else
#define REMEDY ""
#endif

static const char *const own_backends[] = {"cuda", "hip", "opencl", "emu"};

typedef struct search {
    tonn_plugins *plugins;
    const tonn_options *options;
    const char *folder;
    char folders_text[700]; /* for messages */
} search;

tonn_plugin *tonn_plugins_named(const tonn_plugins *plugins, const char *name)
{
    for (size_t i = 0; i < plugins->count; i++)
        if (strcmp(plugins->items[i].name, name) == 0)
            return &plugins->items[i];
    return NULL;
}

/* The plugin of that name, added if new; NULL if memory ran out. */
static tonn_plugin *enlist(const search *walk, const char *name)
{
    tonn_plugins *plugins = walk->plugins;
    tonn_plugin *known = tonn_plugins_named(plugins, name);
    if (known)
        return known;
    tonn_plugin *items =
        tonn_array_grow(plugins->items, plugins->count, &plugins->capacity, sizeof *items);
    if (!items)
        return NULL;
    plugins->items = items;
    items[plugins->count] = (tonn_plugin){.options = walk->options, .name = strdup(name)};
    return items[plugins->count].name ? &items[plugins->count++] : NULL;
}

static bool enlist_registered(const search *walk)
{
    for (const tonn_registered *entry = tonn_registered_list(); entry; entry = entry->next) {
        tonn_plugin *plugin = enlist(walk, entry->name);
        if (!plugin)
            return false;
        plugin->table = entry->table;
        plugin->is_registered = true;
    }
    return true;
}

static bool is_found(const tonn_plugin *plugin)
{
    return plugin->is_registered || plugin->path;
}

/* Gives a plugin that is not found yet the one in this folder, if there is a file there. */
static bool locate(const search *walk, tonn_plugin *plugin)
{
    char path[TONN_OS_PATH_BYTES];
    if (is_found(plugin) ||
        snprintf(path, sizeof path, "%s/" PREFIX "%s" TONN_OS_PLUGIN_SUFFIX, walk->folder,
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
    return !tonn_is_backend_name(tonn_span_of(name)) || enlist(argument, name);
}

static bool search_folder(search *walk, const char *folder)
{
    if (!tonn_os_path_is_absolute(folder))
        return true;
    size_t used = strlen(walk->folders_text);
    snprintf(walk->folders_text + used, sizeof walk->folders_text - used, "%s%.500s",
             used ? ", " : "", folder);
    walk->folder = folder;
    bool going = tonn_os_list_folder(folder, visit_file, walk);
    for (size_t i = 0; going && i < walk->plugins->count; i++)
        going = locate(walk, &walk->plugins->items[i]);
    return going;
}

static bool search_folders(search *walk)
{
    bool going = true;
    const char *item;
    for (size_t i = 0; going && (item = tonn_options_item(walk->options, "backend.path", i)); i++)
        going = search_folder(walk, item);

    char folder[TONN_OS_PATH_BYTES + sizeof "/tonnage"];
    const char *list = tonn_options_is(walk->options, "environment", "on")
                           ? tonn_os_environment("TONNAGE_BACKEND_PATH")
                           : NULL;
    tonn_span rest = tonn_span_of(list ? list : "");
    const char separator[] = {TONN_OS_PATH_SEPARATOR, '\0'};
    for (tonn_span piece; going && tonn_span_split(&rest, separator, &piece);) {
        if (piece.length < TONN_OS_PATH_BYTES) {
            snprintf(folder, sizeof folder, "%.*s", (int)piece.length, piece.at);
            going = search_folder(walk, folder);
        }
    }

    if (going && tonn_os_library_folder(folder)) {
        memcpy(folder + strlen(folder), "/tonnage", sizeof "/tonnage");
        going = search_folder(walk, folder);
    }
    return going;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const tonn_plugin *)a)->name, ((const tonn_plugin *)b)->name);
}

tonn_status tonn_plugins_find(tonn_plugins *plugins, const tonn_options *options)
{
    search walk = {.plugins = plugins, .options = options};
    bool going = true;
    const char *name;
    for (size_t i = 0; going && (name = tonn_options_item(options, "backend", i)); i++)
        going = strcmp(name, "auto") == 0 || enlist(&walk, name);
    for (size_t i = 0; going && i < TONN_COUNT_OF(own_backends); i++)
        going = enlist(&walk, own_backends[i]) != NULL;
    size_t ordered = plugins->count;
    if (!going || !enlist_registered(&walk) || !search_folders(&walk))
        return TONN_FAIL_HOST_MEMORY("the list of backends");
    qsort(plugins->items + ordered, plugins->count - ordered, sizeof(tonn_plugin), by_name);

    for (size_t i = 0; i < plugins->count; i++) {
        tonn_plugin *plugin = &plugins->items[i];
        if (is_found(plugin))
            tonn_plugin_set_aside(plugin, "backend=%s leaves it out",
                                  tonn_options_text(options, "backend"));
        else
            tonn_plugin_set_aside(
                plugin, "there is no " PREFIX "%s" TONN_OS_PLUGIN_SUFFIX " in %s" REMEDY,
                plugin->name, walk.folders_text[0] ? walk.folders_text : "any folder");
    }
    return TONN_OK;
}

void tonn_plugins_destroy(tonn_plugins *plugins)
{
    for (size_t i = plugins->count; i-- > 0;) {
        tonn_plugin_set_aside(&plugins->items[i], "its context has closed");
        free(plugins->items[i].name);
        free(plugins->items[i].path);
    }
    free(plugins->items);
}
