/* Test data that depends on a seed and on each byte's offset, so that lost or shifted bytes show.
 */
#ifndef SUPPORT_PATTERN_H
#define SUPPORT_PATTERN_H

#include <tonnage/tonnage.h>

void pattern_store(void *memory, size_t bytes, unsigned seed);
/* These return a pattern in case memory and in pinned memory. */
unsigned char *new_pattern(size_t bytes, unsigned seed);
unsigned char *new_pinned_pattern(tonn_stream *stream, size_t bytes, unsigned seed);
void check_pattern(const void *memory, size_t bytes, unsigned seed);

/* To paint a buffer is to write a pattern to it. These wait for the stream. Above 32 MiB they cover
 * only evenly spaced stripes and the end. */
void paint(tonn_stream *stream, tonn_buffer buffer, size_t bytes, unsigned seed);
void check_painted(tonn_stream *stream, tonn_buffer buffer, size_t bytes, unsigned seed);
tonn_buffer new_painted_buffer(tonn_stream *stream, size_t bytes, unsigned seed);

/* Returns the buffer's contents, in case memory. */
unsigned char *read_back(tonn_stream *stream, tonn_buffer buffer, size_t bytes);

/* Allocates, writes, reads and frees a small buffer. */
void check_usable(tonn_stream *stream);

#endif
