/* Opening and closing contexts, and describing their backends. */
#include "context/devices.h"
#include "lifetime/lifetime.h"
#include "observe/observe.h"
#include "trim/trim.h"

#include <stdlib.h>

#include "base/structs.h"

static struct {
    tonn_lock lock;
    tonn_context *_Atomic context; /* changes under the lock */
    bool closed;
} shared;

static void destroy(tonn_context *context)
{
    tonn_devices_destroy(context);
    if (atomic_load(&context->active.exists))
        tonn_os_local_destroy(context->active.device);
    free(context->device_list.items);
    tonn_plugins_destroy(&context->plugins);
    tonn_options_free(context->options);
    free(context);
}

/* The context's memory is freed now, or else when its last export ends. */
static tonn_status close_context(tonn_context *context, tonn_site site)
{
    tonn_exports_pause(context);
    tonn_status status = tonn_observers_stop(context, site, tonn_devices_stop(context));
    tonn_exports_close(context);
    tonn_context_unreference(context);
    return status;
}

static tonn_status open_context(const char *options, const char *overrides, tonn_context **out)
{
    tonn_context *context = calloc(1, sizeof *context);
    if (!context)
        return TONN_FAIL_HOST_MEMORY("a context");
    context->reference_count = 1;
    context->destroy = destroy;
    tonn_status status = tonn_options_load(options, overrides, &context->options);
    if (status == TONN_OK)
        status = tonn_other_processes_check(context->options);
    if (status == TONN_OK)
        status = tonn_plugins_find(&context->plugins, context->options);
    if (status == TONN_OK)
        status = tonn_device_list_make(&context->device_list, &context->plugins, context->options);
    if (status == TONN_OK)
        status = tonn_devices_create(context);
    if (status != TONN_OK) {
        destroy(context);
        return status;
    }
    context->skips_kernels = tonn_options_is(context->options, "emu.skip_kernels", "on");
    status = tonn_devices_configure(context);
    if (status == TONN_OK)
        status = tonn_observers_start(context);
    if (status == TONN_OK)
        *out = context;
    else
        (void)close_context(context, NULL);
    return status;
}

tonn_status tonn_open(const char *options, tonn_context **out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    *out = NULL;
    return open_context(options, NULL, out);
}

tonn_status tonn_open_with(const tonn_open_options *options, tonn_context **out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    *out = NULL;
    tonn_open_options known;
    tonn_status status = tonn_struct_load(&known, sizeof known, options, __func__);
    return status == TONN_OK ? open_context(known.options, known.overrides, out) : status;
}

tonn_status tonn_close(tonn_context *context)
{
    if (!context)
        return TONN_OK;
    tonn_status status = tonn_context_check(context, __func__);
    if (status != TONN_OK)
        return status;
    if (context == shared.context) {
        tonn_lock_acquire(&shared.lock);
        shared.context = NULL;
        shared.closed = true;
        tonn_lock_release(&shared.lock);
    }
    return close_context(context, TONN_SITE);
}

/* A child forked while another thread was opening the default context would wait for ever. */
static void free_lock_in_child(void)
{
    tonn_lock_release(&shared.lock);
}

static tonn_status open_default(void)
{
    static atomic_bool watches_forks;
    if (!watches_forks && !tonn_os_watch_forks(NULL, NULL, free_lock_in_child))
        return TONN_FAIL_HOST_MEMORY("the default context");
    watches_forks = true;
    tonn_context *context = NULL;
    tonn_status status = TONN_OK;
    tonn_lock_acquire(&shared.lock);
    if (shared.closed)
        status = TONN_FAIL(TONN_CLOSED, "the default context was closed; open one with tonn_open");
    else if (!shared.context && (status = open_context(NULL, NULL, &context)) == TONN_OK)
        shared.context = context;
    tonn_lock_release(&shared.lock);
    return status;
}

tonn_status tonn_default_context(tonn_context **out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    tonn_status status = shared.context ? TONN_OK : open_default();
    tonn_context *context = shared.context;
    if (status == TONN_OK)
        status = tonn_context_check(context, __func__);
    *out = status == TONN_OK ? context : NULL;
    return status;
}

size_t tonn_backend_count(const tonn_context *context)
{
    return context ? context->plugins.count : 0;
}

tonn_status tonn_backend_describe(const tonn_context *context, size_t index, tonn_backend_info *out)
{
    tonn_status status = tonn_struct_clear(out, __func__);
    if (status == TONN_OK)
        status = context ? tonn_check_index(index, context->plugins.count, __func__)
                         : TONN_FAIL_NULL("context");
    if (status != TONN_OK)
        return status;
    const tonn_plugin *plugin = &context->plugins.items[index];
    tonn_backend_info info = {.name = plugin->name,
                              .reason = plugin->is_open ? NULL : plugin->reason,
                              .path = plugin->path,
                              .available = plugin->is_open,
                              .is_last_resort = tonn_plugin_is_last_resort(plugin)};
    tonn_struct_store(out, &info, sizeof info);
    return TONN_OK;
}
