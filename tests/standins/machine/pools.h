/* The stream-ordered allocator, as far as a benchmark needs it. It caches nothing: only its figures
 * follow the release threshold. */
#ifndef MACHINE_POOLS_H
#define MACHINE_POOLS_H

#include <stddef.h>

int pool_alloc(void *stream_handle, size_t bytes, void **out);
int pool_free(void *stream_handle, void *address);
void pool_note_free(int device, size_t bytes);

int pool_of_device(int device, void **out);
int pool_get(void *handle, int attribute, void *value);
int pool_set(void *handle, int attribute, const void *value);
int pool_trim(void *handle, size_t keep_bytes);

void pools_reset(void);

#endif
