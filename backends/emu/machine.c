/* Puts the machine together from emu.profile, emu.devices and emu.topology. */
#include "machine.h"

#include "device.h"
#include "profile.h"
#include "topology.h"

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

/* A single size stands for `shared_by` devices. */
static tonn_status read_sizes(const tonn_backend_host *host, size_t shared_by,
                              tonn_emu_machine *out)
{
    uint64_t sizes[TONN_EMU_MOST_DEVICES];
    size_t listed = host->option_sizes(host, "emu.devices", sizes, TONN_EMU_MOST_DEVICES);
    if (listed == 0 || listed > TONN_EMU_MOST_DEVICES)
        return host->fail(TONN_BAD_CONFIG, "emu.devices lists %zu devices; give 1 to %d", listed,
                          TONN_EMU_MOST_DEVICES);
    size_t count = listed == 1 && shared_by ? shared_by : listed;
    out->models = calloc(count, sizeof *out->models);
    if (!out->models)
        return tonn_emu_no_host_memory(host, "the emulated devices");
    out->device_count = count;
    for (size_t i = 0; i < count; i++)
        out->models[i].info =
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
    tonn_status status = read_file(host, "emu.topology", tonn_emu_topology_parse, &topology);
    if (status == TONN_OK)
        status = read_file(host, "emu.profile", tonn_emu_profile_parse, out);
    bool has_profile = out->models != NULL;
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
    free(machine->models);
    free(machine->routes);
    *machine = (tonn_emu_machine){0};
}
