#include "runtime/watching.h"

#include <inttypes.h>
#include <stdio.h>

#include "record/recorder.h"
#include "runtime/recording.h"
#include "runtime/registry.h"
#include "runtime/reuse.h"
#include "runtime/stream.h"
#include "text/sizes.h"
#include "text/text.h"

static void tune(tonn_context *context)
{
    for (size_t i = 0; i < context->device_count; i++) {
        tonn_device *device = &context->devices[i];
        bool has_listener = tonn_log_has_listener(&context->log);
        tonn_device_lock(device);
        device->driver.order = context->reuse ? &context->reuse->order : NULL;
        /* For good, or the site of a slot's earlier buffer could be taken for a later one's. */
        device->keeps_sites |= has_listener;
        device->is_checked = context->reuse || context->fault.is_set;
        device->is_watched = device->is_checked || device->keeps_sites || context->recorder;
        tonn_streams_update_fast_path(device);
        tonn_device_unlock(device);
    }
}

tonn_status tonn_context_set_log(tonn_context *context, tonn_log_function function, void *user_data)
{
    tonn_status status = tonn_context_admit(context, __func__);
    if (status == TONN_OK) {
        tonn_log_set(&context->log, function, user_data);
        tune(context);
    }
    return status;
}

static tonn_status arm(tonn_fault *fault, const tonn_options *options)
{
    const char *path = tonn_options_text(options, "fault.counter");
    (void)tonn_parse_count(tonn_span_of(tonn_options_text(options, "fault.allocation")),
                           &fault->number);
    const char *reason = *path ? tonn_os_output_append(path, &fault->counter) : NULL;
    if (reason)
        return TONN_FAIL(TONN_BAD_CONFIG, "cannot write to fault.counter=%s: %s",
                         TONN_QUOTE(tonn_span_of(path)), reason);
    fault->has_counter = *path;
    fault->is_set = fault->number || fault->has_counter;
    return TONN_OK;
}

static tonn_status start_checking(tonn_context *context)
{
    bool emulates = false, marks = false;
    for (size_t i = 0; i < context->device_count; i++) {
        emulates |= tonn_device_is_emulated(&context->devices[i]);
        marks |= tonn_device_wants_marks(&context->devices[i]);
    }
    bool checks = emulates && tonn_options_is(context->options, "emu.check", "on");
    if (checks)
        context->checker =
            tonn_checker_create(&context->log, context->first_tag, context->device_count);
    if (checks || marks)
        context->reuse = calloc(1, sizeof *context->reuse);
    return (checks && !context->checker) || ((checks || marks) && !context->reuse)
               ? TONN_FAIL_HOST_MEMORY("the race checker")
               : TONN_OK;
}

tonn_status tonn_watch_begin(tonn_context *context)
{
    const tonn_options *options = context->options;
    tonn_recorder *recorder = NULL;
    tonn_status status = tonn_log_open(&context->log, tonn_options_text(options, "log"));
    if (status == TONN_OK)
        status = arm(&context->fault, options);
    if (status == TONN_OK)
        status = start_checking(context);
    if (status == TONN_OK)
        status = tonn_recorder_open(tonn_options_text(options, "record"), &recorder);
    tonn_registry_set_recorder(context, recorder);
    if (status == TONN_OK)
        tune(context);
    return status;
}

static tonn_status stop_checking(tonn_context *context, tonn_site site, tonn_status earlier)
{
    tonn_checker *checker = context->checker;
    tonn_error_message message = tonn_error_save();
    tonn_status status = checker ? tonn_checker_see(checker, NULL, "tonn_close", site) : TONN_OK;
    if (earlier != TONN_OK)
        tonn_error_restore(&message);
    if (checker && tonn_checker_has_gaps(checker))
        tonn_log_put(&context->log,
                     (tonn_log_entry){.kind = TONN_LOG_NOTICE,
                                      .text = "the race checker forgot old work that was never "
                                              "synced, and may have missed races with it"});
    tonn_checker_destroy(checker);
    context->checker = NULL;
    tonn_reuse_destroy(context);
    return earlier != TONN_OK ? earlier : status;
}

tonn_status tonn_watch_end(tonn_context *context, tonn_site site, tonn_status earlier)
{
    context->log.is_closing = true;
    for (size_t i = 0; i < context->device_count; i++) {
        tonn_device *device = &context->devices[i];
        if (device->keeps_sites)
            tonn_leaks_report(device);
        free(device->sites.items);
        free(device->host_sites.items);
        device->pool.ring = NULL;
        device->driver.order = NULL;
    }
    tonn_status status = stop_checking(context, site, earlier);
    tonn_recorder *recorder = context->recorder;
    tonn_registry_set_recorder(context, NULL);
    status = tonn_recorder_close(recorder, status);
    tonn_os_output_close(&context->fault.counter);
    tonn_log_destroy(&context->log);
    return status;
}

/* 0 if the counter cannot be written. */
static uint64_t count_one(tonn_fault *fault)
{
    tonn_lock_acquire(&fault->lock);
    uint64_t number = ++fault->count;
    if (fault->has_counter)
        number = tonn_os_output_write(&fault->counter, ".", 1)
                     ? 0
                     : tonn_os_output_position(&fault->counter);
    tonn_lock_release(&fault->lock);
    return number;
}

static TONN_NOINLINE tonn_status refuse_on_purpose(tonn_device *device,
                                                   const tonn_pool_request *request, tonn_site site)
{
    tonn_log *log = &device->context->log;
    tonn_device_unlock(device);
    tonn_site_text place = tonn_log_name_site(log, site);
    const char *label = request->label ? request->label : "";
    tonn_error_set("cannot allocate %s%s%s on %s at %s: fault.allocation=%" PRIu64
                   " refuses it on purpose",
                   TONN_SIZE(request->bytes), *label ? " for " : "",
                   *label ? TONN_QUOTE(tonn_span_of(label)) : "", device->name, place.text,
                   device->context->fault.number);
    tonn_log_put(log, (tonn_log_entry){.kind = TONN_LOG_FAULT,
                                       .text = tonn_last_error(),
                                       .label = request->label,
                                       .site = place.text,
                                       .bytes = request->bytes,
                                       .device_index = (uint32_t)device->index});
    tonn_device_lock(device);
    return TONN_OUT_OF_MEMORY;
}

tonn_status tonn_watch_inject(tonn_device *device, const tonn_pool_request *request, tonn_site site)
{
    tonn_fault *fault = &device->context->fault;
    return fault->is_set && count_one(fault) == fault->number && fault->number
               ? refuse_on_purpose(device, request, site)
               : TONN_OK;
}

tonn_status tonn_watch_alloc(tonn_stream *stream, tonn_ref ref, const tonn_pool_request *request,
                             const char *caller, tonn_site site)
{
    tonn_device *device = stream->device;
    if (device->keeps_sites)
        (void)tonn_slots_set(&device->sites, ref, site);
    tonn_record_request(stream, ref, request);
    tonn_status status = tonn_reuse_admit(stream, ref, caller, site);
    if (status != TONN_OK || !device->context->checker)
        return status;
    const tonn_block *block = tonn_block_at(&device->pool.blocks, ref);
    uintptr_t address = (uintptr_t)tonn_pool_region(&device->pool, ref)->base + block->offset;
    tonn_checker_add_buffer(
        device->context->checker,
        &(tonn_allocation_info){.buffer = {block->id},
                                .bytes = request->bytes,
                                .label = request->label,
                                .call = caller,
                                .site = site,
                                .actor = stream->actor,
                                .host_address =
                                    request->kind == TONN_MEMORY_MANAGED ? address : 0});
    return TONN_OK;
}
