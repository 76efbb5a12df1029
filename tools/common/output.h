/* Writes messages and builds strings. Text from users and drivers is escaped, so that it cannot
 * control the terminal. A function here ends the process if the host runs out of memory. */
#ifndef TONNAGE_TOOLS_OUTPUT_H
#define TONNAGE_TOOLS_OUTPUT_H

#include <stdio.h>

#include "command.h"
#include "text/text.h"

/* Writes control characters and invalid UTF-8 as \xNN, and returns the number of characters
 * written. With a NULL stream it only counts them. */
size_t put_text(FILE *stream, const char *text);
/* As printf, with the whole result escaped and a newline added. */
__attribute__((format(printf, 1, 2))) void put_line(const char *format, ...);
/* Writes one word of a POSIX shell command, in quotes if it needs them. */
void put_shell_word(FILE *stream, const char *word);

/* Writes a line on standard error. */
__attribute__((format(printf, 1, 2))) void put_message(const char *format, ...);
#define complain(...) (put_message(__VA_ARGS__), EXIT_ERROR)

#define NEEDS_JANSSON                                                                              \
    "needs Jansson, which this build lacks: install it and pkg-config (libjansson-dev and "        \
    "pkg-config on Debian), then build tonnage again. `tonnage check` works as it is"

/* Returns its argument, or ends the process with a message if that is NULL. */
__attribute__((returns_nonnull)) void *or_exit(void *allocated);

/* As sprintf, into a string from malloc. */
__attribute__((format(printf, 1, 2))) char *formatted(const char *format, ...);

/* A stream that writes to memory. Closing it returns the text, from malloc. */
typedef struct string_stream {
    char *text;
    size_t length;
    FILE *file;
} string_stream;

FILE *string_open(string_stream *stream);
char *string_close(string_stream *stream);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
