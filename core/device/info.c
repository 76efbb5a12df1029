/* Listing, choosing and describing devices. */
#include <string.h>

#include "base/structs.h"
#include "config/selector.h"
#include "config/uuid.h"
#include "device/device.h"
#include "text/text.h"

size_t tonn_device_count(const tonn_context *context)
{
    return context ? context->device_count : 0;
}

tonn_device *tonn_device_at(tonn_context *context, size_t index)
{
    return index < tonn_device_count(context) ? &context->devices[index] : NULL;
}

tonn_status tonn_device_find(tonn_context *context, const char *selector, tonn_device **out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    *out = NULL;
    if (!context || !selector)
        return TONN_FAIL_NULL(context ? "selector" : "context");
    if (!tonn_selector_is_valid(selector))
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s %s", TONN_QUOTE(tonn_span_of(selector)),
                         tonn_selector_error(tonn_span_of(selector),
                                             "is not a way to name a device; give an index, a name "
                                             "such as cuda:1, a PCI address or a UUID"));
    tonn_device *first = NULL;
    tonn_candidates candidates = {0};
    for (size_t i = 0; i < context->device_count; i++) {
        tonn_device_identity identity = tonn_device_entry_identity(context->devices[i].entry, i);
        if (!tonn_selector_matches(selector, &identity))
            continue;
        tonn_candidates_consider(&candidates, tonn_span_of(selector), &identity);
        first = first ? first : &context->devices[i];
    }
    if (candidates.is_ambiguous)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s %s", TONN_QUOTE(tonn_span_of(selector)),
                         candidates.reason);
    *out = first;
    if (first)
        return TONN_OK;
    return TONN_FAIL(TONN_UNAVAILABLE, "%s matches none of the context's %zu devices%s",
                     TONN_QUOTE(tonn_span_of(selector)), context->device_count,
                     tonn_uuid_advice(tonn_span_of(selector)));
}

tonn_status tonn_device_by_ordinal(tonn_context *context, const char *backend, int ordinal,
                                   tonn_device **out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    *out = NULL;
    if (!context || !backend)
        return TONN_FAIL_NULL(context ? "backend" : "context");
    for (size_t i = 0; i < context->device_count; i++) {
        const tonn_device_entry *entry = context->devices[i].entry;
        if (entry->ordinal == (size_t)ordinal && strcmp(entry->plugin->name, backend) == 0) {
            *out = &context->devices[i];
            return TONN_OK;
        }
    }
    return TONN_FAIL(TONN_UNAVAILABLE,
                     "the context has no device %d of the backend %s; check the options backend "
                     "and devices",
                     ordinal, TONN_QUOTE(tonn_span_of(backend)));
}

static const char *if_given(const char *text)
{
    return text[0] ? text : NULL;
}

tonn_status tonn_device_describe(tonn_device *device, tonn_device_info *out)
{
    tonn_status status = tonn_struct_clear(out, __func__);
    if (status == TONN_OK)
        status = tonn_device_check(device, __func__);
    if (status != TONN_OK)
        return status;
    const tonn_device_entry *entry = device->entry;
    const tonn_plugin *plugin = entry->plugin;
    const tonn_driver_device_info *given = &entry->info;
    uint64_t free_bytes;
    bool free_known = tonn_device_free_bytes(device, &free_bytes);
    tonn_device_lock(device);
    uint64_t page_bytes = tonn_pool_settings_of(device->pool)->page_bytes;
    uint32_t refused =
        tonn_pool_usage_of(device->pool).were_pages_refused ? TONN_CAN_REMAP | TONN_CAN_SEND : 0;
    uint32_t derived = tonn_device_keeps_addresses(device) ? TONN_CAN_KEEP_ADDRESSES : 0;
    tonn_device_unlock(device);
    tonn_device_info info = {.name = if_given(given->name),
                             .vendor = if_given(given->vendor),
                             .backend = plugin->name,
                             .architecture = if_given(given->architecture),
                             .pci_address = if_given(given->pci_address),
                             .uuid = if_given(entry->uuid),
                             .total_bytes = given->total_bytes,
                             .free_bytes = free_known ? free_bytes : 0,
                             .largest_allocation_bytes = given->largest_allocation_bytes,
                             .alignment_bytes = given->alignment_bytes,
                             .page_bytes = page_bytes,
                             .index = (uint32_t)device->index,
                             .native_ordinal = (uint32_t)entry->ordinal,
                             .type = given->type,
                             .capabilities = (given->capabilities & ~refused) | derived,
                             .compute_major = given->compute_major,
                             .compute_minor = given->compute_minor,
                             .free_known = free_known,
                             .unified_memory = given->unified_memory != 0,
                             .driver = if_given(given->driver)};
    tonn_struct_store(out, &info, sizeof info);
    return TONN_OK;
}

tonn_status tonn_device_set_active(tonn_device *device)
{
    tonn_status status = tonn_device_check(device, __func__);
    if (status != TONN_OK)
        return status;
    tonn_context *context = device->context;
    tonn_lock_acquire(&context->active.lock);
    bool ready =
        atomic_load(&context->active.exists) || tonn_os_local_create(&context->active.device);
    atomic_store(&context->active.exists, ready);
    tonn_lock_release(&context->active.lock);
    if (!ready || !tonn_os_local_set(context->active.device, device))
        return TONN_FAIL_HOST_MEMORY("a thread's active device");
    return TONN_OK;
}

tonn_device *tonn_device_active(tonn_context *context)
{
    tonn_device *device = context && atomic_load(&context->active.exists)
                              ? tonn_os_local_get(context->active.device)
                              : NULL;
    return device ? device : tonn_device_at(context, 0);
}

tonn_context *tonn_device_context(const tonn_device *device)
{
    return device ? device->context : NULL;
}

void *tonn_device_handle(const tonn_device *device)
{
    const tonn_plugin *plugin = device->entry->plugin;
    return plugin->table.device_native
               ? plugin->table.device_native(plugin->driver, device->entry->ordinal)
               : NULL;
}

void *tonn_device_driver_context(const tonn_device *device)
{
    const tonn_driver_link *driver = &device->driver;
    return driver->backend->device_context ? driver->backend->device_context(driver->device) : NULL;
}
