/* Writes beside the file, then renames. */
#include "replace.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output.h"

static bool write_all(int file, const char *bytes, size_t length)
{
    while (length > 0) {
        ssize_t written = write(file, bytes, length);
        if (written < 0)
            return false;
        bytes += written;
        length -= (size_t)written;
    }
    return true;
}

/* Returns 0 or an errno. */
static int write_and_rename(char *draft, const char *path, mode_t mode, const char *bytes,
                            size_t length)
{
    int file = mkstemp(draft);
    if (file < 0)
        return errno;
    (void)fchmod(file, mode); /* some file systems have no modes */
    int error = write_all(file, bytes, length) && fsync(file) == 0 ? 0 : errno;
    if (close(file) != 0 && !error)
        error = errno;
    if (!error && rename(draft, path) != 0)
        error = errno;
    if (error)
        unlink(draft);
    return error;
}

/* No signal may end the process while the draft exists. A limit on file size then shows as an
 * error, and the others take effect afterwards. */
static int write_undisturbed(const char *path, mode_t mode, const char *bytes, size_t length)
{
    const char *slash = strrchr(path, '/');
    char *draft;
    if (asprintf(&draft, "%.*s.tonnage-XXXXXX", slash ? (int)(slash + 1 - path) : 0, path) < 0)
        return ENOMEM;
    sigset_t all, before;
    sigfillset(&all);
    signal(SIGXFSZ, SIG_IGN);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int error = write_and_rename(draft, path, mode, bytes, length);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    free(draft);
    return error;
}

exit_code replace_file(const char *path, const char *bytes, size_t length)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return complain("cannot write %s: it is not a regular file", path);
    mode_t mask = umask(0);
    umask(mask);
    char *target = exists ? realpath(path, NULL) : NULL;
    int error = exists && access(path, W_OK) != 0
                    ? errno
                    : write_undisturbed(target ? target : path,
                                        exists ? old.st_mode & 0777 : 0666 & ~mask, bytes, length);
    free(target);
    if (error)
        return complain("cannot write %s: %s", path, strerror(error));
    return EXIT_OK;
}
