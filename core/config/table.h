/* The one table of options, from which parsing, defaults, help and suggestions all come. */
#ifndef TONN_CONFIG_TABLE_H
#define TONN_CONFIG_TABLE_H

#include "config/values.h"

typedef struct tonn_option_row {
    const char *key;
    const tonn_value_kind *kind;
    const char *default_text; /* in its table spelling; "" for unset */
    const char *syntax;
    const char *help;
} tonn_option_row;

/* It has tonn_option_count() rows. */
extern const tonn_option_row tonn_option_table[];

/* The row of a key in any case, or NULL. */
const tonn_option_row *tonn_option_row_of(tonn_span key);

/* The failure for a key that has no row. */
tonn_status tonn_option_refuse_key(tonn_span key, tonn_span value, const char *origin);

#endif
