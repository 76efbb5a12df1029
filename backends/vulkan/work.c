#include "work.h"

#include "common/unwind.h"
#include "memory.h"
#include "util/numbers.h"

#include <stdlib.h>

enum {
    ROWS_IN_COMMAND = 64,
    ROWS_IN_OPERATION = 16, /* that take about as much of a command buffer as one operation */
    LAUNCH_BYTES = 4 << 20  /* a shader's time is unknown, so a batch takes only a few dozen */
};

tonn_status tonn_vk_operation_begin(tonn_driver_stream *stream, tonn_vk_recorder *out)
{
    tonn_vk_api *api = &stream->device->api;
    pthread_mutex_lock(&stream->lock);
    tonn_vk_steps_throttle(stream);
    tonn_vk_error error = tonn_vk_steps_open_batch(stream);
    *out = (tonn_vk_recorder){.api = api, .hazards = &stream->hazards};
    if (error.result) {
        pthread_mutex_unlock(&stream->lock);
        return tonn_vk_report(api->host, error);
    }
    out->commands = stream->newest->batch.commands;
    return TONN_OK;
}

void tonn_vk_operation_end(tonn_driver_stream *stream, uint64_t operation_count,
                           uint64_t work_bytes)
{
    tonn_vk_steps_count(stream, operation_count, work_bytes);
    pthread_mutex_unlock(&stream->lock);
}

static bool append(tonn_vk_transfers *transfers, tonn_vk_transfer transfer)
{
    tonn_vk_transfer *items =
        tonn_array_grow(transfers->items, transfers->count, &transfers->capacity, sizeof *items);
    if (!items)
        return false;
    items[transfers->count++] = transfer;
    transfers->items = items;
    return true;
}

/* Transfers in one direction join a step until the worker starts on it, and share submissions. */
static bool add_transfer(tonn_driver_stream *stream, tonn_vk_transfer transfer, bool is_to_host)
{
    tonn_vk_step *step = stream->newest;
    if (step && step->is_open && step->kind == TONN_VK_TRANSFERS &&
        step->transfers.is_to_host == is_to_host)
        return append(&step->transfers, transfer);
    tonn_vk_step model = {
        .kind = TONN_VK_TRANSFERS, .is_open = true, .transfers.is_to_host = is_to_host};
    if (append(&model.transfers, transfer) && tonn_vk_steps_add(stream, &model))
        return true;
    free(model.transfers.items);
    return false;
}

static tonn_status queue_pageable(tonn_driver_stream *stream, tonn_vk_transfer transfer,
                                  bool is_to_host)
{
    pthread_mutex_lock(&stream->lock);
    tonn_vk_steps_throttle(stream);
    tonn_vk_error error = tonn_vk_steps_check(stream);
    if (!error.result && !add_transfer(stream, transfer, is_to_host))
        error = TONN_VK_NO_HOST_MEMORY;
    if (!error.result)
        tonn_vk_steps_count(stream, 1, 0);
    pthread_mutex_unlock(&stream->lock);
    return tonn_vk_report(stream->device->api.host, error);
}

tonn_status tonn_vk_copy(tonn_driver_stream *stream, const tonn_driver_location *dst,
                         const tonn_driver_location *src, uint64_t bytes)
{
    if (!dst->handle)
        return queue_pageable(stream,
                              (tonn_vk_transfer){tonn_vk_range_at(src, bytes), dst->address}, true);
    if (!src->handle)
        return queue_pageable(
            stream, (tonn_vk_transfer){tonn_vk_range_at(dst, bytes), src->address}, false);
    tonn_vk_recorder recorder;
    tonn_status status = tonn_vk_operation_begin(stream, &recorder);
    if (status != TONN_OK)
        return status;
    tonn_vk_record_copy(&recorder, tonn_vk_range_at(dst, bytes), tonn_vk_range_at(src, bytes));
    tonn_vk_operation_end(stream, 1, bytes);
    return TONN_OK;
}

tonn_status tonn_vk_copy_rows(tonn_driver_stream *stream, const tonn_driver_location *dst,
                              const tonn_driver_location *src, uint64_t row_bytes,
                              uint64_t row_count)
{
    if (!dst->handle || !src->handle)
        return TONN_UNSUPPORTED;
    const tonn_vk_range to = tonn_vk_range_at(dst, (row_count - 1) * dst->pitch + row_bytes);
    const tonn_vk_range from = tonn_vk_range_at(src, (row_count - 1) * src->pitch + row_bytes);
    tonn_vk_recorder recorder;
    tonn_status status = tonn_vk_operation_begin(stream, &recorder);
    if (status != TONN_OK)
        return status;
    tonn_vk_record_access(&recorder, &to, &from);
    for (uint64_t row = 0; row < row_count;) {
        VkBufferCopy rows[ROWS_IN_COMMAND];
        uint32_t count = 0;
        for (; count < ROWS_IN_COMMAND && row < row_count; row++)
            rows[count++] = (VkBufferCopy){from.start + row * src->pitch,
                                           to.start + row * dst->pitch, row_bytes};
        recorder.api->vkCmdCopyBuffer(recorder.commands, from.buffer, to.buffer, count, rows);
    }
    tonn_vk_operation_end(stream, 1 + row_count / ROWS_IN_OPERATION, row_count * row_bytes);
    return TONN_OK;
}

static tonn_vk_range range_of(const tonn_view *view)
{
    return (tonn_vk_range){view->memory, view->offset, view->offset + view->bytes};
}

/* A launch's uses may overlap each other, so all are tested before any is added. */
static void record_uses(const tonn_vk_recorder *recorder, const tonn_driver_launch *launch)
{
    const tonn_view *views = launch->launch->views;
    size_t count = launch->launch->view_count;
    bool needs_barrier = !tonn_vk_hazards_have_room(recorder->hazards, count);
    for (size_t i = 0; !needs_barrier && i < count; i++) {
        const tonn_vk_range range = range_of(&views[i]);
        needs_barrier =
            views[i].bytes &&
            tonn_vk_hazards_conflict(recorder->hazards, &range, launch->accesses[i] & TONN_WRITES);
    }
    if (needs_barrier)
        tonn_vk_record_barrier(recorder);
    for (size_t i = 0; i < count; i++) {
        const tonn_vk_range range = range_of(&views[i]);
        if (views[i].bytes)
            tonn_vk_hazards_add(recorder->hazards, &range, launch->accesses[i] & TONN_WRITES);
    }
}

typedef struct {
    tonn_vk_step *step;
    tonn_vk_recorder recorder;
    bool is_tracked; /* its uses are among the hazards */
} held_batch;

static void end_launch(const held_batch *held)
{
    tonn_driver_stream *stream = held->step->stream;
    pthread_mutex_lock(&stream->lock);
    if (!held->is_tracked && held->step->is_open)
        tonn_vk_record_barrier(&held->recorder);
    held->step->is_held = false;
    if (!held->step->is_open)
        tonn_vk_steps_advance(stream);
    pthread_mutex_unlock(&stream->lock);
}

/* The callback runs without the stream's lock, which brief calls need. Meanwhile, other threads'
 * operations go to a later batch. */
tonn_status tonn_vk_stream_launch(tonn_driver_stream *stream, const tonn_driver_launch *launch)
{
    tonn_vk_recorder recorder;
    tonn_status status = tonn_vk_operation_begin(stream, &recorder);
    if (status != TONN_OK)
        return status;
    /* Work that declares no uses, or too many to track, gets a barrier on either side. */
    size_t use_count = launch->launch->view_count;
    bool is_tracked = use_count && use_count <= TONN_VK_MOST_RANGES;
    if (is_tracked)
        record_uses(&recorder, launch);
    else
        tonn_vk_record_barrier(&recorder);
    TONN_PLUGIN_CLEANUP(end_launch)
    const held_batch held = {stream->newest, recorder, is_tracked};
    held.step->is_held = true;
    tonn_vk_operation_end(stream, 1, LAUNCH_BYTES);
    launch->launch->native_stream = recorder.commands;
    launch->run(launch->user_data);
    return TONN_OK;
}
