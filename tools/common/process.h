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

/* For this process, and those that it starts. */
void process_forbid_core_files(void);

/* Makes a folder for a command's files. Its path is from malloc, is absolute, and fits in an
 * option. After a failure it has printed the reason, and returns NULL. */
char *temporary_folder_make(const char *purpose);

#endif
