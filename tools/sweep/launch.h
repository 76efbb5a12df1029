/* Runs the user's command, in a process group of its own, and leaves nothing of it behind. */
#ifndef TONNAGE_TOOLS_SWEEP_LAUNCH_H
#define TONNAGE_TOOLS_SWEEP_LAUNCH_H

#include <signal.h>

#include "../command.h"
#include "../progress.h"
#include "findings.h"

/* While it is open, the signals that would end this process are held. */
typedef struct launcher {
    char *folder; /* temporary, and empty between runs */
    int signals;
    sigset_t mask_before;
    int interruption; /* the signal that came, or 0 */
    progress line;
    char activity[72]; /* for that line */
} launcher;

/* Close it even if this fails. */
exit_code launcher_open(launcher *out);
/* After an interruption, ends the process by that signal. */
void launcher_close(launcher *runs);

/* Adds to `found`. Fails if the command cannot start, or on an interruption. */
exit_code launcher_run(launcher *runs, char *const *command, uint32_t timeout_s, findings *found);

#endif
