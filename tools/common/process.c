#include "process.h"

#include <sys/wait.h>
#include <unistd.h>

int process_start(pid_t *out, const char *program, char *const *argv, int input, int output,
                  const posix_spawnattr_t *attributes)
{
    posix_spawn_file_actions_t files;
    int error = posix_spawn_file_actions_init(&files);
    if (error)
        return error;
    for (int to = STDIN_FILENO; !error && to <= STDERR_FILENO; to++)
        error = posix_spawn_file_actions_adddup2(&files, to == STDIN_FILENO ? input : output, to);
    if (!error)
        error = posix_spawnp(out, program, &files, attributes, argv, environ);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

bool process_has_ended(pid_t child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}
