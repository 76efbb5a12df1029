/* Holds a stream behind a host function, so that a case decides when its queued work runs.
 *
 * Until a hold is released, a real driver may block any call that takes or returns driver memory,
 * and any transfer with host memory that is not pinned. So make the buffers first. */
#ifndef SUPPORT_HOLD_H
#define SUPPORT_HOLD_H

#include <tonnage/tonnage.h>

typedef struct hold hold;

/* Skips the case on a device that runs work inside the calls that queue it. */
hold *hold_stream(tonn_stream *stream);

/* The same, for a case that then waits for work which is not ordered after the hold. A real driver
 * may put that work in the same hardware queue; being stuck there skips the case. */
hold *hold_stream_aside(tonn_stream *stream);

/* Fails the case if a call since hold_stream blocked until the hold gave up. */
void hold_release(hold *held);

/* Has the stream's own thread end the hold after a pause, for calls that may rightly block on it.
 * A right library passes with a pause of any length; it only gives a wrong one time to err. */
void hold_release_soon(hold *held);

bool hold_has_ended(const hold *held);

/* Ends the hold, and checks that `stream` could not finish before that. */
void check_ordered_after(tonn_stream *stream, hold *held);

#endif
