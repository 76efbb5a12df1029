/* The CUDA or HIP runtime that a device's plugin has loaded, for cases that act as an application
 * with GPU code of its own. It is found at run time, so the command links to neither. */
#ifndef SUPPORT_RUNTIME_H
#define SUPPORT_RUNTIME_H

#include "support/fixture.h"

/* Both vendors number these alike. */
typedef enum capture_mode {
    CAPTURE_GLOBAL,
    CAPTURE_THREAD_LOCAL,
    CAPTURE_RELAXED
} capture_mode;

/* Each returns the vendor's error code, or 0. */
typedef struct runtime {
    int (*stream_create)(void **stream, unsigned flags);
    int (*stream_destroy)(void *stream);
    int (*stream_sync)(void *stream);
    int (*stream_wait_event)(void *stream, void *event, unsigned flags);
    int (*event_create)(void **event, unsigned flags);
    int (*event_destroy)(void *event);
    int (*event_record)(void *event, void *stream);
    int (*event_query)(void *event);
    int (*event_sync)(void *event);
    int (*exchange_mode)(int *mode);
    int (*begin_capture)(void *stream, int mode);
    int (*end_capture)(void *stream, void **graph);
    int (*instantiate)(void **executable, void *graph, unsigned long long flags);
    int (*launch)(void *executable, void *stream);
    int (*graph_destroy)(void *graph);
    int (*executable_destroy)(void *executable);
} runtime;

#define RUNTIME_OK(call) CHECK_EQ(call, 0)

/* Makes the fixture's device current. Skips the case on any other backend. */
const runtime *find_runtime(const fixture *f);

/* The stream and the event last until the case ends. */
void *runtime_stream(const runtime *gpu);
/* Recorded on `stream`. */
void *runtime_event(const runtime *gpu, void *stream);
/* Makes `waiter` wait for the work of `other`. During a capture, this forks or joins. */
void runtime_wait(const runtime *gpu, void *waiter, void *other);

/* A capture that is still open when the case ends is abandoned. */
typedef struct capture capture;
capture *capture_begin(const runtime *gpu, void *stream, capture_mode mode);
/* False if something has invalidated it. Else it keeps an executable, and destroys the graph. */
bool capture_end(capture *made);
/* Launches the executable and waits for it. */
void capture_replay(capture *made, void *stream);
void capture_destroy(capture *made);

#endif
