/* A hold blocks a stream with a host function, so that a case decides when its queued work runs.
 *
 * Until a hold is released, a real driver may block any call that allocates or frees its memory,
 * and any transfer with host memory that is not pinned. So allocate the buffers first. */
#ifndef SUPPORT_HOLD_H
#define SUPPORT_HOLD_H

#include <tonnage/tonnage.h>

typedef struct hold hold;

/* Skips the case on a device that runs work inside the calls that queue it. */
hold *hold_stream(tonn_stream *stream);

/* The same, for a case that then waits for work which is not ordered after the hold. A real driver
 * may put that work in the same hardware queue; if it gets stuck there, the case is skipped. */
hold *hold_stream_aside(tonn_stream *stream);

/* Ends the hold. Fails the case if it had already timed out, which means that a call blocked. */
void hold_release(hold *held);

/* Ends the hold after a short pause, for use before a call that may block on it. A correct library
 * passes with a pause of any length; the pause gives a faulty one time to go wrong. */
void hold_release_soon(hold *held);

bool hold_has_ended(const hold *held);

/* Ends the hold, and checks that `stream` could not finish before that. */
void check_ordered_after(tonn_stream *stream, hold *held);

#endif
