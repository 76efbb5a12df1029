/* A line on standard error that shows only on a terminal, and only once the work proves long. */
#ifndef TONNAGE_TOOLS_PROGRESS_H
#define TONNAGE_TOOLS_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct progress {
    uint64_t next_ms; /* UINT64_MAX without a terminal */
    bool is_shown;
} progress;

/* On a clock that never goes back. */
uint64_t now_ms(void);

progress progress_start(void);
__attribute__((format(printf, 2, 3))) void progress_show(progress *line, const char *format, ...);

/* Wipes the line, so that the next output starts clean. */
void progress_clear(progress *line);

#endif
