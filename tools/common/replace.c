/* Writes a temporary file in the same folder, and renames it. */
#include "replace.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns 0 or an errno. */
static int write_and_rename(char *temporary, const char *path, mode_t mode, const char *text)
{
    int descriptor = mkstemp(temporary);
    if (descriptor < 0)
        return errno;
    (void)fchmod(descriptor, mode); /* some file systems have no modes */
    FILE *file = fdopen(descriptor, "w");
    int error = file && fputs(text, file) >= 0 && !fflush(file) && !fsync(descriptor) ? 0 : errno;
    if ((file ? fclose(file) : close(descriptor)) != 0 && !error)
        error = errno;
    if (!error && rename(temporary, path) != 0)
        error = errno;
    if (error)
        unlink(temporary);
    return error;
}

/* A signal must not end the process while the temporary file exists. So a limit on file size
 * becomes a write error, and other signals are delivered afterwards. */
static int write_with_signals_blocked(const char *path, mode_t mode, const char *text)
{
    const char *slash = strrchr(path, '/');
    char *temporary = formatted("%.*s.tonnage-XXXXXX", slash ? (int)(slash + 1 - path) : 0, path);
    sigset_t all, before;
    sigfillset(&all);
    signal(SIGXFSZ, SIG_IGN);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int error = write_and_rename(temporary, path, mode, text);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    free(temporary);
    return error;
}

static exit_code write_file(const char *path, const char *text)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return complain("cannot write %s: it is not a regular file", path);
    mode_t mask = umask(0), mode = exists ? old.st_mode & 0777 : 0666 & ~mask;
    umask(mask);
    char *target = exists ? realpath(path, NULL) : NULL;
    int error = exists && access(path, W_OK) != 0
                    ? errno
                    : write_with_signals_blocked(target ? target : path, mode, text);
    free(target);
    return error ? complain("cannot write %s: %s", path, strerror(error)) : EXIT_OK;
}

exit_code replace_file(const char *path, string_stream *content)
{
    char *text = string_close(content);
    exit_code code = EXIT_OK;
    if (strcmp(path, "-") == 0)
        fputs(text, stdout);
    else
        code = write_file(path, text);
    free(text);
    return code;
}
