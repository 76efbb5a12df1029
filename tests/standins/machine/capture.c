/* The rules of capture and of its three modes. */
#include "standins/machine/capture.h"

#include <stdlib.h>

#include "standins/machine/graphs.h"
#include "standins/machine/tables.h"

enum {
    MODE_GLOBAL,
    MODE_THREAD_LOCAL,
    MODE_RELAXED
};

enum {
    STATUS_NONE,
    STATUS_ACTIVE,
    STATUS_INVALIDATED
};

static capture *captures;
static uint64_t last_id;

static bool is_mode(int mode)
{
    return mode >= MODE_GLOBAL && mode <= MODE_RELAXED;
}

static void enlist(capture *c, stream *s)
{
    if (c->member_count == MOST_BRANCHES)
        misuse("a capture here spans at most %d streams", MOST_BRANCHES);
    s->branch = c->member_count;
    c->members[c->member_count++] = s;
    s->capture = c;
}

int capture_begin(void *stream_handle, int mode)
{
    stream *s;
    int code = is_mode(mode) ? stream_find(stream_handle, &s) : INVALID_VALUE;
    if (code)
        return code;
    if (s->legacy)
        return CAPTURE_UNSUPPORTED;
    if (s->capture)
        return ILLEGAL_STATE;
    capture *c = new_zeroed(sizeof *c);
    *c = (capture){.id = ++last_id,
                   .thread = this_thread.id,
                   .mode = mode,
                   .graph = graph_create(),
                   .next = captures};
    captures = c;
    enlist(c, s);
    return OK;
}

static void dissolve(capture *c)
{
    for (size_t i = 0; i < c->member_count; i++)
        c->members[i]->capture = NULL;
    capture **link = &captures;
    while (*link != c)
        link = &(*link)->next;
    *link = c->next;
    if (c->broken)
        graph_destroy(c->graph);
    free(c);
}

int capture_end(void *stream_handle, void **graph)
{
    stream *s;
    int code = graph ? stream_find(stream_handle, &s) : INVALID_VALUE;
    if (code)
        return code;
    capture *c = s->capture;
    if (!c)
        return ILLEGAL_STATE;
    if (c->members[0] != s)
        return capture_break(c, CAPTURE_UNMATCHED);
    if (c->mode != MODE_RELAXED && c->thread != this_thread.id)
        return CAPTURE_WRONG_THREAD;
    code = c->broken ? CAPTURE_INVALIDATED : OK;
    for (size_t i = 1; !code && i < c->member_count; i++)
        if (c->reached[0].node_counts[i] < c->reached[i].node_counts[i])
            code = capture_break(c, CAPTURE_UNJOINED);
    *graph = code ? NULL : c->graph;
    dissolve(c);
    return code;
}

static bool has_blocking_member(const capture *c, const context *in)
{
    for (size_t i = 0; i < c->member_count; i++)
        if (c->members[i]->context == in && c->members[i]->queue->blocking)
            return true;
    return false;
}

int capture_describe(void *stream_handle, int *status, unsigned long long *id, void **graph)
{
    stream *s;
    int code = status ? stream_find(stream_handle, &s) : INVALID_VALUE;
    if (code)
        return code;
    for (const capture *c = captures; c && s->legacy; c = c->next)
        if (has_blocking_member(c, s->context))
            return CAPTURE_IMPLICIT;
    const capture *c = s->capture;
    *status = !c ? STATUS_NONE : c->broken ? STATUS_INVALIDATED : STATUS_ACTIVE;
    if (c && !c->broken && id)
        *id = c->id;
    if (c && !c->broken && graph)
        *graph = c->graph;
    return OK;
}

int capture_exchange_mode(int *mode)
{
    if (!mode || !is_mode(*mode))
        return INVALID_VALUE;
    int before = this_thread.capture_mode;
    this_thread.capture_mode = *mode;
    *mode = before;
    return OK;
}

capture *capture_find(uint64_t id)
{
    capture *c = captures;
    while (c && c->id != id)
        c = c->next;
    return c;
}

int capture_add(stream *s, const step *work)
{
    if (s->capture->broken)
        return CAPTURE_INVALIDATED;
    progress *reached = &s->capture->reached[s->branch];
    reached->node_counts[s->branch]++;
    reached->depth++;
    graph_append(s->capture->graph, &(node){*work, s->branch, *reached});
    return OK;
}

int capture_join(capture *c, stream *waiter, const progress *point)
{
    if (c->broken)
        return CAPTURE_INVALIDATED;
    if (waiter->legacy)
        return capture_break(c, CAPTURE_IMPLICIT);
    if (waiter->capture && waiter->capture != c)
        return capture_break(c, capture_break(waiter->capture, CAPTURE_MERGE));
    if (!waiter->capture)
        enlist(c, waiter);
    progress_merge(&c->reached[waiter->branch], point);
    return OK;
}

int capture_break(capture *c, int code)
{
    c->broken = true;
    return code;
}

int capture_refuse(void *stream_handle, int code)
{
    stream *s;
    return !stream_find(stream_handle, &s) && s->capture ? capture_break(s->capture, code) : code;
}

static bool forbids_unsafe_calls(const capture *c)
{
    if (this_thread.capture_mode == MODE_RELAXED)
        return false;
    if (c->thread == this_thread.id)
        return c->mode != MODE_RELAXED;
    return c->mode == MODE_GLOBAL && this_thread.capture_mode == MODE_GLOBAL;
}

int capture_check_unsafe_call(void)
{
    int code = OK;
    for (capture *c = captures; c; c = c->next)
        if (forbids_unsafe_calls(c))
            code = capture_break(c, CAPTURE_UNSUPPORTED);
    return code;
}

int capture_check_legacy_use(const context *in)
{
    int code = OK;
    for (capture *c = captures; c; c = c->next)
        if (has_blocking_member(c, in))
            code = capture_break(c, CAPTURE_IMPLICIT);
    return code;
}

int capture_check_device_sync(const context *in)
{
    int code = OK;
    for (capture *c = captures; c; c = c->next)
        if (c->members[0]->context == in)
            code = capture_break(c, CAPTURE_UNSUPPORTED);
    return code;
}

void captures_abandon(const context *in)
{
    for (capture *c = captures, *next; c; c = next) {
        next = c->next;
        bool affected = false;
        for (size_t i = 0; i < c->member_count; i++)
            affected |= c->members[i]->context == in;
        if (affected) {
            c->broken = true;
            dissolve(c);
        }
    }
}
