/* Poison on a real backend: fills new and freed buffers with NaNs, in stream order. The race
 * checker does not hear of these fills, and one that fails does not fail the call that caused it.
 */
#include "work/internal.h"

/* The emulator's patterns. Repeated, each is a quiet NaN as a half, a bfloat16, a float and a
 * double. */
static const uint16_t fresh_pattern = 0x7FFA;
static const uint16_t freed_pattern = 0x7FFD;

/* A range may start or end in the middle of the pattern. */
static tonn_status queue_pattern(const tonn_operation *operation, const tonn_backend *backend,
                                 tonn_driver_stream *stream)
{
    const tonn_access *range = operation->accesses;
    const char *pattern = operation->details;
    uint64_t head = range->offset % 2, body = (range->bytes - head) / 2 * 2;
    tonn_status status = tonn_queue_fill(backend, stream, range->start, head, pattern + 1, 1);
    if (status == TONN_OK)
        status = tonn_queue_fill(backend, stream, tonn_location_after(range->start, head), body,
                                 pattern, 2);
    if (status == TONN_OK)
        status = tonn_queue_fill(backend, stream, tonn_location_after(range->start, head + body),
                                 range->bytes - head - body, pattern, 1);
    /* A failure stamps no use, so nothing may stay queued. */
    if (status != TONN_OK)
        (void)backend->stream_sync(stream);
    return status;
}

/* For a buffer that the host or another stream may touch at once. It is filled on a stream that has
 * no other work to wait for. */
static tonn_status fill_now(const tonn_operation *operation, const tonn_backend *backend,
                            tonn_driver_stream *unused)
{
    (void)unused;
    tonn_driver_stream *stream;
    tonn_status status = backend->stream_create(operation->stream->device->driver.device, &stream);
    if (status != TONN_OK)
        return status;
    if ((status = queue_pattern(operation, backend, stream)) == TONN_OK)
        status = backend->stream_sync(stream);
    backend->stream_destroy(stream);
    return status;
}

/* Other streams, libraries, graphs and processes may go on using a buffer after its free. */
static tonn_status check_unshared(const tonn_operation *operation)
{
    const tonn_access *range = operation->accesses;
    return tonn_may_be_used_elsewhere(operation, range) ? TONN_UNSUPPORTED : TONN_OK;
}

/* False if the memory should have been filled, and was not. A shareable buffer is promised to start
 * as zeros. */
static bool poison(tonn_stream *stream, tonn_buffer buffer, uint64_t offset, tonn_poisoning why)
{
    tonn_context *context = stream->device->context;
    bool is_freed = why == TONN_POISON_FREED;
    tonn_access range = tonn_access_of(buffer, offset, 0, TONN_WRITES);
    tonn_operation operation = {.caller = "poison",
                                .what = "queue a fill",
                                .stream = stream,
                                .accesses = &range,
                                .access_count = 1,
                                .check = is_freed ? check_unshared : NULL,
                                .details = is_freed ? &freed_pattern : &fresh_pattern};
    TONN_SCOPED_PIN pin = {0};
    tonn_buffer_info info;
    if (tonn_buffer_inspect(context, buffer, operation.caller, &info) != TONN_OK ||
        info.bytes <= offset || (info.shareable && !is_freed) ||
        tonn_stream_pin_capturable(stream, operation.caller, &operation.capture, &pin) != TONN_OK)
        return true;
    /* In a graph, the fill would wipe the buffer at each launch. */
    if (operation.capture.id) {
        tonn_note_unchecked(context, TONN_UNCHECKED_CAPTURE);
        return true;
    }
    range.bytes = info.bytes - offset;
    operation.queue =
        info.kind == TONN_MEMORY_MANAGED || why == TONN_POISON_READY ? fill_now : queue_pattern;
    return tonn_operation_run(&operation) == TONN_OK || is_freed;
}

void tonn_poison(tonn_stream *stream, tonn_buffer buffer, uint64_t offset, tonn_poisoning why)
{
    const tonn_error_message earlier = tonn_error_save();
    if (!poison(stream, buffer, offset, why))
        tonn_note_unchecked(stream->device->context, TONN_UNCHECKED_POISON);
    tonn_error_restore(&earlier);
}
