/* Queues of steps, which the machine's worker threads run. Nothing runs inside the call that queues
 * it, and a stuck queue blocks only the queues that wait for it. */
#ifndef MACHINE_QUEUE_H
#define MACHINE_QUEUE_H

#include "standins/machine/contexts.h"

/* A point in a queue. */
typedef struct mark {
    unsigned reference_count;
    bool done;
    bool holds_event_lock; /* until it is done */
    double time_ms;
} mark;

typedef enum step_kind {
    STEP_MARK,
    STEP_WAIT,
    STEP_COPY,
    STEP_KERNEL,
    STEP_LAUNCH, /* of a module's function */
    STEP_FILL,
    STEP_FAULT,
    STEP_HOST_FUNCTION, /* does not run once the context has failed */
    STEP_CALLBACK,      /* runs even then, and is given the error */
    STEP_INTERNAL       /* runs under the lock */
} step_kind;

typedef struct step {
    step_kind kind;
    context *context; /* that runs it; NULL for the machine's own */
    mark *mark;
    void *dst;
    const void *src;
    size_t bytes;
    uint32_t pattern;
    bool dst_is_pageable;
    bool src_is_pageable;
    bool needs_access; /* it was queued to go over a link */
    void *staging;     /* freed with the step */
    void (*function)(void *);
    void (*callback)(void *, int);
    void *argument;
    struct launch *launch;
    struct step *next;
} step;

typedef struct queue {
    context *context;
    bool blocking; /* ordered with the legacy stream */
    bool running;
    bool closed; /* it is freed once empty */
    step *first;
    step *last;
    struct queue *next_busy;
} queue;

queue *queue_new(context *c, bool blocking);
void queue_close(queue *q);
/* Copies the step. */
void queue_push(queue *q, const step *s);
/* The caller gets a reference. */
mark *queue_mark(queue *q);
void queue_wait(queue *q, mark *m);
/* The first of the queues that hold steps. */
queue *queue_busy(void);

void mark_await(mark *m);
/* NULL is fine. */
void mark_release(mark *m);

/* These wait for what is queued now; with NULL, for everything. */
void queue_drain(const context *c);
void queue_drain_device(int device);

/* Runs `function` as a host function, on a thread that all contexts share. */
void queue_background_call(void (*function)(void *), void *argument);
void queue_reset(void);

#endif
