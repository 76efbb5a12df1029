/* tonn_buffer_send. */
#include "sending/internal.h"

#define CALLER "tonn_buffer_send"
#define WHAT "send a buffer"

static tonn_status check_buffer(tonn_stream *stream, tonn_buffer buffer)
{
    tonn_device *device = stream->device;
    if (!buffer.id)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, CALLER
                         ": the zero buffer has no memory to send; did its allocation fail?");
    tonn_buffer_info info;
    tonn_status status = tonn_buffer_inspect(device->context, buffer, CALLER, &info);
    if (status != TONN_OK)
        return status;
    if (info.device != device)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         CALLER ": the buffer is on %s but the stream is on %s", info.device->name,
                         device->name);
    if (!tonn_device_can(device, TONN_CAN_SEND))
        return TONN_FAIL(TONN_UNSUPPORTED, "cannot " WHAT ": %s cannot export its memory",
                         device->name);
    if (!info.shareable)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         CALLER ": the buffer is not shareable; allocate it with "
                                "tonn_alloc_options.shareable");
    return TONN_OK;
}

/* The application may rely on this wait as on a sync, so the race checker hears of it. */
static tonn_status await_work(tonn_stream *stream, tonn_pool *pool, tonn_buffer buffer,
                              tonn_site site)
{
    tonn_device *device = stream->device;
    tonn_status status = tonn_stream_sync_at(stream, CALLER, site);
    if (status != TONN_OK)
        return status;
    tonn_clock mark = tonn_observed_buffer_mark(device->context, buffer);
    tonn_device_lock(device);
    status = tonn_pool_await_uses(pool, tonn_id_ref(buffer.id));
    tonn_device_unlock(device);
    status = status == TONN_OK ? tonn_on_sync(device->context, &mark, CALLER, site, status)
                               : tonn_device_explain(device, status, WHAT);
    free(mark.entries);
    return status;
}

static tonn_status export_and_write(const tonn_device *device, uint64_t page,
                                    const tonn_sent_memory *memory, tonn_os_socket socket)
{
    int descriptor;
    tonn_status status = device->driver.backend->pages_export(device->driver.device, page,
                                                              memory->is_read_only, &descriptor);
    if (status != TONN_OK)
        return status;
    const tonn_message_end sender = tonn_message_end_of(device);
    const tonn_message message = tonn_message_of(&sender.device, memory);
    status = tonn_os_socket_send(socket, &message, sizeof message, descriptor);
    tonn_os_descriptor_close(descriptor);
    return status;
}

/* The block counts as sent before the message goes, so that its receiver finds it in the ledger. */
static tonn_status deliver(tonn_pool *pool, tonn_ref ref, tonn_os_socket socket, uint32_t flags)
{
    tonn_device *device = tonn_pool_device(pool);
    tonn_sent_memory memory;
    uint64_t page;
    tonn_device_lock(device);
    tonn_status status = tonn_pool_begin_send(pool, ref, &memory, &page);
    tonn_device_unlock(device);
    if (status != TONN_OK)
        return status;
    memory.is_read_only |= (flags & TONN_SEND_READ_ONLY) != 0;
    if ((status = export_and_write(device, page, &memory, socket)) != TONN_OK) {
        tonn_device_lock(device);
        tonn_pool_cancel_send(pool, ref);
        tonn_device_unlock(device);
    }
    return status;
}

static void end_export(void *export)
{
    tonn_share_end_export(export);
}

tonn_status tonn_buffer_send(tonn_stream *stream, tonn_buffer buffer, int socket, uint32_t flags)
{
    if (!stream)
        return TONN_FAIL_NULL("stream");
    if (flags & ~(uint32_t)TONN_SEND_READ_ONLY)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         CALLER ": the flags are %#x, but it takes only TONN_SEND_READ_ONLY",
                         flags);
    tonn_device *device = stream->device;
    tonn_os_socket checked;
    tonn_export export;
    tonn_status status = check_buffer(stream, buffer);
    if (status == TONN_OK)
        status = tonn_device_explain(device, tonn_os_socket_of(socket, &checked), WHAT);
    /* The export keeps other threads from pausing the block, or returning it to its pool. */
    if (status == TONN_OK)
        status = tonn_export_buffer(stream, buffer, false, CALLER, &export);
    if (status != TONN_OK)
        return status;
    TONN_UNWIND_GUARD guard = {end_export, &export};
    tonn_pool *pool = tonn_buffer_pool(device->context, buffer);
    if ((status = await_work(stream, pool, buffer, TONN_SITE)) != TONN_OK)
        return status;
    return tonn_device_explain(device, deliver(pool, tonn_id_ref(buffer.id), checked, flags), WHAT);
}
