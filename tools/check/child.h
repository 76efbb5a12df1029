/* A worker, as the command sees it: a process that may answer, die or hang. */
#ifndef CHECK_CHILD_H
#define CHECK_CHILD_H

#include <stdint.h>
#include <sys/types.h>

#include "channel.h"

enum {
    CHILD_OUTPUT_BYTES = 6000
};

typedef struct child {
    pid_t pid;   /* 0 if there is no process */
    int channel; /* these two are -1 once they have closed */
    int printed;
    uint32_t timeout_s;
    uint64_t deadline_ms;
    bool is_dismissed;
    char trouble[256];                   /* how it died or hung, as a sentence */
    char output[CHILD_OUTPUT_BYTES + 1]; /* the end of all that it printed */
} child;

typedef enum child_news {
    CHILD_BUSY,
    CHILD_SPOKE,
    /* After these there is no process. */
    CHILD_LEFT, /* as it was asked to, and cleanly */
    CHILD_DIED,
    CHILD_HUNG,
    CHILD_INTERRUPTED
} child_news;

/* From now on SIGINT and SIGTERM end the workers and not the command, which still reports. */
void children_prepare(void);
bool children_are_interrupted(void);

/* False, with errno set, if no process could be made. */
bool child_start(child *worker, uint32_t timeout_s);

/* Each gives the worker its timeout afresh. An order that does not arrive ends as news. */
void child_order(child *worker, const char *word, const char *first, const char *second);
void child_dismiss(child *worker);

/* Sleeps until one of them may have news, for a tenth of a second at most. */
void children_await(const child *workers, size_t count);

/* Does not wait for the worker to speak. `heard` is set with CHILD_SPOKE. */
child_news child_poll(child *worker, message *heard);

void child_kill(child *worker);

#endif
