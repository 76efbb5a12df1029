/* Runs part of a case in a forked child. */
#ifndef APP_CHILD_H
#define APP_CHILD_H

typedef struct child_report {
    int exit_status;    /* -1 if a signal ended it; 1 if a check failed */
    int signal;         /* SIGALRM if it hung */
    const char *output; /* both streams */
} child_report;

/* The child runs no exit handler unless `body` has it do so. */
child_report run_child(void (*body)(void *), void *argument);

#endif
