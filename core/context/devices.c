#include "context/devices.h"
#include "arena/arena.h"
#include "budget/budget.h"
#include "program/program.h"
#include "trim/trim.h"
#include "work/work.h"

#include <stdio.h>

#include "text/text.h"
#include "util/numbers.h"

enum {
    HOST_ALIGNMENT_BYTES = 256
};

static uint64_t handle_bytes(const tonn_options *options, const tonn_driver_device_info *info)
{
    if (tonn_options_is(options, "pool.handle_size", "auto"))
        return 0;
    /* "off" reads as 0, and anything below a page means one page. */
    return tonn_max(tonn_options_amount(options, "pool.handle_size", info->total_bytes), 1);
}

static bool may_remap(const tonn_device *device, uint64_t budget)
{
    const tonn_options *options = device->context->options;
    return tonn_device_can(device, TONN_CAN_REMAP) &&
           (tonn_options_is(options, "pool.remap", "on") ||
            (tonn_options_is(options, "pool.remap", "auto") &&
             budget >= device->entry->info.page_bytes));
}

/* A backend's advice against remapping is for the device's own pool, which can do without. */
static bool pool_remaps(const tonn_device *device)
{
    return device->may_remap && (!device->entry->info.remap_on_request ||
                                 tonn_options_is(device->context->options, "pool.remap", "on"));
}

/* So that a replay, which has no clock, holds what the program held. */
static void report_release(tonn_device *device)
{
    tonn_on_change(device, "release", device->limits.reserved_bytes, NULL);
}

static tonn_status set_up(tonn_context *context, size_t index, uint64_t budget,
                          uint64_t shared_limit, uint64_t upfront)
{
    tonn_device *device = &context->devices[index];
    device->driver.backend = &device->entry->plugin->table;
    device->poison = tonn_poison;
    device->upfront_bytes = upfront == TONN_AMOUNT_UNSET ? 0 : upfront;
    const tonn_driver_device_info *info = &device->entry->info;
    snprintf(device->name, sizeof device->name, "device %zu (%s)", index, info->name);
    budget = tonn_headroom_resolve(device, budget);
    if (shared_limit != TONN_AMOUNT_UNSET && shared_limit <= tonn_min(budget, info->total_bytes)) {
        budget = shared_limit;
        snprintf(device->limits.origin, sizeof device->limits.origin,
                 " (the limit of the shared budget \"%s\")",
                 tonn_options_text(context->options, "budget.shared"));
    }
    device->limits.has_budget = budget <= info->total_bytes;
    device->limits.limit_bytes =
        tonn_min(tonn_min(budget, info->total_bytes), TONN_MOST_LIMIT_BYTES);
    device->host_limits.limit_bytes = TONN_MOST_LIMIT_BYTES;
    device->may_remap = may_remap(device, budget);

    tonn_pool_settings own = {
        .device = device,
        .name = device->name,
        .has_marks = info->wants_marks && device->driver.backend->memory_mark,
        .frees_promptly = info->frees_promptly != 0,
        .largest_allocation_bytes = info->largest_allocation_bytes,
        .alignment_bytes = info->alignment_bytes,
        .page_bytes = pool_remaps(device) ? info->page_bytes : 0,
        .own_page_bytes = tonn_device_can(device, TONN_CAN_REMAP) ? info->page_bytes : 0,
        .largest_range_bytes = info->largest_range_bytes,
        /* The other half is for arenas and growing buffers. */
        .pool_range_bytes = tonn_min(info->largest_range_bytes, info->total_range_bytes / 2),
        .handle_bytes = handle_bytes(context->options, info),
        .may_use_slabs = !tonn_options_is(context->options, "pool.remap", "on"),
        .decay_us = tonn_options_duration_us(context->options, "pool.decay"),
        .address_map = &context->address_map,
        .device_index = index,
        .host_accounts = device->accounts,
        .trim_others = tonn_other_pools_trim,
        .on_release = report_release};
    tonn_pool_settings host = {.device = device,
                               .name = device->name,
                               .is_host = true,
                               .largest_allocation_bytes = TONN_MOST_LIMIT_BYTES,
                               .alignment_bytes = HOST_ALIGNMENT_BYTES,
                               .decay_us = own.decay_us,
                               .address_map = &context->host_address_map,
                               .device_index = index,
                               .host_accounts = device->pinned_accounts,
                               .trim_others = tonn_other_pools_trim};
    if (device->upfront_bytes > device->limits.limit_bytes)
        return TONN_FAIL(TONN_BAD_CONFIG, "pool.reserve asks for %s on %s, whose %s is only %s",
                         TONN_SIZE(upfront), device->name,
                         device->limits.has_budget ? "budget" : "memory",
                         TONN_SIZE(device->limits.limit_bytes));
    tonn_status status = tonn_device_add_pool(device, own, &device->pool);
    if (status == TONN_OK &&
        !(device->host_pool = tonn_pool_create(&device->driver, &device->host_limits, &host)))
        return TONN_FAIL_HOST_MEMORY("a device's pool");
    return status == TONN_OK ? tonn_budgets_configure(device) : status;
}

static tonn_status resolve_amounts(const tonn_context *context, uint64_t *budgets,
                                   uint64_t *shared_limits, uint64_t *upfronts)
{
    size_t count = context->device_list.count;
    tonn_device_identity *identities = malloc(count * sizeof *identities);
    if (!identities)
        return TONN_FAIL_HOST_MEMORY("the list of devices");
    for (size_t i = 0; i < count; i++)
        identities[i] = tonn_device_entry_identity(&context->device_list.items[i], i);
    const tonn_options *options = context->options;
    /* Processes in different control groups must agree on a shared limit. */
    tonn_status status =
        tonn_options_amounts(options, "budget.shared_limit", identities, count, shared_limits);
    for (size_t i = 0; i < count; i++)
        identities[i].total_bytes = context->devices[i].usable_bytes;
    if (status == TONN_OK)
        status = tonn_options_amounts(options, "budget", identities, count, budgets);
    if (status == TONN_OK)
        status = tonn_options_amounts(options, "pool.reserve", identities, count, upfronts);
    free(identities);
    return status;
}

static tonn_status check_remap(const tonn_context *context)
{
    for (size_t i = 0; i < context->device_count; i++)
        if (tonn_pool_settings_of(context->devices[i].pool)->page_bytes)
            return TONN_OK;
    if (!tonn_options_is(context->options, "pool.remap", "on"))
        return TONN_OK;
    return TONN_FAIL(TONN_UNSUPPORTED,
                     "cannot use pool.remap=on: no device here can move pages; use auto or off");
}

tonn_status tonn_devices_create(tonn_context *context)
{
    size_t count = context->device_list.count;
    if (count &&
        !(context->devices = aligned_alloc(_Alignof(tonn_device), count * sizeof(tonn_device))))
        return TONN_FAIL_HOST_MEMORY("the list of devices");
    for (size_t i = 0; i < count; i++)
        context->devices[i] =
            (tonn_device){.context = context, .index = i, .entry = &context->device_list.items[i]};
    context->device_count = count;
    bool is_whole = (context->observers = tonn_observers_create(count)) &&
                    (context->exports = tonn_exports_create()) &&
                    (context->programs = tonn_programs_create()) && tonn_streams_create(context) &&
                    (!count || tonn_registry_add(context));
    return is_whole ? TONN_OK : TONN_FAIL_HOST_MEMORY("the list of devices");
}

tonn_status tonn_devices_configure(tonn_context *context)
{
    size_t count = context->device_count;
    if (count == 0)
        return TONN_OK;
    for (size_t i = 0; i < count; i++)
        tonn_free_memory_set_up(&context->devices[i]);
    uint64_t *budgets = calloc(3 * count, sizeof *budgets);
    if (!budgets)
        return TONN_FAIL_HOST_MEMORY("the list of devices");
    uint64_t *upfronts = budgets + count;
    uint64_t *shared_limits = upfronts + count;
    tonn_status status = resolve_amounts(context, budgets, shared_limits, upfronts);
    for (size_t i = 0; status == TONN_OK && i < count; i++)
        status = set_up(context, i, budgets[i], shared_limits[i], upfronts[i]);
    if (status == TONN_OK)
        status = tonn_other_processes_join(context, shared_limits);
    free(budgets);
    return status == TONN_OK ? check_remap(context) : status;
}

tonn_status tonn_devices_stop(tonn_context *context)
{
    tonn_device *devices = context->devices;
    size_t count = context->device_count;
    tonn_registry_end_visits(context);
    for (size_t i = 0; i < count; i++)
        tonn_end_waiting(&devices[i]);
    /* Work on one device may use memory of another, so every device finishes before any frees. */
    tonn_status status = tonn_streams_finish(context);
    for (size_t i = 0; i < count; i++)
        for (tonn_pool *pool = NULL; (pool = tonn_device_next_pool(&devices[i], pool));)
            tonn_pool_stop(pool);
    tonn_other_processes_stop(context);
    tonn_programs_stop(context);
    tonn_streams_destroy(context);
    for (size_t i = 0; i < count; i++) {
        tonn_reclaimers_destroy(&devices[i]);
        tonn_peers_destroy(&devices[i]);
        tonn_guard_destroy(&devices[i]);
    }
    return status;
}

void tonn_devices_destroy(tonn_context *context)
{
    tonn_device *devices = context->devices;
    for (size_t i = 0; i < context->device_count; i++) {
        tonn_arenas_destroy(&devices[i]);
        tonn_device_destroy_pools(&devices[i]);
        if (devices[i].driver.device)
            devices[i].driver.backend->device_close(devices[i].driver.device);
    }
    tonn_other_processes_leave(context);
    tonn_registry_remove(context);
    free(context->streams);
    free(context->exports);
    free(context->programs);
    free(context->observers);
    free(devices);
}
