#include "context.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "output.h"

tonn_status context_open(tonn_context **out, const char *defaults, const char *overrides_format,
                         ...)
{
    char *overrides;
    va_list values;
    va_start(values, overrides_format);
    int length = vasprintf(&overrides, overrides_format, values);
    va_end(values);
    tonn_open_options options = {sizeof options, defaults, or_exit(length < 0 ? NULL : overrides)};
    tonn_status status = tonn_open_with(&options, out);
    free(overrides);
    return status;
}

bool find_option(const tonn_context *context, const char *key, tonn_option_info *out)
{
    for (size_t i = 0; i < tonn_context_option_count(context); i++) {
        *out = (tonn_option_info){.struct_size = sizeof *out};
        if (tonn_option_describe(context, i, out) == TONN_OK && strcasecmp(out->key, key) == 0)
            return true;
    }
    return false;
}

bool user_set_option(const tonn_context *context, const char *key)
{
    tonn_option_info option;
    return find_option(context, key, &option) && strcmp(option.origin, "default") != 0 &&
           strcmp(option.origin, "program") != 0;
}

bool user_set_machine(const tonn_context *context)
{
    return user_set_option(context, "emu.devices") || user_set_option(context, "emu.profile") ||
           user_set_option(context, "emu.topology");
}

tonn_device_info describe_device(tonn_device *device)
{
    tonn_device_info info = {.struct_size = sizeof info};
    tonn_device_describe(device, &info);
    return info;
}

short_text device_selector(tonn_device *device)
{
    tonn_device_info info = describe_device(device);
    return short_format("%s:%u", info.backend, info.native_ordinal);
}

const char *link_name(uint32_t link)
{
    static const char *const names[] = {[TONN_LINK_NONE] = "none",
                                        [TONN_LINK_SELF] = "self",
                                        [TONN_LINK_PCIE] = "pcie",
                                        [TONN_LINK_NVLINK] = "nvlink",
                                        [TONN_LINK_XGMI] = "xgmi"};
    return link < sizeof names / sizeof names[0] ? names[link] : NULL;
}

const column backend_columns[] = {{"name", "name", CELL_TEXT},
                                  {"available", "in use", CELL_FLAG},
                                  {"reason", "reason", CELL_TEXT},
                                  {"path", "path", CELL_TEXT},
                                  {0}};

void list_backends(tonn_context *context, table *out)
{
    for (size_t i = 0; i < tonn_backend_count(context); i++) {
        tonn_backend_info info = {.struct_size = sizeof info};
        if (tonn_backend_describe(context, i, &info) == TONN_OK)
            TABLE_ADD(out, info.name, FLAG_CELL(info.available), info.reason, info.path);
    }
}

const column option_columns[] = {
    {"key", "key", CELL_TEXT}, {"value", "value", CELL_TEXT}, {"origin", "origin", CELL_TEXT}, {0}};

void list_options(tonn_context *context, bool only_changed, table *out)
{
    for (size_t i = 0; i < tonn_context_option_count(context); i++) {
        tonn_option_info info = {.struct_size = sizeof info};
        if (tonn_option_describe(context, i, &info) == TONN_OK &&
            (!only_changed || strcmp(info.origin, "default") != 0))
            TABLE_ADD(out, info.key, info.value, info.origin);
    }
}

const char *type_name(uint32_t type)
{
    static const char *const names[] = {[TONN_DEVICE_GPU] = "gpu",
                                        [TONN_DEVICE_CPU] = "cpu",
                                        [TONN_DEVICE_ACCELERATOR] = "accelerator",
                                        [TONN_DEVICE_EMULATED] = "emulated"};
    return type < sizeof names / sizeof names[0] ? names[type] : NULL;
}

static short_text capability_names(uint32_t capabilities)
{
    static const struct {
        uint32_t bit;
        const char *name;
    } known[] = {{TONN_CAN_POINT, "point"},
                 {TONN_CAN_REMAP, "remap"},
                 {TONN_CAN_MANAGE, "manage"},
                 {TONN_CAN_DEFER, "defer"},
                 {TONN_CAN_GATE, "gate"},
                 {TONN_CAN_SHARE_EVENTS, "share_events"},
                 {TONN_CAN_KEEP_ADDRESSES, "keep_addresses"},
                 {TONN_CAN_SEND, "send"}};
    short_text names = {""};
    for (size_t i = 0; i < sizeof known / sizeof known[0]; i++)
        if (capabilities & known[i].bit)
            names = short_format("%s%s%s", names.text, *names.text ? ", " : "", known[i].name);
    return names;
}

const column device_columns[] = {
    {"index", "#", CELL_NUMBER},
    {"backend", "backend", CELL_TEXT},
    {"native_ordinal", "ordinal", CELL_NUMBER},
    {"selector", "device", CELL_TEXT},
    {"name", "name", CELL_TEXT},
    {"vendor", "vendor", CELL_TEXT},
    {"type", "type", CELL_TEXT},
    {"total_bytes", "total", CELL_SIZE},
    {"free_bytes", "free", CELL_SIZE},
    {"budget_bytes", "budget", CELL_SIZE},
    {"largest_allocation_bytes", "largest allocation", CELL_SIZE},
    {"alignment_bytes", "alignment", CELL_SIZE},
    {"pool", "pool", CELL_TEXT},
    {"can_remap", "can remap", CELL_FLAG},
    {"page_bytes", "page", CELL_SIZE},
    {"unified_memory", "unified", CELL_FLAG},
    {"capabilities", "can", CELL_LIST},
    {"architecture", "architecture", CELL_TEXT},
    {"compute_capability", "compute", CELL_TEXT},
    {"pci_address", "PCI address", CELL_TEXT},
    {"uuid", "UUID", CELL_TEXT},
    {"driver", "driver", CELL_TEXT},
    {0},
};

tonn_status list_device(tonn_device *device, table *out)
{
    tonn_stats stats = {.struct_size = sizeof stats};
    tonn_status status = tonn_device_stats(device, &stats);
    if (status != TONN_OK)
        return status;
    tonn_device_info info = describe_device(device);
    short_text compute = short_format("%u.%u", info.compute_major, info.compute_minor);
    TABLE_ADD(out, NUMBER_CELL(info.index), info.backend, NUMBER_CELL(info.native_ordinal),
              device_selector(device).text, info.name, info.vendor, type_name(info.type),
              NUMBER_CELL(info.total_bytes), info.free_known ? NUMBER_CELL(info.free_bytes) : NULL,
              NUMBER_CELL(stats.budget_bytes), NUMBER_CELL(info.largest_allocation_bytes),
              NUMBER_CELL(info.alignment_bytes), info.page_bytes ? "remap" : "slabs",
              FLAG_CELL(info.capabilities & TONN_CAN_REMAP),
              info.page_bytes ? NUMBER_CELL(info.page_bytes) : NULL, FLAG_CELL(info.unified_memory),
              capability_names(info.capabilities).text, info.architecture,
              info.compute_major ? compute.text : NULL, info.pci_address, info.uuid, info.driver);
    return TONN_OK;
}
