/* tonnage info: the backends, devices and options of a context. */
#include <tonnage/tonnage.h>

#include "command.h"
#include "json.h"
#include "names.h"
#include "output.h"
#include "table.h"

/* Each gives NULL on failure, and sets `status` if that was the library's. */
typedef json_t *(*describer)(tonn_context *context, size_t index, tonn_status *status);

static json_t *describe_backend(tonn_context *context, size_t index, tonn_status *status)
{
    tonn_backend_info backend = {.struct_size = sizeof backend};
    *status = tonn_backend_describe(context, index, &backend);
    if (*status != TONN_OK)
        return NULL;
    const field fields[] = {
        {"name", text_or_null(backend.name)},
        {"available", json_boolean(backend.available)},
        {"reason", text_or_null(backend.reason)},
        {"path", text_or_null(backend.path)},
        {NULL, NULL},
    };
    return with_fields(json_object(), fields);
}

static json_t *describe_option(tonn_context *context, size_t index, tonn_status *status)
{
    tonn_option_info option = {.struct_size = sizeof option};
    *status = tonn_option_describe(context, index, &option);
    if (*status != TONN_OK)
        return NULL;
    const field fields[] = {
        {"key", text_or_null(option.key)},
        {"value", text_or_null(option.value[0] ? option.value : NULL)},
        {"origin", text_or_null(option.origin)},
        {NULL, NULL},
    };
    return with_fields(json_object(), fields);
}

static json_t *capability_names(uint32_t capabilities)
{
    static const struct {
        uint32_t bit;
        const char *name;
    } known[] = {{TONN_CAN_POINT, "point"},   {TONN_CAN_REMAP, "remap"},
                 {TONN_CAN_MANAGE, "manage"}, {TONN_CAN_DEFER, "defer"},
                 {TONN_CAN_GATE, "gate"},     {TONN_CAN_SHARE_EVENTS, "share_events"}};
    json_t *names = json_array();
    for (size_t i = 0; i < sizeof known / sizeof known[0]; i++)
        if (capabilities & known[i].bit)
            names = with_item(names, json_string(known[i].name));
    return names;
}

static json_t *describe_device(tonn_context *context, size_t index, tonn_status *status)
{
    tonn_device *device = tonn_device_at(context, index);
    tonn_device_info info = {.struct_size = sizeof info};
    tonn_stats stats = {.struct_size = sizeof stats};
    *status = tonn_device_describe(device, &info);
    if (*status == TONN_OK)
        *status = tonn_device_stats(device, &stats);
    if (*status != TONN_OK)
        return NULL;
    const field fields[] = {
        {"index", json_integer(info.index)},
        {"backend", text_or_null(info.backend)},
        {"native_ordinal", json_integer(info.native_ordinal)},
        {"selector", json_sprintf("%s:%u", info.backend, info.native_ordinal)},
        {"name", text_or_null(info.name)},
        {"vendor", text_or_null(info.vendor)},
        {"type", text_or_null(type_name(info.type))},
        {"total_bytes", figure_if(true, info.total_bytes)},
        {"free_bytes", figure_if(info.free_known, info.free_bytes)},
        {"budget_bytes", figure_if(true, stats.budget_bytes)},
        {"largest_allocation_bytes", figure_if(true, info.largest_allocation_bytes)},
        {"alignment_bytes", figure_if(true, info.alignment_bytes)},
        {"pool", json_string(info.page_bytes ? "remap" : "slabs")},
        {"page_bytes", figure_if(info.page_bytes > 0, info.page_bytes)},
        {"unified_memory", json_boolean(info.unified_memory)},
        {"capabilities", capability_names(info.capabilities)},
        {"architecture", text_or_null(info.architecture)},
        {"compute_capability", info.compute_major
                                   ? json_sprintf("%u.%u", info.compute_major, info.compute_minor)
                                   : json_null()},
        {"pci_address", text_or_null(info.pci_address)},
        {"uuid", text_or_null(info.uuid)},
        {NULL, NULL},
    };
    return with_fields(json_object(), fields);
}

static json_t *describe_peer(tonn_device *from, tonn_device *to, tonn_status *status)
{
    tonn_peer_info peer = {.struct_size = sizeof peer};
    *status = tonn_peer_describe(from, to, &peer);
    if (*status != TONN_OK)
        return NULL;
    const field fields[] = {
        {"link", text_or_null(link_name(peer.link))},
        {"access", json_boolean(peer.can_access)},
        {"reason", text_or_null(peer.reason)},
        {NULL, NULL},
    };
    return with_fields(json_object(), fields);
}

static json_t *describe_peers(tonn_context *context, size_t from, tonn_status *status)
{
    json_t *row = json_array();
    for (size_t to = 0; row && to < tonn_device_count(context); to++)
        row = with_item(
            row, describe_peer(tonn_device_at(context, from), tonn_device_at(context, to), status));
    return row;
}

static json_t *describe_each(tonn_context *context, size_t count, describer describe,
                             tonn_status *status)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count && list && *status == TONN_OK; i++)
        list = with_item(list, describe(context, i, status));
    return list;
}

static json_t *describe_context(tonn_context *context, tonn_status *status)
{
    size_t devices = tonn_device_count(context);
    const field fields[] = {
        {"version", json_string(tonn_version())},
        {"backends", describe_each(context, tonn_backend_count(context), describe_backend, status)},
        {"devices", describe_each(context, devices, describe_device, status)},
        {"peers", describe_each(context, devices, describe_peers, status)},
        {"options", describe_each(context, tonn_option_count(), describe_option, status)},
        {NULL, NULL},
    };
    return with_fields(json_object(), fields);
}

static void print_devices(const json_t *devices)
{
    static const column memory[] = {
        {"index", "#"},           {"selector", "device"}, {"type", "type"},
        {"total_bytes", "total"}, {"free_bytes", "free"}, {"budget_bytes", "budget"},
        {"name", "name"},         {NULL, NULL},
    };
    static const column identity[] = {
        {"index", "#"},
        {"vendor", "vendor"},
        {"architecture", "architecture"},
        {"compute_capability", "compute"},
        {"pci_address", "PCI address"},
        {"uuid", "UUID"},
        {NULL, NULL},
    };
    static const column pools[] = {
        {"index", "#"},
        {"pool", "pool"},
        {"page_bytes", "page"},
        {"alignment_bytes", "alignment"},
        {"largest_allocation_bytes", "largest allocation"},
        {"unified_memory", "unified"},
        {"capabilities", "can"},
        {NULL, NULL},
    };
    if (json_array_size(devices) == 0) {
        puts("  None. The reasons above say what each backend lacks. Install your GPU's driver,\n"
             "  or emulate two devices: tonnage info -o backend=emu -o emu.devices=2x24GiB");
        return;
    }
    table_print(devices, memory);
    putchar('\n');
    table_print(devices, identity);
    putchar('\n');
    table_print(devices, pools);
}

/* A line for each device that reaches others, with their indexes and links. */
static void print_peers(const json_t *peers)
{
    bool has_link = false;
    puts("\nPeers");
    for (size_t from = 0; from < json_array_size(peers); from++) {
        const json_t *row = json_array_get(peers, from);
        size_t shown = 0;
        for (size_t to = 0; to < json_array_size(row); to++) {
            const json_t *peer = json_array_get(row, to);
            if (to == from || !json_is_true(json_object_get(peer, "access")))
                continue;
            const char *link = json_string_value(json_object_get(peer, "link"));
            if (shown++ == 0)
                printf("  %zu reaches", from);
            printf("%s %zu (%s)", shown > 1 ? "," : "", to, link ? link : "-");
        }
        if (shown)
            putchar('\n');
        has_link |= shown > 0;
    }
    printf("  %s between devices are staged through host memory.\n",
           has_link ? "Other copies" : "Copies");
}

static void print_report(const json_t *report)
{
    static const column backends[] = {
        {"name", "name"}, {"available", "in use"}, {"reason", "reason"}, {NULL, NULL}};
    static const column options[] = {
        {"key", "key"}, {"value", "value"}, {"origin", "origin"}, {NULL, NULL}};
    puts("Backends");
    table_print(json_object_get(report, "backends"), backends);
    puts("\nDevices");
    print_devices(json_object_get(report, "devices"));
    if (json_array_size(json_object_get(report, "peers")) > 1)
        print_peers(json_object_get(report, "peers"));
    puts("\nOptions");
    table_print(json_object_get(report, "options"), options);
}

exit_code answer_info(const request *asked)
{
    tonn_open_options options = {.struct_size = sizeof options, .overrides = asked->overrides};
    tonn_context *context = NULL;
    tonn_status status = tonn_open_with(&options, &context);
    json_t *report = status == TONN_OK ? describe_context(context, &status) : NULL;
    exit_code code = EXIT_OK;
    if (status != TONN_OK)
        code = complain("%s", tonn_last_error());
    else if (!report)
        code = complain_of_memory();
    else if (asked->json)
        code = put_json(report);
    else
        print_report(report);
    json_decref(report);
    tonn_close(context);
    return code;
}
