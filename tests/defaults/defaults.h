/* What the cases share: a large device and a small one, and waiting for the pool's own thread. */
#ifndef DEFAULTS_DEFAULTS_H
#define DEFAULTS_DEFAULTS_H

#include "support/fixture.h"

/* The only option that most cases set. A slow run would otherwise last long enough for cache to
 * decay, which changes counts, and could pass for a release that should have come sooner. */
#define DISTANT_DECAY "pool.decay=1h"

/* For cases that watch the cache decay. */
#define DECAY_MS 20
#define QUICK_DECAY "pool.decay=20ms"

/* The target, with a first device of 16 GiB and a second of 512 MiB; OpenCL's keep their sizes. */
fixture open_large(const char *options);
/* The same, on the second device. Skips the case if that is larger. */
fixture open_small(const char *options);

/* How a buffer is allocated. */
typedef enum buffer_kind {
    POOLED,
    DEDICATED,
    MANAGED
} buffer_kind;

const char *kind_name(buffer_kind kind);
tonn_buffer new_buffer_of(tonn_stream *stream, size_t bytes, buffer_kind kind);

/* Queues work on the buffer's first bytes, which costs the host almost no memory. */
void touch(tonn_stream *stream, tonn_buffer buffer);
/* Allocates, touches and frees a buffer. */
void use_scratch(tonn_stream *stream, size_t bytes);

uint64_t reserved_bytes(tonn_device *device);
uint64_t driver_calls(tonn_device *device);

uint64_t clock_ms(void);
void pause_ms(uint64_t ms);

/* To wait for a condition: for (uint64_t end = deadline(); !condition; pause_until(end, "...")). */
uint64_t deadline(void);
/* Pauses briefly. Past the deadline it fails the case, saying what was `awaited`. */
void pause_until(uint64_t deadline_ms, const char *awaited);

/* Waits until the pool reserves no more than that. It calls only tonn_device_stats. */
void await_reserved(tonn_device *device, uint64_t most_bytes);

#endif
