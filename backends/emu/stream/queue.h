/* A stream's state, which stream.c and the schedule share. */
#ifndef TONN_EMU_STREAM_QUEUE_H
#define TONN_EMU_STREAM_QUEUE_H

#include <pthread.h>
#include <stdatomic.h>
#include <tonnage/backend.h>

/* The first member of a struct from malloc. The stream frees it once it has run. */
typedef struct tonn_emu_task tonn_emu_task;
struct tonn_emu_task {
    tonn_emu_task *next;
    void (*run)(tonn_emu_task *task);
    /* Whether `run` would return without waiting. NULL if that is unknown, or always so. */
    bool (*is_ready)(const tonn_emu_task *task);
    bool may_stall; /* it may wait for the thread that queued it */
};

/* A stream's place in the schedule. */
typedef struct {
    tonn_driver_stream *newer; /* neighbours among the streams that have tasks */
    tonn_driver_stream *older;
    uint64_t due_ticket;    /* all streams may run until this ticket is reached */
    uint64_t round_ticket;  /* the last that may run in this round */
    unsigned starved_ticks; /* since a task last ended, or the first was queued */
    bool has_started;       /* whether the task at the head has started */
} tonn_emu_turn;

/* `lock` guards the rest; the two tickets change under it, but may be read without. No other lock
 * is taken while it is held. A task stays at `head` while it runs. */
struct tonn_driver_stream {
    const tonn_backend_host *host;
    tonn_driver_device *device;
    struct tonn_emu_schedule *schedule; /* NULL unless work is delayed */
    atomic_size_t references;
    pthread_mutex_t *lock; /* the schedule's lock, or else own_lock */
    pthread_mutex_t own_lock;
    pthread_cond_t has_work;
    pthread_cond_t progressed;
    tonn_emu_task *head;
    tonn_emu_task *tail;
    _Atomic uint64_t last_ticket;
    _Atomic uint64_t reached_ticket;
    uint64_t wanted_ticket;  /* the first that a thread sleeps for; UINT64_MAX if none does */
    uint64_t stalled_ticket; /* the latest task that a throttled caller gave up waiting for */
    pthread_t worker;
    bool has_worker;
    bool stopping;
    tonn_emu_turn turn;
};

#endif
