/* Starts child processes. */
#ifndef TONNAGE_TOOLS_PROCESS_H
#define TONNAGE_TOOLS_PROCESS_H

#include <spawn.h>
#include <stdbool.h>

/* Looks `program` up on PATH. The child's standard input is `input`, and its standard output and
 * error go to `output`. `attributes` may be NULL. Returns 0 or an errno. */
int process_start(pid_t *out, const char *program, char *const *argv, int input, int output,
                  const posix_spawnattr_t *attributes);

/* This does not reap the child, so its id cannot be reused yet. */
bool process_has_ended(pid_t child);

#endif
