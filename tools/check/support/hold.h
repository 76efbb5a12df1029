/* Holds a stream behind a host function, so that a case decides when its queued work runs. */
#ifndef SUPPORT_HOLD_H
#define SUPPORT_HOLD_H

#include <tonnage/tonnage.h>

typedef struct hold hold;

/* Skips the case on a device that runs work inside the calls that queue it. */
hold *hold_stream(tonn_stream *stream);

/* Fails the case if a call since hold_stream blocked until the hold gave up. */
void hold_release(hold *held);

/* Has the stream's own thread end the hold after a pause, for calls that may rightly block on it.
 * A right library passes with a pause of any length; it only gives a wrong one time to err. */
void hold_release_soon(hold *held);

bool hold_has_ended(const hold *held);

/* Ends the hold, and checks that `stream` could not finish before that. */
void check_ordered_after(tonn_stream *stream, hold *held);

#endif
