/* A temporary folder that only this user can enter, and the files in it. */
#ifndef TONN_EMU_HOST_FOLDER_H
#define TONN_EMU_HOST_FOLDER_H

#include <stdbool.h>
#include <stddef.h>

/* An absolute path. Returned by value, to pass as an argument. */
typedef struct {
    char text[1024];
} tonn_emu_path;

/* Tries TMPDIR and then the usual places. False, with errno set, if none can be written to. */
bool tonn_emu_folder_create(tonn_emu_path *out);
/* Removes its files too. */
void tonn_emu_folder_remove(const tonn_emu_path *folder);

/* `name` has at most 32 bytes. */
tonn_emu_path tonn_emu_path_in(const tonn_emu_path *folder, const char *name);

/* These set errno if they fail. The second returns memory from malloc, with a 0 after the bytes. */
bool tonn_emu_folder_write(const tonn_emu_path *folder, const char *name, const char *text);
char *tonn_emu_folder_read(const tonn_emu_path *folder, const char *name, size_t *bytes);

#endif
