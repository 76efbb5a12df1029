/* Each stream has a worker thread. It runs host functions and pageable transfers, waits for other
 * streams, and submits a batch that no later call has flushed. */
#include "stream.h"

#include "common/clock.h"
#include "common/thread.h"
#include "queue.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* How long a batch stays open for more operations. It is several times a submission's cost. */
    LINGER_NS = 200 * 1000
};

/* A host function runs even after failed work. It may have to free its data, or wake a thread that
 * waits for it. */
static void run_on_host(tonn_driver_stream *stream, tonn_vk_step *step)
{
    tonn_vk_steps_await(stream, stream->submitted_value);
    step->is_open = false;
    tonn_vk_error error = tonn_vk_steps_check(stream);
    pthread_mutex_unlock(&stream->lock);
    if (step->kind == TONN_VK_FUNCTION)
        step->function(step->user_data);
    else if (!error.result)
        error = tonn_vk_staging_run(stream->device, stream->queue, &step->transfers);
    pthread_mutex_lock(&stream->lock);
    tonn_vk_steps_pass(stream, error);
}

/* Another thread may issue the step meanwhile, and so end its life. */
static void await_other_stream(tonn_driver_stream *stream, tonn_vk_step *step)
{
    tonn_vk_point after = tonn_vk_point_copy(&step->after);
    uint64_t number = step->number;
    pthread_mutex_unlock(&stream->lock);
    tonn_vk_point_await(&after, stream->queue);
    tonn_vk_point_release(&after);
    pthread_mutex_lock(&stream->lock);
    if (stream->issued_count < number)
        tonn_vk_point_release(&step->after);
}

/* While the device has two of the stream's batches to run, a third would start no sooner. */
static void linger(tonn_driver_stream *stream, const tonn_vk_step *step)
{
    int64_t deadline_ns = step->opened_ns + LINGER_NS;
    if (tonn_plugin_now_ns() < deadline_ns)
        tonn_vk_wait(&stream->has_work, &stream->lock, deadline_ns);
    else if (stream->reached_value < stream->previous_value)
        tonn_vk_steps_await(stream, stream->previous_value);
    else
        tonn_vk_steps_flush(stream);
}

static void *run_worker(void *argument)
{
    tonn_driver_stream *stream = argument;
    pthread_mutex_lock(&stream->lock);
    while (!stream->is_stopping) {
        tonn_vk_steps_advance(stream);
        tonn_vk_step *step = stream->pending;
        if (step && (step->kind == TONN_VK_FUNCTION || step->kind == TONN_VK_TRANSFERS))
            run_on_host(stream, step);
        else if (step && step->after.stream)
            await_other_stream(stream, step);
        else if (step && step->is_open)
            linger(stream, step);
        else
            tonn_vk_wait(&stream->has_work, &stream->lock, 0);
    }
    pthread_mutex_unlock(&stream->lock);
    return NULL;
}

/* Its points may outlive it, but they have all been reached, so they need no semaphore. */
static void discard(tonn_driver_stream *stream)
{
    tonn_vk_api *api = &stream->device->api;
    while (stream->spare_count)
        tonn_vk_batch_destroy(api, &stream->spares[--stream->spare_count]);
    tonn_vk_semaphore_destroy(api, stream->semaphore);
    tonn_vk_queue_leave(stream->device, stream->queue);
    tonn_vk_stream_release(stream);
}

tonn_status tonn_vk_stream_create(tonn_driver_device *device, tonn_driver_stream **out)
{
    tonn_vk_api *api = &device->api;
    tonn_driver_stream *stream = malloc(sizeof *stream);
    if (!stream)
        return tonn_vk_report(api->host, TONN_VK_NO_HOST_MEMORY);
    /* The hazards' pages stay untouched until they are needed. */
    memset(stream, 0, offsetof(tonn_driver_stream, hazards));
    stream->device = device;
    stream->queue = tonn_vk_queue_join(device);
    stream->reference_count = 1;
    pthread_mutex_init(&stream->lock, NULL);
    tonn_vk_condition_init(&stream->has_work);
    tonn_vk_condition_init(&stream->has_issued);
    tonn_vk_error error = tonn_vk_check_alive(api);
    if (!error.result)
        error = tonn_vk_semaphore_create(api, &stream->semaphore);
    tonn_status status = tonn_vk_report(api->host, error);
    if (status == TONN_OK && !tonn_plugin_thread_start(&stream->worker, run_worker, stream))
        status = api->host->fail(TONN_OUT_OF_HOST_MEMORY, "the host cannot start another thread");
    if (status == TONN_OK)
        *out = stream;
    else
        discard(stream);
    return status;
}

static tonn_vk_error finish(tonn_driver_stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    tonn_vk_point end = tonn_vk_steps_end(stream);
    pthread_mutex_unlock(&stream->lock);
    tonn_vk_error error = tonn_vk_point_sync(&end);
    tonn_vk_point_release(&end);
    return error;
}

tonn_status tonn_vk_stream_sync(tonn_driver_stream *stream)
{
    const tonn_backend_host *host = stream->device->api.host;
    return tonn_vk_report(host, finish(stream));
}

void tonn_vk_stream_destroy(tonn_driver_stream *stream)
{
    (void)finish(stream);
    pthread_mutex_lock(&stream->lock);
    stream->is_stopping = true;
    pthread_cond_signal(&stream->has_work);
    /* Another thread may still be inside a wait for the semaphore. */
    while (stream->awaiting_count)
        tonn_vk_wait(&stream->has_issued, &stream->lock, 0);
    pthread_mutex_unlock(&stream->lock);
    tonn_plugin_thread_join(stream->worker);
    discard(stream);
}

tonn_status tonn_vk_call(tonn_driver_stream *stream, tonn_host_function function, void *user_data)
{
    const tonn_vk_step model = {
        .kind = TONN_VK_FUNCTION, .function = function, .user_data = user_data};
    pthread_mutex_lock(&stream->lock);
    tonn_vk_steps_throttle(stream);
    tonn_vk_error error = tonn_vk_check_alive(&stream->device->api);
    if (!error.result && !tonn_vk_steps_add(stream, &model))
        error = TONN_VK_NO_HOST_MEMORY;
    pthread_mutex_unlock(&stream->lock);
    return tonn_vk_report(stream->device->api.host, error);
}

tonn_status tonn_vk_gate_create(tonn_driver_stream *stream, tonn_driver_gate **out)
{
    pthread_mutex_lock(&stream->lock);
    tonn_vk_step *step =
        tonn_vk_steps_add(stream, &(tonn_vk_step){.kind = TONN_VK_GATE, .is_held = true});
    pthread_mutex_unlock(&stream->lock);
    *out = (tonn_driver_gate *)step;
    return step ? TONN_OK : tonn_vk_report(stream->device->api.host, TONN_VK_NO_HOST_MEMORY);
}

void tonn_vk_gate_open(tonn_driver_gate *gate)
{
    tonn_vk_step *step = (tonn_vk_step *)gate;
    tonn_driver_stream *stream = step->stream;
    pthread_mutex_lock(&stream->lock);
    step->is_held = false;
    tonn_vk_steps_advance(stream);
    pthread_mutex_unlock(&stream->lock);
}
