/* Every call that the core makes to the operating system. A port replaces os_linux.c. */
#ifndef TONN_BASE_OS_H
#define TONN_BASE_OS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TONN_OS_PATH_SEPARATOR ":"
#define TONN_OS_PLUGIN_SUFFIX ".so"
enum {
    TONN_OS_PATH_BYTES = 4096
};

/* NULL if unset, or if the process is privileged and must not trust its environment. */
const char *tonn_os_environment(const char *name);

uint64_t tonn_os_clock_us(void);

/* On that clock. A timeout too long to count gives UINT64_MAX, which means never. */
static inline uint64_t tonn_os_deadline_us(uint64_t timeout_ms)
{
    return timeout_ms > INT64_MAX / 1000 ? UINT64_MAX : tonn_os_clock_us() + timeout_ms * 1000;
}

/* How many addresses the process may have, used or not. */
uint64_t tonn_os_address_space_bytes(void);

/* Sleeps while *word == expected, for at most timeout_us if that is not 0. May wake early. */
void tonn_os_wait(atomic_uint *word, unsigned expected, unsigned timeout_us);
void tonn_os_wake_one(atomic_uint *word);
void tonn_os_wake_all(atomic_uint *word);

/* The thread blocks all signals. NULL on failure. */
typedef struct tonn_os_thread tonn_os_thread;
tonn_os_thread *tonn_os_thread_start(void (*run)(void *), void *argument);
void tonn_os_thread_join(tonn_os_thread *thread);

/* As pthread_atfork; the handlers are never removed. False if memory ran out. */
bool tonn_os_watch_forks(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

/* A pointer for each thread, NULL until set. */
typedef uintptr_t tonn_os_local;
bool tonn_os_local_create(tonn_os_local *out);
void tonn_os_local_destroy(tonn_os_local local);
bool tonn_os_local_set(tonn_os_local local, void *value);
void *tonn_os_local_get(tonn_os_local local);

/* Loads a library, never to be unloaded, and returns one of its functions. On failure it returns
 * NULL and sets `reason`. */
typedef void (*tonn_os_function)(void);
tonn_os_function tonn_os_load(const char *path, const char *symbol, const char **reason);

/* Stops dlclose from unloading this library while its threads run. */
void tonn_os_keep_library_loaded(void);

/* The absolute folder that this library was loaded from. */
bool tonn_os_library_folder(char folder[TONN_OS_PATH_BYTES]);
bool tonn_os_path_is_absolute(const char *path);
bool tonn_os_file_exists(const char *path);

/* Visits each name in a folder. A missing folder counts as empty. Returns false if `visit` did, or
 * if memory ran out. */
bool tonn_os_list_folder(const char *folder, bool (*visit)(void *, const char *), void *argument);

#endif
