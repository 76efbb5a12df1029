#include "process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "output.h"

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

void process_forbid_core_files(void)
{
    struct rlimit cores;
    if (getrlimit(RLIMIT_CORE, &cores) == 0)
        (void)setrlimit(RLIMIT_CORE, &(struct rlimit){0, cores.rlim_max});
}

char *temporary_folder_make(const char *purpose)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || *parent != '/' || strpbrk(parent, ";\"\n"))
        parent = "/tmp";
    char *path = formatted("%s/tonnage-%s-XXXXXX", parent, purpose);
    if (mkdtemp(path))
        return path;
    put_message("cannot make a temporary folder in %s: %s", parent, strerror(errno));
    free(path);
    return NULL;
}
