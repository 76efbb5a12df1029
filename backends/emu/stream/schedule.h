/* The hostile mode `delay`. Work stays queued until the host waits for some of it. Then the streams
 * of all devices take turns, one task at a time, and stop as soon as that wait is over. So the
 * order depends on the program's calls and the seed, not on the speed of any thread. A timer steps
 * in only where the program would otherwise hang. */
#ifndef TONN_EMU_STREAM_SCHEDULE_H
#define TONN_EMU_STREAM_SCHEDULE_H

#include <pthread.h>
#include <stdatomic.h>
#include <tonnage/backend.h>

/* `lock` guards the rest, and every stream of the driver. */
typedef struct tonn_emu_schedule {
    pthread_mutex_t lock;
    pthread_cond_t clock_woken;
    pthread_t clock;
    tonn_driver_stream *newest;    /* the stream with tasks that was last given one */
    tonn_driver_stream *runner;    /* whose turn it is */
    tonn_driver_stream *favourite; /* runs `favoured_turns` more tasks in a row, if it can */
    uint64_t favoured_turns;
    uint64_t seed;
    uint64_t random;
    unsigned runner_ticks; /* left before the runner counts as blocked */
    unsigned idle_ticks;   /* since a task was queued or ended */
    bool is_clock_asleep;
    bool stopping;
} tonn_emu_schedule;

/* NULL if the host has no memory or thread for it. */
tonn_emu_schedule *tonn_emu_schedule_create(uint64_t seed);
void tonn_emu_schedule_destroy(tonn_emu_schedule *schedule);

/* Call from inside a host function that is a kernel, so that it may run longer before it counts as
 * blocked. */
void tonn_emu_schedule_note_kernel(tonn_emu_schedule *schedule);

/* The polls of one event. All zeros at first. */
typedef struct {
    const void *_Atomic thread; /* that polled last */
    _Atomic uint64_t thread_task_count;
    atomic_uint count;
} tonn_emu_polls;

/* Counts a poll that found the event pending. True when the polls show that somebody is waiting. */
bool tonn_emu_polls_add(tonn_emu_polls *polls);

/* Call these with the lock held. A worker runs its next task only once `turn.has_started` is set.
 */
void tonn_emu_schedule_note_queued(tonn_driver_stream *stream);
void tonn_emu_schedule_note_ended(tonn_driver_stream *stream);
/* Lets work run until the ticket is reached. With any ticket, it also looks for a ready task. */
void tonn_emu_schedule_demand(tonn_driver_stream *stream, uint64_t ticket);

#endif
