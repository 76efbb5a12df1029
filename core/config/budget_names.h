/* The names of budgets, from code or from the option budget.named. */
#ifndef TONN_CONFIG_BUDGET_NAMES_H
#define TONN_CONFIG_BUDGET_NAMES_H

#include "text/text.h"

/* Returns NULL, or the reason why the name is invalid, to follow it in a message. */
const char *tonn_check_budget_name(tonn_span name);

/* Parses "model/cache=25%". Returns NULL or a reason, likewise. */
const char *tonn_parse_named_budget(tonn_span entry, uint64_t total_bytes, tonn_span *name,
                                    uint64_t *limit_bytes);

#endif
