/* Short forms for cases that run kernels from source. */
#ifndef SUPPORT_PROGRAMS_H
#define SUPPORT_PROGRAMS_H

#include "support/fixture.h"

#define BUFFER(buffer) tonn_arg_buffer(buffer)
#define VALUE(type, value) tonn_arg_value(&(type){value}, sizeof(type))
#define GRID(...) (&(tonn_grid){__VA_ARGS__})
#define ARGS(...) (tonn_arg[]){__VA_ARGS__}, COUNT(((tonn_arg[]){__VA_ARGS__}))

/* Compiles it, or skips the case if the backend takes no source or its compiler is missing. */
tonn_status try_compile(tonn_program *program, tonn_device *device);
/* A program that has compiled in that way. */
tonn_program *new_program(const fixture *f, const char *source, const char *defines);

tonn_buffer new_buffer_of(tonn_stream *stream, const void *contents, size_t bytes);
tonn_buffer new_zeroed_buffer(tonn_stream *stream, size_t bytes);

/* Checks that a buffer starts with these 32-bit words, and names the first that differs. */
void check_words(tonn_stream *stream, tonn_buffer buffer, const void *expected, size_t count);

#endif
