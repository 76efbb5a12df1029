/* Parses sizes, percentages and times. Only integers are used, so the results are exact and the
 * locale does not matter. A parser returns NULL on success. On failure it returns the reason,
 * worded to follow the text in a message: "is negative". */
#ifndef TONN_TEXT_SIZES_H
#define TONN_TEXT_SIZES_H

#include "text/text.h"

/* Digits and nothing else. */
bool tonn_parse_count(tonn_span text, uint64_t *out);

/* Parses "512M", "0.5 GiB" or "4096". Rounds down to whole bytes, and must be below 8 EiB. */
const char *tonn_parse_size(tonn_span text, uint64_t *bytes);

/* A size, or a percentage of `total_bytes`. */
const char *tonn_parse_amount(tonn_span text, uint64_t total_bytes, uint64_t *bytes);

/* Parses "10s", "500ms" or "2min". Rounds down to microseconds, and must be 1 ms to 1,000 hours. */
const char *tonn_parse_duration(tonn_span text, uint64_t *microseconds);

#endif
