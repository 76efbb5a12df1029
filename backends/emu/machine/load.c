#include "emu/machine/load.h"

#include "emu/host/fail.h"
#include "emu/machine/profile.h"
#include "emu/machine/topology.h"
#include "text/sizes.h"

#include <stdlib.h>

typedef tonn_status (*parser)(tonn_emu_text *text, tonn_emu_machine *out);

/* Leaves `out` empty if the option is unset. */
static tonn_status read_file(const tonn_backend_host *host, const char *key, parser parse,
                             tonn_emu_machine *out)
{
    const char *path = host->option(host, key);
    if (!path || !*path)
        return TONN_OK;
    tonn_emu_text text;
    tonn_status status = tonn_emu_text_open(host, key, path, &text);
    if (status == TONN_OK)
        status = parse(&text, out);
    tonn_emu_text_close(&text);
    return status;
}

/* Parses "8x80GiB", or a plain size, whose count is 1. */
static const char *parse_repeat(tonn_span item, uint64_t *count, uint64_t *bytes)
{
    *count = 1;
    tonn_span before = item, size;
    if (!tonn_span_cut(&before, "xX", &size) || tonn_leading_digits(before).length == 0)
        return tonn_parse_size(item, bytes);
    if (!tonn_parse_count(before, count) || *count == 0)
        return "needs a count of 1 or more before the x";
    return size.length ? tonn_parse_size(size, bytes) : "lacks a size after the x";
}

static const char *check_size(tonn_span item)
{
    uint64_t count, bytes;
    const char *reason = parse_repeat(item, &count, &bytes);
    if (reason)
        return reason;
    if (count > TONN_EMU_MOST_DEVICES)
        return "makes more than 1024 devices";
    if (bytes == 0)
        return "makes a device with no memory";
    return bytes > TONN_EMU_MOST_DEVICE_BYTES ? "makes a device of more than 16 TiB" : NULL;
}

/* Returns the number of devices in the list, and stores the sizes that fit. */
static size_t expand_sizes(tonn_span list, uint64_t sizes[TONN_EMU_MOST_DEVICES])
{
    size_t total = 0;
    uint64_t count, bytes;
    for (tonn_span item; tonn_span_split(&list, ",", &item) && !parse_repeat(item, &count, &bytes);
         total += count)
        for (size_t i = total; i < TONN_EMU_MOST_DEVICES && i - total < count; i++)
            sizes[i] = bytes;
    return total;
}

tonn_value_error tonn_emu_check_sizes(tonn_span value)
{
    tonn_value_error error = tonn_check_commas(value);
    if (!error.reason)
        error = tonn_check_list(value, check_size);
    uint64_t sizes[TONN_EMU_MOST_DEVICES];
    if (!error.reason && expand_sizes(value, sizes) > TONN_EMU_MOST_DEVICES)
        error.reason = "makes more than 1024 devices";
    return error;
}

/* A profile replaces an emu.devices from an earlier source. Any other would be silently ignored. */
static tonn_status check_profile_wins(const tonn_backend_host *host)
{
    const char *path = host->option(host, "emu.profile");
    if (!path || !*path)
        return TONN_OK;
    uint32_t profile_rank, sizes_rank;
    const char *profile = host->option_origin(host, "emu.profile", &profile_rank);
    const char *sizes = host->option_origin(host, "emu.devices", &sizes_rank);
    if (sizes_rank < profile_rank)
        return TONN_OK;
    return host->fail(TONN_BAD_CONFIG,
                      "cannot use emu.devices from %s with emu.profile from %s: the profile gives "
                      "the devices, so leave one out, or edit the profile",
                      sizes, profile);
}

/* A single size applies to `shared_by` devices, unless that is 0. */
static tonn_status read_sizes(const tonn_backend_host *host, size_t shared_by,
                              tonn_emu_machine *out)
{
    uint64_t sizes[TONN_EMU_MOST_DEVICES];
    const char *list = host->option(host, "emu.devices");
    size_t listed = expand_sizes(tonn_span_of(list ? list : ""), sizes);
    if (listed == 0 || listed > TONN_EMU_MOST_DEVICES)
        return host->fail(TONN_BAD_CONFIG, "emu.devices lists %zu devices; give 1 to %d", listed,
                          TONN_EMU_MOST_DEVICES);
    size_t count = listed == 1 && shared_by ? shared_by : listed;
    out->specs = calloc(count, sizeof *out->specs);
    if (!out->specs)
        return tonn_emu_no_host_memory(host, "the emulated devices");
    out->device_count = count;
    for (size_t i = 0; i < count; i++)
        out->specs[i].info =
            (tonn_driver_device_info){.vendor = "tonnage",
                                      .architecture = "emu",
                                      .total_bytes = sizes[i % listed],
                                      .largest_allocation_bytes = sizes[i % listed],
                                      .alignment_bytes = TONN_EMU_ALIGNMENT_BYTES,
                                      .page_bytes = TONN_EMU_PAGE_BYTES};
    return TONN_OK;
}

static tonn_status refuse_counts(const tonn_backend_host *host, size_t in_topology, size_t listed,
                                 bool by_profile)
{
    return host->fail(TONN_BAD_CONFIG, "emu.topology: %s has %zu GPU%s, but %s lists %zu; %s",
                      host->option(host, "emu.topology"), in_topology, in_topology == 1 ? "" : "s",
                      by_profile ? "emu.profile" : "emu.devices", listed,
                      by_profile ? "the profile has links of its own, so the topology can go"
                                 : "give a size for each, or a single size for all");
}

tonn_status tonn_emu_machine_load(const tonn_backend_host *host, tonn_emu_machine *out)
{
    tonn_emu_machine topology = {0};
    *out = topology;
    tonn_status status = check_profile_wins(host);
    if (status == TONN_OK)
        status = read_file(host, "emu.topology", tonn_emu_topology_parse, &topology);
    if (status == TONN_OK)
        status = read_file(host, "emu.profile", tonn_emu_profile_parse, out);
    bool has_profile = out->specs != NULL;
    if (status == TONN_OK && !has_profile)
        status = read_sizes(host, topology.device_count, out);
    if (status == TONN_OK && topology.routes && topology.device_count != out->device_count)
        status = refuse_counts(host, topology.device_count, out->device_count, has_profile);
    if (topology.routes) {
        free(out->routes);
        out->routes = topology.routes;
    }
    if (status != TONN_OK)
        tonn_emu_machine_free(out);
    return status;
}

void tonn_emu_machine_free(tonn_emu_machine *machine)
{
    free(machine->specs);
    free(machine->routes);
    *machine = (tonn_emu_machine){0};
}
