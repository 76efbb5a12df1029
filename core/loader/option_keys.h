/* The option keys that plugins declare. */
#ifndef TONN_LOADER_OPTION_KEYS_H
#define TONN_LOADER_OPTION_KEYS_H

#include "loader/plugins.h"

/* Adds the keys of the emulator, of the plugins that a pending key names and, with `for_use`, of
 * those that `backend` selects; it loads those plugins. Then refuses any key that is unknown. */
tonn_status tonn_plugins_declare_options(tonn_plugins *plugins, tonn_options *options,
                                         bool for_use);

/* An option with its default value, for an index below tonn_option_count(). */
void tonn_option_describe_default(size_t index, tonn_option_info *out);

/* Adds the keys of one backend, unless they exist. */
tonn_status tonn_backend_declare_options(tonn_options *options, const tonn_backend *table);

#endif
