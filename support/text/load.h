/* Turns a file or a pipe into text, as editors, shells and spreadsheets save it. */
#ifndef TONN_TEXT_LOAD_H
#define TONN_TEXT_LOAD_H

#include <stdio.h>

/* Returns 0 or an errno: EFBIG for more than `most_bytes`, EILSEQ if it is not text. `*out` is from
 * malloc, and has no byte order mark. UTF-16, which must have such a mark, is converted to UTF-8.
 */
int tonn_text_load(FILE *stream, size_t most_bytes, char **out);

#endif
