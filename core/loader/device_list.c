#include "loader/device_list.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "config/selector.h"
#include "config/uuid.h"
#include "loader/option_keys.h"
#include "text/text.h"
#include "util/numbers.h"

enum {
    LEAST_ALIGNMENT_BYTES = 256
};

tonn_device_identity tonn_device_entry_identity(const tonn_device_entry *entry, size_t index)
{
    return (tonn_device_identity){.backend = entry->plugin->name,
                                  .pci_address =
                                      entry->info.pci_address[0] ? entry->info.pci_address : NULL,
                                  .uuid = entry->uuid[0] ? entry->uuid : NULL,
                                  .index = index,
                                  .native_ordinal = entry->ordinal,
                                  .total_bytes = entry->info.total_bytes};
}

static void format_uuid(tonn_device_entry *entry)
{
    static const uint8_t unknown[sizeof entry->info.uuid];
    if (memcmp(entry->info.uuid, unknown, sizeof unknown) == 0)
        return;
    char *at = entry->uuid;
    for (size_t i = 0; i < sizeof unknown; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *at++ = '-';
        at += snprintf(at, 3, "%02x", entry->info.uuid[i]);
    }
}

/* Terminates the strings, fills in defaults, and drops each capability that lacks an operation or
 * a size that it needs. */
static void sanitize_info(tonn_driver_device_info *info, const tonn_backend *table)
{
    info->name[sizeof info->name - 1] = info->vendor[sizeof info->vendor - 1] = '\0';
    info->architecture[sizeof info->architecture - 1] = '\0';
    info->driver[sizeof info->driver - 1] = '\0';
    info->visibility_variable[sizeof info->visibility_variable - 1] = '\0';
    info->vendor_backend[sizeof info->vendor_backend - 1] = '\0';
    info->pci_address[sizeof info->pci_address - 1] = '\0';
    if (!tonn_is_power_of_two(info->alignment_bytes) ||
        info->alignment_bytes < LEAST_ALIGNMENT_BYTES)
        info->alignment_bytes = LEAST_ALIGNMENT_BYTES;
    if (!info->largest_allocation_bytes)
        info->largest_allocation_bytes = info->total_bytes;
    if (!table->call)
        info->capabilities &= ~(uint32_t)TONN_CAN_DEFER;
    if (!table->gate_create || !table->gate_open)
        info->capabilities &= ~(uint32_t)TONN_CAN_GATE;
    if (!table->range_reserve || !table->range_release || !table->pages_create ||
        !table->pages_destroy || !table->pages_map || !table->pages_unmap ||
        !tonn_is_power_of_two(info->page_bytes) || info->page_bytes < info->alignment_bytes)
        info->capabilities &= ~(uint32_t)TONN_CAN_REMAP;
    if (!table->pages_export || !table->pages_import || !(info->capabilities & TONN_CAN_REMAP))
        info->capabilities &= ~(uint32_t)TONN_CAN_SEND;
}

static tonn_status add_device(tonn_device_list *device_list, tonn_plugin *plugin, size_t ordinal)
{
    tonn_device_entry *items = tonn_array_grow(device_list->items, device_list->count,
                                               &device_list->capacity, sizeof *items);
    if (!items)
        return TONN_DRIVER_FAIL(TONN_OUT_OF_HOST_MEMORY,
                                "the host has no memory left for the list of devices");
    device_list->items = items;
    tonn_device_entry *entry = &items[device_list->count];
    *entry = (tonn_device_entry){plugin, ordinal, .info.struct_size = sizeof entry->info};
    tonn_status status = plugin->table.device_describe(plugin->driver, ordinal, &entry->info);
    if (status != TONN_OK)
        return status;
    sanitize_info(&entry->info, &plugin->table);
    format_uuid(entry);
    device_list->count++;
    return TONN_OK;
}

/* Adds all the devices of a loaded plugin, or none. */
static tonn_status add_devices(tonn_device_list *device_list, tonn_plugin *plugin)
{
    size_t count_before = device_list->count;
    tonn_status status = tonn_plugin_open(plugin);
    for (size_t ordinal = 0; status == TONN_OK && ordinal < plugin->device_count; ordinal++) {
        status = add_device(device_list, plugin, ordinal);
        if (status != TONN_OK) {
            tonn_plugin_mark_unused(plugin, "%s", tonn_driver_message());
            device_list->count = count_before;
        }
    }
    return status;
}

static tonn_status refuse_backend(const tonn_plugin *plugin, tonn_status status)
{
    return TONN_FAIL(status, "cannot use the backend %s: %s", plugin->name, plugin->reason);
}

static tonn_status add_named(tonn_device_list *device_list, tonn_plugin *plugin)
{
    tonn_status status = tonn_plugin_load(plugin);
    if (status == TONN_OK)
        status = add_devices(device_list, plugin);
    return status == TONN_OK ? TONN_OK : refuse_backend(plugin, status);
}

bool tonn_device_entry_is_same_card(const tonn_device_entry *a, const tonn_device_entry *b)
{
    if (a->uuid[0] && strcmp(a->uuid, b->uuid) == 0)
        return true;
    const char *here = a->info.pci_address, *there = b->info.pci_address;
    if (a->info.count_without_domain || b->info.count_without_domain) {
        here += strcspn(here, ":");
        there += strcspn(there, ":");
    }
    return here[0] && tonn_span_is(tonn_span_of(here), there);
}

/* If two backends list one device, the vendor's own API wins, and otherwise the earlier backend. */
static bool is_preferred(const tonn_device_entry *a, const tonn_device_entry *b)
{
    bool a_is_portable = a->plugin->table.flags & TONN_BACKEND_PORTABLE;
    bool b_is_portable = b->plugin->table.flags & TONN_BACKEND_PORTABLE;
    return a_is_portable == b_is_portable ? a->plugin < b->plugin : b_is_portable;
}

/* If the vendor's own backend has devices, only the cards that it lists count as visible. */
static bool is_hidden(const tonn_device_list *device_list, const tonn_device_entry *entry)
{
    bool has_vendor_devices = false;
    for (const tonn_device_entry *other = device_list->items;
         other < device_list->items + device_list->count; other++) {
        if (strcmp(other->plugin->name, entry->info.vendor_backend) != 0)
            continue;
        if (tonn_device_entry_is_same_card(other, entry))
            return false;
        has_vendor_devices = true;
    }
    return has_vendor_devices || entry->info.is_hidden;
}

static const char *reason_to_skip(const tonn_device_list *device_list,
                                  const tonn_device_entry *entry)
{
    if (entry->is_hidden)
        return "a variable hides it";
    if (entry->info.type == TONN_DEVICE_CPU && tonn_plugin_is_last_resort(entry->plugin))
        return "backend=auto never takes its CPU devices";
    for (const tonn_device_entry *other = device_list->items;
         other < device_list->items + device_list->count; other++) {
        if (entry->info.type == TONN_DEVICE_CPU && other->info.type != TONN_DEVICE_CPU &&
            !other->is_hidden)
            return "backend=auto takes its CPU devices only when there is no GPU";
        if (is_preferred(other, entry) && tonn_device_entry_is_same_card(other, entry))
            return "its devices are listed under another backend";
    }
    return NULL;
}

/* Decides which of the devices from `first` on to skip. Returns whether it keeps any. */
static bool judge_from(tonn_device_list *device_list, size_t first)
{
    for (size_t i = first; i < device_list->count; i++)
        device_list->items[i].is_hidden = is_hidden(device_list, &device_list->items[i]);
    bool keeps_any = false;
    for (size_t i = first; i < device_list->count; i++) {
        device_list->items[i].skip_reason = reason_to_skip(device_list, &device_list->items[i]);
        keeps_any |= !device_list->items[i].skip_reason;
    }
    return keeps_any;
}

static bool is_selected_by_name(const tonn_plugin *plugin, const tonn_options *options)
{
    const char *selector;
    for (size_t i = 0; (selector = tonn_options_item(options, "devices", i)); i++)
        if (tonn_selector_names_backend(selector, plugin->name))
            return true;
    return false;
}

/* Unless it is needed, the plugin is loaded only for `devices` to name one of its devices. */
static tonn_status add_last_resort(tonn_device_list *device_list, tonn_plugin *plugin,
                                   tonn_options *options, bool is_needed)
{
    static const char not_needed[] =
        "backend=auto uses it only when there is no other device and no fallback";
    if (!is_needed && !is_selected_by_name(plugin, options)) {
        if (plugin->is_loaded || plugin->path)
            tonn_plugin_mark_unused(plugin, not_needed);
        return TONN_OK;
    }
    if (tonn_plugin_load(plugin) != TONN_OK)
        return TONN_OK;
    tonn_status status = tonn_backend_declare_options(options, &plugin->table);
    if (status != TONN_OK)
        return status;
    size_t first = device_list->count;
    if (add_devices(device_list, plugin) == TONN_OUT_OF_HOST_MEMORY)
        return refuse_backend(plugin, TONN_OUT_OF_HOST_MEMORY);
    judge_from(device_list, first);
    for (size_t i = first; !is_needed && i < device_list->count; i++)
        device_list->items[i].skip_reason = not_needed;
    return TONN_OK;
}

static tonn_status add_automatically(tonn_device_list *device_list, tonn_plugins *plugins,
                                     tonn_options *options)
{
    tonn_plugin *end = plugins->items + plugins->count;
    for (tonn_plugin *plugin = plugins->items; plugin < end; plugin++) {
        /* The flag may be known before the plugin is loaded, or only after. */
        if (tonn_plugin_is_last_resort(plugin) || tonn_plugin_load(plugin) != TONN_OK ||
            tonn_plugin_is_last_resort(plugin))
            continue;
        if (plugin->table.flags & TONN_BACKEND_EMULATED)
            tonn_plugin_mark_unused(plugin, "backend=auto never emulates; ask with backend=%s",
                                    plugin->name);
        else if (add_devices(device_list, plugin) == TONN_OUT_OF_HOST_MEMORY)
            return refuse_backend(plugin, TONN_OUT_OF_HOST_MEMORY);
    }
    bool keeps_any = judge_from(device_list, 0);
    bool has_fallback = !tonn_options_is(options, "fallback", "none");
    tonn_status status = TONN_OK;
    if (!keeps_any && has_fallback)
        status = add_named(device_list,
                           tonn_plugins_named(plugins, tonn_options_text(options, "fallback")));
    for (tonn_plugin *plugin = plugins->items; status == TONN_OK && plugin < end; plugin++)
        if (tonn_plugin_is_last_resort(plugin))
            status = add_last_resort(device_list, plugin, options, !keeps_any && !has_fallback);
    return status;
}

static void choose(tonn_device_list *chosen, tonn_device_entry *entry)
{
    entry->chosen = true;
    chosen->items[chosen->count++] = *entry;
}

static tonn_status check_unambiguous(const tonn_device_list *all, const char *selector)
{
    tonn_candidates candidates = {0};
    for (size_t i = 0; i < all->count; i++) {
        tonn_device_identity identity = tonn_device_entry_identity(&all->items[i], i);
        if (!all->items[i].is_hidden)
            tonn_candidates_consider(&candidates, tonn_span_of(selector), &identity);
    }
    return candidates.is_ambiguous
               ? TONN_FAIL(TONN_BAD_CONFIG, "devices names %s, which %s",
                           TONN_QUOTE(tonn_span_of(selector)), candidates.reason)
               : TONN_OK;
}

/* Indexes count the devices that `auto` keeps. A device that it skipped can still be named. A
 * hidden one must be named as "opencl:1", since its address or UUID would not show that OpenCL is
 * meant. */
static tonn_status choose_selected(tonn_device_list *chosen, const tonn_device_list *all,
                                   const tonn_options *options, const char *selector)
{
    tonn_status status = check_unambiguous(all, selector);
    if (status != TONN_OK)
        return status;
    size_t count_before = chosen->count, index = 0;
    for (int is_skipped = 0; is_skipped < 2 && chosen->count == count_before; is_skipped++) {
        for (tonn_device_entry *entry = all->items; entry < all->items + all->count; entry++) {
            if ((entry->skip_reason != NULL) != is_skipped)
                continue;
            tonn_device_identity identity =
                tonn_device_entry_identity(entry, is_skipped ? SIZE_MAX : index++);
            if (entry->is_hidden)
                identity.pci_address = identity.uuid = NULL;
            if (!tonn_selector_matches(selector, &identity))
                continue;
            if (entry->chosen)
                return TONN_FAIL(TONN_BAD_CONFIG, "devices=%s names %s:%zu twice",
                                 tonn_options_text(options, "devices"), identity.backend,
                                 identity.native_ordinal);
            choose(chosen, entry);
        }
    }
    if (chosen->count > count_before)
        return TONN_OK;
    char hidden[64] = "";
    for (const tonn_device_entry *entry = all->items; entry < all->items + all->count; entry++)
        if (entry->is_hidden)
            snprintf(hidden, sizeof hidden, " (%s hides others)", entry->info.visibility_variable);
    return TONN_FAIL(TONN_UNAVAILABLE,
                     "devices names %s, which matches none of the %zu that backend=%s offers%s; "
                     "`tonnage info` lists them%s",
                     TONN_QUOTE(tonn_span_of(selector)), index,
                     tonn_options_text(options, "backend"), hidden,
                     tonn_uuid_advice(tonn_span_of(selector)));
}

static void close_if_unused(tonn_plugin *plugin, const tonn_device_list *all, bool selected)
{
    const tonn_device_entry *unused = NULL;
    for (size_t i = 0; i < all->count; i++) {
        const tonn_device_entry *entry = &all->items[i];
        if (entry->plugin != plugin)
            continue;
        if (entry->chosen)
            return;
        if (!unused || !unused->is_hidden)
            unused = entry;
    }
    if (unused && selected)
        tonn_plugin_mark_unused(plugin, "the option devices keeps none of its devices");
    else if (unused && unused->is_hidden)
        tonn_plugin_mark_unused(plugin, "%s hides its GPUs from backend=auto; ask with backend=%s",
                                unused->info.visibility_variable, plugin->name);
    else if (unused)
        tonn_plugin_mark_unused(plugin, "%s", unused->skip_reason);
}

static tonn_status choose_all(tonn_device_list *chosen, const tonn_device_list *all,
                              tonn_plugins *plugins, const tonn_options *options)
{
    chosen->items = calloc(all->count + 1, sizeof *chosen->items);
    if (!chosen->items)
        return TONN_FAIL_HOST_MEMORY("the list of devices");
    chosen->capacity = all->count + 1;
    tonn_status status = TONN_OK;
    size_t selectors = 0;
    for (const char *selector;
         status == TONN_OK && (selector = tonn_options_item(options, "devices", selectors));
         selectors++)
        status = choose_selected(chosen, all, options, selector);
    for (size_t i = 0; !selectors && i < all->count; i++)
        if (!all->items[i].skip_reason)
            choose(chosen, &all->items[i]);
    for (size_t i = 0; status == TONN_OK && i < plugins->count; i++)
        close_if_unused(&plugins->items[i], all, selectors != 0);
    return status;
}

tonn_status tonn_device_list_make(tonn_device_list *device_list, tonn_plugins *plugins,
                                  tonn_options *options)
{
    tonn_device_list all = {0};
    tonn_status status = TONN_OK;
    const char *name;
    for (size_t i = 0; status == TONN_OK && (name = tonn_options_item(options, "backend", i)); i++)
        status = strcmp(name, "auto") == 0 ? add_automatically(&all, plugins, options)
                                           : add_named(&all, tonn_plugins_named(plugins, name));
    if (status == TONN_OK)
        status = choose_all(device_list, &all, plugins, options);
    free(all.items);
    return status;
}
