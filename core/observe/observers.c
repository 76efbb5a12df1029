/* Starting and stopping a context's observers. */
#include "observe/internal.h"

tonn_observers *tonn_observers_create(size_t device_count)
{
    return calloc(1, sizeof(tonn_observers) + device_count * sizeof(tonn_device_observers));
}

static void update_devices(tonn_context *context)
{
    tonn_observers *all = context->observers;
    for (size_t i = 0; i < context->device_count; i++) {
        tonn_device *device = &context->devices[i];
        bool has_listener = tonn_log_has_listener(&all->log);
        tonn_device_lock(device);
        device->driver.order = all->reuse ? &all->reuse->order : NULL;
        /* It never stops, or a later buffer could be taken to have the site of an earlier one. */
        all->devices[i].keeps_sites |= has_listener;
        device->is_observed = all->devices[i].keeps_sites || all->reuse || all->recorder ||
                              all->injection.is_set || device->poisons || device->guards;
        tonn_device_unlock(device);
    }
}

tonn_status tonn_context_set_log(tonn_context *context, tonn_log_function function, void *user_data)
{
    tonn_status status = tonn_context_check(context, __func__);
    if (status == TONN_OK) {
        tonn_log_set(&context->observers->log, function, user_data);
        update_devices(context);
    }
    return status;
}

static tonn_status start_checking(tonn_context *context)
{
    tonn_observers *all = context->observers;
    bool checks = tonn_checks_choose(context), marks = false;
    for (size_t i = 0; i < context->device_count; i++)
        marks |= tonn_device_wants_marks(&context->devices[i]);
    if (checks)
        all->checker =
            tonn_checker_create(&all->log, tonn_pool_settings_of(context->devices->pool)->tag);
    if (checks || marks)
        all->reuse = calloc(1, sizeof *all->reuse);
    return (checks && !all->checker) || ((checks || marks) && !all->reuse)
               ? TONN_FAIL_HOST_MEMORY("the race checker")
               : TONN_OK;
}

static void end_recording(tonn_context *context)
{
    tonn_recorder_end(context->observers->recorder);
}

tonn_status tonn_observers_start(tonn_context *context)
{
    tonn_observers *all = context->observers;
    const tonn_options *options = context->options;
    tonn_status status = tonn_log_open(&all->log, tonn_options_text(options, "log"));
    if (status == TONN_OK)
        status = tonn_injection_open(&all->injection, options);
    if (status == TONN_OK)
        status = start_checking(context);
    if (status == TONN_OK)
        status = tonn_recorder_open(tonn_options_text(options, "record"), &all->recorder);
    if (all->recorder)
        tonn_registry_set_exit_handler(context, end_recording);
    if (status == TONN_OK)
        update_devices(context);
    return status;
}

static tonn_status stop_checking(tonn_observers *all, tonn_site site, tonn_status earlier)
{
    tonn_checker *checker = all->checker;
    tonn_error_message message = tonn_error_save();
    tonn_status status =
        checker ? tonn_checker_host_wait(checker, NULL, "tonn_close", site) : TONN_OK;
    if (earlier != TONN_OK)
        tonn_error_restore(&message);
    tonn_checker_destroy(checker);
    all->checker = NULL;
    while (all->reuse && all->reuse->shadows)
        tonn_shadow_clear(all->reuse, all->reuse->shadows);
    if (all->reuse)
        tonn_order_destroy(&all->reuse->order);
    free(all->reuse);
    all->reuse = NULL;
    return earlier != TONN_OK ? earlier : status;
}

tonn_status tonn_observers_stop(tonn_context *context, tonn_site site, tonn_status earlier)
{
    tonn_observers *all = context->observers;
    all->log.is_closing = true;
    for (size_t i = 0; i < context->device_count; i++) {
        if (all->devices[i].keeps_sites)
            tonn_leaks_report(&context->devices[i]);
        all->devices[i].ring = NULL;
        free(all->devices[i].scratch);
        all->devices[i].scratch = NULL;
        context->devices[i].driver.order = NULL;
    }
    if (all->checks_were_asked && all->checker && tonn_checker_has_missed_uploads(all->checker))
        tonn_note_unchecked(context, TONN_UNCHECKED_UPLOADS);
    if (all->checker && tonn_checker_has_gaps(all->checker))
        tonn_note_unchecked(context, TONN_UNCHECKED_OLD_WORK);
    tonn_report_unchecked(context);
    tonn_status status = stop_checking(all, site, earlier);
    if (all->recorder)
        tonn_registry_set_exit_handler(context, NULL);
    status = tonn_recorder_close(all->recorder, status);
    all->recorder = NULL;
    tonn_os_output_close(&all->injection.counter);
    tonn_log_destroy(&all->log);
    return status;
}
