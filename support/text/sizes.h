/* Sizes, percentages, times and lists of them, read with integers alone: exact, and deaf to the
 * locale. A parser returns NULL, or what is wrong as words that can follow the text: "is negative".
 */
#ifndef TONN_TEXT_SIZES_H
#define TONN_TEXT_SIZES_H

#include "text/text.h"

/* Digits and nothing else. */
bool tonn_parse_count(tonn_span text, uint64_t *out);

/* "512M", "0.5 GiB", "4096". Rounds down to whole bytes; below 8 EiB. */
const char *tonn_parse_size(tonn_span text, uint64_t *bytes);

/* A size, or a percentage of `total_bytes`. */
const char *tonn_parse_amount(tonn_span text, uint64_t total_bytes, uint64_t *bytes);

/* "10s", "0.5 s", "500ms", "2min". Rounds down to whole microseconds; from 1 ms to 1,000 hours. */
const char *tonn_parse_duration(tonn_span text, uint64_t *microseconds);

/* "8x80GiB", or a plain size, which counts once. */
const char *tonn_parse_repeat(tonn_span text, uint64_t *count, uint64_t *bytes);

/* Whether a comma of the list may belong to a number, as in "1,5GiB" and "1,000MB". */
bool tonn_has_ambiguous_comma(tonn_span list);

#endif
