/* The option fault.allocation, which refuses the Nth allocation on purpose. */
#include <inttypes.h>

#include "observe/internal.h"
#include "text/sizes.h"
#include "text/text.h"

tonn_status tonn_injection_open(tonn_injection *injection, const tonn_options *options)
{
    const char *path = tonn_options_text(options, "fault.counter");
    (void)tonn_parse_count(tonn_span_of(tonn_options_text(options, "fault.allocation")),
                           &injection->number);
    const char *reason = *path ? tonn_os_output_append(path, &injection->counter) : NULL;
    if (reason)
        return TONN_FAIL(TONN_BAD_CONFIG, "cannot write to fault.counter=%s: %s",
                         TONN_QUOTE(tonn_span_of(path)), reason);
    injection->has_counter = *path;
    injection->is_set = injection->number || injection->has_counter;
    return TONN_OK;
}

/* 0 if the counter cannot be written. */
static uint64_t count_one(tonn_injection *injection)
{
    tonn_lock_acquire(&injection->lock);
    uint64_t number = ++injection->count;
    if (injection->has_counter)
        number = tonn_os_output_write(&injection->counter, ".", 1)
                     ? 0
                     : tonn_os_output_position(&injection->counter);
    tonn_lock_release(&injection->lock);
    return number;
}

static TONN_NOINLINE tonn_status refuse_on_purpose(tonn_device *device,
                                                   const tonn_pool_request *request, tonn_site site)
{
    tonn_log *log = &device->context->observers->log;
    tonn_device_unlock(device);
    tonn_site_text place = tonn_log_name_site(log, site);
    const char *label = request->label ? request->label : "";
    tonn_error_set("cannot allocate %s%s%s on %s at %s: fault.allocation=%" PRIu64
                   " refuses it on purpose",
                   TONN_SIZE(request->bytes), *label ? " for " : "",
                   *label ? TONN_QUOTE(tonn_span_of(label)) : "", device->name, place.text,
                   device->context->observers->injection.number);
    tonn_log_put(log, (tonn_log_entry){.kind = TONN_LOG_FAULT,
                                       .text = tonn_last_error(),
                                       .label = request->label,
                                       .site = place.text,
                                       .bytes = request->bytes,
                                       .device_index = (uint32_t)device->index});
    tonn_device_lock(device);
    return TONN_OUT_OF_MEMORY;
}

tonn_status tonn_on_request(tonn_device *device, const tonn_pool_request *request, tonn_site site)
{
    tonn_injection *injection = &device->context->observers->injection;
    return injection->is_set && count_one(injection) == injection->number && injection->number
               ? refuse_on_purpose(device, request, site)
               : TONN_OK;
}
