/* Selectors, which name a device: by index, backend and ordinal, PCI address or UUID. */
#ifndef TONN_CONFIG_SELECTOR_H
#define TONN_CONFIG_SELECTOR_H

#include "text/text.h"

/* What a selector is matched against. */
typedef struct tonn_device_identity {
    const char *backend;
    const char *pci_address; /* as in tonn_device_info: NULL if not known */
    const char *uuid;
    size_t index;
    size_t native_ordinal;
    uint64_t total_bytes;
} tonn_device_identity;

bool tonn_selector_is_valid(const char *selector);
bool tonn_selector_matches(const char *selector, const tonn_device_identity *device);

/* Whether it has the form "BACKEND:ordinal". */
bool tonn_selector_names_backend(const char *selector, const char *backend);

/* Letters, digits, _ and -: nothing that could lead a plugin's path out of its folder. */
bool tonn_is_backend_name(tonn_span name);

bool tonn_span_is_selector(tonn_span selector);
/* Why it is not a selector, to follow it in a message; `otherwise` if nothing more is known. */
const char *tonn_selector_error(tonn_span selector, const char *otherwise);
bool tonn_span_selects(tonn_span selector, const tonn_device_identity *device);

/* The devices that a shortened UUID matches. Starts as zero. Devices with the same UUID are one
 * card seen through several backends, which is ambiguous only if a partition was asked for. */
typedef struct tonn_candidates {
    size_t count;
    const char *first_uuid;
    bool is_ambiguous;
    char reason[560]; /* if ambiguous: lists them, to follow the selector in a message */
} tonn_candidates;

void tonn_candidates_consider(tonn_candidates *list, tonn_span selector,
                              const tonn_device_identity *device);

#endif
