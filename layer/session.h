/* The layer's side of `tonnage run`: what it tells the command, and what the user. */
#ifndef TONN_LAYER_SESSION_H
#define TONN_LAYER_SESSION_H

#include <stdatomic.h>
#include <stdbool.h>

#include "util/compiler.h"

/* Whether this thread is inside a call that the OpenCL plugin has marked as its own. */
extern _Thread_local bool caller_is_library;

/* Call it when a loader has loaded the layer. */
void session_start(void);
void session_note_call(void);

/* True for the first process of the run that asks, and outside a run. After the run, true only if
 * `record` does not exist yet. */
bool session_claim_recording(const char *record);

/* Writes a line on standard error, unless `*has_said` is set. Sets it. */
void session_say_once(atomic_bool *has_said, const char *format, ...) TONN_PRINTF(2, 3);

#endif
