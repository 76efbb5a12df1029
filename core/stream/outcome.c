#include "stream/internal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "text/text.h"
#include "util/numbers.h"

/* The most failures that one outcome carries. It bounds memory and time for a program whose every
 * kernel fails. */
enum {
    MOST_CARRIED = 32
};

/* Tells a stream from the others that have had its slot. */
typedef struct stream_id {
    tonn_stream *slot;
    uint64_t generation;
} stream_id;

typedef struct dependency {
    tonn_outcome *earlier; /* NULL once that has settled */
    tonn_outcome *dependent;
    struct dependency *next;
} dependency;

typedef struct failure {
    tonn_status status; /* TONN_OK unless the outcome's own work has failed */
    char *message;      /* NULL if memory ran out */
    uint64_t number;    /* in the order that they happened */
    size_t carrier_count;
    bool is_reported;
    stream_id *synced; /* the streams whose syncs have reported it */
    size_t synced_count;
    size_t synced_capacity;
} failure;

struct tonn_outcome {
    stream_id stream;
    size_t references;
    /* How much it still waits for: its own work, being appended, and each outcome that it follows.
     * At 0 it is settled. */
    unsigned pending;
    bool is_work_pending;
    tonn_host_call call;
    dependency follows[2];
    dependency *dependents;
    atomic_bool is_due;
    tonn_outcome *next_in_walk;
    tonn_outcome *carried[MOST_CARRIED + 1]; /* those whose own work failed, the earliest first */
    size_t carried_count;
    failure own;
    tonn_outcome *next; /* in its device's list */
    tonn_outcome **link;
};

static tonn_device *device_of(const tonn_outcome *outcome)
{
    return outcome->stream.slot->device;
}

static tonn_lock *lock_for(const tonn_device *device)
{
    tonn_lock_acquire(&device->context->streams->outcome_lock);
    return &device->context->streams->outcome_lock;
}

static bool is_same_stream(stream_id a, stream_id b)
{
    return a.slot == b.slot && a.generation == b.generation;
}

static void destroy(tonn_outcome *outcome)
{
    *outcome->link = outcome->next;
    if (outcome->next)
        outcome->next->link = outcome->link;
    free(outcome->own.message);
    free(outcome->own.synced);
    free(outcome);
}

/* The device's first failure that no call can report any more is kept, for tonn_close to report. */
static void destroy_if_unused(tonn_outcome *outcome)
{
    if (outcome->references || outcome->pending || outcome->own.carrier_count)
        return;
    tonn_device *device = device_of(outcome);
    if (outcome->own.status != TONN_OK && !outcome->own.is_reported &&
        !device->streams->keeps_failure_for_close)
        device->streams->keeps_failure_for_close = true;
    else
        destroy(outcome);
}

static void stop_carrying(tonn_outcome *failed)
{
    failed->own.carrier_count--;
    destroy_if_unused(failed);
}

static void release(tonn_outcome *outcome)
{
    if (!outcome)
        return;
    /* The reference is dropped last, since the outcome may carry itself as a failure. */
    if (outcome->references == 1 && !outcome->pending)
        while (outcome->carried_count)
            stop_carrying(outcome->carried[--outcome->carried_count]);
    outcome->references--;
    destroy_if_unused(outcome);
}

static stream_id *find_slot(const failure *noted, const tonn_stream *slot)
{
    for (size_t i = 0; i < noted->synced_count; i++)
        if (noted->synced[i].slot == slot)
            return &noted->synced[i];
    return NULL;
}

static bool was_synced_by(const failure *noted, stream_id stream)
{
    const stream_id *found = find_slot(noted, stream.slot);
    return found && found->generation == stream.generation;
}

/* If memory runs out, the stream may report it again. */
static void note_synced_by(failure *noted, stream_id stream)
{
    stream_id *place = find_slot(noted, stream.slot);
    stream_id *grown = place ? NULL
                             : tonn_array_grow(noted->synced, noted->synced_count,
                                               &noted->synced_capacity, sizeof *grown);
    if (grown) {
        noted->synced = grown;
        place = &grown[noted->synced_count++];
    }
    if (place)
        *place = stream;
}

static bool has_later_of_its_stream(const tonn_outcome *outcome, size_t index)
{
    for (size_t later = index + 1; later < outcome->carried_count; later++)
        if (is_same_stream(outcome->carried[later]->stream, outcome->carried[index]->stream))
            return true;
    return false;
}

/* Makes room in the list of carried failures. It prefers to drop one that has a later failure on
 * the same stream, since whoever waits for that has waited for both. Otherwise it drops another
 * stream's, which other outcomes or the close will report. */
static void drop_one(tonn_outcome *outcome)
{
    tonn_outcome **carried = outcome->carried;
    size_t index = MOST_CARRIED - 1;
    while (index && !has_later_of_its_stream(outcome, index))
        index--;
    if (has_later_of_its_stream(outcome, index))
        carried[index]->own.is_reported = true;
    else
        index = is_same_stream(carried[0]->stream, outcome->stream);
    stop_carrying(carried[index]);
    for (outcome->carried_count--; index < outcome->carried_count; index++)
        carried[index] = carried[index + 1];
}

static void carry(tonn_outcome *outcome, tonn_outcome *failed)
{
    tonn_outcome **carried = outcome->carried;
    for (size_t i = 0; i < outcome->carried_count; i++)
        if (carried[i] == failed)
            return;
    if (was_synced_by(&failed->own, outcome->stream))
        return;
    failed->own.carrier_count++;
    size_t place = outcome->carried_count++;
    for (; place && carried[place - 1]->own.number > failed->own.number; place--)
        carried[place] = carried[place - 1];
    carried[place] = failed;
    if (outcome->carried_count > MOST_CARRIED)
        drop_one(outcome);
}

static void carry_all(tonn_outcome *outcome, const tonn_outcome *earlier)
{
    for (size_t i = 0; i < earlier->carried_count; i++)
        carry(outcome, earlier->carried[i]);
}

/* One thing that it waited for has happened. That may settle it, and in turn those that follow
 * it. */
static void advance(tonn_outcome *outcome)
{
    if (--outcome->pending)
        return;
    outcome->references++;
    outcome->next_in_walk = NULL;
    for (tonn_outcome *settled = outcome, *next; settled; settled = next) {
        next = settled->next_in_walk;
        if (settled->own.status != TONN_OK)
            carry(settled, settled);
        for (dependency *each = settled->dependents; each; each = each->next) {
            tonn_outcome *dependent = each->dependent;
            each->earlier = NULL;
            carry_all(dependent, settled);
            if (--dependent->pending == 0) {
                dependent->references++;
                dependent->next_in_walk = next;
                next = dependent;
            }
        }
        release(settled);
    }
}

static void follow(dependency *edge, tonn_outcome *outcome, tonn_outcome *earlier)
{
    if (earlier && earlier->pending) {
        *edge = (dependency){earlier, outcome, earlier->dependents};
        earlier->dependents = edge;
        outcome->pending++;
    } else if (earlier) {
        carry_all(outcome, earlier);
    }
}

static void append(tonn_outcome *outcome)
{
    tonn_outcome *previous = atomic_exchange(&outcome->stream.slot->internal->outcome, outcome);
    follow(&outcome->follows[0], outcome, previous);
    release(previous);
    advance(outcome);
}

/* The caller has a reference, and so does the work. */
static tonn_outcome *create(tonn_stream *stream, bool has_work)
{
    tonn_outcome **list = &stream->device->streams->outcomes;
    tonn_outcome *outcome = malloc(sizeof *outcome);
    if (!outcome)
        return NULL;
    *outcome = (tonn_outcome){.stream = {stream, stream->generation},
                              .references = 1 + (size_t)has_work,
                              .pending = 1 + (unsigned)has_work,
                              .is_work_pending = has_work,
                              .next = *list,
                              .link = list};
    if (outcome->next)
        outcome->next->link = &outcome->next;
    return *list = outcome;
}

static bool inherit(tonn_stream *waiter, tonn_outcome *awaited)
{
    tonn_outcome *outcome = create(waiter, false);
    if (outcome) {
        follow(&outcome->follows[1], outcome, awaited);
        append(outcome);
    }
    return outcome != NULL;
}

static bool is_clean(const tonn_outcome *outcome)
{
    return !outcome || (!outcome->pending && !outcome->carried_count);
}

tonn_outcome *tonn_outcome_create(tonn_stream *stream)
{
    tonn_lock *lock = lock_for(stream->device);
    tonn_outcome *outcome = create(stream, true);
    tonn_lock_release(lock);
    return outcome;
}

/* Runs `step` on an outcome that may be NULL, under the lock. */
static void with_lock(void (*step)(tonn_outcome *), tonn_outcome *outcome)
{
    if (!outcome)
        return;
    tonn_lock *lock = lock_for(device_of(outcome));
    step(outcome);
    tonn_lock_release(lock);
}

void tonn_outcome_append(tonn_outcome *outcome)
{
    with_lock(append, outcome);
}

void tonn_outcome_cancel(tonn_outcome *outcome)
{
    with_lock(destroy, outcome);
}

static void stop_awaiting_work(tonn_outcome *outcome)
{
    if (outcome->is_work_pending) {
        outcome->is_work_pending = false;
        advance(outcome);
    }
}

static void end(tonn_outcome *outcome)
{
    stop_awaiting_work(outcome);
    release(outcome);
}

void tonn_outcome_end(tonn_outcome *outcome)
{
    with_lock(end, outcome);
}

tonn_host_call *tonn_outcome_call(tonn_outcome *outcome)
{
    return &outcome->call;
}

static void retain(tonn_outcome *outcome)
{
    outcome->references++;
}

tonn_outcome *tonn_outcome_retain(tonn_outcome *outcome)
{
    with_lock(retain, outcome);
    return outcome;
}

void tonn_outcome_release(tonn_outcome *outcome)
{
    with_lock(release, outcome);
}

void tonn_outcome_fail(tonn_outcome *outcome, tonn_status status, const char *format, ...)
{
    char message[sizeof(tonn_error_message) / 2];
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it was just started */
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    tonn_device *device = device_of(outcome);
    tonn_lock *lock = lock_for(device);
    outcome->own = (failure){.status = status,
                             .message = strdup(message),
                             .number = ++device->context->streams->failure_count};
    tonn_lock_release(lock);
}

tonn_outcome *tonn_outcome_of(tonn_stream *stream)
{
    if (!stream->internal->outcome)
        return NULL;
    tonn_lock *lock = lock_for(stream->device);
    if (is_clean(stream->internal->outcome))
        release(atomic_exchange(&stream->internal->outcome, NULL));
    tonn_outcome *outcome = stream->internal->outcome;
    if (outcome)
        retain(outcome);
    tonn_lock_release(lock);
    return outcome;
}

bool tonn_outcome_inherit(tonn_stream *waiter, tonn_outcome *awaited)
{
    if (!awaited)
        return true;
    tonn_lock *lock = lock_for(waiter->device);
    bool is_noted = is_clean(awaited) || inherit(waiter, awaited);
    tonn_lock_release(lock);
    return is_noted;
}

static tonn_outcome *push_if_newly_due(tonn_outcome *stack, tonn_outcome *outcome)
{
    if (!outcome || outcome->is_due)
        return stack;
    outcome->is_due = true;
    outcome->next_in_walk = stack;
    return outcome;
}

bool tonn_outcome_mark_due(tonn_outcome *outcome)
{
    if (!outcome)
        return false;
    tonn_lock *lock = lock_for(device_of(outcome));
    for (tonn_outcome *stack = push_if_newly_due(NULL, outcome), *due; (due = stack);) {
        stack = push_if_newly_due(due->next_in_walk, due->follows[0].earlier);
        stack = push_if_newly_due(stack, due->follows[1].earlier);
    }
    bool is_pending = outcome->pending != 0;
    tonn_lock_release(lock);
    return is_pending;
}

bool tonn_outcome_is_due(const tonn_outcome *outcome)
{
    return outcome->is_due;
}

static tonn_status report_failure(const tonn_outcome *failed, bool is_own)
{
    const char *message = failed->own.message
                              ? failed->own.message
                              : "it has failed, and the host has no memory to say how";
    if (is_own)
        return TONN_DRIVER_FAIL(failed->own.status, "%s", message);
    return TONN_DRIVER_FAIL(failed->own.status, "work that it waited for has failed, on %s: %s",
                            device_of(failed)->name, message);
}

/* Ranks failures for reporting: the stream's own before those that it waited for, and then
 * unreported before reported. */
static unsigned urgency(const tonn_outcome *outcome, const tonn_outcome *failed)
{
    return 1 + 2 * (unsigned)is_same_stream(failed->stream, outcome->stream) +
           !failed->own.is_reported;
}

/* The host has seen later work run, so work that is still pending was skipped, as a host function
 * is on a lost device. */
static void settle_skipped_work(tonn_outcome *outcome)
{
    while (outcome->pending) {
        tonn_outcome *first = outcome;
        while (first->follows[0].earlier || first->follows[1].earlier)
            first = first->follows[!first->follows[0].earlier].earlier;
        stop_awaiting_work(first);
    }
}

/* Reporting one failure counts for the others of its stream too. Those of other streams are left
 * for another call, or for the close. */
static tonn_status report(tonn_outcome *outcome, bool is_sync)
{
    settle_skipped_work(outcome);
    tonn_outcome *named = NULL;
    unsigned highest = 0;
    for (size_t i = 0; i < outcome->carried_count; i++) {
        tonn_outcome *failed = outcome->carried[i];
        if (urgency(outcome, failed) > highest &&
            !(is_sync && was_synced_by(&failed->own, outcome->stream))) {
            named = failed;
            highest = urgency(outcome, failed);
        }
    }
    if (!named)
        return TONN_OK;
    for (size_t i = 0; i < outcome->carried_count; i++) {
        tonn_outcome *failed = outcome->carried[i];
        failed->own.is_reported |= is_same_stream(failed->stream, named->stream);
        if (is_sync)
            note_synced_by(&failed->own, outcome->stream);
    }
    return report_failure(named, is_same_stream(named->stream, outcome->stream));
}

tonn_status tonn_outcome_report(tonn_outcome *outcome)
{
    if (!outcome)
        return TONN_OK;
    tonn_lock *lock = lock_for(device_of(outcome));
    tonn_status status = report(outcome, false);
    tonn_lock_release(lock);
    return status;
}

tonn_status tonn_outcome_report_once(tonn_outcome *outcome)
{
    tonn_stream *stream = outcome->stream.slot;
    tonn_lock *lock = lock_for(stream->device);
    tonn_status status = report(outcome, true);
    if (stream->internal->outcome == outcome)
        release(atomic_exchange(&stream->internal->outcome, NULL));
    else if (status != TONN_OK)
        /* A later outcome may carry the reported failures; a new one will not. */
        (void)inherit(stream, NULL);
    tonn_lock_release(lock);
    return status;
}

void tonn_outcome_forget_stream(tonn_stream *stream)
{
    tonn_lock *lock = lock_for(stream->device);
    release(atomic_exchange(&stream->internal->outcome, NULL));
    tonn_lock_release(lock);
}

tonn_status tonn_outcomes_report_rest(tonn_device *device)
{
    tonn_lock *lock = lock_for(device);
    const tonn_outcome *first = NULL;
    for (const tonn_outcome *each = device->streams->outcomes; each; each = each->next)
        if (each->own.status != TONN_OK && !each->own.is_reported &&
            (!first || each->own.number < first->own.number))
            first = each;
    tonn_status status = first ? report_failure(first, true) : TONN_OK;
    tonn_lock_release(lock);
    return status;
}

void tonn_outcomes_destroy(tonn_device *device)
{
    for (tonn_outcome *outcome = device->streams->outcomes, *next; outcome; outcome = next) {
        next = outcome->next;
        destroy(outcome);
    }
}
