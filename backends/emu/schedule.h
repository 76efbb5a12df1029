/* The hostile mode `delay`. Work stays queued until the host needs some of it; then the streams of
 * all devices take turns, a task at a time, and stop as soon as the host has what it needs. So the
 * order depends on the program's calls and the seed, and not on the speed of any thread. A clock
 * steps in only where the program would otherwise hang. */
#ifndef TONN_EMU_SCHEDULE_H
#define TONN_EMU_SCHEDULE_H

#include <pthread.h>
#include <stdatomic.h>
#include <tonnage/backend.h>

/* `lock` guards the rest, and every stream of the driver. */
typedef struct tonn_emu_schedule {
    pthread_mutex_t lock;
    pthread_cond_t clock_woken;
    pthread_t clock;
    tonn_driver_stream *newest;    /* of the streams that have tasks, the one last given one */
    tonn_driver_stream *runner;    /* whose turn it is */
    tonn_driver_stream *favourite; /* keeps the turn for `favoured_turns` more, if it can use it */
    uint64_t favoured_turns;
    uint64_t seed;
    uint64_t draw_count;
    unsigned runner_ticks; /* left before the runner counts as blocked */
    unsigned quiet_ticks;  /* since a task was queued or ended */
    bool is_clock_asleep;
    bool stopping;
} tonn_emu_schedule;

/* NULL if the host has no memory or thread for it. */
tonn_emu_schedule *tonn_emu_schedule_create(uint64_t seed);
void tonn_emu_schedule_destroy(tonn_emu_schedule *schedule);

/* From inside a host function: it is a kernel, so a long run is no sign that it is blocked. */
void tonn_emu_schedule_note_kernel(tonn_emu_schedule *schedule);

/* The polls of one event. All zeros at first. */
typedef struct {
    const void *_Atomic thread; /* that made the last */
    _Atomic uint64_t thread_task_count;
    atomic_uint count;
} tonn_emu_polls;

/* Counts a poll that found the event pending. True when the polls show that somebody is waiting. */
bool tonn_emu_polls_add(tonn_emu_polls *polls);

/* These need the lock. A worker runs its first task only once the seat's `has_started` is set. */
void tonn_emu_schedule_note_queued(tonn_driver_stream *stream);
void tonn_emu_schedule_note_ended(tonn_driver_stream *stream);
/* Lets work run until the ticket is reached. Any call looks again for a task that is ready. */
void tonn_emu_schedule_demand(tonn_driver_stream *stream, uint64_t ticket);

#endif
