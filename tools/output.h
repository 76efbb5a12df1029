/* Writes messages and sizes, so that no user's text can break a terminal. */
#ifndef TONNAGE_TOOLS_OUTPUT_H
#define TONNAGE_TOOLS_OUTPUT_H

#include <stdio.h>

#include "command.h"

/* The bytes in the UTF-8 character that starts `text`, or 0 if none does. */
size_t character_bytes(const char *text, uint32_t *code);

/* Writes control characters and bytes that are not UTF-8 as \xNN. Returns how many characters
 * that makes; with a NULL stream it only counts. */
size_t put_text(FILE *stream, const char *text);

/* A line on standard error. */
__attribute__((format(printf, 1, 2))) void put_message(const char *format, ...);
#define complain(...) (put_message(__VA_ARGS__), EXIT_TROUBLE)
#define complain_of_memory() complain("the host has no memory left")

/* Returns `made`; if that is NULL, complains of memory and ends the process. */
__attribute__((returns_nonnull)) void *or_exit(void *made);

/* "1.25 GiB". Returned by value, to use as an argument. */
typedef struct size_text {
    char text[32];
} size_text;

size_text format_size(uint64_t bytes);

#endif
