#include "read_machine.h"

#include <string.h>

#include "base/error.h"
#include "emu/machine/load.h"
#include "fuzz.h"
#include "util/numbers.h"

typedef struct {
    tonn_backend_host host;
    const char *key;
    const char *path;
} one_option;

static const char *option(const tonn_backend_host *host, const char *key)
{
    const one_option *given = (const one_option *)host;
    if (strcmp(key, "emu.devices") == 0)
        return "1GiB";
    return strcmp(key, given->key) == 0 ? given->path : "";
}

static const char *option_origin(const tonn_backend_host *host, const char *key, uint32_t *rank)
{
    *rank = strcmp(key, ((const one_option *)host)->key) == 0;
    return "the fuzzer";
}

#define IS_TERMINATED(text) (memchr(text, '\0', sizeof(text)) != NULL)

static void check_device(const tonn_emu_spec *spec)
{
    const tonn_driver_device_info *info = &spec->info;
    REQUIRE(IS_TERMINATED(info->name) && IS_TERMINATED(info->vendor));
    REQUIRE(IS_TERMINATED(info->architecture) && IS_TERMINATED(info->pci_address));
    REQUIRE(info->total_bytes >= 1 && info->total_bytes <= UINT64_C(16) << 40);
    REQUIRE(spec->used_bytes <= info->total_bytes && info->largest_allocation_bytes >= 1);
    REQUIRE(tonn_is_power_of_two(info->alignment_bytes) && info->alignment_bytes >= 256);
    REQUIRE(info->page_bytes ? tonn_is_power_of_two(info->page_bytes) &&
                                   info->page_bytes >= info->alignment_bytes
                             : info->remap_on_request);
    REQUIRE(info->unified_memory <= 1);
}

uint64_t check_machine(const char *key, const char *path)
{
    one_option given = {
        {sizeof given.host, tonn_driver_fail, option, option_origin, NULL}, key, path};
    tonn_emu_machine machine;
    tonn_driver_fail(TONN_OK, "%s", "");
    tonn_status status = tonn_emu_machine_load(&given.host, &machine);
    if (status != TONN_OK) {
        const char *message = tonn_driver_message(), *place = strstr(message, path);
        REQUIRE(status == TONN_BAD_CONFIG && !machine.specs && !machine.routes);
        REQUIRE(strstr(message, key) == message && place && strstr(place, ": "));
        for (; *message; message++)
            REQUIRE((unsigned char)*message >= ' ');
        return 0;
    }
    size_t count = machine.device_count;
    REQUIRE(count >= 1 && count <= TONN_EMU_MOST_DEVICES && machine.routes);
    for (size_t i = 0; i < count; i++)
        check_device(&machine.specs[i]);
    for (size_t i = 0; i < count * count; i++) {
        tonn_link link = machine.routes[i].link;
        REQUIRE(link == TONN_LINK_NONE || link == TONN_LINK_PCIE || link == TONN_LINK_NVLINK ||
                link == TONN_LINK_XGMI);
    }
    uint64_t digest = fuzz_mix(1, machine.specs, count * sizeof *machine.specs);
    digest = fuzz_mix(digest, machine.routes, count * count * sizeof *machine.routes);
    tonn_emu_machine_free(&machine);
    return digest;
}
