#include "steps.h"

#include "common/clock.h"
#include "queue.h"
#include "util/numbers.h"

#include <stdlib.h>

enum {
    MOST_STEP_OPERATIONS = 4096,
    /* A driver resets the device if one submission runs for seconds. */
    MOST_STEP_BYTES = 256 << 20,
    STEP_WEIGHT = 64, /* a step may hold a command pool */
    LONG_BACKLOG = 1 << 15,
    NAP_NS = 1000 * 1000,
    STALLED_NAPS = 50,
    STALLED_DEVICE_NAPS = 10 * 1000
};

static void recycle(tonn_driver_stream *stream, tonn_vk_batch *batch)
{
    if (batch->pool && stream->spare_count < TONN_VK_SPARE_BATCHES)
        stream->spares[stream->spare_count++] = *batch;
    else
        tonn_vk_batch_destroy(&stream->device->api, batch);
}

static bool has_run(const tonn_driver_stream *stream, uint64_t number, uint64_t value)
{
    return number <= stream->issued_count &&
           tonn_min(value, stream->submitted_value) <= stream->reached_value;
}

static void retire(tonn_driver_stream *stream)
{
    for (tonn_vk_step *step; (step = stream->oldest); free(step)) {
        if (!has_run(stream, step->number, step->kind == TONN_VK_SUBMIT ? step->number : 0))
            return;
        stream->oldest = step->next;
        stream->newest = step->next ? stream->newest : NULL;
        stream->retired_count++;
        stream->backlog -= STEP_WEIGHT + step->operation_count;
        recycle(stream, &step->batch);
        tonn_vk_timestamp_release(step->timestamp);
        free(step->transfers.items);
    }
}

static tonn_vk_error look_for_progress(tonn_driver_stream *stream)
{
    tonn_vk_api *api = &stream->device->api;
    tonn_vk_error error = TONN_VK_OK;
    uint64_t value = 0;
    if (stream->reached_value < stream->submitted_value)
        error =
            TONN_VK_CALL(api, vkGetSemaphoreCounterValue, api->device, stream->semaphore, &value);
    if (!error.result)
        stream->reached_value = tonn_max(stream->reached_value, value);
    retire(stream);
    return error;
}

void tonn_vk_steps_await(tonn_driver_stream *stream, uint64_t value)
{
    if (stream->reached_value < value) {
        stream->awaiting_count++;
        pthread_mutex_unlock(&stream->lock);
        (void)tonn_vk_semaphore_await(&stream->device->api, stream->semaphore, value);
        pthread_mutex_lock(&stream->lock);
        stream->reached_value = tonn_max(stream->reached_value, value);
        if (!--stream->awaiting_count && stream->is_stopping)
            pthread_cond_broadcast(&stream->has_issued);
    }
    retire(stream);
}

tonn_vk_error tonn_vk_steps_check(const tonn_driver_stream *stream)
{
    tonn_vk_error error = tonn_vk_check_alive(&stream->device->api);
    return error.result ? error : stream->failure;
}

void tonn_vk_steps_pass(tonn_driver_stream *stream, tonn_vk_error error)
{
    tonn_vk_step *step = stream->pending;
    if (error.result && !stream->failure.result) {
        stream->failure = error;
        stream->failed_number = step->number;
    }
    stream->pending = step->next;
    stream->issued_count = step->number;
    pthread_cond_broadcast(&stream->has_issued);
}

static tonn_vk_error submit(tonn_driver_stream *stream, tonn_vk_step *step)
{
    tonn_vk_api *api = &stream->device->api;
    tonn_vk_point_release(&step->after);
    tonn_vk_error error = tonn_vk_steps_check(stream);
    if (!error.result && step->batch.pool)
        error = tonn_vk_batch_end(api, &step->batch);
    if (!error.result)
        error = tonn_vk_queue_submit(api, stream->queue, step->batch.commands, stream->semaphore,
                                     step->number);
    if (!error.result) {
        stream->previous_value = stream->submitted_value;
        stream->submitted_value = step->number;
    }
    return error;
}

/* In one queue, a batch's first barrier is all the wait that it needs. */
static bool is_ready(const tonn_driver_stream *stream, const tonn_vk_step *step)
{
    const tonn_driver_stream *other = step->after.stream;
    return (step->kind == TONN_VK_SUBMIT || step->kind == TONN_VK_GATE) && !step->is_open &&
           !step->is_held &&
           (!other || (other->queue == stream->queue && other->issued_count >= step->after.number));
}

void tonn_vk_steps_advance(tonn_driver_stream *stream)
{
    tonn_vk_step *step;
    while ((step = stream->pending) && is_ready(stream, step))
        tonn_vk_steps_pass(stream, step->kind == TONN_VK_GATE ? TONN_VK_OK : submit(stream, step));
    if (step)
        pthread_cond_signal(&stream->has_work);
}

void tonn_vk_steps_flush(tonn_driver_stream *stream)
{
    if (stream->newest)
        stream->newest->is_open = false;
    tonn_vk_steps_advance(stream);
}

tonn_vk_step *tonn_vk_steps_add(tonn_driver_stream *stream, const tonn_vk_step *model)
{
    tonn_vk_step *step = malloc(sizeof *step);
    if (!step)
        return NULL;
    (void)look_for_progress(stream);
    tonn_vk_steps_flush(stream);
    *step = *model;
    step->stream = stream;
    step->number = ++stream->added_count;
    step->opened_ns = tonn_plugin_now_ns();
    if (step->kind == TONN_VK_SUBMIT)
        stream->added_value = step->number;
    *(stream->newest ? &stream->newest->next : &stream->oldest) = step;
    stream->newest = step;
    stream->pending = stream->pending ? stream->pending : step;
    stream->backlog += STEP_WEIGHT;
    pthread_cond_signal(&stream->has_work);
    return step;
}

static tonn_vk_error begin_batch(tonn_driver_stream *stream, tonn_vk_batch *out)
{
    tonn_vk_error error = TONN_VK_OK;
    if (stream->spare_count)
        *out = stream->spares[--stream->spare_count];
    else
        error = tonn_vk_batch_create(stream->device, out);
    if (!error.result && (error = tonn_vk_batch_begin(&stream->device->api, out)).result)
        tonn_vk_batch_destroy(&stream->device->api, out);
    return error;
}

tonn_vk_error tonn_vk_steps_open_batch(tonn_driver_stream *stream)
{
    tonn_vk_step *step = stream->newest;
    bool can_join = step && step->is_open && !step->is_held && step->kind == TONN_VK_SUBMIT;
    tonn_vk_error error = tonn_vk_steps_check(stream);
    if (error.result || (can_join && step->batch.pool))
        return error;
    tonn_vk_batch batch = {0};
    if ((error = begin_batch(stream, &batch)).result)
        return error;
    if (!can_join && !(step = tonn_vk_steps_add(
                           stream, &(tonn_vk_step){.kind = TONN_VK_SUBMIT, .is_open = true}))) {
        tonn_vk_batch_destroy(&stream->device->api, &batch);
        return TONN_VK_NO_HOST_MEMORY;
    }
    step->batch = batch;
    tonn_vk_hazards_clear(&stream->hazards);
    return TONN_VK_OK;
}

void tonn_vk_steps_count(tonn_driver_stream *stream, uint64_t operation_count, uint64_t work_bytes)
{
    tonn_vk_step *step = stream->newest;
    stream->backlog += operation_count;
    step->operation_count += operation_count;
    step->work_bytes += work_bytes;
    if (step->operation_count >= MOST_STEP_OPERATIONS || step->work_bytes >= MOST_STEP_BYTES)
        tonn_vk_steps_flush(stream);
}

/* Work that the device has is only slow, unless the application has blocked the queue itself. */
static int64_t patience_ns(const tonn_driver_stream *stream)
{
    const tonn_vk_step *step = stream->oldest;
    if (tonn_vk_check_alive(&stream->device->api).result)
        return 0;
    bool is_on_device = step->number <= stream->issued_count || step->kind == TONN_VK_TRANSFERS;
    return (int64_t)NAP_NS * (is_on_device ? STALLED_DEVICE_NAPS : STALLED_NAPS);
}

/* If the oldest step stalls, the caller may be the one who has to unblock it. So callers are not
 * throttled again until that step has run. */
void tonn_vk_steps_throttle(tonn_driver_stream *stream)
{
    uint64_t watched_number = 0;
    int64_t since_ns = 0;
    while (stream->backlog >= LONG_BACKLOG && stream->stalled_number != stream->retired_count + 1) {
        int64_t now_ns = tonn_plugin_now_ns();
        if (watched_number != stream->retired_count + 1) {
            watched_number = stream->retired_count + 1;
            since_ns = now_ns;
        } else if (now_ns - since_ns < patience_ns(stream)) {
            tonn_vk_wait(&stream->has_issued, &stream->lock, now_ns + NAP_NS);
        } else {
            stream->stalled_number = watched_number;
        }
        (void)look_for_progress(stream);
    }
}

tonn_vk_point tonn_vk_steps_end(tonn_driver_stream *stream)
{
    tonn_vk_steps_flush(stream);
    return tonn_vk_point_copy(&(tonn_vk_point){stream, stream->added_count, stream->added_value});
}

tonn_vk_point tonn_vk_point_copy(const tonn_vk_point *point)
{
    point->stream->reference_count++;
    return *point;
}

void tonn_vk_point_release(tonn_vk_point *point)
{
    if (point->stream)
        tonn_vk_stream_release(point->stream);
    point->stream = NULL;
}

static tonn_vk_error failure_before(const tonn_vk_point *point)
{
    const tonn_driver_stream *stream = point->stream;
    tonn_vk_error error = tonn_vk_check_alive(&stream->device->api);
    return error.result || stream->failed_number > point->number ? error : stream->failure;
}

tonn_vk_error tonn_vk_point_query(const tonn_vk_point *point, bool *is_done)
{
    tonn_driver_stream *stream = point->stream;
    tonn_vk_error error = TONN_VK_OK;
    pthread_mutex_lock(&stream->lock);
    if (!has_run(stream, point->number, point->value))
        error = look_for_progress(stream);
    *is_done = has_run(stream, point->number, point->value);
    if (*is_done)
        error = failure_before(point);
    pthread_mutex_unlock(&stream->lock);
    return error;
}

static tonn_vk_error await_point(const tonn_vk_point *point, bool until_it_has_run)
{
    tonn_driver_stream *stream = point->stream;
    pthread_mutex_lock(&stream->lock);
    while (stream->issued_count < point->number)
        tonn_vk_wait(&stream->has_issued, &stream->lock, 0);
    if (until_it_has_run)
        tonn_vk_steps_await(stream, tonn_min(point->value, stream->submitted_value));
    tonn_vk_error error = failure_before(point);
    pthread_mutex_unlock(&stream->lock);
    return error;
}

tonn_vk_error tonn_vk_point_sync(const tonn_vk_point *point)
{
    return await_point(point, true);
}

void tonn_vk_point_await(const tonn_vk_point *point, const tonn_vk_queue *queue)
{
    (void)await_point(point, point->stream->queue != queue);
}

void tonn_vk_stream_release(tonn_driver_stream *stream)
{
    if (--stream->reference_count)
        return;
    pthread_cond_destroy(&stream->has_issued);
    pthread_cond_destroy(&stream->has_work);
    pthread_mutex_destroy(&stream->lock);
    free(stream);
}
