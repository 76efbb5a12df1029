#include "runtime/device.h"

#include <stdio.h>
#include <string.h>

#include "pool/releaser.h"
#include "runtime/budgets.h"
#include "runtime/deferred.h"
#include "runtime/event.h"
#include "runtime/free_memory.h"
#include "runtime/headroom.h"
#include "runtime/other_pools.h"
#include "runtime/other_processes.h"
#include "runtime/peers.h"
#include "runtime/pressure.h"
#include "runtime/recording.h"
#include "runtime/registry.h"
#include "runtime/relay.h"
#include "runtime/stream.h"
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

static bool remaps(const tonn_device *device, uint64_t budget)
{
    const tonn_options *options = device->context->options;
    return tonn_device_can(device, TONN_CAN_REMAP) &&
           (tonn_options_is(options, "pool.remap", "on") ||
            (tonn_options_is(options, "pool.remap", "auto") &&
             !device->entry->info.remap_on_request && budget >= device->entry->info.page_bytes));
}

static tonn_status set_up(tonn_context *context, size_t index, uint64_t budget,
                          uint64_t shared_limit, uint64_t upfront)
{
    tonn_device *device = &context->devices[index];
    device->driver.backend = &device->entry->plugin->table;
    device->upfront_bytes = upfront == TONN_AMOUNT_UNSET ? 0 : upfront;
    const tonn_driver_device_info *info = &device->entry->info;
    snprintf(device->name, sizeof device->name, "device %zu (%s)", index, info->name);
    budget = tonn_headroom_resolve(device, budget);
    if (shared_limit != TONN_AMOUNT_UNSET && shared_limit <= tonn_min(budget, info->total_bytes)) {
        budget = shared_limit;
        snprintf(device->limit_origin, sizeof device->limit_origin,
                 " (the limit of the shared budget \"%s\")",
                 tonn_options_text(context->options, "budget.shared"));
    }

    tonn_pool_settings own = {
        .name = device->name,
        .limit_origin = device->limit_origin,
        .tag = context->first_tag + (uint32_t)index,
        .has_budget = budget <= info->total_bytes,
        .limit_bytes = tonn_min(tonn_min(budget, info->total_bytes), TONN_POOL_MOST_BYTES),
        .largest_allocation_bytes = info->largest_allocation_bytes,
        .alignment_bytes = info->alignment_bytes,
        .page_bytes = remaps(device, budget) ? info->page_bytes : 0,
        .handle_bytes = handle_bytes(context->options, info),
        .may_use_slabs = !tonn_options_is(context->options, "pool.remap", "on"),
        .decay_us = tonn_options_duration_us(context->options, "pool.decay"),
        .address_map = &context->address_map,
        .device_index = index,
        .host_accounts = device->accounts,
        .trim_others = tonn_other_pools_trim};
    tonn_pool_settings host = {.name = device->name,
                               .is_host = true,
                               .limit_bytes = TONN_POOL_MOST_BYTES,
                               .largest_allocation_bytes = TONN_POOL_MOST_BYTES,
                               .alignment_bytes = HOST_ALIGNMENT_BYTES,
                               .decay_us = own.decay_us,
                               .address_map = &context->host_address_map,
                               .device_index = index,
                               .host_accounts = device->pinned_accounts,
                               .trim_others = tonn_other_pools_trim};
    if (device->upfront_bytes > own.limit_bytes)
        return TONN_FAIL(TONN_BAD_CONFIG, "pool.reserve asks for %s on %s, whose %s is only %s",
                         TONN_SIZE(upfront), device->name, own.has_budget ? "budget" : "memory",
                         TONN_SIZE(own.limit_bytes));
    if (!tonn_pool_init(&device->pool, &device->driver, &own) ||
        !tonn_pool_init(&device->host_pool, &device->driver, &host))
        return TONN_FAIL_HOST_MEMORY("a device's pool");
    return tonn_budgets_configure(device);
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
        if (context->devices[i].pool.settings.page_bytes)
            return TONN_OK;
    if (!tonn_options_is(context->options, "pool.remap", "on"))
        return TONN_OK;
    return TONN_FAIL(TONN_UNSUPPORTED,
                     "cannot use pool.remap=on: no device here can move pages; use auto or off");
}

tonn_status tonn_devices_create(tonn_context *context)
{
    size_t count = context->device_list.count;
    if (count == 0)
        return TONN_OK;
    context->devices = aligned_alloc(_Alignof(tonn_device), count * sizeof(tonn_device));
    if (!context->devices)
        return TONN_FAIL_HOST_MEMORY("the list of devices");
    memset(context->devices, 0, count * sizeof(tonn_device));
    context->device_count = count;
    if (!tonn_registry_add(context))
        return TONN_FAIL(TONN_UNAVAILABLE,
                         "cannot list %zu more devices: a process's contexts may have %d in all",
                         count, (1 << TONN_TAG_BITS) - 1);

    for (size_t i = 0; i < count; i++) {
        tonn_device *device = &context->devices[i];
        device->context = context;
        device->index = i;
        device->entry = &context->device_list.items[i];
        tonn_free_memory_set_up(device);
    }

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
        tonn_pressure_end(&devices[i]);
    /* Work on one device may use memory of another, so every device finishes before any frees. */
    tonn_status status = TONN_OK;
    for (size_t i = 0; i < count; i++)
        status = tonn_streams_finish(&devices[i], status);
    for (size_t i = 0; i < count; i++) {
        tonn_pool_stop(&devices[i].pool);
        tonn_pool_stop(&devices[i].host_pool);
    }
    tonn_other_processes_stop(context);
    tonn_relay_stop(&context->relay);
    for (size_t i = 0; i < count; i++) {
        tonn_deferred_destroy(&devices[i]);
        tonn_reclaimers_destroy(&devices[i]);
        tonn_peers_destroy(&devices[i]);
        tonn_events_destroy(&devices[i]);
        tonn_streams_destroy(&devices[i]);
    }
    return status;
}

static void close_accounts(tonn_host_account *accounts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (accounts[i].held_bytes)
            tonn_host_account_release(&accounts[i], accounts[i].held_bytes);
}

void tonn_devices_destroy(tonn_context *context)
{
    tonn_device *devices = context->devices;
    for (size_t i = 0; i < context->device_count; i++) {
        tonn_pool_destroy(&devices[i].host_pool);
        tonn_pool_destroy(&devices[i].pool);
        close_accounts(devices[i].pinned_accounts, TONN_COUNT_OF(devices[i].pinned_accounts));
        close_accounts(devices[i].accounts, TONN_COUNT_OF(devices[i].accounts));
        if (devices[i].driver.device)
            devices[i].driver.backend->device_close(devices[i].driver.device);
    }
    tonn_other_processes_leave(context);
    tonn_registry_remove(context);
    free(devices);
}

tonn_status tonn_device_grow(tonn_device *device, uint64_t bytes)
{
    tonn_trim_request trim_request = {0};
    tonn_status status;
    tonn_device_lock(device);
    do
        status = tonn_pool_reserve(&device->pool, bytes, tonn_max(bytes, device->upfront_bytes));
    while (tonn_trim_request_after(device, &trim_request, status));
    if (status == TONN_OK)
        tonn_record_change(device, "reserve", bytes, NULL);
    tonn_device_unlock(device);
    return status;
}

/* After a failure, the next use takes up where this one stopped. */
static tonn_status open_in_steps(tonn_device *device)
{
    const tonn_plugin *plugin = device->entry->plugin;
    tonn_status status = TONN_OK;
    if (!device->driver.device) {
        tonn_driver_device *opened = NULL;
        status = plugin->table.device_open(plugin->driver, device->entry->ordinal, &opened);
        if (status != TONN_OK)
            return TONN_FAIL(status, "cannot open %s: %s", device->name, tonn_driver_message());
        device->driver.device = opened;
    }
    if (!tonn_releasers_prepare(&plugin->table))
        return TONN_FAIL_HOST_MEMORY("an exit handler");
    status = tonn_headroom_settle(device);
    if (status == TONN_OK) {
        tonn_device_lock(device);
        status = tonn_record_device(device);
        tonn_device_unlock(device);
    }
    if (status == TONN_OK && !device->default_stream)
        status = tonn_stream_open(device, &(tonn_stream_origin){0}, &device->default_stream);
    if (status == TONN_OK && device->upfront_bytes)
        status = tonn_device_grow(device, device->upfront_bytes);
    return status;
}

tonn_status tonn_device_open(tonn_device *device)
{
    tonn_status status = tonn_device_admit(device, device->name);
    if (status != TONN_OK || atomic_load_explicit(&device->is_open, memory_order_acquire))
        return status;
    tonn_lock_acquire(&device->open_lock);
    status = atomic_load(&device->is_open) ? TONN_OK : open_in_steps(device);
    atomic_store(&device->is_open, status == TONN_OK);
    tonn_lock_release(&device->open_lock);
    return status;
}
