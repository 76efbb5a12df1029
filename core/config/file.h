/* Reads a config file: INI, where `devices` under [emu] is the key emu.devices. */
#ifndef TONN_CONFIG_FILE_H
#define TONN_CONFIG_FILE_H

#include <tonnage/status.h>

#include "text/text.h"

/* For a file or a string of options. */
#define TONN_CONFIG_MOST_BYTES ((size_t)1 << 20)

/* `origin` is "FILE:LINE". Nothing that it is given outlives the call. */
typedef tonn_status (*tonn_config_visitor)(void *argument, tonn_span key, tonn_span value,
                                           const char *origin);

/* Visits each pair in order, and stops at the first failure. */
tonn_status tonn_config_file_read(const char *path, tonn_config_visitor visit, void *argument);

#endif
