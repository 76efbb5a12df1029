#include "runtime/operation.h"

#include "runtime/buffer.h"
#include "runtime/reuse.h"
#include "runtime/stream.h"

tonn_status tonn_check_range(const tonn_access *access, uint64_t buffer_bytes, const char *caller)
{
    if (access->offset <= buffer_bytes && access->bytes <= buffer_bytes - access->offset)
        return TONN_OK;
    return TONN_FAIL(TONN_INVALID_ARGUMENT,
                     "%s: %llu bytes at offset %llu pass the end of a buffer of %llu bytes%s",
                     caller, (unsigned long long)access->bytes, (unsigned long long)access->offset,
                     (unsigned long long)buffer_bytes,
                     buffer_bytes ? "" : "; did its allocation fail?");
}

static bool is_remote(const tonn_operation *operation, const tonn_access *access)
{
    return access->buffer.id &&
           tonn_id_tag(access->buffer.id) != operation->stream->device->pool.settings.tag;
}

/* Needs no lock. */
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
    tonn_pool *pool = &operation->stream->device->pool;
    if (is_remote(operation, access))
        return TONN_OK;
    if (!access->buffer.id)
        return tonn_check_range(access, 0, operation->caller);
    access->ref = tonn_blocks_lookup(&pool->blocks, access->buffer.id);
    if (!access->ref)
        return tonn_buffer_refuse_stale(operation->stream->device->context, access->buffer,
                                        operation->caller);
    const tonn_block *block = tonn_block_at(&pool->blocks, access->ref);
    access->start = tonn_location_after(tonn_pool_location(pool, access->ref), access->offset);
    access->extent = tonn_reuse_extent(operation->stream->device, access->ref);
    tonn_status status = tonn_check_range(access, block->requested, operation->caller);
    if (status == TONN_OK &&
        !tonn_pool_prepare_use(pool, access->ref, &operation->stream->timeline))
        return TONN_FAIL_HOST_MEMORY("the record of a buffer's use");
    return status;
}

static void set_held(const tonn_operation *operation, bool held)
{
    const tonn_blocks *blocks = &operation->stream->device->pool.blocks;
    for (size_t i = 0; i < operation->access_count; i++) {
        if (is_remote(operation, &operation->accesses[i]))
            continue;
        tonn_block *block = tonn_block_at(blocks, operation->accesses[i].ref);
        block->owner =
            held ? block->owner | TONN_OWNER_HELD : block->owner & ~(uint32_t)TONN_OWNER_HELD;
    }
}

static void let_go_of_buffers(tonn_operation *operation)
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
    tonn_timeline_add_work(&stream->timeline);
    for (size_t i = 0; i < operation->access_count; i++)
        if (operation->accesses[i].buffer.id && !is_remote(operation, &operation->accesses[i]))
            tonn_pool_stamp_use(&stream->device->pool, operation->accesses[i].ref,
                                &stream->timeline);
    if (!operation->is_witness)
        tonn_reuse_note(operation);
    if (operation->reaches_peer)
        stream->peer_epoch = stream->timeline.epoch;
    (void)tonn_timeline_cap(&stream->device->driver, &stream->timeline);
    operation->is_queued = true;
}

/* A launch callback that has not returned may have queued its work all the same. */
static void note_unwound(void *argument)
{
    tonn_operation *operation = argument;
    tonn_device_lock(operation->stream->device);
    let_go_of_buffers(operation);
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
    tonn_status status = operation->queue(operation, device->driver.backend, native);
    tonn_unwind_guard_dismiss(&guard);
    tonn_device_lock(device);
    let_go_of_buffers(operation);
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
    if (!operation->queue || (status = queue_unlocked(operation)) == TONN_OK)
        note_queued(operation);
    return status;
}

tonn_status tonn_operation_run(tonn_operation *operation)
{
    TONN_SCOPED_PIN pin = {0};
    tonn_status status =
        operation->is_empty ? tonn_stream_pin(operation->stream, operation->caller, &pin) : TONN_OK;
    for (size_t i = 0; status == TONN_OK && i < operation->access_count; i++)
        status = check_device(operation, &operation->accesses[i]);
    if (status != TONN_OK)
        return status;
    tonn_device_lock(operation->stream->device);
    status = run_locked(operation);
    tonn_device_unlock(operation->stream->device);
    return status;
}

static tonn_reach reach_of(const void *operation, size_t index)
{
    const tonn_access *access = &((const tonn_operation *)operation)->accesses[index];
    tonn_touch touch = tonn_touch_of(access->offset, access->bytes, access->mode & TONN_WRITES);
    if (access->pitch > access->row_bytes) {
        touch.row_bytes = access->row_bytes;
        touch.pitch = access->pitch;
        touch.row_count = (access->bytes - access->row_bytes) / access->pitch + 1;
    }
    return (tonn_reach){access->buffer, access->mode ? touch : (tonn_touch){0}};
}

static void commit_if_queued(void *argument)
{
    const tonn_step *step = argument;
    const tonn_operation *operation = step->operation;
    if (operation->is_queued)
        tonn_checker_commit(operation->stream->device->context->checker, step);
}

tonn_status tonn_operation_issue(tonn_operation *operation,
                                 tonn_status (*run)(tonn_operation *operation))
{
    tonn_stream *stream = operation->stream;
    tonn_actor *actor = stream->actor;
    if (!actor || operation->is_empty)
        return run(operation);
    tonn_checker *checker = stream->device->context->checker;
    tonn_step step = {.actor = actor,
                      .call = operation->caller,
                      .label = operation->label,
                      .site = operation->site,
                      .reach_count = operation->access_count,
                      .reach = reach_of,
                      .operation = operation,
                      .host = operation->host,
                      .outlives_call = !operation->blocks,
                      .runs_host_code = operation->runs_host_code};
    tonn_finding finding;
    operation->is_refused = !tonn_checker_admit(checker, &step, &finding);
    TONN_UNWIND_GUARD guard = {commit_if_queued, &step};
    tonn_status status = run(operation);
    tonn_unwind_guard_dismiss(&guard);
    if (status != TONN_OK)
        return status;
    if (!operation->is_refused)
        tonn_checker_commit(checker, &step);
    return tonn_finding_report(&finding, &stream->device->context->log);
}

tonn_status tonn_operation_pin_and_issue(tonn_operation *operation,
                                         tonn_status (*run)(tonn_operation *operation))
{
    TONN_SCOPED_PIN pin = {0};
    tonn_status status = tonn_stream_pin(operation->stream, operation->caller, &pin);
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
