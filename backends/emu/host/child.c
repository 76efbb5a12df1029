#include "emu/host/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

static bool is_executable(const tonn_emu_path *path, int length)
{
    struct stat about;
    return (size_t)length < sizeof path->text && stat(path->text, &about) == 0 &&
           S_ISREG(about.st_mode) && access(path->text, X_OK) == 0;
}

bool tonn_emu_child_find(const char *name, tonn_emu_path *out)
{
    if (strchr(name, '/'))
        return is_executable(out, snprintf(out->text, sizeof out->text, "%s", name));
    const char *folders = secure_getenv("PATH");
    for (const char *at = folders ? folders : DEFAULT_PATH; *at; at += *at == ':') {
        int length = (int)strcspn(at, ":");
        if (*at == '/' &&
            is_executable(out, snprintf(out->text, sizeof out->text, "%.*s/%s", length, at, name)))
            return true;
        at += length;
    }
    return false;
}

/* The application's own "NAME=value", or `fallback`. */
static const char *inherit(const char *name, const char *fallback)
{
    const char *value = secure_getenv(name);
    return value ? value - strlen(name) - 1 : fallback;
}

static int redirect(posix_spawn_file_actions_t *actions, const char *log)
{
    int error = posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, log,
                                                 O_WRONLY | O_CREAT | O_APPEND, S_IRUSR | S_IWUSR);
    if (!error)
        error = posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, STDERR_FILENO);
    return error
               ? error
               : posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
}

/* A compiler that inherited an ignored SIGCHLD could not wait for its linker. */
static void reset_signals(posix_spawnattr_t *attributes)
{
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigaddset(&signals, SIGCHLD);
    posix_spawnattr_setsigdefault(attributes, &signals);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
}

int tonn_emu_child_start(const char *const *arguments, const tonn_emu_path *folder,
                         const char *log_name, pid_t *out)
{
    char temporary[sizeof folder->text + sizeof "TMPDIR="];
    (void)snprintf(temporary, sizeof temporary, "TMPDIR=%s", folder->text);
    const char *const environment[] = {temporary,
                                       "LC_ALL=C",
                                       "CCACHE_DISABLE=1",
                                       inherit("PATH", "PATH=" DEFAULT_PATH),
                                       inherit("HOME", "HOME=/"),
                                       inherit("LD_LIBRARY_PATH", NULL),
                                       NULL};
    const tonn_emu_path log = tonn_emu_path_in(folder, log_name);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    if (!(error = redirect(&actions, log.text)) && !(error = posix_spawnattr_init(&attributes))) {
        reset_signals(&attributes);
        error = posix_spawn(out, arguments[0], &actions, &attributes, (char *const *)arguments,
                            (char *const *)environment);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

bool tonn_emu_child_wait(pid_t child)
{
    int status = 0;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return true;
    return status == 0;
}
