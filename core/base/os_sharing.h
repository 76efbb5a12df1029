/* What sharing a machine asks of the operating system.
 * A port replaces os_sharing_linux.c and os_memory_linux.c. */
#ifndef TONN_BASE_OS_SHARING_H
#define TONN_BASE_OS_SHARING_H

#include "base/os.h"

#define TONN_OS_SHARED_FOLDER "/dev/shm"

/* An open file that only its user can reach. A forked child gets neither it, nor its mapping, nor
 * its locks. Calls that return text give NULL on success, and otherwise the reason. */
typedef struct tonn_os_file tonn_os_file;
extern const char tonn_os_no_memory[]; /* the one reason that is no fault of the file */

/* Follows no link, and refuses a file that others own or could use. Without `create`, a missing
 * file is a success that yields NULL. */
const char *tonn_os_file_open(const char *path, bool create, tonn_os_file **out);
void tonn_os_file_close(tonn_os_file *file);
void tonn_os_file_remove(const char *path);

/* False once the file has been removed. */
bool tonn_os_file_measure(const tonn_os_file *file, uint64_t *bytes);
bool tonn_os_file_read_start(const tonn_os_file *file, void *start, size_t bytes);
/* Leaves `start` and then zeros. If it is cut short, the file is as it was, empty, or has `start`.
 */
const char *tonn_os_file_reset(tonn_os_file *file, const void *start, size_t start_bytes,
                               size_t bytes);
/* Once; the mapping ends with the file. */
const char *tonn_os_file_map(tonn_os_file *file, size_t bytes, void **out);

/* Numbered locks. They belong to this opening of the file, not to the process or a thread, and end
 * with it however that comes about. None of these waits. */
bool tonn_os_file_try_lock(tonn_os_file *file, size_t number);
void tonn_os_file_unlock(tonn_os_file *file, size_t number);
/* Whether another opening has any of `count` locks; true if that cannot be told. */
bool tonn_os_file_is_locked(const tonn_os_file *file, size_t first, size_t count);

/* Puts a numbered mark on a folder, where it can, until tonn_os_file_close. Any number of openings
 * may have the same one. NULL if memory ran out. */
tonn_os_file *tonn_os_folder_mark(const char *path, size_t number, bool *is_marked_by_others);

/* As tonn_os_wait and tonn_os_wake_all, for a word in a mapped file. */
void tonn_os_wait_shared(atomic_uint *word, unsigned expected, unsigned timeout_us);
void tonn_os_wake_shared(atomic_uint *word);

typedef struct tonn_os_process {
    uint64_t id;
    uint64_t id_space; /* ids of different spaces cannot be compared */
    char name[16];
} tonn_os_process;

tonn_os_process tonn_os_this_process(void);
uint64_t tonn_os_user_id(void);

/* Of the host's memory, what this process could get without swapping: reclaimable cache counts, and
 * so do the limits of its control groups. `root` is "", or a folder that stands for the system's.
 */
bool tonn_os_available_bytes(const char *root, uint64_t *out);

#endif
