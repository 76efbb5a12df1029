/* Samples of the process's memory, which must stay flat once it has warmed up. */
#ifndef SOAK_MEMORY_WATCH_H
#define SOAK_MEMORY_WATCH_H

#include <stdbool.h>
#include <stddef.h>

typedef struct memory_watch {
    const char *name;
    size_t slack_bytes; /* a new peak of work in flight can still enlarge a table */
    size_t warm_bytes;  /* the most while it warmed up */
    size_t later_bytes; /* the most since */
} memory_watch;

/* Before any thread starts. */
void memory_watch_prepare(void);

/* Ends the run if a later sample exceeds the warm-up's peak by more than the slack. */
void memory_watch_add(memory_watch *watch, size_t bytes, bool is_warming);

/* After malloc has given back what it can. 0 under a sanitizer, which keeps freed memory. */
size_t resident_bytes(void);

#endif
