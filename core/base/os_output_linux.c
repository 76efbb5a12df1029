/* Output files. A claim is a flock. That belongs to the open file description, so a forked child
 * must close the file or it would keep the claim alive. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os_linux.h"
#include "base/os_watching.h"

enum {
    ANYONE_READS_AND_WRITES = 0666, /* less the umask */
    LONGEST_MARK_BYTES = 64,
    LOCK_TRIES = 50,
    LOCK_PAUSE_US = 4000
};

const char tonn_os_output_exists[] = "it exists";

/* The open outputs, for a forked child to close. No other lock is taken under the mutex. */
static pthread_mutex_t outputs_mutex = PTHREAD_MUTEX_INITIALIZER;
static tonn_os_output *outputs;
static pthread_once_t watch_once = PTHREAD_ONCE_INIT;
static bool watches_forks;

static void lock_outputs(void)
{
    pthread_mutex_lock(&outputs_mutex);
}

static void unlock_outputs(void)
{
    pthread_mutex_unlock(&outputs_mutex);
}

static void close_all_in_child(void)
{
    for (; outputs; outputs = outputs->next) {
        close((int)outputs->handle);
        outputs->is_open = false;
    }
    unlock_outputs();
}

static void watch_forks(void)
{
    watches_forks = tonn_os_watch_forks(lock_outputs, unlock_outputs, close_all_in_child);
}

/* Blocks forks until finish_opening, so that no child inherits a file that is not yet in the list.
 */
static void start_opening(void)
{
    pthread_once(&watch_once, watch_forks);
    lock_outputs();
}

/* Takes the result of the open, with errno still set. Returns 0 or an errno. */
static int finish_opening(int descriptor, tonn_os_output *out)
{
    int error = descriptor < 0 ? errno : watches_forks ? 0 : ENOMEM;
    *out = (tonn_os_output){!error, descriptor, (uint64_t)getpid(), outputs};
    if (!error)
        outputs = out;
    else if (descriptor >= 0)
        close(descriptor);
    unlock_outputs();
    return error;
}

/* -1 in a child, even one that _Fork or clone made without running the fork handlers. */
static int descriptor_of(const tonn_os_output *output)
{
    return output->is_open && output->process_id == (uint64_t)getpid() ? (int)output->handle : -1;
}

const char *tonn_os_output_of_errors(tonn_os_output *out)
{
    start_opening();
    int error = finish_opening(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), out);
    return error ? strerror(error) : NULL;
}

const char *tonn_os_output_append(const char *path, tonn_os_output *out)
{
    /* Opening a FIFO waits for its reader, so this must not block forks. */
    int descriptor = tonn_os_open(path, O_WRONLY | O_APPEND | O_CREAT, ANYONE_READS_AND_WRITES);
    if (descriptor < 0)
        return strerror(errno);
    start_opening();
    int error = finish_opening(descriptor, out);
    return error ? strerror(error) : NULL;
}

/* The last holder may have been killed before its child could close the file, so this retries for a
 * while. On a file system without locks it succeeds. */
static bool take_lock(int descriptor)
{
    for (int tries = 1; flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         tries++) {
        if (tries == LOCK_TRIES)
            return false;
        usleep(LOCK_PAUSE_US);
    }
    return true;
}

static const char *check_claim(int descriptor, const char *mark)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return "it is not a regular file";
    if (!take_lock(descriptor))
        return "another context or process is writing it";
    char start[LONGEST_MARK_BYTES + 1] = "";
    if (mark && pread(descriptor, start, LONGEST_MARK_BYTES, 0) != 0 &&
        strncmp(start, mark, strlen(mark)) != 0)
        return "it holds something else, which would be lost";
    return NULL;
}

const char *tonn_os_output_claim(const char *path, const char *mark, tonn_os_output *out)
{
    int flags = O_RDWR | O_APPEND | O_CREAT | O_NONBLOCK | (mark ? 0 : O_EXCL);
    start_opening();
    int error = finish_opening(tonn_os_open(path, flags, ANYONE_READS_AND_WRITES), out);
    if (error)
        return error == EEXIST ? tonn_os_output_exists : strerror(error);
    const char *reason = check_claim(descriptor_of(out), mark);
    if (reason)
        tonn_os_output_close(out);
    return reason;
}

bool tonn_os_output_is_empty(const tonn_os_output *output)
{
    struct stat status;
    return fstat(descriptor_of(output), &status) == 0 && status.st_size == 0;
}

const char *tonn_os_output_truncate(const tonn_os_output *output)
{
    return ftruncate(descriptor_of(output), 0) == 0 ? NULL : strerror(errno);
}

const char *tonn_os_output_write(const tonn_os_output *output, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t step = write(descriptor_of(output), (const char *)data + done, bytes - done);
        if (step < 0 && errno != EINTR)
            return strerror(errno);
        done += step > 0 ? (size_t)step : 0;
    }
    return NULL;
}

uint64_t tonn_os_output_position(const tonn_os_output *output)
{
    off_t position = lseek(descriptor_of(output), 0, SEEK_CUR);
    return position > 0 ? (uint64_t)position : 0;
}

/* Closing is not enough, since a child that has not run its fork handlers shares the lock. */
void tonn_os_output_release(const tonn_os_output *output)
{
    (void)flock(descriptor_of(output), LOCK_UN);
}

void tonn_os_output_close(tonn_os_output *output)
{
    if (!output->is_open)
        return;
    lock_outputs();
    tonn_os_output **link = &outputs;
    while (*link != output)
        link = &(*link)->next;
    *link = output->next;
    close((int)output->handle);
    output->is_open = false;
    unlock_outputs();
}
