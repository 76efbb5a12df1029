/* Makes streams and queues work on them. */
#include "standins/machine/streams.h"

#include <stdlib.h>

#include "standins/machine/capture.h"
#include "standins/machine/tables.h"

enum {
    NON_BLOCKING = 1, /* the flag */
    LEGACY_HANDLE = 1,
    PER_THREAD_HANDLE = 2
};

static table streams = TABLE(2, "stream");
static stream *default_streams;

static stream *new_stream(context *c, bool blocking)
{
    stream *s = new_zeroed(sizeof *s);
    static uint64_t last_id;
    *s = (stream){.id = ++last_id, .queue = queue_new(c, blocking), .context = c};
    return s;
}

static void destroy(stream *s)
{
    queue_close(s->queue);
    free(s);
}

int stream_create(unsigned flags, void **out)
{
    if (!out || flags > NON_BLOCKING)
        return INVALID_VALUE;
    *out = table_add(&streams, new_stream(context_current(), flags != NON_BLOCKING));
    return OK;
}

static bool is_default(const void *handle)
{
    /* HIP has a handle for the legacy stream only in its later versions. */
    return !handle || (uintptr_t)handle == PER_THREAD_HANDLE ||
           (vendor.has_contexts && (uintptr_t)handle == LEGACY_HANDLE);
}

/* With `thread` as 0, the legacy one. */
static stream *default_stream(context *c, uint64_t thread)
{
    for (stream *s = default_streams; s; s = s->next)
        if (s->context == c && s->thread == thread)
            return s;
    stream *s = new_stream(c, thread != 0);
    s->legacy = !thread;
    s->thread = thread;
    s->next = default_streams;
    return default_streams = s;
}

stream *stream_with_id(uint64_t id)
{
    for (size_t slot = 0; slot < streams.slot_count; slot++)
        if (streams.objects[slot] && ((stream *)streams.objects[slot])->id == id)
            return streams.objects[slot];
    stream *s = default_streams;
    while (s && s->id != id)
        s = s->next;
    return s;
}

static bool is_stale(const void *handle)
{
    return settings.stale_streams && !is_default(handle) && !table_find(&streams, handle);
}

int stream_context(void *handle, context **out)
{
    if (is_stale(handle))
        return CONTEXT_DESTROYED;
    *out = is_default(handle) ? context_current()
                              : ((const stream *)table_get(&streams, handle))->context;
    return *out ? OK : INVALID_CONTEXT;
}

int stream_find(void *handle, stream **out)
{
    if (is_stale(handle))
        return CONTEXT_DESTROYED;
    if (!is_default(handle)) {
        *out = table_get(&streams, handle);
        return (*out)->context->fault;
    }
    int code = context_ensure();
    if (!code)
        *out = default_stream(context_current(),
                              (uintptr_t)handle == PER_THREAD_HANDLE ? this_thread.id : 0);
    return code;
}

int stream_use(void *handle, stream **out)
{
    int code = stream_find(handle, out);
    return !code && (*out)->legacy ? capture_check_legacy_use((*out)->context) : code;
}

int stream_destroy(void *handle)
{
    if (is_default(handle))
        return INVALID_HANDLE;
    stream *s;
    int code = stream_find(handle, &s);
    if (code)
        return code;
    if (s->capture)
        misuse("the stream is capturing");
    destroy(table_take(&streams, handle));
    return OK;
}

static void follow(queue *waiter, queue *other)
{
    mark *m = queue_mark(other);
    queue_wait(waiter, m);
    mark_release(m);
}

void stream_order(stream *s)
{
    if (s->legacy) {
        for (queue *q = queue_busy(); q; q = q->next_busy)
            if (q->blocking && q->context == s->context)
                follow(s->queue, q);
    } else if (s->queue->blocking) {
        queue *legacy = default_stream(s->context, 0)->queue;
        if (legacy->first)
            follow(s->queue, legacy);
    }
}

int stream_submit(stream *s, const step *work)
{
    step bound = *work;
    bound.context = s->context;
    if (s->capture)
        return capture_add(s, &bound);
    stream_order(s);
    queue_push(s->queue, &bound);
    return OK;
}

int stream_finish(stream *s)
{
    const context *c = s->context;
    if (s->queue->first) {
        mark *m = queue_mark(s->queue);
        mark_await(m);
        mark_release(m);
    }
    return c->fault;
}

/* The checks that a sync and a query share. */
static int find_to_observe(void *handle, stream **out)
{
    int code = stream_use(handle, out);
    if (!code && (*out)->capture)
        return capture_break((*out)->capture, CAPTURE_UNSUPPORTED);
    if (!code && (*out)->legacy)
        stream_order(*out);
    return code;
}

int stream_sync(void *handle)
{
    stream *s;
    int code = find_to_observe(handle, &s);
    return code ? code : stream_finish(s);
}

int stream_query(void *handle)
{
    stream *s;
    int code = find_to_observe(handle, &s);
    return code ? code : s->queue->first ? NOT_READY : OK;
}

static int submit_to(void *handle, const step *work)
{
    stream *s;
    int code = stream_use(handle, &s);
    return code ? code : stream_submit(s, work);
}

int stream_call(void *handle, void (*function)(void *), void *argument)
{
    step work = {.kind = STEP_HOST_FUNCTION, .function = function, .argument = argument};
    return function ? submit_to(handle, &work) : INVALID_VALUE;
}

int stream_callback(void *handle, void (*callback)(void *, int), void *argument)
{
    stream *s;
    int code = stream_use(handle, &s);
    if (code)
        return code;
    if (s->capture)
        return capture_break(s->capture, CAPTURE_UNSUPPORTED);
    return stream_submit(
        s, &(step){.kind = STEP_CALLBACK, .callback = callback, .argument = argument});
}

int streams_sync_all(void)
{
    const context *c = context_current();
    int code = capture_check_device_sync(c);
    if (code)
        return code;
    queue_drain(c);
    return c->fault;
}

void streams_abandon(const context *c)
{
    captures_abandon(c);
    for (size_t slot = 0; slot < streams.slot_count; slot++) {
        const stream *s = streams.objects[slot];
        if (s && s->context == c) {
            destroy(table_take(&streams, table_handle(&streams, slot)));
            abandoned.streams++;
        }
    }
    for (stream **link = &default_streams; *link;) {
        stream *s = *link;
        if (s->context == c) {
            *link = s->next;
            destroy(s);
        } else {
            link = &s->next;
        }
    }
}

void streams_count(standin_usage *usage)
{
    usage->streams += table_count(&streams);
}
