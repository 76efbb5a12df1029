/* The core's own options. Parsing, defaults, help and suggestions all come from this table. */
#ifndef TONN_CONFIG_TABLE_H
#define TONN_CONFIG_TABLE_H

#include <tonnage/backend.h>

#include "text/lists.h"

typedef struct tonn_option_row {
    tonn_backend_option option;
    tonn_value_error (*check)(tonn_span value); /* the core's options have this, not option.check */
    const char *separators; /* for tonn_options_item; NULL if it is not a list */
    bool is_lower_case;
} tonn_option_row;

extern const tonn_option_row tonn_core_options[];
extern const size_t tonn_core_option_count;

#endif
