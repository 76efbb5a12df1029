/* Workloads like an inference server's. */
#ifndef BENCH_SERVING_H
#define BENCH_SERVING_H

#include "script.h"

#include <stdbool.h>

/* Whether the name starts as one of these does. */
bool is_serving(const char *name);

/* `name` is "serving:LAYOUT:SIZE:WORK:SEED". Exits if it is not. With "growing" in place
 * of "serving", each cache is one growing buffer.
 *
 *   LAYOUT  requests  each request creates a stream, and destroys it at its end
 *           workers   a fixed set of streams, each of which serves up to four requests at once
 *   SIZE    small, medium or large
 *   WORK    idle      no work is queued
 *           synced    each step queues work on every stream, and ends by syncing them
 *           native    the server takes the native streams, whose work is over before each free,
 *                     and syncs only when a request ends
 *           ahead     each step queues work on every stream, and only every 64th syncs them; a
 *                     request then passes its stream on to the next
 *
 * The allocations and frees do not depend on WORK. */
script serving_script(const char *name);

#endif
