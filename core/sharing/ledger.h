/* An open ledger. The functions that return a status set the last error on failure. */
#ifndef TONN_SHARING_LEDGER_H
#define TONN_SHARING_LEDGER_H

#include <tonnage/status.h>

#include "base/lock.h"
#include "sharing/folder_locks.h"
#include "sharing/layout.h"

enum {
    TONN_LEDGER_NAME_BYTES = 65
};

typedef struct tonn_ledger {
    tonn_os_file *file; /* it may since have been removed or renamed */
    tonn_folder_locks locks;
    tonn_ledger_layout *layout;
    char name[TONN_LEDGER_NAME_BYTES];
    char path[TONN_OS_PATH_BYTES];
    /* A file lock belongs to the open file, so it does not exclude this ledger's other threads, and
     * does not show as locked to them. These two fill that gap. */
    tonn_lock reaping;
    bool is_ours[TONN_LEDGER_ACCOUNTS][TONN_LEDGER_SLOTS];
    /* Working space for rows.c, which is too large for a stack. */
    tonn_lock summing;
    uint64_t summed[2 * TONN_LEDGER_ROWS];
} tonn_ledger;

/* Opens the file that the budget's holders use, or a new one if there are none, and takes the join
 * lock. Take a slot before releasing that lock, or else close the ledger. */
tonn_status tonn_ledger_enter(const char *folder, const char *name, tonn_ledger **out);
/* The same for a reader, which creates and changes nothing. Gives NULL if there are no holders. */
tonn_status tonn_ledger_peek(const char *folder, const char *name, tonn_ledger **out);
void tonn_ledger_release_join_lock(tonn_ledger *ledger);

/* Gives up its slots. With `tidy`, the last to leave removes the file. `ledger` may be NULL. */
void tonn_ledger_close(tonn_ledger *ledger, bool tidy);

/* Describes the damage to the file, or returns NULL. Call it before each use of the layout, since
 * touching the mapping of a truncated file would crash. */
const char *tonn_ledger_damage(const tonn_ledger *ledger);

/* Increments one of the layout's futex words, and wakes every thread that sleeps on it. */
void tonn_ledger_notify(tonn_ledger *ledger, atomic_uint *word);

/* Whether a file of this name is one of this user's ledgers; if so, gives the budget's name. */
bool tonn_ledger_name_in(const char *file_name, char name[TONN_LEDGER_NAME_BYTES]);

#define TONN_LEDGER_OVERWRITTEN "its figures were overwritten"
#define TONN_LEDGER_DAMAGED                                                                        \
    "the ledger of the shared budget \"%s\", %s, is damaged: %s; stop the programs that use it, "  \
    "and remove the file if it remains"

#endif
