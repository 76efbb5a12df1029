/* The names of budgets, from code or from the option budget.named. */
#ifndef TONN_CONFIG_BUDGET_NAMES_H
#define TONN_CONFIG_BUDGET_NAMES_H

#include "text/text.h"

/* NULL, or what is wrong, as words that can follow the name. */
const char *tonn_check_budget_name(tonn_span name);

/* Reads "model/cache=25%". It returns as above. */
const char *tonn_parse_named_budget(tonn_span entry, uint64_t total_bytes, tonn_span *name,
                                    uint64_t *limit_bytes);

#endif
