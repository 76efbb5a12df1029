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

bool tonn_on_stream_open(tonn_observed_stream *stream, bool is_lent,
                         const tonn_observed_stream *lender, tonn_site site)
{
    stream->is_opaque = is_lent && !tonn_device_is_emulated(stream->device);
    if (!checker_of(stream) || stream->is_opaque)
        return true;
    /* An emulated stream and its loan are one queue, so they share an actor. */
    stream->actor = tonn_checker_add_stream(checker_of(stream), lender ? lender->actor : NULL,
                                            stream->device->index, site);
    return stream->actor != NULL;
}

void tonn_on_stream_close(tonn_observed_stream *stream)
{
    tonn_actor *actor = atomic_exchange(&stream->actor, NULL);
    if (actor)
        tonn_checker_drop_stream(checker_of(stream), actor);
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
    if (!stream->actor || tonn_device_is_emulated(stream->device))
        return;
    tonn_clock mark = tonn_observed_mark(stream);
    stream->is_opaque = true;
    tonn_checker_skip_before(checker_of(stream), &mark);
    tonn_on_stream_close(stream);
    free(mark.entries);
}

bool tonn_on_work(tonn_observed_stream *stream, tonn_observed_work *work, tonn_finding *out)
{
    out->kind = TONN_FOUND_NOTHING;
    work->actor = stream->actor;
    return !work->actor || tonn_checker_check(checker_of(stream), work, out);
}

void tonn_on_work_queued(tonn_context *context, const tonn_observed_work *work)
{
    if (work->actor)
        tonn_checker_commit(context->observers->checker, work);
}

tonn_status tonn_on_wait(tonn_observed_stream *waiter, const tonn_clock *mark, tonn_status status)
{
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
    if (!checker)
        return status;
    if (status == TONN_OK)
        return tonn_checker_host_wait(checker, mark, caller, site);
    /* Work that failed has ended too. */
    tonn_checker_skip_before(checker, mark);
    return status;
}
