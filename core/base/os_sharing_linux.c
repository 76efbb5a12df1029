/* Files that processes share. The locks are those of the open file description: unlike POSIX
 * record locks, they tell two openings in one process apart, and survive the close of another. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/os_linux.h"
#include "base/os_sharing.h"

const char tonn_os_no_memory[] = "no memory";

struct tonn_os_file {
    int descriptor;
    uint64_t id;
    void *mapping;
    size_t mapped_bytes;
    tonn_os_file *next;
};

/* A descriptor or a mapping in a forked child would keep the parent's locks alive, so the child
 * drops them. The mutex blocks forks until a new one is in the list. */
static pthread_mutex_t files_mutex = PTHREAD_MUTEX_INITIALIZER;
static tonn_os_file *files;
static pthread_once_t watch_once = PTHREAD_ONCE_INIT;
static bool watches_forks;

static void lock_files(void)
{
    pthread_mutex_lock(&files_mutex);
}

static void unlock_files(void)
{
    pthread_mutex_unlock(&files_mutex);
}

static void drop(tonn_os_file *file)
{
    if (file->mapping)
        munmap(file->mapping, file->mapped_bytes);
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->mapping = NULL;
    file->descriptor = -1;
}

static void drop_all_in_child(void)
{
    for (tonn_os_file *file = files; file; file = file->next)
        drop(file);
    unlock_files();
}

static void watch_forks(void)
{
    watches_forks = tonn_os_watch_forks(lock_files, unlock_files, drop_all_in_child);
}

static uint64_t id_of(const struct stat *status)
{
    return status->st_ino + status->st_dev * 0x9E3779B97F4A7C15U;
}

static const char *check_private(tonn_os_file *file)
{
    struct stat status;
    if (fstat(file->descriptor, &status) != 0)
        return strerror(errno);
    file->id = id_of(&status);
    if (!S_ISREG(status.st_mode))
        return "it is not a regular file";
    if (status.st_uid != geteuid())
        return "it belongs to another user";
    if (status.st_mode & (S_IRWXG | S_IRWXO))
        return "its mode lets other users in, and must be 0600";
    return status.st_nlink > 1 ? "it has a second name, by a hard link" : NULL;
}

/* NULL if memory ran out. If the open fails, the descriptor is negative and `error` says why. */
static tonn_os_file *open_listed(const char *path, int flags, int *error)
{
    pthread_once(&watch_once, watch_forks);
    tonn_os_file *file = watches_forks ? calloc(1, sizeof *file) : NULL;
    if (!file)
        return NULL;
    lock_files();
    file->descriptor = tonn_os_open(path, flags | O_NONBLOCK, 0600);
    *error = errno;
    file->next = files;
    files = file;
    unlock_files();
    return file;
}

const char *tonn_os_file_open(const char *path, tonn_os_opening how, tonn_os_file **out)
{
    static const int flags[] = {[TONN_OS_CREATE] = O_RDWR | O_NOFOLLOW | O_CREAT,
                                [TONN_OS_EXISTING] = O_RDWR | O_NOFOLLOW,
                                [TONN_OS_REOPEN] = O_RDWR};
    *out = NULL;
    int error = 0;
    tonn_os_file *file = open_listed(path, flags[how], &error);
    if (!file)
        return tonn_os_no_memory;
    const char *reason = NULL;
    if (file->descriptor >= 0)
        reason = check_private(file);
    else if (error == ELOOP)
        reason = "it is a symbolic link";
    else if (how == TONN_OS_CREATE || error != ENOENT)
        reason = strerror(error);
    if (reason || file->descriptor < 0)
        tonn_os_file_close(file);
    else
        *out = file;
    return reason;
}

static struct flock lock_of(short type, uint64_t first, uint64_t count)
{
    return (struct flock){
        .l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)first, .l_len = (off_t)count};
}

tonn_os_file *tonn_os_folder_open(const char *path)
{
    int error = 0;
    return open_listed(path, O_RDONLY | O_DIRECTORY, &error);
}

void tonn_os_file_close(tonn_os_file *file)
{
    if (!file)
        return;
    /* A child that has not yet run, or not yet reached its exec, still has the descriptor. */
    struct flock all = lock_of(F_UNLCK, 0, 0);
    if (file->descriptor >= 0)
        fcntl(file->descriptor, F_OFD_SETLK, &all);
    lock_files();
    tonn_os_file **link = &files;
    while (*link != file)
        link = &(*link)->next;
    *link = file->next;
    drop(file);
    unlock_files();
    free(file);
}

void tonn_os_file_remove(const char *path)
{
    unlink(path);
}

uint64_t tonn_os_file_id(const tonn_os_file *file)
{
    return file->id;
}

bool tonn_os_path_id(const char *path, uint64_t *id)
{
    struct stat status;
    bool is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    *id = is_file ? id_of(&status) : 0;
    return is_file;
}

bool tonn_os_file_measure(const tonn_os_file *file, uint64_t *bytes)
{
    struct stat status;
    bool is_open = fstat(file->descriptor, &status) == 0 && id_of(&status) == file->id;
    *bytes = is_open ? (uint64_t)status.st_size : 0;
    return is_open;
}

bool tonn_os_file_read_start(const tonn_os_file *file, void *start, size_t bytes)
{
    return pread(file->descriptor, start, bytes, 0) == (ssize_t)bytes;
}

const char *tonn_os_file_reset(tonn_os_file *file, const void *start, size_t start_bytes,
                               size_t bytes)
{
    errno = ENOSPC; /* for a short write */
    if (fchmod(file->descriptor, 0600) != 0 || ftruncate(file->descriptor, 0) != 0 ||
        pwrite(file->descriptor, start, start_bytes, 0) != (ssize_t)start_bytes)
        return strerror(errno);
    /* Allocates now, since touching a hole when the disk is full would raise SIGBUS. */
    int error = EINTR;
    while (error == EINTR)
        error = posix_fallocate(file->descriptor, 0, (off_t)bytes);
    return error ? strerror(error) : NULL;
}

const char *tonn_os_file_map(tonn_os_file *file, size_t bytes, void **out)
{
    lock_files();
    void *mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file->descriptor, 0);
    int error = errno;
    *out = file->mapping = mapping == MAP_FAILED ? NULL : mapping;
    file->mapped_bytes = bytes;
    unlock_files();
    return *out ? NULL : strerror(error);
}

bool tonn_os_file_try_lock(tonn_os_file *file, size_t number)
{
    struct flock lock = lock_of(F_WRLCK, number, 1);
    return fcntl(file->descriptor, F_OFD_SETLK, &lock) == 0;
}

void tonn_os_file_unlock(tonn_os_file *file, size_t number)
{
    struct flock lock = lock_of(F_UNLCK, number, 1);
    fcntl(file->descriptor, F_OFD_SETLK, &lock);
}

bool tonn_os_file_is_locked(const tonn_os_file *file, size_t first, size_t count)
{
    struct flock lock = lock_of(F_WRLCK, first, count);
    return fcntl(file->descriptor, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

void tonn_os_file_share_lock(tonn_os_file *file, uint64_t number)
{
    struct flock lock = lock_of(F_RDLCK, number, 1);
    fcntl(file->descriptor, F_OFD_SETLK, &lock);
}

/* The kernel reports an arbitrary lock in a range, so the range is narrowed until it has none. */
bool tonn_os_file_find_lock(const tonn_os_file *file, uint64_t first, uint64_t end,
                            uint64_t *number)
{
    bool is_found = false;
    while (first < end) {
        struct flock lock = lock_of(F_WRLCK, first, end - first);
        if (fcntl(file->descriptor, F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK)
            break;
        *number = end = (uint64_t)lock.l_start > first ? (uint64_t)lock.l_start : first;
        is_found = true;
    }
    return is_found;
}

void tonn_os_wait_shared(atomic_uint *word, unsigned expected, unsigned timeout_us)
{
    struct timespec timeout = {timeout_us / 1000000, (long)(timeout_us % 1000000) * 1000};
    syscall(SYS_futex, word, FUTEX_WAIT, expected, timeout_us ? &timeout : NULL, NULL, 0);
}

void tonn_os_wake_shared(atomic_uint *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}
