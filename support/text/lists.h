/* Checks for option values that are comma-separated lists. */
#ifndef TONN_TEXT_LISTS_H
#define TONN_TEXT_LISTS_H

#include "text/text.h"

enum {
    TONN_MOST_LIST_ITEMS = 1024
};

/* What is wrong with a value. */
typedef struct tonn_value_error {
    const char *reason; /* as in sizes.h; NULL if nothing is wrong */
    tonn_span item;     /* the item at fault; `at` is NULL if it is the value as a whole */
} tonn_value_error;

/* What goes before the reason in a message: "it", or the item in quotes. */
tonn_quoted_text tonn_value_error_subject(tonn_value_error error, tonn_span value);

/* Returns NULL, or the reason why the item is invalid. The item is not empty. */
typedef const char *tonn_item_check(tonn_span item);

tonn_value_error tonn_check_list(tonn_span list, tonn_item_check *check);

/* Also refuses two items with the same name. A NULL `name_of` compares whole items. */
tonn_value_error tonn_check_set(tonn_span list, tonn_item_check *check,
                                tonn_span (*name_of)(tonn_span), const char *duplicate_reason);

/* Refuses a comma that may belong to a number, as in "1,5GiB" and "1,000MB". */
tonn_value_error tonn_check_commas(tonn_span list);

#endif
