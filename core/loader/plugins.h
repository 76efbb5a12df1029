/* The backends that a context knows of: finding their plugins, loading them and opening them. */
#ifndef TONN_LOADER_PLUGINS_H
#define TONN_LOADER_PLUGINS_H

#include <tonnage/backend.h>

#include "config/options.h"
#include "util/compiler.h"

typedef struct tonn_plugin {
    const tonn_options *options;
    char *name;
    char *path;          /* NULL if it is registered, or none was found */
    char reason[1024];   /* why it is not in use, while it has no driver */
    tonn_backend table;  /* members that it lacks are zero; before loading, only `flags` is set */
    tonn_driver *driver; /* valid while is_open */
    bool is_open;
    bool is_loaded; /* or registered */
    size_t device_count;
} tonn_plugin;

typedef struct tonn_plugins {
    tonn_plugin *items; /* they do not move after tonn_plugins_find */
    size_t count;
    size_t capacity;
} tonn_plugins;

/* Lists the backends that `backend` names, in its order; then the project's own; then any others
 * that are registered or in the search folders, by name. Adds their keys to `options`, and refuses
 * unknown ones. Opens no backend. */
tonn_status tonn_plugins_find(tonn_plugins *plugins, tonn_options *options);
/* Only checks the pending keys, for options that will open no context. */
tonn_status tonn_plugins_check_options(tonn_options *options);
void tonn_plugins_destroy(tonn_plugins *plugins);
tonn_plugin *tonn_plugins_named(const tonn_plugins *plugins, const char *name);

static inline bool tonn_plugin_is_last_resort(const tonn_plugin *plugin)
{
    return plugin->table.flags & TONN_BACKEND_LAST_RESORT;
}

/* On failure these two set `reason`. */
tonn_status tonn_plugin_load(tonn_plugin *plugin);
tonn_status tonn_plugin_open(tonn_plugin *plugin);

/* Closes it if it is open, and says why it is not in use. */
void tonn_plugin_mark_unused(tonn_plugin *plugin, const char *format, ...) TONN_PRINTF(2, 3);

#endif
