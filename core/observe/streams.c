/* Tells the race checker of the application's streams, work, waits and syncs. The library's own
 * waits all have a proxy on one side, which the checker does not know. */
#include "observe/internal.h"

static tonn_checker *checker_of(const tonn_observed_stream *stream)
{
    return stream->device->context->observers->checker;
}

bool tonn_on_stream_slot(tonn_observed_stream *stream, tonn_device *device, tonn_timeline *timeline)
{
    tonn_history *reuse = device->context->observers->reuse;
    stream->device = device;
    stream->timeline = timeline;
    if (!reuse)
        return true;
    tonn_lock_acquire(&reuse->order.lock);
    timeline->actor = tonn_actor_create(&reuse->order);
    tonn_lock_release(&reuse->order.lock);
    return timeline->actor != NULL;
}

/* If the checker is on by default, it judges what it can and says nothing of the rest. */
static void note_unjudged(const tonn_observed_stream *stream, tonn_unchecked kind)
{
    tonn_context *context = stream->device->context;
    if (context->observers->checks_were_asked)
        tonn_note_unchecked(context, kind);
}

static void make_opaque(tonn_observed_stream *stream, tonn_unchecked reason)
{
    stream->is_opaque = true;
    stream->device->context->observers->has_opaque_stream = true;
    note_unjudged(stream, reason);
}

bool tonn_on_stream_open(tonn_observed_stream *stream, bool is_lent, bool is_promised,
                         const tonn_observed_stream *same, tonn_site site)
{
    bool is_emulated = tonn_device_is_emulated(stream->device);
    stream->is_opaque = false;
    stream->is_promised = !is_emulated && (is_promised || (same && same->is_promised));
    if (!checker_of(stream))
        return true;
    if (is_lent && !is_emulated && !stream->is_promised) {
        make_opaque(stream, TONN_UNCHECKED_LENT);
        return true;
    }
    /* Two handles on one queue share an actor. */
    stream->actor = tonn_checker_add_stream(checker_of(stream), same ? same->actor : NULL,
                                            stream->device->index, site);
    return stream->actor != NULL;
}

void tonn_on_stream_promised(tonn_observed_stream *stream, const tonn_observed_stream *loan)
{
    stream->is_promised = true;
    if (stream->actor)
        return;
    stream->actor = tonn_checker_add_stream(checker_of(stream), loan->actor, 0, NULL);
    stream->is_opaque = false;
}

/* For a stream that the application may now wait for through its driver. */
static void stop_judging(tonn_observed_stream *stream)
{
    tonn_clock mark = tonn_observed_mark(stream);
    tonn_actor *actor = atomic_exchange(&stream->actor, NULL);
    if (actor && !tonn_checker_drop_stream(checker_of(stream), actor))
        tonn_checker_skip_before(checker_of(stream), &mark);
    free(mark.entries);
}

void tonn_on_stream_close(tonn_observed_stream *stream)
{
    /* A promise ends with the last handle on its native stream. */
    if (stream->is_promised)
        stop_judging(stream);
    tonn_actor *actor = atomic_exchange(&stream->actor, NULL);
    if (actor)
        (void)tonn_checker_drop_stream(checker_of(stream), actor);
}

tonn_clock tonn_observed_mark(tonn_observed_stream *stream)
{
    tonn_actor *actor = stream->actor;
    return actor ? tonn_order_mark(tonn_checker_order(checker_of(stream)), actor) : (tonn_clock){0};
}

tonn_clock tonn_observed_buffer_mark(tonn_context *context, tonn_buffer buffer)
{
    tonn_checker *checker = context->observers->checker;
    return checker ? tonn_checker_mark_buffer(checker, buffer) : (tonn_clock){0};
}

void tonn_on_stream_exposed(tonn_observed_stream *stream)
{
    if (!stream->actor || stream->is_promised || tonn_device_is_emulated(stream->device))
        return;
    make_opaque(stream, TONN_UNCHECKED_NATIVE);
    stop_judging(stream);
}

bool tonn_on_work(tonn_observed_stream *stream, tonn_observed_work *work, tonn_finding *out)
{
    out->kind = TONN_FOUND_NOTHING;
    work->actor = stream->actor;
    /* Captured work runs wherever and whenever its graph is launched. */
    if (work->actor && work->is_captured) {
        work->actor = NULL;
        note_unjudged(stream, TONN_UNCHECKED_CAPTURE);
    }
    return !work->actor || tonn_checker_check(checker_of(stream), work, out);
}

void tonn_on_work_queued(tonn_context *context, const tonn_observed_work *work)
{
    if (work->actor)
        tonn_checker_commit(context->observers->checker, work);
}

tonn_status tonn_on_wait(tonn_observed_stream *waiter, const tonn_clock *mark, tonn_status status)
{
    tonn_actor *actor = waiter->actor;
    /* An opaque stream's marks are empty. */
    if (status == TONN_OK && !mark->count && actor &&
        waiter->device->context->observers->has_opaque_stream)
        tonn_checker_add_unseen_work(checker_of(waiter), actor);
    if (status != TONN_OK || !mark->count)
        return status;
    if (waiter->is_opaque)
        tonn_checker_skip_before(checker_of(waiter), mark);
    else
        tonn_order_stream_wait(tonn_checker_order(checker_of(waiter)), waiter->actor, mark);
    return status;
}

tonn_status tonn_on_sync(tonn_context *context, const tonn_clock *mark, const char *caller,
                         tonn_site site, tonn_status status)
{
    tonn_checker *checker = context->observers->checker;
    tonn_report_unchecked(context);
    if (!checker)
        return status;
    if (status == TONN_OK)
        return tonn_checker_host_wait(checker, mark, caller, site);
    /* Work that failed has ended too. */
    tonn_checker_skip_before(checker, mark);
    return status;
}
