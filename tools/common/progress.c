#include "progress.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum {
    FIRST_AFTER_MS = 1000,
    EVERY_MS = 100,
    WIDTH = 72 /* the line is padded with spaces, so it needs no escape codes */
};

static uint64_t next_ms; /* 0 before the first call, and UINT64_MAX without a terminal */
static bool is_shown;

uint64_t now_ns(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t now_ms(void)
{
    return now_ns() / 1000000;
}

void progress_show(const char *format, ...)
{
    if (!next_ms)
        next_ms = isatty(STDERR_FILENO) ? now_ms() + FIRST_AFTER_MS : UINT64_MAX;
    if (next_ms == UINT64_MAX || now_ms() < next_ms)
        return;
    char text[WIDTH + 1];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    fprintf(stderr, "\r%-*s", WIDTH, text);
    next_ms = now_ms() + EVERY_MS;
    is_shown = true;
}

void progress_clear(void)
{
    if (is_shown)
        fprintf(stderr, "\r%*s\r", WIDTH, "");
    is_shown = false;
}
