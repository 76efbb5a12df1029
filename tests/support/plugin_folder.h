/* Temporary folders of plugins, which are removed when their case ends. */
#ifndef SUPPORT_PLUGIN_FOLDER_H
#define SUPPORT_PLUGIN_FOLDER_H

#include "support/shim.h"

/* An absolute path. */
const char *new_folder(void);

const char *plugin_path(const char *folder, const char *backend);
void copy_file(const char *from, const char *to);

/* Puts a copy of the shim in `folder` as the plugin of `backend`, and returns its script. */
shim *install_shim(const char *folder, const char *backend);

#endif
