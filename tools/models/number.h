/* Numbers as spreadsheets show them. `mark` is the decimal mark, '.' or ','; the other one, a space
 * or an apostrophe may group the digits. Each returns NULL, or words that can follow the text. */
#ifndef TONNAGE_MODELS_NUMBER_H
#define TONNAGE_MODELS_NUMBER_H

#include <stdint.h>

/* A whole number, or a size with a unit. */
const char *number_read_bytes(const char *text, char mark, uint64_t *out);
const char *number_read_real(const char *text, char mark, double *out);

#endif
