#include "source/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MESSAGE_BYTES = 800,
    MOST_LINE_BYTES = 390,
    MOST_RENUMBERED = 100 /* more than a message holds */
};

/* "source:3:5: error: ..." from clang, "source(3): error: ..." from NVRTC, or "error: source:3:5:
 * ..." from PoCL. An excerpt of the source may have the word too, but not the colon. */
static bool is_error(const char *line, size_t length)
{
    return memmem(line, length, "error:", 6) || memmem(line, length, "error #", 7) ||
           memmem(line, length, "error   :", 9);
}

tonn_status tonn_source_refuse(const tonn_backend_host *host, const char *log)
{
    char message[MESSAGE_BYTES] = "";
    size_t used = 0;
    for (const char *line = log; *line; line += strspn(line, "\n")) {
        const size_t length = strcspn(line, "\n");
        char entry[MOST_LINE_BYTES + 2];
        const size_t entry_length =
            (size_t)snprintf(entry, sizeof entry, "\n%.*s",
                             length < MOST_LINE_BYTES ? (int)length : MOST_LINE_BYTES, line);
        /* A kernel's header is written more than once, and so are its errors. */
        if (is_error(line, length) && !strstr(message, entry)) {
            if (used + entry_length >= sizeof message)
                break;
            memcpy(message + used, entry, entry_length + 1);
            used += entry_length;
        }
        line += length;
    }
    return host->fail(TONN_INVALID_ARGUMENT, "%.*s", MESSAGE_BYTES,
                      used   ? message + 1
                      : *log ? log
                             : "the compiler gave no reason");
}

static size_t users_line(const char *text, size_t physical_line)
{
    size_t line = 1;
    for (; --physical_line && *text; text += *text == '\n') {
        line = strncmp(text, "#line ", 6) == 0 ? strtoul(text + 6, NULL, 10) : line + 1;
        text += strcspn(text, "\n");
    }
    return line;
}

/* The line's number in "input.cl:48:7:" or "<stdin>:48:7:", with `*rest` after it; otherwise 0. A
 * name that #line gave does not end in that way. */
static size_t physical_line(const char *entry, char **rest)
{
    const size_t length = strcspn(entry, ": \n");
    const bool is_file = length > 3 && entry[length] == ':' &&
                         (entry[length - 1] == '>' || memcmp(entry + length - 3, ".cl", 3) == 0);
    return is_file ? strtoul(entry + length + 1, rest, 10) : 0;
}

/* After a line that uses a macro, PoCL adds " <Spelling=FILE:LINE:COLUMN>" for its definition,
 * which is often in the prelude. */
static void put_without_spelling(FILE *out, const char *line, size_t length)
{
    const char *end = line + length, *spelling = memmem(line, length, " <Spelling=", 11);
    const char *close = spelling ? memmem(spelling, (size_t)(end - spelling), ">: ", 3) : NULL;
    if (close) {
        fwrite(line, 1, (size_t)(spelling - line), out);
        line = close + 1;
    }
    fprintf(out, "%.*s\n", (int)(end - line), line);
}

char *tonn_source_renumber(const char *log, const char *text)
{
    char *renumbered = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&renumbered, &bytes);
    if (!out)
        return NULL;
    for (size_t count = 0; *log; log += *log == '\n') {
        char *rest = NULL;
        const size_t line = count < MOST_RENUMBERED ? physical_line(log, &rest) : 0;
        if (line) {
            fprintf(out, "source:%zu", users_line(text, line));
            log = rest;
            count++;
        }
        const size_t length = strcspn(log, "\n");
        put_without_spelling(out, log, length);
        log += length;
    }
    if (fclose(out) == 0)
        return renumbered;
    free(renumbered);
    return NULL;
}
