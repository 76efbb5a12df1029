/* The operating system calls for logs, recordings and reports.
 * A port replaces os_output_linux.c and os_inspect_linux.c. */
#ifndef TONN_BASE_OS_WATCHING_H
#define TONN_BASE_OS_WATCHING_H

#include "base/os.h"

/* A file that is only written to, and only by the process that opened it: a forked child closes it.
 * Zero is a closed one, and an open one must not move. Calls that return text give NULL on success,
 * and otherwise the reason. */
typedef struct tonn_os_output {
    bool is_open;
    intptr_t handle;
    uint64_t process_id;
    struct tonn_os_output *next; /* of those that are open */
} tonn_os_output;

const char *tonn_os_output_of_errors(tonn_os_output *out);
/* Each write is appended whole, even if other processes write too. */
const char *tonn_os_output_append(const char *path, tonn_os_output *out);
/* Opens and locks a regular file, without truncating it. It must be empty or start with `mark`.
 * With a NULL mark, it must not exist yet. */
const char *tonn_os_output_claim(const char *path, const char *mark, tonn_os_output *out);
extern const char tonn_os_output_exists[]; /* the reason if it is not new */

bool tonn_os_output_is_empty(const tonn_os_output *output);
const char *tonn_os_output_truncate(const tonn_os_output *output);
const char *tonn_os_output_write(const tonn_os_output *output, const void *data, size_t bytes);
/* Where its last write ended. */
uint64_t tonn_os_output_position(const tonn_os_output *output);
/* Unlocks the file. It takes no mutex, so it is safe while the process exits. */
void tonn_os_output_release(const tonn_os_output *output);
void tonn_os_output_close(tonn_os_output *output);

typedef struct tonn_os_range {
    const void *at;
    size_t bytes;
} tonn_os_range;

enum {
    TONN_OS_MOST_READ_RANGES = 16
};

/* Concatenates ranges of this process's memory. Returns false, with no crash, if one is unmapped.
 */
bool tonn_os_try_read(const tonn_os_range *ranges, size_t count, void *out);

/* Holds the debug information that has been read. One thread may use it at a time. */
typedef struct tonn_os_symbols tonn_os_symbols;

/* Writes "load (model.c:42)", "load (app+0x11a9)" or "app+0x11a9", depending on the program's debug
 * information. `*symbols` starts as NULL. */
void tonn_os_name_call(tonn_os_symbols **symbols, const void *return_address, char *text,
                       size_t text_bytes);
void tonn_os_symbols_destroy(tonn_os_symbols *symbols);

#endif
