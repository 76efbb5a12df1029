/* Shared file locks on folders, by which holders show which ledger they use. The locks survive the
 * removal of the ledger and of its folder, and end with the holder.
 *
 * A holder locks the ledger's folder, its mount point and the root, since no cleaner can remove the
 * last two. A lock's number is a hash of its meaning, followed by a value: the ledger's file id, or
 * the holder's process id. Every version keeps these numbers.
 *
 * A holder that joins takes its locks first, and then looks for locks that name another file. So if
 * two race with different files, at least one sees the other and starts again. */
#ifndef TONN_SHARING_FOLDER_LOCKS_H
#define TONN_SHARING_FOLDER_LOCKS_H

#include "base/os_sharing.h"

typedef struct tonn_locked_folder {
    tonn_os_file *file; /* several entries may have the same */
    uint64_t key;       /* a hash of the user, and of the path from here to the ledger's folder */
} tonn_locked_folder;

/* Zeroed, it is closed. */
typedef struct tonn_folder_locks {
    tonn_os_file *folder, *mount_point, *root;
    tonn_locked_folder places[4];
    size_t place_count;
} tonn_folder_locks;

/* Opens the folders, and takes no lock yet. It skips a folder that it cannot open. False if memory
 * ran out. */
bool tonn_folder_locks_open(tonn_folder_locks *locks, const char *folder);
void tonn_folder_locks_close(tonn_folder_locks *locks);

/* A file's tag is the part of its id that fits in a lock's number. */
uint64_t tonn_file_tag(uint64_t file_id);

/* The tag of a file that others use as the ledger of the budget `name`, if any do. */
bool tonn_folder_locks_find(const tonn_folder_locks *locks, const char *name, uint64_t *tag);

/* Locks the file with `tag` as the ledger. `is_held` says whether it already has holders. False if
 * others use another file; close the locks then. */
bool tonn_folder_locks_take(const tonn_folder_locks *locks, const char *name, uint64_t tag,
                            bool is_held);

/* As tonn_os_list_open_files, for each holder of any budget in the folder that is in this PID
 * namespace. A holder may be visited more than once. */
bool tonn_folder_locks_list_open_files(const tonn_folder_locks *locks, tonn_os_file_visitor visit,
                                       void *argument);

#endif
