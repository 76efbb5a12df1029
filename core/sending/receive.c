/* tonn_buffer_receive. */
#include "sending/internal.h"
#include "trim/trim.h"

#define CALLER "tonn_buffer_receive"
#define WHAT "receive a buffer"

/* It reads no byte past the message, and waits for no more of one that is already wrong. */
static tonn_status read_message(tonn_os_socket socket, uint64_t timeout_ms, tonn_message *message,
                                tonn_os_delivery *delivery)
{
    uint64_t deadline_us = tonn_os_deadline_us(timeout_ms);
    tonn_status status;
    do
        status = tonn_os_socket_receive(socket, message, sizeof *message, deadline_us, delivery);
    while (status == TONN_OK && socket.is_stream && delivery->length < sizeof *message &&
           tonn_message_may_start(message, delivery->length));
    if (status == TONN_TIMEOUT && delivery->length)
        return TONN_DRIVER_FAIL(status,
                                "only %zu of the message's %zu bytes had come at the timeout",
                                delivery->length, sizeof *message);
    /* A message that ends early is refused as truncated. */
    return status == TONN_CLOSED && (delivery->length || delivery->descriptor_count) ? TONN_OK
                                                                                     : status;
}

static tonn_status import_next(tonn_device *device, int socket, uint64_t timeout_ms,
                               tonn_sent_memory *memory, tonn_import **out)
{
    const tonn_message_end receiver = tonn_message_end_of(device);
    tonn_os_socket checked;
    tonn_message message = {0};
    tonn_os_delivery delivery = {0};
    tonn_status status = tonn_os_socket_of(socket, &checked);
    if (status == TONN_OK)
        status = read_message(checked, timeout_ms, &message, &delivery);
    if (status == TONN_OK)
        status = tonn_message_read(&message, &delivery, &receiver, memory);
    const char *what = status == TONN_OK ? WHAT " from the message's descriptor" : WHAT;
    if (status == TONN_OK)
        status = tonn_import_create(device->pool, memory, delivery.descriptor, out);
    if (delivery.descriptor_count)
        tonn_os_descriptor_close(delivery.descriptor);
    return tonn_device_explain(device, status, what);
}

/* Needs the lock, and may release it. */
static tonn_status count_in_shared_budget(tonn_device *device, tonn_import *import, uint64_t bytes)
{
    const tonn_pool_request request = {.bytes = bytes, .is_supply = true};
    tonn_error_message earlier = tonn_error_save();
    tonn_trim_request trim_request = {0};
    tonn_status status;
    do
        status = tonn_import_claim(device->pool, import);
    while (tonn_should_retry(device->pool, &request, &trim_request, status));
    /* What took the room may be another receiver's claim for the same memory. */
    if (status == TONN_OVER_BUDGET && tonn_import_join(device->pool, import))
        status = TONN_OK;
    if (status == TONN_OK)
        tonn_error_restore(&earlier);
    else
        tonn_error_set("%s; the message is used up, so the buffer must be sent again",
                       tonn_error_save().text);
    return status;
}

tonn_status tonn_buffer_receive(tonn_stream *stream, int socket, uint64_t timeout_ms,
                                tonn_buffer *out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    out->id = 0;
    tonn_status status = tonn_stream_lock(stream, CALLER);
    if (status != TONN_OK)
        return status;
    /* The buffer belongs to no stream, so this one may be destroyed during the wait. */
    tonn_device *device = stream->device;
    tonn_device_unlock(device);
    if (!tonn_device_can(device, TONN_CAN_SEND))
        return TONN_FAIL(TONN_UNSUPPORTED, "cannot " WHAT ": %s cannot import memory",
                         device->name);
    tonn_sent_memory memory;
    tonn_import *import;
    if ((status = import_next(device, socket, timeout_ms, &memory, &import)) != TONN_OK)
        return status;
    tonn_ref ref;
    tonn_device_lock(device);
    if (device->limits.quota)
        status = count_in_shared_budget(device, import, memory.mapped_bytes);
    if (status == TONN_OK && (status = tonn_import_issue(device->pool, import, &ref)) == TONN_OK) {
        out->id = tonn_pool_id_of(device->pool, ref);
        tonn_on_receive(device->pool, ref, TONN_SITE);
    } else {
        tonn_import_destroy(device->pool, import);
    }
    tonn_device_unlock(device);
    return status;
}
