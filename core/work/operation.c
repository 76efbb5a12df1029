/* Checking a piece of work, queueing it, and stamping the blocks that it uses. */
#include "work/internal.h"

tonn_status tonn_check_range(const tonn_access *access, uint64_t buffer_bytes, const char *caller)
{
    if (access->offset <= buffer_bytes && access->bytes <= buffer_bytes - access->offset)
        return TONN_OK;
    return TONN_FAIL(TONN_INVALID_ARGUMENT,
                     "%s: %llu bytes at offset %llu pass the end of a buffer of %llu bytes%s",
                     caller, (unsigned long long)access->bytes, (unsigned long long)access->offset,
                     (unsigned long long)buffer_bytes,
                     buffer_bytes        ? ""
                     : access->buffer.id ? "; resize it first"
                                         : "; did its allocation fail?");
}

static bool is_remote(const tonn_operation *operation, const tonn_access *access)
{
    const tonn_device *device = operation->stream->device;
    return access->buffer.id && tonn_buffer_device(device->context, access->buffer) != device;
}

/* Refuses a buffer of another device, unless the operation reaches peers. Hold no lock. */
static tonn_status check_device(const tonn_operation *operation, const tonn_access *access)
{
    const tonn_device *device = operation->stream->device;
    if (operation->reaches_peer || !is_remote(operation, access))
        return TONN_OK;
    tonn_buffer_info info;
    tonn_status status =
        tonn_buffer_inspect(device->context, access->buffer, operation->caller, &info);
    if (status != TONN_OK)
        return status;
    return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: the buffer is on %s but the stream is on %s",
                     operation->caller, info.device->name, device->name);
}

static tonn_status resolve(const tonn_operation *operation, tonn_access *access)
{
    tonn_context *context = operation->stream->device->context;
    if (is_remote(operation, access))
        return TONN_OK;
    if (!access->buffer.id)
        return tonn_check_range(access, 0, operation->caller);
    access->pool = tonn_buffer_pool(context, access->buffer);
    if (!(access->ref = tonn_pool_lookup(access->pool, access->buffer.id)))
        return tonn_refuse_stale_buffer(context, access->buffer, operation->caller);
    const tonn_block_info block = tonn_pool_describe(access->pool, access->ref);
    tonn_status status = tonn_check_range(access, block.bytes, operation->caller);
    if (status != TONN_OK ||
        (status = tonn_check_mode(access, block.is_read_only, operation->caller)) != TONN_OK ||
        (status = tonn_pool_check_awake(access->pool, operation->caller)) != TONN_OK)
        return status;
    access->start = tonn_location_after(block.start, access->offset);
    access->extent = tonn_extent_of(&block);
    if (!tonn_pool_prepare_use(access->pool, access->ref, &operation->stream->timeline))
        return TONN_FAIL_HOST_MEMORY("the record of a buffer's use");
    return TONN_OK;
}

/* It reads only the handle: a nested operation may be resolving the rest, under another lock. */
static bool is_local(const tonn_operation *operation, const tonn_access *access)
{
    return access->buffer.id && !is_remote(operation, access);
}

static void set_held(const tonn_operation *operation, bool held)
{
    for (size_t i = 0; i < operation->access_count; i++)
        if (is_local(operation, &operation->accesses[i]))
            tonn_pool_set_held(operation->accesses[i].pool, operation->accesses[i].ref, held);
}

static tonn_observed_work as_observed(const tonn_operation *operation)
{
    return (tonn_observed_work){.call = operation->caller,
                                .label = operation->label,
                                .site = operation->site,
                                .accesses = operation->accesses,
                                .access_count = operation->access_count,
                                .host = operation->host,
                                .outlives_call = !operation->blocks,
                                .is_captured = operation->capture.id != 0,
                                .runs_host_code = operation->runs_host_code};
}

static void release_buffers(tonn_operation *operation)
{
    tonn_device *device = operation->stream->device;
    set_held(operation, false);
    for (tonn_operation **link = &device->operations; *link;) {
        if (*link == operation) {
            *link = operation->next;
        } else {
            set_held(*link, true); /* it may share a buffer with this one */
            link = &(*link)->next;
        }
    }
    tonn_signal_raise(&device->driver.changed);
}

static void note_queued(tonn_operation *operation)
{
    tonn_stream *stream = operation->stream;
    operation->is_queued = true;
    /* Captured work runs only when its graph is launched, and the graph keeps its blocks. */
    if (operation->capture.id)
        return;
    tonn_timeline_add_work(&stream->timeline);
    for (size_t i = 0; i < operation->access_count; i++)
        if (is_local(operation, &operation->accesses[i]))
            tonn_pool_stamp_use(operation->accesses[i].pool, operation->accesses[i].ref,
                                &stream->timeline);
    if (stream->device->is_observed && !operation->is_proxy_use) {
        const tonn_observed_work work = as_observed(operation);
        tonn_on_driver_work(&stream->observed, &work);
    }
    if (operation->reaches_peer)
        stream->peer_epoch = stream->timeline.epoch;
    (void)tonn_timeline_fence_call(&stream->device->driver, &stream->timeline);
}

/* A launch callback that throws may have queued its work all the same. */
static void note_unwound(void *argument)
{
    tonn_operation *operation = argument;
    tonn_device_lock(operation->stream->device);
    release_buffers(operation);
    note_queued(operation);
    tonn_device_unlock(operation->stream->device);
}

/* The driver may block, so the lock is released; the buffers are held so that none is freed. */
static tonn_status queue_unlocked(tonn_operation *operation)
{
    tonn_device *device = operation->stream->device;
    tonn_driver_stream *native = operation->stream->timeline.stream;
    operation->next = device->operations;
    device->operations = operation;
    set_held(operation, true);
    tonn_device_unlock(device);
    TONN_UNWIND_GUARD guard = {note_unwound, operation};
    const tonn_backend *backend = device->driver.backend;
    tonn_status status = device->guards ? tonn_guard_queue(operation, backend, native)
                                        : operation->queue(operation, backend, native);
    tonn_unwind_guard_dismiss(&guard);
    tonn_device_lock(device);
    release_buffers(operation);
    return tonn_device_explain(device, status, operation->what);
}

static tonn_status run_locked(tonn_operation *operation)
{
    tonn_stream *stream = operation->stream;
    tonn_status status = TONN_OK;
    for (size_t i = 0; status == TONN_OK && i < operation->access_count; i++)
        status = resolve(operation, &operation->accesses[i]);
    if (status != TONN_OK || operation->is_empty)
        return status;
    if (operation->check)
        status = tonn_device_explain(stream->device, operation->check(operation), operation->what);
    if (status != TONN_OK || operation->is_refused)
        return status;
    for (size_t i = 0; operation->capture.id && i < operation->access_count; i++) {
        const tonn_access *access = &operation->accesses[i];
        if (access->buffer.id && !tonn_capture_use(&operation->capture, access->pool, access->ref))
            return TONN_FAIL_HOST_MEMORY("the record of a buffer's use");
    }
    if (!operation->queue || (status = queue_unlocked(operation)) == TONN_OK)
        note_queued(operation);
    return status;
}

tonn_status tonn_operation_run(tonn_operation *operation)
{
    tonn_status status = TONN_OK;
    for (size_t i = 0; status == TONN_OK && i < operation->access_count; i++)
        status = check_device(operation, &operation->accesses[i]);
    if (status != TONN_OK)
        return status;
    tonn_device_lock(operation->stream->device);
    status = run_locked(operation);
    tonn_device_unlock(operation->stream->device);
    return status;
}

typedef struct issue {
    const tonn_operation *operation;
    tonn_observed_work work;
} issue;

/* A launch callback may have queued work before it threw. */
static void report_if_queued(void *argument)
{
    const issue *self = argument;
    if (self->operation->is_queued)
        tonn_on_work_queued(self->operation->stream->device->context, &self->work);
}

tonn_status tonn_operation_issue(tonn_operation *operation,
                                 tonn_status (*run)(tonn_operation *operation))
{
    if (operation->is_empty)
        return run(operation);
    tonn_stream *stream = operation->stream;
    issue self = {operation, as_observed(operation)};
    tonn_finding finding;
    operation->is_refused = !tonn_on_work(&stream->observed, &self.work, &finding);
    TONN_UNWIND_GUARD guard = {report_if_queued, &self};
    tonn_status status = run(operation);
    tonn_unwind_guard_dismiss(&guard);
    if (status != TONN_OK)
        return status;
    if (operation->is_refused)
        return tonn_report_finding(stream->device->context, &finding);
    tonn_on_work_queued(stream->device->context, &self.work);
    return TONN_OK;
}

tonn_status tonn_operation_pin_and_issue(tonn_operation *operation,
                                         tonn_status (*run)(tonn_operation *operation))
{
    TONN_SCOPED_PIN pin = {0};
    tonn_status status =
        tonn_stream_pin_capturable(operation->stream, operation->caller, &operation->capture, &pin);
    /* The record of a host function lasts for one run, and a graph may be launched many times. */
    if (status == TONN_OK && operation->capture.id && operation->runs_host_code)
        return tonn_loan_refuse_capture(operation->caller);
    return status == TONN_OK ? tonn_operation_issue(operation, run) : status;
}

tonn_status tonn_buffer_use(tonn_stream *stream, tonn_buffer buffer)
{
    tonn_operation operation = {.caller = __func__,
                                .site = TONN_SITE,
                                .stream = stream,
                                .accesses = &(tonn_access){.buffer = buffer},
                                .access_count = 1,
                                .is_empty = !buffer.id};
    return tonn_operation_pin_and_issue(&operation, tonn_operation_run);
}
