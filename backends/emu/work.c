/* The work that a stream can be given: transfers, fills and host functions. */
#include "work.h"

#include "peers.h"
#include "stream.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_PATTERN_BYTES = 16,
    /* A multiple of every pattern's size, and small enough to be read from the cache. */
    FILL_STRIDE_BYTES = 16 << 10
};

typedef struct {
    tonn_emu_task task;
    void *dst;
    const void *src;
    size_t bytes;
} move_task;

typedef struct {
    tonn_emu_task task;
    char *dst;
    size_t bytes;
    size_t pattern_bytes;
    char pattern[LONGEST_PATTERN_BYTES];
} fill_task;

typedef struct {
    tonn_emu_task task;
    tonn_host_function function;
    void *user_data;
} call_task;

static void run_move(tonn_emu_task *task)
{
    const move_task *move = (const move_task *)task;
    memmove(move->dst, move->src, move->bytes);
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static void run_fill(tonn_emu_task *task)
{
    const fill_task *fill = (const fill_task *)task;
    memcpy(fill->dst, fill->pattern, fill->pattern_bytes);
    for (size_t done = fill->pattern_bytes; done < fill->bytes;) {
        size_t step = smaller(smaller(done, FILL_STRIDE_BYTES), fill->bytes - done);
        memcpy(fill->dst + done, fill->dst, step);
        done += step;
    }
}

static void run_call(tonn_emu_task *task)
{
    const call_task *call = (const call_task *)task;
    call->function(call->user_data);
}

static tonn_status queue_copy_of(tonn_driver_stream *stream, const void *task, size_t task_bytes)
{
    tonn_emu_stream_throttle(stream);
    tonn_emu_task *copy = malloc(task_bytes);
    if (!copy)
        return tonn_emu_stream_no_memory(stream, "more queued work");
    memcpy(copy, task, task_bytes);
    tonn_status status = tonn_emu_stream_submit(stream, copy, NULL);
    if (status != TONN_OK)
        free(copy);
    return status;
}

static tonn_status queue_move(tonn_driver_stream *stream, void *dst, const void *src, size_t bytes)
{
    move_task move = {{.run = run_move}, dst, src, bytes};
    return queue_copy_of(stream, &move, sizeof move);
}

tonn_status tonn_emu_write(tonn_driver_stream *stream, void *memory, uint64_t offset,
                           const void *src, uint64_t bytes)
{
    return queue_move(stream, (char *)memory + offset, src, bytes);
}

tonn_status tonn_emu_read(tonn_driver_stream *stream, void *dst, void *memory, uint64_t offset,
                          uint64_t bytes)
{
    return queue_move(stream, dst, (char *)memory + offset, bytes);
}

tonn_status tonn_emu_copy(tonn_driver_stream *stream, void *dst, uint64_t dst_offset, void *src,
                          uint64_t src_offset, uint64_t bytes)
{
    tonn_status status = tonn_emu_check_reach(tonn_emu_stream_device(stream), dst, src);
    if (status != TONN_OK)
        return status;
    return queue_move(stream, (char *)dst + dst_offset, (char *)src + src_offset, bytes);
}

tonn_status tonn_emu_fill(tonn_driver_stream *stream, void *memory, uint64_t offset,
                          const void *pattern, size_t pattern_bytes, uint64_t bytes)
{
    fill_task fill = {{.run = run_fill}, (char *)memory + offset, bytes, pattern_bytes, {0}};
    memcpy(fill.pattern, pattern, pattern_bytes);
    return queue_copy_of(stream, &fill, sizeof fill);
}

tonn_status tonn_emu_call(tonn_driver_stream *stream, tonn_host_function function, void *user_data)
{
    call_task call = {{.run = run_call, .may_stall = true}, function, user_data};
    return queue_copy_of(stream, &call, sizeof call);
}
