/* A text file that an option names, read whole and taken line by line. */
#ifndef TONN_EMU_MACHINE_TEXT_FILE_H
#define TONN_EMU_MACHINE_TEXT_FILE_H

#include "text/text.h"
#include "util/compiler.h"

#include <tonnage/backend.h>

typedef struct {
    const tonn_backend_host *host;
    const char *key;
    const char *path;
    char *bytes;
    tonn_span rest;     /* not yet taken; UTF-16 has become UTF-8 */
    size_t line_number; /* of the line taken last */
} tonn_emu_text;

/* Close it even if this fails. */
tonn_status tonn_emu_text_open(const tonn_backend_host *host, const char *key, const char *path,
                               tonn_emu_text *out);
void tonn_emu_text_close(tonn_emu_text *text);

/* The next line, trimmed; false at the end. */
bool tonn_emu_text_line(tonn_emu_text *text, tonn_span *line);

/* Fails with a message that names the option, the file, and the line unless that is 0. */
void tonn_emu_text_fail(const tonn_emu_text *text, size_t line_number, const char *format, ...)
    TONN_PRINTF(3, 4);
#define TONN_EMU_REFUSE(...) (tonn_emu_text_fail(__VA_ARGS__), (tonn_status)TONN_BAD_CONFIG)

#endif
