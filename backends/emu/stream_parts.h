/* The inside of a stream, for stream.c and the schedule. */
#ifndef TONN_EMU_STREAM_PARTS_H
#define TONN_EMU_STREAM_PARTS_H

#include "stream.h"

#include <pthread.h>
#include <stdatomic.h>

/* What the schedule knows of a stream. */
typedef struct {
    tonn_driver_stream *newer; /* neighbours among the streams that have tasks */
    tonn_driver_stream *older;
    uint64_t due_ticket;   /* work goes on, in any stream, until this one is reached */
    uint64_t round_ticket; /* the last that may run in this round */
    unsigned still_ticks;  /* since a task last ended, or the first was queued */
    bool has_started;      /* the task at the head */
} tonn_emu_seat;

/* `lock` guards the rest; the two tickets change under it, but may be read without. No other lock
 * is taken while it is held. A task stays at `head` while it runs. */
struct tonn_driver_stream {
    const tonn_backend_host *host;
    tonn_driver_device *device;
    struct tonn_emu_schedule *schedule; /* NULL unless work is delayed */
    atomic_size_t references;
    pthread_mutex_t *lock; /* the schedule's, or else the next */
    pthread_mutex_t own_lock;
    pthread_cond_t has_work;
    pthread_cond_t progressed;
    tonn_emu_task *head;
    tonn_emu_task *tail;
    _Atomic uint64_t last_ticket;
    _Atomic uint64_t reached_ticket;
    uint64_t wanted_ticket;  /* the first that a thread sleeps for; UINT64_MAX if none does */
    uint64_t stalled_ticket; /* the task that last outlasted a throttled caller's patience */
    pthread_t worker;
    bool has_worker;
    bool stopping;
    tonn_emu_seat seat;
};

#endif
