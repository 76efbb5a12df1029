/* Which devices a context has, and in what order. */
#ifndef TONN_LOADER_DEVICE_LIST_H
#define TONN_LOADER_DEVICE_LIST_H

#include "loader/plugins.h"

/* A device as its backend describes it, with invalid values corrected. */
typedef struct tonn_device_entry {
    tonn_plugin *plugin;
    size_t ordinal;
    tonn_driver_device_info info;
    char uuid[37];           /* "" if not known */
    const char *skip_reason; /* why `auto` leaves it out; NULL if it does not */
    bool is_hidden;          /* from `auto`, by a variable such as HIP_VISIBLE_DEVICES */
    bool chosen;
} tonn_device_entry;

typedef struct tonn_device_list {
    tonn_device_entry *items;
    size_t count;
    size_t capacity;
} tonn_device_list;

/* Opens the backends that the options ask for, and leaves open those with a device on the device
 * list. The caller frees `items`, also after a failure. */
tonn_status tonn_device_list_make(tonn_device_list *device_list, tonn_plugins *plugins,
                                  tonn_options *options);

tonn_device_identity tonn_device_entry_identity(const tonn_device_entry *entry, size_t index);

/* Whether devices of two backends are one card. */
bool tonn_device_entry_is_same_card(const tonn_device_entry *a, const tonn_device_entry *b);

#endif
