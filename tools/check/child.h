/* A worker process, as tonnage check sees it: it may reply, crash or hang. */
#ifndef CHECK_CHILD_H
#define CHECK_CHILD_H

#include <sys/types.h>

#include "channel.h"

enum {
    MAX_CHILDREN = 16,
    CHILD_OUTPUT_BYTES = 6000
};

typedef struct child {
    pid_t pid;   /* 0 if there is no process */
    int channel; /* these two are -1 once they have closed */
    int output_pipe;
    uint32_t timeout_s;
    uint64_t deadline_ms;
    bool is_stopping;
    char error[256];                     /* how it died or hung */
    char output[CHILD_OUTPUT_BYTES + 1]; /* the end of what it printed */
} child;

typedef enum child_state {
    CHILD_BUSY,
    CHILD_REPLIED,
    /* In the states below, the process is gone. */
    CHILD_EXITED, /* cleanly, after child_stop */
    CHILD_DIED,
    CHILD_HUNG
} child_state;

/* After this, SIGINT and SIGTERM end the workers, and the command still prints its report. */
void children_prepare(void);
bool children_are_interrupted(void);

/* Sets errno on failure. */
bool child_start(child *worker, uint32_t timeout_s);

/* Both restart the worker's timeout. If a command cannot be sent, child_poll reports that. */
void child_send(child *worker, unsigned command, const char *first, const char *second);
void child_stop(child *worker);

/* Sleeps until one of them may have changed state, for a tenth of a second at most. */
void children_wait(const child *workers, size_t count);

/* Does not block. `reply` is set with CHILD_REPLIED. */
child_state child_poll(child *worker, packet *reply);

void child_kill(child *worker);

#endif
