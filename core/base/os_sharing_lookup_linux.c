/* Looking up paths, processes and their open files. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/os_linux.h"
#include "base/os_sharing.h"

/* The length of the parent of the first `length` bytes of a path. That of the root is 0. */
static size_t parent_length(const char *path, size_t length)
{
    while (length && path[--length] != '/')
        continue;
    return length;
}

static void copy_start(char to[TONN_OS_PATH_BYTES], const char *path, size_t length)
{
    snprintf(to, TONN_OS_PATH_BYTES, "%.*s", length ? (int)length : 1, path);
}

void tonn_os_path_resolve(const char *path, char out[TONN_OS_PATH_BYTES])
{
    char start[TONN_OS_PATH_BYTES];
    size_t length = strlen(path);
    for (;; length = parent_length(path, length)) {
        copy_start(start, path, length);
        if (realpath(start, out))
            break;
        if (!length) {
            out[0] = '\0';
            break;
        }
    }
    size_t used = strlen(out);
    snprintf(out + used, TONN_OS_PATH_BYTES - used, "%s", path + length);
}

bool tonn_os_mount_point(const char *resolved, char out[TONN_OS_PATH_BYTES])
{
#ifdef STATX_ATTR_MOUNT_ROOT
    for (size_t length = strlen(resolved);; length = parent_length(resolved, length)) {
        struct statx status;
        copy_start(out, resolved, length);
        if (statx(AT_FDCWD, out, 0, 0, &status) == 0 &&
            status.stx_attributes & STATX_ATTR_MOUNT_ROOT)
            return true;
        if (!length)
            break;
    }
#else
    (void)resolved;
#endif
    out[0] = '\0';
    return false;
}

static uint64_t namespace_at(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

uint64_t tonn_os_mount_namespace(void)
{
    return namespace_at("/proc/self/ns/mnt");
}

tonn_os_process tonn_os_this_process(void)
{
    tonn_os_process process = {.id = (uint64_t)getpid(),
                               .id_space = namespace_at("/proc/self/ns/pid")};
    snprintf(process.name, sizeof process.name, "%s", program_invocation_short_name);
    return process;
}

uint64_t tonn_os_user_id(void)
{
    return geteuid();
}

unsigned tonn_os_this_thread(void)
{
    return (unsigned)syscall(SYS_gettid);
}

bool tonn_os_thread_is_runnable(const tonn_os_process *process, unsigned thread)
{
    char path[64], line[128];
    if (process->id_space != namespace_at("/proc/self/ns/pid"))
        return false;
    snprintf(path, sizeof path, "/proc/%" PRIu64 "/task/%u/stat", process->id, thread);
    int descriptor = tonn_os_open(path, O_RDONLY, 0);
    if (descriptor < 0)
        return false;
    ssize_t length = read(descriptor, line, sizeof line - 1);
    close(descriptor);
    line[length > 0 ? length : 0] = '\0';
    /* "ID (NAME) STATE ...", where the name may have brackets of its own. */
    const char *name_end = strrchr(line, ')');
    return name_end && strncmp(name_end, ") R", 3) == 0;
}

typedef struct file_walk {
    char folder[48];
    tonn_os_file_visitor visit;
    void *argument;
} file_walk;

static bool visit_descriptor(void *argument, const char *number)
{
    static const char removed[] = " (deleted)";
    const file_walk *walk = argument;
    char link[80], target[TONN_OS_PATH_BYTES];
    snprintf(link, sizeof link, "%s/%.20s", walk->folder, number);
    ssize_t length = readlink(link, target, sizeof target - 1);
    if (length <= 0 || target[0] != '/')
        return true;
    target[length] = '\0';
    char *name = strrchr(target, '/') + 1;
    char *ending = strstr(name, removed);
    if (ending)
        *ending = '\0';
    return walk->visit(walk->argument, link, name);
}

bool tonn_os_list_open_files(uint64_t process_id, tonn_os_file_visitor visit, void *argument)
{
    file_walk walk = {.visit = visit, .argument = argument};
    snprintf(walk.folder, sizeof walk.folder, "/proc/%" PRIu64 "/fd", process_id);
    return tonn_os_list_folder(walk.folder, visit_descriptor, &walk);
}
