/* Streams, including the default streams and their implicit synchronization. */
#ifndef MACHINE_STREAMS_H
#define MACHINE_STREAMS_H

#include "standins/machine/queue.h"

typedef struct stream {
    uint64_t id; /* unlike its handle, never reused */
    queue *queue;
    context *context;
    bool legacy;
    uint64_t thread;         /* the thread of a per-thread default stream; otherwise 0 */
    struct capture *capture; /* NULL unless it is capturing */
    size_t branch;           /* its place among that capture's streams */
    struct stream *next;     /* among the default streams */
} stream;

/* In the current context. */
int stream_create(unsigned flags, void **out);
int stream_destroy(void *handle);

/* Finds the stream that a handle means on this thread. Fails if its context has an error. */
int stream_find(void *handle, stream **out);
/* The same, for a call that uses the stream: the legacy one conflicts with some captures. */
int stream_use(void *handle, stream **out);
/* NULL once it has been destroyed. */
stream *stream_with_id(uint64_t id);
int stream_context(void *handle, context **out);

/* Queues or captures the step. */
int stream_submit(stream *s, const step *work);
/* Queues the waits that the legacy stream implies. */
void stream_order(stream *s);
/* Waits for the stream's work. Another thread may destroy the stream meanwhile. */
int stream_finish(stream *s);

int stream_sync(void *handle);
int stream_query(void *handle);
int stream_call(void *handle, void (*function)(void *), void *argument);
int stream_callback(void *handle, void (*callback)(void *, int), void *argument);
/* Of the current context. */
int streams_sync_all(void);

void streams_abandon(const context *c);
void streams_count(standin_usage *usage);

#endif
