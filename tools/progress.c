/* The progress line. */
#include "progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum {
    FIRST_AFTER_MS = 1000,
    EVERY_MS = 100,
    WIDTH = 72 /* padded with spaces, which needs no escape codes */
};

uint64_t now_ms(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

progress progress_start(void)
{
    return (progress){.next_ms = isatty(STDERR_FILENO) ? now_ms() + FIRST_AFTER_MS : UINT64_MAX};
}

void progress_show(progress *line, const char *format, ...)
{
    if (line->next_ms == UINT64_MAX || now_ms() < line->next_ms)
        return;
    char text[WIDTH + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\r%-*s", WIDTH, text);
    line->next_ms = now_ms() + EVERY_MS;
    line->is_shown = true;
}

void progress_clear(progress *line)
{
    if (line->is_shown)
        fprintf(stderr, "\r%*s\r", WIDTH, "");
    line->is_shown = false;
}
