/* Opens a context, and reads its backends, devices and options. */
#ifndef TONNAGE_TOOLS_CONTEXT_H
#define TONNAGE_TOOLS_CONTEXT_H

#include <stdbool.h>
#include <tonnage/tonnage.h>

#include "table.h"

/* The environment wins over `defaults`, which may be NULL, and the formatted overrides win over
 * both. A subcommand that uses a device starts those with RECORD_OFF. Otherwise it would replace
 * the user's recording if record=FILE is still in the environment. */
__attribute__((format(printf, 3, 4))) tonn_status
context_open(tonn_context **out, const char *defaults, const char *overrides_format, ...);
#define RECORD_OFF "record=off\n"

/* Finds an option by its key. `context` may be NULL, which gives its default. */
bool find_option(const tonn_context *context, const char *key, tonn_option_info *out);
/* Whether the option came from the environment, a config file or -o. */
bool user_set_option(const tonn_context *context, const char *key);
/* Whether the user described a machine to emulate. */
bool user_set_machine(const tonn_context *context);

/* Describing a device of an open context cannot fail. */
tonn_device_info describe_device(tonn_device *device);
/* Such as "cuda:1". */
short_text device_selector(tonn_device *device);
/* NULL for a kind of link that this version does not know. */
const char *link_name(uint32_t link);
const char *type_name(uint32_t type);

/* Each adds rows to a table that has the matching columns. None opens a device. */
extern const column backend_columns[], device_columns[], option_columns[];
void list_backends(tonn_context *context, table *out);
void list_options(tonn_context *context, bool only_changed, table *out);
tonn_status list_device(tonn_device *device, table *out);

#endif
