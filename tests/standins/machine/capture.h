/* Stream capture, and the calls that conflict with it. A conflict fails the call and breaks the
 * capture. */
#ifndef MACHINE_CAPTURE_H
#define MACHINE_CAPTURE_H

#include "standins/machine/nodes.h"
#include "standins/machine/streams.h"

typedef struct capture {
    uint64_t id;
    uint64_t thread;
    int mode;
    bool broken;
    void *graph;                     /* its handle */
    stream *members[MOST_BRANCHES];  /* it began on the first */
    progress reached[MOST_BRANCHES]; /* what each member's next node will depend on */
    size_t member_count;
    struct capture *next;
} capture;

int capture_begin(void *stream_handle, int mode);
int capture_end(void *stream_handle, void **graph);
/* `status` is a cudaStreamCaptureStatus. `id` and `graph` may be NULL. */
int capture_describe(void *stream_handle, int *status, unsigned long long *id, void **graph);
int capture_exchange_mode(int *mode);

/* NULL once it has ended. */
capture *capture_find(uint64_t id);
int capture_add(stream *s, const step *work);
/* `waiter` waits for an event that was captured at that point. */
int capture_join(capture *c, stream *waiter, const progress *point);
/* Returns `code`. */
int capture_break(capture *c, int code);
/* Breaks the stream's capture, if it has one, and returns `code`. */
int capture_refuse(void *stream_handle, int code);

int capture_check_unsafe_call(void);
int capture_check_legacy_use(const context *c);
int capture_check_device_sync(const context *c);

void captures_abandon(const context *c);

#endif
