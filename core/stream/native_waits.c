/* A driver lets a stream go on when the work that it waited for has failed, and need not tell it:
 * OpenCL tells only the failed command's queue, and CUDA only its device. So each wait through the
 * driver keeps its event until the driver has said how that ended, and passes a failure on. */
#include "stream/internal.h"

/* Past this many, each new wait polls two older ones, so that a program which never syncs does not
 * gather events without end. */
enum {
    UNASKED_WAITS = 32
};

typedef struct tonn_native_wait {
    tonn_point awaited;
    tonn_outcome *outcome;
    struct tonn_native_wait *next;
} native_wait;

static void enqueue(tonn_native_waits *waits, native_wait *wait)
{
    wait->next = NULL;
    *(waits->count++ ? &waits->last->next : &waits->first) = wait;
    waits->last = wait;
}

static native_wait *dequeue(tonn_native_waits *waits)
{
    native_wait *wait = waits->first;
    waits->first = wait->next;
    waits->count--;
    return wait;
}

static void end(native_wait *wait)
{
    tonn_outcome_end(wait->outcome);
    tonn_point_release(&wait->awaited);
    free(wait);
}

/* The timeline of a lent stream knows nothing of the application's own work, so it cannot tell. */
static bool is_known_to_have_run(const tonn_point *point)
{
    const tonn_timeline *timeline = point->fence->timeline;
    tonn_device_lock(point->device);
    bool has_run =
        !timeline->fences_every_call && tonn_timeline_passed(timeline, point->fence->epoch);
    tonn_device_unlock(point->device);
    return has_run;
}

static bool has_ended(const native_wait *wait)
{
    return is_known_to_have_run(&wait->awaited) ||
           tonn_point_has_ended(&wait->awaited, wait->outcome);
}

bool tonn_native_waits_add(tonn_stream *waiter, const tonn_point *point)
{
    native_wait *wait = malloc(sizeof *wait);
    tonn_outcome *outcome = wait ? tonn_outcome_create(waiter) : NULL;
    if (!outcome) {
        free(wait);
        return false;
    }
    *wait = (native_wait){.awaited = tonn_point_copy_fence(point), .outcome = outcome};
    tonn_native_waits *waits = &waiter->device->context->streams->native_waits;
    tonn_lock_acquire(&waits->lock);
    for (int asked = 0; asked < 2 && waits->count > UNASKED_WAITS; asked++) {
        native_wait *older = dequeue(waits);
        if (has_ended(older))
            end(older);
        else
            enqueue(waits, older);
    }
    enqueue(waits, wait);
    tonn_outcome_append(outcome);
    tonn_lock_release(&waits->lock);
    return true;
}

void tonn_native_waits_settle(tonn_context *context, tonn_outcome *outcome)
{
    if (!tonn_outcome_mark_due(outcome))
        return;
    tonn_native_waits *waits = &context->streams->native_waits;
    tonn_lock_acquire(&waits->lock);
    for (size_t left = waits->count; left; left--) {
        native_wait *wait = dequeue(waits);
        if (tonn_outcome_is_due(wait->outcome) && has_ended(wait))
            end(wait);
        else
            enqueue(waits, wait);
    }
    tonn_lock_release(&waits->lock);
}

void tonn_native_waits_destroy(tonn_context *context)
{
    while (context->streams->native_waits.count)
        end(dequeue(&context->streams->native_waits));
}
