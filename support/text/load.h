/* Turns a file or a pipe into text, as editors, shells and spreadsheets save it. */
#ifndef TONN_TEXT_LOAD_H
#define TONN_TEXT_LOAD_H

#include <stdio.h>

/* Gives a string from malloc, without its byte order mark. UTF-16, which needs one, becomes UTF-8.
 * Returns 0 or an errno: EFBIG once the stream passes `most_bytes`, EILSEQ for a zero byte. */
int tonn_text_load(FILE *stream, size_t most_bytes, char **out);

#endif
