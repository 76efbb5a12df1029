/* An event is a handle to the mark that was recorded in it last. */
#include "standins/machine/events.h"

#include <stdlib.h>

#include "standins/machine/capture.h"
#include "standins/machine/tables.h"

enum {
    DISABLE_TIMING = 2,
    KNOWN_FLAGS = 7
};

typedef struct event {
    context *context;
    bool timed;
    mark *mark;          /* NULL unless it was last recorded outside a capture */
    uint64_t capture_id; /* 0 unless it was last recorded inside one */
    uint64_t stream_id;  /* that recorded it last */
    progress point;      /* in that capture */
} event;

static table events = TABLE(3, "event");

int event_create(unsigned flags, void **out)
{
    if (!out || (flags & ~(unsigned)KNOWN_FLAGS))
        return INVALID_VALUE;
    event *e = new_zeroed(sizeof *e);
    *e = (event){.context = context_current(), .timed = !(flags & DISABLE_TIMING)};
    *out = table_add(&events, e);
    return OK;
}

static int find(void *handle, event **out)
{
    if (!handle)
        return INVALID_HANDLE;
    *out = table_get(&events, handle);
    if ((*out)->mark && (*out)->mark->holds_event_lock)
        mark_await((*out)->mark);
    return (*out)->context->fault;
}

static void destroy(void *handle)
{
    event *e = table_take(&events, handle);
    mark_release(e->mark);
    free(e);
}

int event_destroy(void *handle)
{
    event *e;
    int code = find(handle, &e);
    if (!code)
        destroy(handle);
    return code;
}

static int find_both(void *handle, void *stream_handle, event **e, stream **s)
{
    int code = find(handle, e);
    return code ? code : stream_use(stream_handle, s);
}

int event_record(void *handle, void *stream_handle)
{
    event *e;
    stream *s;
    int code = find_both(handle, stream_handle, &e, &s);
    if (code)
        return code;
    if (e->context != s->context)
        return INVALID_HANDLE;
    if (s->capture && s->capture->broken)
        return CAPTURE_INVALIDATED;
    mark_release(e->mark);
    *e = (event){.context = e->context, .timed = e->timed, .stream_id = s->id};
    if (s->capture) {
        e->capture_id = s->capture->id;
        e->point = s->capture->reached[s->branch];
    } else {
        stream_order(s);
        e->mark = queue_mark(s->queue);
    }
    return OK;
}

static int check_tie(const event *e)
{
    if (!settings.tied_events || !e->stream_id)
        return OK;
    const stream *s = stream_with_id(e->stream_id);
    if (!s)
        misuse("the stream that recorded the event has been destroyed");
    return s->capture ? capture_break(s->capture, CAPTURED_EVENT) : OK;
}

/* Even a thread in the relaxed mode may not look at a captured event. */
static int find_to_observe(void *handle, event **out)
{
    int code = find(handle, out);
    if (code || !(*out)->capture_id)
        return code ? code : check_tie(*out);
    capture *c = capture_find((*out)->capture_id);
    return c ? capture_break(c, CAPTURED_EVENT) : INVALID_VALUE;
}

int event_query(void *handle)
{
    event *e;
    int code = find_to_observe(handle, &e);
    return code ? code : e->mark && !e->mark->done ? NOT_READY : OK;
}

int event_sync(void *handle)
{
    event *e;
    int code = find_to_observe(handle, &e);
    if (code)
        return code;
    const context *c = e->context;
    if (e->mark) {
        e->mark->holds_event_lock = vendor.sync_locks_event;
        mark_await(e->mark);
    }
    return c->fault;
}

int event_elapsed_ms(void *start_handle, void *end_handle, float *out)
{
    event *start, *end;
    int code = out ? find_to_observe(start_handle, &start) : INVALID_VALUE;
    if (!code)
        code = find_to_observe(end_handle, &end);
    if (code)
        return code;
    if (!start->timed || !end->timed || !start->mark || !end->mark ||
        start->context != end->context)
        return INVALID_HANDLE;
    if (!start->mark->done || !end->mark->done)
        return NOT_READY;
    *out = (float)(end->mark->time_ms - start->mark->time_ms);
    return OK;
}

int event_make_stream_wait(void *handle, void *stream_handle, unsigned flags)
{
    event *e;
    stream *s;
    int code = flags ? INVALID_VALUE : find_both(handle, stream_handle, &e, &s);
    if (code)
        return code;
    if (e->capture_id) {
        capture *c = capture_find(e->capture_id);
        return c ? capture_join(c, s, &e->point) : INVALID_VALUE;
    }
    if (!e->mark)
        return OK;
    if (s->capture)
        return capture_break(s->capture, CAPTURE_ISOLATION);
    const stream *recorder = settings.tied_events ? stream_with_id(e->stream_id) : NULL;
    if (recorder && recorder->capture)
        return CAPTURE_ISOLATION;
    stream_order(s);
    queue_wait(s->queue, e->mark);
    return OK;
}

void events_abandon(const context *c)
{
    for (size_t slot = 0; slot < events.slot_count; slot++) {
        const event *e = events.objects[slot];
        if (e && e->context == c) {
            destroy(table_handle(&events, slot));
            abandoned.events++;
        }
    }
}

void events_count(standin_usage *usage)
{
    usage->events += table_count(&events);
}
