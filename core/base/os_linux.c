#include "base/os.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/os_linux.h"

const char *tonn_os_environment(const char *name)
{
    return secure_getenv(name);
}

uint64_t tonn_os_clock_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

uint64_t tonn_os_address_space_bytes(void)
{
    /* AT_RANDOM points into the main stack, which the kernel puts near the top of the address
     * space. */
    uint64_t near_top = getauxval(AT_RANDOM);
    uint64_t bytes = near_top ? UINT64_MAX >> __builtin_clzll(near_top) : UINT64_MAX;
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < bytes ? limit.rlim_cur : bytes;
}

void tonn_os_wait(atomic_uint *word, unsigned expected, unsigned timeout_us)
{
    struct timespec timeout = {timeout_us / 1000000, (long)(timeout_us % 1000000) * 1000};
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, timeout_us ? &timeout : NULL, NULL, 0);
}

void tonn_os_wake_one(atomic_uint *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

void tonn_os_wake_all(atomic_uint *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

struct tonn_os_thread {
    pthread_t handle;
    void (*run)(void *);
    void *argument;
};

static void *run_thread(void *argument)
{
    tonn_os_thread *thread = argument;
    thread->run(thread->argument);
    return NULL;
}

tonn_os_thread *tonn_os_thread_start(void (*run)(void *), void *argument)
{
    tonn_os_thread *thread = malloc(sizeof *thread);
    if (!thread)
        return NULL;
    thread->run = run;
    thread->argument = argument;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&thread->handle, NULL, run_thread, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) {
        free(thread);
        return NULL;
    }
    return thread;
}

void tonn_os_thread_join(tonn_os_thread *thread)
{
    pthread_join(thread->handle, NULL);
    free(thread);
}

bool tonn_os_watch_forks(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    return pthread_atfork(before, in_parent, in_child) == 0;
}

bool tonn_os_local_create(tonn_os_local *out)
{
    pthread_key_t key;
    if (pthread_key_create(&key, NULL) != 0)
        return false;
    *out = key;
    return true;
}

void tonn_os_local_destroy(tonn_os_local local)
{
    pthread_key_delete((pthread_key_t)local);
}

bool tonn_os_local_set(tonn_os_local local, void *value)
{
    return pthread_setspecific((pthread_key_t)local, value) == 0;
}

void *tonn_os_local_get(tonn_os_local local)
{
    return pthread_getspecific((pthread_key_t)local);
}

tonn_os_function tonn_os_load(const char *path, const char *symbol, const char **reason)
{
    /* NODELETE: drivers leave threads and exit handlers behind, so their code must stay. */
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    void *address = library ? dlsym(library, symbol) : NULL;
    if (!address) {
        const char *message = dlerror();
        *reason = message ? message : "the loader gave no reason";
        return NULL;
    }
    tonn_os_function function;
    memcpy(&function, &address, sizeof function);
    return function;
}

void tonn_os_keep_library_loaded(void)
{
    static const char anchor;
    Dl_info info;
    struct link_map *library = NULL;
    if (dladdr1(&anchor, &info, (void **)&library, RTLD_DL_LINKMAP) && library->l_name[0])
        (void)dlopen(library->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

bool tonn_os_library_folder(char folder[TONN_OS_PATH_BYTES])
{
    static const char anchor;
    Dl_info info;
    struct link_map *library = NULL;
    if (!dladdr1(&anchor, &info, (void **)&library, RTLD_DL_LINKMAP))
        return false;
    bool is_program = library->l_name[0] == '\0';
    /* The loader made the origin absolute at load time, so a later chdir does not affect it. */
    if (!is_program && !tonn_os_path_is_absolute(library->l_name))
        return dlinfo(library, RTLD_DI_ORIGIN, folder) == 0;
    if (!realpath(is_program ? "/proc/self/exe" : library->l_name, folder))
        return false;
    *strrchr(folder, '/') = '\0';
    return true;
}

bool tonn_os_path_is_absolute(const char *path)
{
    return path[0] == '/';
}

bool tonn_os_file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

unsigned tonn_os_reserve_standard_descriptors(void)
{
    unsigned reserved = 0;
    int placeholder;
    while ((placeholder = open("/", O_PATH | O_CLOEXEC)) >= 0 && placeholder <= STDERR_FILENO)
        reserved |= 1U << placeholder;
    if (placeholder >= 0)
        close(placeholder);
    return reserved;
}

void tonn_os_release_standard_descriptors(unsigned reserved)
{
    int error = errno;
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        if (reserved >> descriptor & 1)
            close(descriptor);
    errno = error;
}

/* The standard descriptors are reserved first: if the file briefly had one of their numbers,
 * another thread could print into it. The dup covers one that is closed during this call. */
int tonn_os_open(const char *path, int flags, mode_t mode)
{
    unsigned reserved = tonn_os_reserve_standard_descriptors();
    int descriptor = open(path, flags | O_CLOEXEC | O_NOCTTY, mode);
    if (descriptor >= 0 && descriptor <= STDERR_FILENO) {
        reserved |= 1U << descriptor;
        descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    }
    tonn_os_release_standard_descriptors(reserved);
    return descriptor;
}

bool tonn_os_list_folder(const char *folder, bool (*visit)(void *, const char *), void *argument)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return errno != ENOMEM;
    bool goes_on = true;
    for (struct dirent *entry; goes_on && (entry = readdir(entries));)
        goes_on = visit(argument, entry->d_name);
    closedir(entries);
    return goes_on;
}
