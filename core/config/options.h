/* The options of a context: each key's value, checked, and where it came from. */
#ifndef TONN_CONFIG_OPTIONS_H
#define TONN_CONFIG_OPTIONS_H

#include <tonnage/backend.h>
#include <tonnage/context.h>

#include "config/values.h"

/* Immutable once the loader has added the plugins' keys. */
typedef struct tonn_options tonn_options;

/* Later wins: defaults, `program`, TONNAGE_CONFIG's file, TONNAGE_OPTIONS, TONNAGE_BACKEND,
 * `overrides`. Either string may be NULL. A key that is not the core's is kept as pending. */
tonn_status tonn_options_load(const char *program, const char *overrides, tonn_options **out);
void tonn_options_free(tonn_options *options);

/* Whether a pending key starts with "NAME.". */
bool tonn_options_has_pending(const tonn_options *options, const char *name);
/* Adds a plugin's option, unless its key exists, and applies the pending values of that key. */
tonn_status tonn_options_declare(tonn_options *options, tonn_backend_option option);
/* Forgets the pending keys that start with "NAME.". */
void tonn_options_drop_pending(tonn_options *options, const char *name);
/* Fails if a key is still pending, and suggests the nearest. */
tonn_status tonn_options_refuse_pending(const tonn_options *options);

/* The services for plugins. Valid as long as the options. */
const tonn_backend_host *tonn_options_host(const tonn_options *options);

/* The value in force, trimmed; "" if unset, NULL if there is no such key. One of an option's
 * `words` is spelled as it is there, so a switch is "on" or "off". Backends are in lower case. */
const char *tonn_options_text(const tonn_options *options, const char *key);
bool tonn_options_is(const tonn_options *options, const char *key, const char *value);

/* Where the value came from, to follow "from" in a message; NULL if there is no such key. */
const char *tonn_options_origin(const tonn_options *options, const char *key);

/* The items of `backend`, `backend.path`, `devices` or `budget.named`; NULL past the end. */
const char *tonn_options_item(const tonn_options *options, const char *key, size_t index);

/* An option that is a time; 0 for off. */
uint64_t tonn_options_duration_us(const tonn_options *options, const char *key);

/* An option that is one size, or a percentage of `total_bytes`; 0 for auto or off. */
uint64_t tonn_options_amount(const tonn_options *options, const char *key, uint64_t total_bytes);

/* Resolves an option that gives each device an amount (`budget`, `pool.reserve`) into
 * bytes[0..count). A device that it leaves out gets TONN_AMOUNT_UNSET. TONN_BAD_CONFIG if a list's
 * length is not the number of devices, or an entry names none of them. */
tonn_status tonn_options_amounts(const tonn_options *options, const char *key,
                                 const tonn_device_identity *devices, size_t count,
                                 uint64_t *bytes);

/* The core's options come first, and then the plugins' in the order of their declaration. */
size_t tonn_options_count(const tonn_options *options);
void tonn_options_describe(const tonn_options *options, size_t index, tonn_option_info *out);

#endif
