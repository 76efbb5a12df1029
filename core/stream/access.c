/* What a call does before it uses a stream: it locks the device, checks a loan, and pins the
 * stream. */
#include "stream/internal.h"

tonn_status tonn_loan_ask_driver(tonn_stream *stream, uint64_t *capture_id)
{
    const tonn_backend *backend = stream->device->driver.backend;
    *capture_id = 0;
    return backend->stream_check ? backend->stream_check(stream->timeline.stream, capture_id)
                                 : TONN_OK;
}

static tonn_status find_capture(tonn_stream *stream, tonn_capture *out)
{
    *out = (tonn_capture){.stream = &stream->graphs, .timeline = &stream->timeline};
    return tonn_loan_ask_driver(stream, &out->id);
}

static tonn_status finish_captures(tonn_stream *stream, const char *caller)
{
    uint64_t generation = stream->generation;
    tonn_graphs_after_capture(&stream->graphs, stream->device, &stream->timeline);
    return tonn_stream_recheck(stream, generation, caller);
}

tonn_status tonn_loan_refuse_capture(const char *caller)
{
    return TONN_FAIL(TONN_UNSUPPORTED,
                     "%s: the lent stream is capturing a graph, whose launches would not repeat "
                     "this call; make it before the capture begins",
                     caller);
}

tonn_status tonn_loan_check_capturable(tonn_stream *stream, const char *caller, tonn_capture *out)
{
    tonn_status status = find_capture(stream, out);
    if (status != TONN_OK)
        return tonn_device_explain(stream->device, status, "use a lent stream");
    if (out->id == UINT64_MAX)
        return TONN_FAIL(TONN_UNSUPPORTED,
                         "%s: the lent stream's capture has failed, or it is the legacy stream "
                         "and another is capturing a graph; end the capture first",
                         caller);
    return out->id ? TONN_OK : finish_captures(stream, caller);
}

tonn_status tonn_loan_check(tonn_stream *stream, const char *caller)
{
    tonn_capture capture;
    tonn_status status = tonn_loan_check_capturable(stream, caller, &capture);
    return status == TONN_OK && capture.id ? tonn_loan_refuse_capture(caller) : status;
}

tonn_status tonn_loan_check_free(tonn_stream *stream, tonn_capture *out)
{
    tonn_status status = find_capture(stream, out);
    if (status == TONN_OK && !out->id)
        return finish_captures(stream, "tonn_free");
    return tonn_device_explain(stream->device, tonn_unless_unloaded(status),
                               "free on a lent stream");
}

tonn_status tonn_stream_lock_if_open(tonn_stream *stream, const char *caller)
{
    if (!stream)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: the stream is NULL", caller);
    tonn_status status = tonn_device_check(stream->device, caller);
    if (status != TONN_OK)
        return status;
    tonn_device_lock(stream->device);
    if (stream->is_open)
        return TONN_OK;
    tonn_device_unlock(stream->device);
    return tonn_stream_refuse_stale(caller);
}

tonn_status tonn_stream_lock(tonn_stream *stream, const char *caller)
{
    tonn_status status = tonn_stream_lock_if_open(stream, caller);
    if (status == TONN_OK && stream->timeline.fences_every_call &&
        (status = tonn_loan_check(stream, caller)) != TONN_OK)
        tonn_device_unlock(stream->device);
    return status;
}

tonn_pin tonn_stream_pin_locked(tonn_stream *stream)
{
    tonn_assert_locked(&stream->device->driver);
    stream->internal->pin_count++;
    stream->internal->native_pin_count++;
    return (tonn_pin){stream, true};
}

void tonn_pin_drop_native_locked(tonn_pin *pin)
{
    tonn_stream *stream = pin->stream;
    stream->internal->native_pin_count -= pin->uses_native;
    pin->uses_native = false;
    if (TONN_UNLIKELY(!stream->is_open))
        tonn_signal_raise(&stream->device->driver.changed);
}

void tonn_pin_release_locked(tonn_pin *pin)
{
    assert(pin->stream->internal->pin_count);
    tonn_pin_drop_native_locked(pin);
    pin->stream->internal->pin_count--;
    pin->stream = NULL;
}

tonn_status tonn_stream_pin(tonn_stream *stream, const char *caller, tonn_pin *out)
{
    tonn_status status = tonn_stream_lock(stream, caller);
    if (status != TONN_OK)
        return status;
    *out = tonn_stream_pin_locked(stream);
    tonn_device_unlock(stream->device);
    return TONN_OK;
}

tonn_status tonn_stream_pin_capturable(tonn_stream *stream, const char *caller,
                                       tonn_capture *capture, tonn_pin *out)
{
    tonn_status status = tonn_stream_lock_if_open(stream, caller);
    if (status != TONN_OK)
        return status;
    if (stream->timeline.fences_every_call)
        status = tonn_loan_check_capturable(stream, caller, capture);
    if (status == TONN_OK)
        *out = tonn_stream_pin_locked(stream);
    tonn_device_unlock(stream->device);
    return status;
}

void tonn_pin_drop_native(tonn_pin *pin)
{
    if (!pin->stream || pin->stream->kind == TONN_STREAM_OWN)
        return;
    tonn_device_lock(pin->stream->device);
    tonn_pin_drop_native_locked(pin);
    tonn_device_unlock(pin->stream->device);
}

void tonn_pin_release(tonn_pin *pin)
{
    if (!pin->stream)
        return;
    tonn_device *device = pin->stream->device;
    tonn_device_lock(device);
    tonn_pin_release_locked(pin);
    tonn_device_unlock(device);
}
