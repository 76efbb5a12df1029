/* Structs that start with struct_size, from programs built against older or newer headers. */
#ifndef TONN_BASE_STRUCTS_H
#define TONN_BASE_STRUCTS_H

#include <tonnage/status.h>

/* Checks that a caller's struct has at least `least_bytes`. */
tonn_status tonn_struct_check(const void *sized, size_t least_bytes, const char *caller);

/* Checks a caller's output struct and zeroes all of it but struct_size. */
tonn_status tonn_struct_clear(void *out, const char *caller);

/* Copies `value` into an output that tonn_struct_clear has checked, as far as both reach. */
void tonn_struct_store(void *out, const void *value, size_t value_bytes);

/* Reads a caller's options. Members that its struct lacks become zero. Fails if it sets a member
 * that this library does not know. */
tonn_status tonn_struct_load(void *value, size_t value_bytes, const void *in, const char *caller);

#endif
