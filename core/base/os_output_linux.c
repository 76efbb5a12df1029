#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os_watching.h"

enum {
    ANYONE_READS_AND_WRITES = 0666, /* less the umask */
    LONGEST_MARK_BYTES = 64
};

const char tonn_os_output_exists[] = "it exists";

static const char *keep(int descriptor, tonn_os_output *out)
{
    *out = descriptor;
    return descriptor < 0 ? strerror(errno) : NULL;
}

const char *tonn_os_output_of_errors(tonn_os_output *out)
{
    return keep(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), out);
}

const char *tonn_os_output_append(const char *path, tonn_os_output *out)
{
    return keep(open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, ANYONE_READS_AND_WRITES),
                out);
}

static const char *check_claim(int descriptor, const char *mark)
{
    struct stat facts;
    if (fstat(descriptor, &facts) != 0 || !S_ISREG(facts.st_mode))
        return "it is not a regular file";
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return "another context or process is writing it";
    char start[LONGEST_MARK_BYTES + 1] = "";
    if (mark && pread(descriptor, start, LONGEST_MARK_BYTES, 0) != 0 &&
        strncmp(start, mark, strlen(mark)) != 0)
        return "it holds something else, which would be lost";
    return NULL;
}

const char *tonn_os_output_claim(const char *path, const char *mark, tonn_os_output *out)
{
    int flags = O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK | (mark ? 0 : O_EXCL);
    int descriptor = open(path, flags, ANYONE_READS_AND_WRITES);
    *out = TONN_OS_NO_OUTPUT;
    if (descriptor < 0)
        return errno == EEXIST ? tonn_os_output_exists : strerror(errno);
    const char *trouble = check_claim(descriptor, mark);
    if (!trouble)
        return keep(descriptor, out);
    close(descriptor);
    return trouble;
}

const char *tonn_os_output_empty(tonn_os_output output)
{
    return ftruncate((int)output, 0) == 0 ? NULL : strerror(errno);
}

const char *tonn_os_output_write(tonn_os_output output, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t step = write((int)output, (const char *)data + done, bytes - done);
        if (step < 0 && errno != EINTR)
            return strerror(errno);
        done += step > 0 ? (size_t)step : 0;
    }
    return NULL;
}

uint64_t tonn_os_output_position(tonn_os_output output)
{
    off_t position = lseek((int)output, 0, SEEK_CUR);
    return position > 0 ? (uint64_t)position : 0;
}

void tonn_os_output_close(tonn_os_output output)
{
    if (output == TONN_OS_NO_OUTPUT)
        return;
    /* A forked child shares the opening, and would keep the claim. */
    (void)flock((int)output, LOCK_UN);
    close((int)output);
}
