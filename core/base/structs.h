/* Structs that start with struct_size, from programs built against older or newer headers. */
#ifndef TONN_BASE_STRUCTS_H
#define TONN_BASE_STRUCTS_H

#include <tonnage/status.h>

/* Checks that a caller's struct has at least `least_bytes`. */
tonn_status tonn_struct_check(const void *sized, size_t least_bytes, const char *caller);

/* Checks a caller's output struct and zeroes all of it but struct_size. */
tonn_status tonn_struct_clear(void *out, const char *caller);

/* Fills as much of a cleared output as `value` has. */
void tonn_struct_store(void *out, const void *value, size_t value_bytes);

/* Reads a caller's options. Members that it lacks are zero; those that we lack must be. */
tonn_status tonn_struct_load(void *value, size_t value_bytes, const void *in, const char *caller);

#endif
