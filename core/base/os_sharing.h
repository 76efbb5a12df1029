/* The operating system calls for sharing a budget between processes.
 * A port replaces os_sharing_linux.c, os_sharing_lookup_linux.c and os_memory_linux.c. */
#ifndef TONN_BASE_OS_SHARING_H
#define TONN_BASE_OS_SHARING_H

#include "base/os.h"

#define TONN_OS_SHARED_FOLDER "/dev/shm"

/* An open file that only its owner can access. A forked child inherits neither the file, its
 * mapping nor its locks. Calls that return text return NULL on success, and otherwise the reason.
 */
typedef struct tonn_os_file tonn_os_file;
extern const char tonn_os_no_memory[]; /* the reason when the host is out of memory */

typedef enum tonn_os_opening {
    TONN_OS_CREATE,   /* creates it if it is missing, and follows no link */
    TONN_OS_EXISTING, /* follows no link */
    TONN_OS_REOPEN    /* by a path from tonn_os_list_open_files */
} tonn_os_opening;

/* Refuses a file that others own or could use. Unless it is to be created, a missing file is a
 * success that yields NULL. */
const char *tonn_os_file_open(const char *path, tonn_os_opening how, tonn_os_file **out);
/* Opens a folder only to lock it. If it cannot be opened, the lock calls do nothing. NULL if memory
 * ran out. */
tonn_os_file *tonn_os_folder_open(const char *path);
void tonn_os_file_close(tonn_os_file *file);
void tonn_os_file_remove(const char *path);

/* An id identifies a file even after it is renamed or removed. Its low bits alone are nearly
 * unique. The second call returns false unless the path leads to a regular file. */
uint64_t tonn_os_file_id(const tonn_os_file *file);
bool tonn_os_path_id(const char *path, uint64_t *id);

/* False if the program has closed its descriptor. */
bool tonn_os_file_measure(const tonn_os_file *file, uint64_t *bytes);
bool tonn_os_file_read_start(const tonn_os_file *file, void *start, size_t bytes);
/* Rewrites the file as `start` followed by zeros. If the process dies meanwhile, the file is
 * unchanged, empty, or begins with `start`. */
const char *tonn_os_file_reset(tonn_os_file *file, const void *start, size_t start_bytes,
                               size_t bytes);
/* Call at most once. Closing the file unmaps it. */
const char *tonn_os_file_map(tonn_os_file *file, size_t bytes, void **out);

/* Numbered locks. They belong to this open file, not to the process or a thread, and are released
 * when it closes, even by a crash. None of these calls blocks. */
bool tonn_os_file_try_lock(tonn_os_file *file, size_t number);
void tonn_os_file_unlock(tonn_os_file *file, size_t number);
/* Whether another open file holds any of `count` locks; true if that is unknown. */
bool tonn_os_file_is_locked(const tonn_os_file *file, size_t first, size_t count);

/* Takes a shared lock. */
void tonn_os_file_share_lock(tonn_os_file *file, uint64_t number);
/* Finds the lowest lock in [first, end) that another open file holds. */
bool tonn_os_file_find_lock(const tonn_os_file *file, uint64_t first, uint64_t end,
                            uint64_t *number);

/* As tonn_os_wait and tonn_os_wake_all, for a word in a mapped file. */
void tonn_os_wait_shared(atomic_uint *word, unsigned expected, unsigned timeout_us);
void tonn_os_wake_shared(atomic_uint *word);

typedef struct tonn_os_process {
    uint64_t id;
    uint64_t id_space; /* the PID namespace; ids from different ones cannot be compared */
    char name[16];
} tonn_os_process;

tonn_os_process tonn_os_this_process(void);
uint64_t tonn_os_user_id(void);
unsigned tonn_os_this_thread(void);
/* Whether a thread is running or ready to run; false if that is unknown. */
bool tonn_os_thread_is_runnable(const tonn_os_process *process, unsigned thread);

/* Visits the files that a process has open, including removed ones. `path` reopens the file, and
 * `name` is its latest name. A process that cannot be inspected has none. Returns false if `visit`
 * did, or if memory ran out. */
typedef bool (*tonn_os_file_visitor)(void *argument, const char *path, const char *name);
bool tonn_os_list_open_files(uint64_t process_id, tonn_os_file_visitor visit, void *argument);

/* An absolute path, with the links resolved in as much of it as exists. */
void tonn_os_path_resolve(const char *path, char out[TONN_OS_PATH_BYTES]);
/* The nearest mount point that contains a resolved path. False if the kernel cannot tell. */
bool tonn_os_mount_point(const char *resolved, char out[TONN_OS_PATH_BYTES]);
uint64_t tonn_os_mount_namespace(void);

#endif
