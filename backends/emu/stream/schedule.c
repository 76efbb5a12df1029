#include "emu/stream/schedule.h"

#include "common/thread.h"
#include "emu/host/clock.h"
#include "emu/host/random.h"
#include "emu/stream/queue.h"

#include <stdlib.h>

/* Time is counted in ticks, not read from a clock, so a paused process does not count as idle. */
enum {
    TICK_MS = 10,
    IDLE_TICKS = 10,     /* with no activity; the host may be waiting in a way that we cannot see */
    STARVED_TICKS = 100, /* with no progress on one stream, even if others are busy */
    HOST_FUNCTION_TICKS = 5,
    KERNEL_TICKS = 100,
    LONGEST_FAVOUR_LOG2 = 7,
    WAITING_POLLS = 8
};

static _Thread_local uint64_t thread_task_count; /* that this thread has queued */

static uint64_t draw(tonn_emu_schedule *schedule, uint64_t count)
{
    return tonn_emu_random(&schedule->random) % count;
}

static bool is_any_due(const tonn_emu_schedule *schedule)
{
    for (const tonn_driver_stream *each = schedule->newest; each; each = each->turn.older)
        if (each->reached_ticket < each->turn.due_ticket)
            return true;
    return false;
}

/* Work queued during a round waits for the next, so one thread cannot starve another's stream. */
static void start_round(const tonn_emu_schedule *schedule)
{
    for (tonn_driver_stream *each = schedule->newest; each; each = each->turn.older)
        each->turn.round_ticket = each->last_ticket;
}

static bool can_start(const tonn_driver_stream *stream)
{
    const tonn_emu_task *task = stream->head;
    return !stream->turn.has_started && stream->reached_ticket < stream->turn.round_ticket &&
           (!task->is_ready || task->is_ready(task));
}

/* Seed 0 takes the stream that was given work last, which reverses the order of the calls. Other
 * seeds pick one at random and stay with it for 1 to 128 tasks, so that streams drift far apart. */
static tonn_driver_stream *choose(tonn_emu_schedule *schedule)
{
    if (schedule->favoured_turns && can_start(schedule->favourite)) {
        schedule->favoured_turns--;
        return schedule->favourite;
    }
    tonn_driver_stream *chosen = NULL;
    uint64_t count = 0;
    for (tonn_driver_stream *each = schedule->newest; each; each = each->turn.older) {
        if (!can_start(each))
            continue;
        if (schedule->seed == 0)
            return each;
        if (draw(schedule, ++count) == 0)
            chosen = each;
    }
    if (chosen) {
        schedule->favourite = chosen;
        schedule->favoured_turns = (UINT64_C(1) << draw(schedule, LONGEST_FAVOUR_LOG2 + 1)) - 1;
    }
    return chosen;
}

static void pass_turn(tonn_emu_schedule *schedule)
{
    if (schedule->runner || !is_any_due(schedule))
        return;
    tonn_driver_stream *chosen = choose(schedule);
    if (!chosen) {
        start_round(schedule);
        chosen = choose(schedule);
    }
    if (!chosen)
        return;
    schedule->runner = chosen;
    schedule->runner_ticks = HOST_FUNCTION_TICKS;
    chosen->turn.has_started = true;
    pthread_cond_signal(&chosen->has_work);
}

void tonn_emu_schedule_demand(tonn_driver_stream *stream, uint64_t ticket)
{
    if (ticket > stream->turn.due_ticket) {
        if (!is_any_due(stream->schedule))
            start_round(stream->schedule);
        stream->turn.due_ticket = ticket;
    }
    pass_turn(stream->schedule);
}

static void unlist(tonn_driver_stream *stream)
{
    tonn_emu_turn *turn = &stream->turn;
    *(turn->newer ? &turn->newer->turn.older : &stream->schedule->newest) = turn->older;
    if (turn->older)
        turn->older->turn.newer = turn->newer;
}

void tonn_emu_schedule_note_queued(tonn_driver_stream *stream)
{
    tonn_emu_schedule *schedule = stream->schedule;
    if (stream->head != stream->tail)
        unlist(stream);
    stream->turn.newer = NULL;
    stream->turn.older = schedule->newest;
    if (schedule->newest)
        schedule->newest->turn.newer = stream;
    schedule->newest = stream;
    thread_task_count++;
    schedule->idle_ticks = 0;
    if (schedule->is_clock_asleep)
        pthread_cond_signal(&schedule->clock_woken);
    pass_turn(schedule);
}

void tonn_emu_schedule_note_ended(tonn_driver_stream *stream)
{
    tonn_emu_schedule *schedule = stream->schedule;
    stream->turn.has_started = false;
    stream->turn.starved_ticks = 0;
    schedule->idle_ticks = 0;
    if (!stream->head)
        unlist(stream);
    if (!stream->head && schedule->favourite == stream)
        schedule->favoured_turns = 0;
    if (schedule->runner == stream)
        schedule->runner = NULL;
    pass_turn(schedule);
}

void tonn_emu_schedule_note_kernel(tonn_emu_schedule *schedule)
{
    pthread_mutex_lock(&schedule->lock);
    if (schedule->runner && pthread_equal(schedule->runner->worker, pthread_self()))
        schedule->runner_ticks = KERNEL_TICKS;
    pthread_mutex_unlock(&schedule->lock);
}

/* The pool polls once in a while, between one piece of work and the next. A thread that is waiting
 * polls repeatedly and queues nothing in between. */
bool tonn_emu_polls_add(tonn_emu_polls *polls)
{
    bool is_same_thread = atomic_exchange(&polls->thread, &thread_task_count) == &thread_task_count;
    bool has_queued =
        atomic_exchange(&polls->thread_task_count, thread_task_count) != thread_task_count;
    if (is_same_thread && has_queued)
        polls->count = 0;
    return ++polls->count == WAITING_POLLS;
}

static void tick(tonn_emu_schedule *schedule)
{
    /* A task that runs this long may be waiting for another stream, so let the others run too. */
    if (schedule->runner && schedule->runner->head->may_stall && --schedule->runner_ticks == 0)
        schedule->runner = NULL;
    bool is_idle = !schedule->runner && ++schedule->idle_ticks >= IDLE_TICKS;
    if (is_idle)
        start_round(schedule);
    for (tonn_driver_stream *each = schedule->newest; each; each = each->turn.older)
        if (++each->turn.starved_ticks >= STARVED_TICKS || is_idle)
            each->turn.due_ticket = each->last_ticket;
    pass_turn(schedule);
}

static void *run_timer(void *argument)
{
    tonn_emu_schedule *schedule = argument;
    pthread_mutex_lock(&schedule->lock);
    while (!schedule->stopping) {
        schedule->is_clock_asleep = !schedule->newest;
        if (schedule->is_clock_asleep)
            pthread_cond_wait(&schedule->clock_woken, &schedule->lock);
        else if (!tonn_emu_wait_until(&schedule->clock_woken, &schedule->lock,
                                      tonn_plugin_now_ns() + TICK_MS * TONN_EMU_MS_NS))
            tick(schedule);
    }
    pthread_mutex_unlock(&schedule->lock);
    return NULL;
}

tonn_emu_schedule *tonn_emu_schedule_create(uint64_t seed)
{
    tonn_emu_schedule *schedule = malloc(sizeof *schedule);
    if (!schedule)
        return NULL;
    *schedule =
        (tonn_emu_schedule){.lock = PTHREAD_MUTEX_INITIALIZER, .seed = seed, .random = seed};
    if (tonn_emu_condition_init(&schedule->clock_woken)) {
        if (tonn_plugin_thread_start(&schedule->clock, run_timer, schedule))
            return schedule;
        pthread_cond_destroy(&schedule->clock_woken);
    }
    free(schedule);
    return NULL;
}

void tonn_emu_schedule_destroy(tonn_emu_schedule *schedule)
{
    if (!schedule)
        return;
    pthread_mutex_lock(&schedule->lock);
    schedule->stopping = true;
    pthread_cond_signal(&schedule->clock_woken);
    pthread_mutex_unlock(&schedule->lock);
    tonn_plugin_thread_join(schedule->clock);
    pthread_cond_destroy(&schedule->clock_woken);
    pthread_mutex_destroy(&schedule->lock);
    free(schedule);
}
