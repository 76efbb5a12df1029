/* Splits pasted terminal output into words, and drops escape sequences and markup. */
#ifndef TONN_EMU_MACHINE_PASTE_H
#define TONN_EMU_MACHINE_PASTE_H

#include "emu/machine/text_file.h"

/* Takes the next word off a line; it is empty at the line's end. */
tonn_span tonn_emu_paste_word(tonn_span *line);

/* A place in the file. It starts as {*text, {"", 0}}, and a copy looks ahead. */
typedef struct {
    tonn_emu_text text;
    tonn_span line; /* what is left of it */
} tonn_emu_paste;

/* The next word on any line; it is empty at the file's end. */
tonn_span tonn_emu_paste_next(tonn_emu_paste *paste);

/* Parses a word such as "GPU3", whose prefix is "GPU". */
bool tonn_emu_paste_is_numbered(tonn_span word, const char *prefix, uint64_t *number);

#endif
