/* The calls that each trial makes. There are two workloads, since the time of a sweep grows with
 * the square of its workload's length. */
#ifndef TESTS_WORKLOAD_H
#define TESTS_WORKLOAD_H

#include "trial.h"

/* Leaves the context open, with buffers, streams, an event and queued work for the close. */
void workload_run(trial *run);

/* Arenas and growing buffers. Leaves some paused and some offered for the close. */
void workload_run_arenas(trial *run);
/* Whether that workload is there to fail this kind of call. */
bool workload_arenas_reach(const trial *run, spy_call call);

#endif
