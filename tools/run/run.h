/* The parts of tonnage run. */
#ifndef TONNAGE_TOOLS_RUN_H
#define TONNAGE_TOOLS_RUN_H

#include "common/command.h"

/* supervise.c. Runs the command on this process's standard streams, and passes signals on to it.
 * Gives its wait status. If it could not be started, returns 126 or 127, as a shell does. Signals
 * stay blocked afterwards. */
int supervise(const arguments *args, int *status);

/* Ends this process by the signal in a wait status, or else returns its exit status. */
int end_like(int status);

#endif
