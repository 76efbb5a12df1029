/* Keeping a stream usable while a call on it has released the device's lock.
 *
 * A call pins its stream once, before its first effect. If another thread then destroys the stream,
 * the call still runs to its end: the slot, the native stream and the proxies stay until the last
 * pin has gone. Only a lent native stream cannot be kept that way, since its lender may destroy it
 * once the loan has ended. So the end of a loan waits for the pins that may still use it. */
#ifndef TONN_RUNTIME_PIN_H
#define TONN_RUNTIME_PIN_H

#include "base/unwind.h"
#include "runtime/objects.h"

/* Zero pins nothing. */
typedef struct tonn_pin {
    tonn_stream *stream;
    bool uses_native;
} tonn_pin;

/* Declares a pin that is released at the end of its scope, where no device's lock may be held. */
#define TONN_SCOPED_PIN TONN_CLEANUP(tonn_pin_release) tonn_pin

/* Fails as tonn_stream_lock does. */
tonn_status tonn_stream_pin(tonn_stream *stream, const char *caller, tonn_pin *out);
/* Says that the call has no more use for the native stream. Do so before a long wait, and before
 * running a callback that may destroy the stream. */
void tonn_pin_drop_native(tonn_pin *pin);
void tonn_pin_release(tonn_pin *pin);

/* The same three, with the lock held. The stream is open, or pinned already. */
static inline tonn_pin tonn_stream_pin_locked(tonn_stream *stream)
{
    stream->pin_count++;
    stream->native_pin_count++;
    return (tonn_pin){stream, true};
}

static inline void tonn_pin_drop_native_locked(tonn_pin *pin)
{
    tonn_stream *stream = pin->stream;
    stream->native_pin_count -= pin->uses_native;
    pin->uses_native = false;
    if (TONN_UNLIKELY(!stream->is_open))
        tonn_signal_raise(&stream->device->driver.changed);
}

static inline void tonn_pin_release_locked(tonn_pin *pin)
{
    tonn_pin_drop_native_locked(pin);
    pin->stream->pin_count--;
    pin->stream = NULL;
}

#endif
