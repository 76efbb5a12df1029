/* Failures of queued work that the driver will not report, such as a host function that throws or
 * an emulated kernel that returns an error. The work has been queued by then, so the failure must
 * travel to whichever sync or event first covers it.
 *
 * An outcome is like a future: it says how a stream's work has turned out, up to some point. One is
 * made for each piece of work that may fail, and for each wait on a stream that has such work. It
 * follows its stream's previous outcome, and for a wait the awaited one too. Once those have
 * settled, it carries their failures as well as its own. A stream with no such work has a NULL
 * outcome.
 *
 * An outcome is appended to its stream only after its work is queued. So one that is taken before a
 * fence or a sync has settled when that completes, except for the waits in native_waits.c.
 *
 * Everything here takes the context's outcome_lock, and may be called under any other. */
#ifndef TONN_STREAM_OUTCOME_H
#define TONN_STREAM_OUTCOME_H

#include "device/device.h"

typedef struct tonn_outcome tonn_outcome;

typedef struct tonn_host_call {
    tonn_host_function function;
    void *user_data;
} tonn_host_call;

/* For work that is about to be queued on a pinned stream. NULL if memory ran out. The caller then
 * either appends the outcome or, if the work was not queued, cancels it. */
tonn_outcome *tonn_outcome_create(tonn_stream *stream);
void tonn_outcome_append(tonn_outcome *outcome);
void tonn_outcome_cancel(tonn_outcome *outcome);

/* The work itself calls these, on any thread, and perhaps before the outcome is appended. It may
 * fail once, and must end. */
void tonn_outcome_fail(tonn_outcome *outcome, tonn_status status, const char *format, ...)
    TONN_PRINTF(3, 4);
void tonn_outcome_end(tonn_outcome *outcome);

/* Storage for the work's function and argument. The close frees it even if the driver never runs
 * the work. */
tonn_host_call *tonn_outcome_call(tonn_outcome *outcome);

/* A new reference to the outcome of all the work that a stream holds now. */
tonn_outcome *tonn_outcome_of(tonn_stream *stream);
/* NULL is fine. The first returns its argument. */
tonn_outcome *tonn_outcome_retain(tonn_outcome *outcome);
void tonn_outcome_release(tonn_outcome *outcome);

/* After a pinned stream was made to wait for the work behind `awaited`, which may be NULL. False if
 * memory ran out. */
bool tonn_outcome_inherit(tonn_stream *waiter, tonn_outcome *awaited);

/* Marks the outcome, and all that it follows, as due: the host has seen their work run. True if it
 * has yet to settle. NULL is fine. */
bool tonn_outcome_mark_due(tonn_outcome *outcome);
bool tonn_outcome_is_due(const tonn_outcome *outcome);

/* Once the host has seen the work run, these return its failure, if any, and set the driver's
 * message. The first returns it every time, and takes NULL. The second is for a sync of the
 * outcome's stream, which then never reports that failure again. */
tonn_status tonn_outcome_report(tonn_outcome *outcome);
tonn_status tonn_outcome_report_once(tonn_outcome *outcome);

/* Before the stream's slot passes to another. */
void tonn_outcome_forget_stream(tonn_stream *stream);

/* At close, once the device's work has run: its first failure that no call has reported. */
tonn_status tonn_outcomes_report_rest(tonn_device *device);
/* Frees them all, whatever refers to them. The work of every device has run. */
void tonn_outcomes_destroy(tonn_device *device);

#endif
