/* Short forms of the calls on arenas and growing buffers that are expected to succeed. */
#ifndef SUPPORT_ARENAS_H
#define SUPPORT_ARENAS_H

#include "support/fixture.h"

#define FOREVER UINT64_MAX

/* An arena, and a new stream that allocates from it. */
typedef struct arena_stream {
    tonn_arena *arena;
    tonn_stream *stream;
} arena_stream;

/* `label` may be NULL. */
tonn_arena *new_arena(tonn_device *device, const char *label);
arena_stream new_arena_stream(tonn_device *device, const char *label);
tonn_arena_info arena_info(tonn_arena *arena);
/* Pauses it with its contents kept, and resumes it. */
void pause_and_resume(tonn_arena *arena);

/* It may move, so every device has such buffers. */
tonn_buffer new_growing_buffer(tonn_stream *stream, size_t bytes, size_t max_bytes);

#endif
