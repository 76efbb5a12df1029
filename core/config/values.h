/* The kinds of value that options take, and how each is checked. */
#ifndef TONN_CONFIG_VALUES_H
#define TONN_CONFIG_VALUES_H

#include "config/options.h"
#include "text/text.h"

/* A value on its way in, with what an error must name. */
typedef struct tonn_value {
    const char *key;
    const char *syntax;
    const char *origin;
    tonn_span text;
} tonn_value;

typedef struct tonn_value_kind {
    /* May replace the text with its table spelling. */
    tonn_status (*check)(tonn_value *value);
    const char *separators; /* between items; "" if it is no list */
    bool lower_case;
} tonn_value_kind;

/* A choice takes the words of its syntax ("auto|on|off"), with a switch's other spellings. */
extern const tonn_value_kind tonn_kind_choice;
extern const tonn_value_kind tonn_kind_count;
extern const tonn_value_kind tonn_kind_duration; /* or "off" */
extern const tonn_value_kind tonn_kind_amount;   /* one, "auto" or "off" */
extern const tonn_value_kind tonn_kind_backends;
extern const tonn_value_kind tonn_kind_file; /* whoever uses it reads it */
extern const tonn_value_kind tonn_kind_name;
extern const tonn_value_kind tonn_kind_folder;
extern const tonn_value_kind tonn_kind_folders;
extern const tonn_value_kind tonn_kind_selectors;
extern const tonn_value_kind tonn_kind_amounts;
extern const tonn_value_kind tonn_kind_budgets; /* amounts, and "free-1GiB" */
extern const tonn_value_kind tonn_kind_capacities;
extern const tonn_value_kind tonn_kind_named_budgets;
extern const tonn_value_kind tonn_kind_hostile_modes;
/* The emulator's faults, or "off". */
extern const tonn_value_kind tonn_kind_losses;
extern const tonn_value_kind tonn_kind_takings;
extern const tonn_value_kind tonn_kind_corruptions;

/* Both take a value that passed its check; options.h describes them. */
size_t tonn_value_capacities(tonn_span text, uint64_t *sizes, size_t capacity);
tonn_status tonn_value_amounts(const tonn_value *value, const tonn_device_identity *devices,
                               size_t count, uint64_t *bytes);

/* An origin as it reads after "from": "the program's options" for "program". */
const char *tonn_origin_words(const char *origin);

#endif
