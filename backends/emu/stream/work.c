#include "emu/stream/work.h"

#include "emu/device/faults.h"
#include "emu/device/owners.h"
#include "emu/device/peers.h"
#include "emu/host/backing.h"
#include "emu/hostile/guard.h"
#include "emu/hostile/host_writes.h"
#include "emu/hostile/poison.h"
#include "emu/stream/schedule.h"
#include "emu/stream/stream.h"

#include <string.h>

enum {
    LONGEST_PATTERN_BYTES = 16,
    LARGE_MOVE_BYTES = 2 << 20
};

typedef struct {
    tonn_emu_task task;
    tonn_driver *driver;
    char *dst;
    const void *src;
    size_t bytes;
    bool is_write;
    bool is_corrupted;
} move_task;

typedef struct {
    tonn_emu_task task;
    tonn_driver *driver;
    char *dst;
    size_t bytes;
    size_t pattern_bytes;
    char pattern[LONGEST_PATTERN_BYTES];
} fill_task;

typedef struct {
    tonn_emu_task task;
    tonn_emu_watch *watch;
    tonn_host_function function;
    void *user_data;
} call_task;

typedef struct {
    tonn_emu_task task;
    tonn_driver *driver;
    char *start;
    uint64_t bytes;
    bool is_live;
    bool fills;
} mark_task;

/* Whether all that this thread's call has written is known. */
static _Thread_local bool are_writes_known;

static void run_move(tonn_emu_task *task)
{
    const move_task *move = (const move_task *)task;
    const tonn_view sides[] = {{.pointer = move->dst, .bytes = move->bytes},
                               {.pointer = (void *)move->src, .bytes = move->bytes}};
    tonn_emu_claim claim;
    tonn_emu_guard_enter(move->driver->guard, sides, 2, &claim);
    tonn_emu_watch *watch = move->driver->watch;
    tonn_emu_watch_enter(watch);
    tonn_emu_watch_compare(watch, move->src, move->bytes);
    /* The core writes to blocks of its own, which it does not mark as buffers. */
    if (move->is_write && move->driver->poison)
        tonn_emu_allow(&move->driver->sanitizer, move->dst, move->bytes);
    if (move->bytes >= LARGE_MOVE_BYTES && tonn_emu_owners_find(move->driver, move->dst).device)
        tonn_emu_move_in(move->dst, move->src, move->bytes);
    else
        memmove(move->dst, move->src, move->bytes);
    if (move->is_corrupted)
        move->dst[move->bytes / 2] ^= 1;
    tonn_emu_watch_record(watch, move->dst, move->bytes);
    tonn_emu_watch_leave(watch);
    tonn_emu_guard_leave(move->driver->guard, &claim);
}

static void run_fill(tonn_emu_task *task)
{
    const fill_task *fill = (const fill_task *)task;
    const tonn_view range = {.pointer = fill->dst, .bytes = fill->bytes};
    tonn_emu_claim claim;
    tonn_emu_guard_enter(fill->driver->guard, &range, 1, &claim);
    tonn_emu_watch_enter(fill->driver->watch);
    /* A replay zeroes whole arenas as it resumes them, and they may be larger than the host. */
    if (fill->pattern_bytes == 1 && !fill->pattern[0])
        tonn_emu_zero(fill->dst, fill->bytes);
    else
        tonn_emu_repeat(fill->dst, fill->pattern, fill->pattern_bytes, fill->bytes);
    tonn_emu_watch_record(fill->driver->watch, fill->dst, fill->bytes);
    tonn_emu_watch_leave(fill->driver->watch);
    tonn_emu_guard_leave(fill->driver->guard, &claim);
}

static void run_call(tonn_emu_task *task)
{
    const call_task *call = (const call_task *)task;
    tonn_emu_watch_enter(call->watch);
    are_writes_known = false;
    call->function(call->user_data);
    if (!are_writes_known)
        tonn_emu_watch_forget_all(call->watch);
    tonn_emu_watch_leave(call->watch);
}

static tonn_status queue_operation(tonn_driver_stream *stream, const void *task, size_t task_bytes)
{
    tonn_driver_device *device = tonn_emu_stream_device(stream);
    tonn_status status = tonn_emu_check_alive(device);
    if (status != TONN_OK)
        return status;
    tonn_emu_stream_throttle(stream);
    status = tonn_emu_stream_submit_copy(stream, task, task_bytes);
    if (status == TONN_OK)
        tonn_emu_count_operation(device);
    return status;
}

static tonn_status queue_move(tonn_driver_stream *stream, move_task move)
{
    move.task.run = run_move;
    move.driver = tonn_emu_stream_device(stream)->driver;
    return queue_operation(stream, &move, sizeof move);
}

tonn_status tonn_emu_write(tonn_driver_stream *stream, const tonn_driver_location *dst,
                           const tonn_driver_location *src, uint64_t bytes)
{
    return queue_move(
        stream,
        (move_task){.dst = dst->address, .src = src->address, .bytes = bytes, .is_write = true});
}

tonn_status tonn_emu_read(tonn_driver_stream *stream, const tonn_driver_location *dst,
                          const tonn_driver_location *src, uint64_t bytes)
{
    return queue_move(stream,
                      (move_task){.dst = dst->address, .src = src->address, .bytes = bytes});
}

tonn_status tonn_emu_copy(tonn_driver_stream *stream, const tonn_driver_location *dst,
                          const tonn_driver_location *src, uint64_t bytes)
{
    move_task move = {.dst = dst->address, .src = src->address, .bytes = bytes};
    tonn_status status = tonn_emu_check_access(tonn_emu_stream_device(stream), dst->handle,
                                               src->handle, &move.is_corrupted);
    return status == TONN_OK ? queue_move(stream, move) : status;
}

tonn_status tonn_emu_fill(tonn_driver_stream *stream, const tonn_driver_location *dst,
                          const void *pattern, size_t pattern_bytes, uint64_t bytes)
{
    fill_task fill = {.task.run = run_fill,
                      .driver = tonn_emu_stream_device(stream)->driver,
                      .dst = dst->address,
                      .bytes = bytes,
                      .pattern_bytes = pattern_bytes};
    memcpy(fill.pattern, pattern, pattern_bytes);
    return queue_operation(stream, &fill, sizeof fill);
}

tonn_status tonn_emu_call(tonn_driver_stream *stream, tonn_host_function function, void *user_data)
{
    call_task call = {{.run = run_call, .may_stall = true},
                      tonn_emu_stream_device(stream)->driver->watch,
                      function,
                      user_data};
    return queue_operation(stream, &call, sizeof call);
}

bool tonn_emu_kernel_run(tonn_driver_device *device, tonn_host_function kernel, void *user_data,
                         const tonn_view *views, size_t view_count, tonn_driver_overrun *out)
{
    const tonn_driver *driver = device->driver;
    if (driver->schedule)
        tonn_emu_schedule_note_kernel(driver->schedule);
    if (!driver->guard) {
        kernel(user_data);
        return true;
    }
    for (size_t i = 0; i < view_count; i++)
        tonn_emu_watch_compare(driver->watch, views[i].pointer, views[i].bytes);
    bool is_intact = tonn_emu_guard_run(driver->guard, kernel, user_data, views, view_count, out);
    if (!are_writes_known)
        tonn_emu_watch_forget_all(driver->watch);
    are_writes_known = true;
    for (size_t i = 0; i < view_count; i++)
        tonn_emu_watch_record(driver->watch, views[i].pointer, views[i].bytes);
    return is_intact;
}

void tonn_emu_note_contained_kernel(void)
{
    are_writes_known = true;
}

static void run_mark(tonn_emu_task *task)
{
    const mark_task *mark = (const mark_task *)task;
    tonn_emu_poison_mark(mark->driver, mark->start, mark->bytes, mark->is_live, mark->fills);
}

tonn_status tonn_emu_memory_mark(tonn_driver_stream *stream, const tonn_driver_location *location,
                                 uint64_t bytes, bool is_live)
{
    tonn_driver *driver = tonn_emu_stream_device(stream)->driver;
    char *start = location->address;
    tonn_emu_owned_range held = tonn_emu_owners_find(driver, location->handle);
    if (!held.device)
        return TONN_OK;
    if (!is_live)
        tonn_emu_watch_note_freed(driver->watch, start, bytes);
    /* The host may touch managed memory at once, so this cannot wait for the stream. */
    if (held.is_managed) {
        if (is_live)
            tonn_emu_owners_set_shared(driver, start, bytes);
        if (is_live && driver->poison)
            tonn_emu_poison_allow_buffer(driver, start, bytes);
        return TONN_OK;
    }
    if (!driver->poison)
        return TONN_OK;
    /* A mark must not throttle its caller, so the fill is skipped if the queue is very long. */
    bool fills = !tonn_emu_stream_is_backlogged(stream);
    if (!fills && !(is_live && driver->sanitizer.poison))
        return TONN_OK;
    const mark_task mark = {{.run = run_mark}, driver, start, bytes, is_live, fills};
    return tonn_emu_stream_submit_copy(stream, &mark, sizeof mark);
}
