#include "emu/stream/stream.h"

#include "common/thread.h"
#include "common/unwind.h"
#include "emu/device/faults.h"
#include "emu/device/state.h"
#include "emu/host/clock.h"
#include "emu/host/fail.h"
#include "emu/stream/schedule.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONG_QUEUE_TASKS = 4096,
    /* A throttled caller sleeps until the queue is this short, to avoid a wake-up for each task. */
    SHORT_QUEUE_TASKS = LONG_QUEUE_TASKS / 2,
    BACKLOGGED_QUEUE_TASKS = 2 * LONG_QUEUE_TASKS,
    TIMEOUT_MS = 50
};

tonn_status tonn_emu_stream_no_memory(const tonn_driver_stream *stream, const char *what)
{
    (void)tonn_emu_no_host_memory(stream->host, what);
    return TONN_OUT_OF_HOST_MEMORY;
}

tonn_status tonn_emu_stream_create(tonn_driver_device *device, tonn_driver_stream **out)
{
    tonn_status status = tonn_emu_check_alive(device);
    if (status != TONN_OK)
        return status;
    tonn_emu_schedule *schedule = device->driver->schedule;
    tonn_driver_stream *stream = malloc(sizeof *stream);
    if (!stream)
        return tonn_emu_no_host_memory(device->host, "a stream");
    *stream = (tonn_driver_stream){.host = device->host,
                                   .device = device,
                                   .schedule = schedule,
                                   .references = 1,
                                   .lock = schedule ? &schedule->lock : &stream->own_lock,
                                   .own_lock = PTHREAD_MUTEX_INITIALIZER,
                                   .has_work = PTHREAD_COND_INITIALIZER,
                                   .wanted_ticket = UINT64_MAX};
    if (!tonn_emu_condition_init(&stream->progressed)) {
        free(stream);
        return tonn_emu_no_host_memory(device->host, "a stream");
    }
    *out = stream;
    return TONN_OK;
}

tonn_driver_device *tonn_emu_stream_device(const tonn_driver_stream *stream)
{
    return stream->device;
}

void tonn_emu_stream_retain(tonn_driver_stream *stream)
{
    atomic_fetch_add(&stream->references, 1);
}

void tonn_emu_stream_release(tonn_driver_stream *stream)
{
    if (atomic_fetch_sub(&stream->references, 1) > 1)
        return;
    pthread_cond_destroy(&stream->progressed);
    pthread_cond_destroy(&stream->has_work);
    pthread_mutex_destroy(&stream->own_lock);
    free(stream);
}

void tonn_emu_stream_destroy(tonn_driver_stream *stream)
{
    pthread_mutex_lock(stream->lock);
    bool has_worker = stream->has_worker;
    stream->stopping = true;
    pthread_cond_signal(&stream->has_work);
    pthread_mutex_unlock(stream->lock);
    if (has_worker)
        tonn_plugin_thread_join(stream->worker);
    tonn_emu_stream_release(stream);
}

void *tonn_emu_stream_native(tonn_driver_stream *stream)
{
    return stream;
}

tonn_status tonn_emu_stream_borrow(tonn_driver_device *device, void *native_stream, uint32_t flags,
                                   tonn_driver_stream **out)
{
    (void)flags;
    tonn_driver_stream *stream = native_stream;
    if (!stream || stream->device != device)
        return device->host->fail(TONN_INVALID_ARGUMENT,
                                  "it is not the native handle of a stream of this device");
    tonn_emu_stream_retain(stream);
    *out = stream;
    return TONN_OK;
}

/* On hardware, using a stream after its owner has destroyed it may pass, or crash. */
static tonn_status refuse_destroyed(const tonn_driver_stream *stream)
{
    stream->host->fail(TONN_STALE_HANDLE, "its lender has destroyed it");
    return TONN_STALE_HANDLE;
}

tonn_status tonn_emu_stream_check(tonn_driver_stream *stream, uint64_t *capture_id)
{
    *capture_id = 0;
    pthread_mutex_lock(stream->lock);
    bool is_destroyed = stream->stopping;
    pthread_mutex_unlock(stream->lock);
    return is_destroyed ? refuse_destroyed(stream) : TONN_OK;
}

static void retire_head(tonn_driver_stream *stream)
{
    tonn_emu_task *task = stream->head;
    stream->head = task->next;
    free(task);
    if (++stream->reached_ticket >= stream->wanted_ticket) {
        stream->wanted_ticket = UINT64_MAX;
        pthread_cond_broadcast(&stream->progressed);
    }
    if (stream->schedule)
        tonn_emu_schedule_note_ended(stream);
}

static void *work(void *argument)
{
    tonn_driver_stream *stream = argument;
    pthread_mutex_lock(stream->lock);
    while (stream->head || !stream->stopping) {
        tonn_emu_task *task = stream->head;
        if (!task || (stream->schedule && !stream->turn.has_started)) {
            pthread_cond_wait(&stream->has_work, stream->lock);
            continue;
        }
        pthread_mutex_unlock(stream->lock);
        task->run(task);
        pthread_mutex_lock(stream->lock);
        retire_head(stream);
    }
    pthread_mutex_unlock(stream->lock);
    return NULL;
}

tonn_status tonn_emu_stream_submit(tonn_driver_stream *stream, tonn_emu_task *task,
                                   uint64_t *ticket)
{
    pthread_mutex_lock(stream->lock);
    if (stream->stopping) {
        pthread_mutex_unlock(stream->lock);
        return refuse_destroyed(stream);
    }
    if (!stream->has_worker)
        stream->has_worker = tonn_plugin_thread_start(&stream->worker, work, stream);
    if (!stream->has_worker) {
        pthread_mutex_unlock(stream->lock);
        return tonn_emu_stream_no_memory(stream, "a stream's thread, or allows no more threads");
    }
    task->next = NULL;
    if (stream->head) {
        stream->tail->next = task;
    } else {
        stream->head = task;
        if (!stream->schedule)
            pthread_cond_signal(&stream->has_work);
    }
    stream->tail = task;
    uint64_t given = ++stream->last_ticket;
    if (stream->schedule)
        tonn_emu_schedule_note_queued(stream);
    pthread_mutex_unlock(stream->lock);
    if (ticket)
        *ticket = given;
    return TONN_OK;
}

tonn_status tonn_emu_stream_submit_copy(tonn_driver_stream *stream, const void *task,
                                        size_t task_bytes)
{
    tonn_emu_task *copy = malloc(task_bytes);
    if (!copy)
        return tonn_emu_stream_no_memory(stream, "more queued work");
    memcpy(copy, task, task_bytes);
    tonn_status status = tonn_emu_stream_submit(stream, copy, NULL);
    if (status != TONN_OK)
        free(copy);
    return status;
}

bool tonn_emu_stream_is_backlogged(tonn_driver_stream *stream)
{
    return stream->last_ticket >= stream->reached_ticket + BACKLOGGED_QUEUE_TASKS;
}

uint64_t tonn_emu_stream_last_ticket(tonn_driver_stream *stream)
{
    return stream->last_ticket;
}

bool tonn_emu_stream_reached(tonn_driver_stream *stream, uint64_t ticket)
{
    return stream->reached_ticket >= ticket;
}

static void want(tonn_driver_stream *stream, uint64_t ticket)
{
    if (ticket < stream->wanted_ticket)
        stream->wanted_ticket = ticket;
    if (stream->schedule)
        tonn_emu_schedule_demand(stream, ticket);
}

void tonn_emu_stream_hurry(tonn_driver_stream *stream, uint64_t ticket)
{
    if (!stream->schedule)
        return;
    pthread_mutex_lock(stream->lock);
    tonn_emu_schedule_demand(stream, ticket);
    pthread_mutex_unlock(stream->lock);
}

void tonn_emu_stream_await(tonn_driver_stream *stream, uint64_t ticket)
{
    if (tonn_emu_stream_reached(stream, ticket))
        return;
    int cancel_state = tonn_plugin_disable_cancel();
    pthread_mutex_lock(stream->lock);
    while (!tonn_emu_stream_reached(stream, ticket)) {
        want(stream, ticket);
        pthread_cond_wait(&stream->progressed, stream->lock);
    }
    pthread_mutex_unlock(stream->lock);
    tonn_plugin_restore_cancel(cancel_state);
}

/* Work that a lost device had accepted still runs, so the caller may free its memory after this. */
tonn_status tonn_emu_stream_sync(tonn_driver_stream *stream)
{
    tonn_emu_stream_await(stream, stream->last_ticket);
    return tonn_emu_check_alive(stream->device);
}

/* A stalled task may be waiting for the caller, so the caller is not throttled until that task
 * ends. A transfer never counts as stalled, however slow it is. */
void tonn_emu_stream_throttle(tonn_driver_stream *stream)
{
    uint64_t last_ticket = stream->last_ticket;
    if (last_ticket < stream->reached_ticket + LONG_QUEUE_TASKS)
        return;
    uint64_t goal = last_ticket - SHORT_QUEUE_TASKS;
    int cancel_state = tonn_plugin_disable_cancel();
    pthread_mutex_lock(stream->lock);
    while (!tonn_emu_stream_reached(stream, goal)) {
        uint64_t running = stream->reached_ticket + 1;
        if (running == stream->stalled_ticket)
            break;
        want(stream, goal);
        int64_t deadline_ns = tonn_plugin_now_ns() + TIMEOUT_MS * TONN_EMU_MS_NS;
        if (!tonn_emu_wait_until(&stream->progressed, stream->lock, deadline_ns) &&
            !tonn_emu_stream_reached(stream, running) && stream->head->may_stall)
            stream->stalled_ticket = running;
    }
    pthread_mutex_unlock(stream->lock);
    tonn_plugin_restore_cancel(cancel_state);
}
