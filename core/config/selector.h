/* Selectors inside a longer text. options.h has the same calls for whole strings. */
#ifndef TONN_CONFIG_SELECTOR_H
#define TONN_CONFIG_SELECTOR_H

#include "config/options.h"
#include "text/text.h"

/* Letters, digits, _ and -: nothing that could lead a plugin's path out of its folder. */
bool tonn_is_backend_name(tonn_span name);

bool tonn_span_is_selector(tonn_span selector);
/* Why it is no selector, to follow it in a message; `otherwise` if nothing more is known. */
const char *tonn_selector_fault(tonn_span selector, const char *otherwise);
bool tonn_span_selects(tonn_span selector, const tonn_device_identity *device);

/* The devices that a shortened UUID fits. It starts as zeros. Several with the same UUID are one
 * card seen in several ways, which is no ambiguity unless a partition of it was asked for. */
typedef struct tonn_candidates {
    size_t count;
    const char *first_uuid;
    bool is_ambiguous;
    char reason[560]; /* if so: names them, and follows the selector in a message */
} tonn_candidates;

void tonn_candidates_consider(tonn_candidates *list, tonn_span selector,
                              const tonn_device_identity *device);

#endif
