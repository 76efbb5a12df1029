/* The calls that each trial makes: a short tour of every part that can fail. */
#ifndef TESTS_WORKLOAD_H
#define TESTS_WORKLOAD_H

#include "trial.h"

/* Leaves the context open, with buffers, streams, an event and queued work for the close. */
void workload_run(trial *run);

#endif
