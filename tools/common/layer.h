/* Sets this process's environment so that a command which it starts runs under the OpenCL layer,
 * with the user's options. */
#ifndef TONNAGE_TOOLS_LAYER_H
#define TONNAGE_TOOLS_LAYER_H

#include <stdbool.h>

/* Puts the layer in OPENCL_LAYERS, beside the user's own. Returns its path, or else NULL and sets
 * `*reason`. Both are from malloc. */
char *layer_enable(char **reason);

/* The options of TONNAGE_OPTIONS, TONNAGE_BACKEND and -o, in that order, each ended by a semicolon.
 * From malloc. It unsets TONNAGE_BACKEND, which would win over -o. */
char *options_for_command(const char *overrides);

/* "" if it is unset or blank. */
const char *variable(const char *name);
/* Frees the value. */
void set_variable(const char *name, char *value);

#endif
