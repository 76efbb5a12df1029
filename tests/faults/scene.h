/* What the workloads share. Buffers are marked at both ends and read back before they are freed, to
 * detect corruption. The rest of each is untouched, which keeps a trial to milliseconds. */
#ifndef TESTS_SCENE_H
#define TESTS_SCENE_H

#include "trial.h"

enum {
    MARK_BYTES = 64
};

typedef struct scene {
    trial *run;
    tonn_device *devices[2];
    tonn_stream *first; /* the default stream of device 0 */
    tonn_stream *second;
    tonn_stream *far; /* on device 1 */
} scene;

typedef struct marked {
    tonn_buffer buffer;
    size_t bytes;
    unsigned char mark;
} marked;

/* `options` win over those of the sweep. */
void open_scene(scene *at, const char *options);

/* Keeps later work queued until somebody waits, so that the pool finds its frees pending. */
void hold(const scene *at, tonn_stream *stream);

marked make(const scene *at, tonn_stream *stream, size_t bytes);
marked make_with(const scene *at, tonn_stream *stream, size_t bytes,
                 const tonn_alloc_options *options);
void expect_mark(const scene *at, const unsigned char *seen, unsigned char mark);
void verify(const scene *at, tonn_stream *stream, marked held);
/* Verifies it, and frees it. */
void drop(const scene *at, tonn_stream *stream, marked held);

/* Whatever failed before, all memory must be releasable, and can then be allocated again. */
void trim(const scene *at, size_t budget_bytes);

#endif
