/* Runs another program, with no shell, and apart from the application's streams, signal settings
 * and preloaded libraries. Call these with cancellation disabled. */
#ifndef TONN_EMU_HOST_CHILD_H
#define TONN_EMU_HOST_CHILD_H

#include "emu/host/folder.h"

#include <sys/types.h>

/* Finds an executable file. A name without a slash is looked up in the absolute folders of PATH. */
bool tonn_emu_child_find(const char *name, tonn_emu_path *out);

/* `arguments` starts with a path and ends with NULL. The child keeps its temporary files in
 * `folder`, and what it prints goes to the file `log_name` there. Returns 0 or an errno. */
int tonn_emu_child_start(const char *const *arguments, const tonn_emu_path *folder,
                         const char *log_name, pid_t *out);

/* Waits until it has ended. False if it is known to have failed. An application that ignores
 * SIGCHLD, or reaps every child, takes the status away, so check the child's output too. */
bool tonn_emu_child_wait(pid_t child);

#endif
