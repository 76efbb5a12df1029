#include "read_machine.h"

#include <string.h>

#include "base/error.h"
#include "emu/device.h"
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
    return strcmp(key, given->key) == 0 ? given->path : "";
}

static size_t one_size(const tonn_backend_host *host, const char *key, uint64_t *sizes,
                       size_t capacity)
{
    REQUIRE(host && key && capacity > 0);
    sizes[0] = UINT64_C(1) << 30;
    return 1;
}

/* In place of the plugin's own, which would bring the rest of the plugin with it. */
tonn_status tonn_emu_no_host_memory(const tonn_backend_host *host, const char *what)
{
    (void)host;
    fuzz_fail(__FILE__, __LINE__, what);
}

#define IS_TERMINATED(text) (memchr(text, '\0', sizeof(text)) != NULL)

static void check_device(const tonn_emu_model *model)
{
    const tonn_driver_device_info *info = &model->info;
    REQUIRE(IS_TERMINATED(info->name) && IS_TERMINATED(info->vendor));
    REQUIRE(IS_TERMINATED(info->architecture) && IS_TERMINATED(info->pci_address));
    REQUIRE(info->total_bytes >= 1 && info->total_bytes <= UINT64_C(16) << 40);
    REQUIRE(model->used_bytes <= info->total_bytes && info->largest_allocation_bytes >= 1);
    REQUIRE(tonn_is_power_of_two(info->alignment_bytes) && info->alignment_bytes >= 256);
    REQUIRE(info->page_bytes ? tonn_is_power_of_two(info->page_bytes) &&
                                   info->page_bytes >= info->alignment_bytes
                             : info->remap_on_request);
    REQUIRE(info->unified_memory <= 1);
}

uint64_t check_machine(const char *key, const char *path)
{
    one_option given = {{sizeof given.host, tonn_driver_fail, option, one_size}, key, path};
    tonn_emu_machine machine;
    tonn_driver_fail(TONN_OK, "%s", "");
    tonn_status status = tonn_emu_machine_load(&given.host, &machine);
    if (status != TONN_OK) {
        const char *message = tonn_driver_message(), *place = strstr(message, path);
        REQUIRE(status == TONN_BAD_CONFIG && !machine.models && !machine.routes);
        REQUIRE(strstr(message, key) == message && place && strstr(place, ": "));
        for (; *message; message++)
            REQUIRE((unsigned char)*message >= ' ');
        return 0;
    }
    size_t count = machine.device_count;
    REQUIRE(count >= 1 && count <= TONN_EMU_MOST_DEVICES && machine.routes);
    for (size_t i = 0; i < count; i++)
        check_device(&machine.models[i]);
    for (size_t i = 0; i < count * count; i++) {
        tonn_link link = machine.routes[i].link;
        REQUIRE(link == TONN_LINK_NONE || link == TONN_LINK_PCIE || link == TONN_LINK_NVLINK ||
                link == TONN_LINK_XGMI);
    }
    uint64_t digest = fuzz_mix(1, machine.models, count * sizeof *machine.models);
    digest = fuzz_mix(digest, machine.routes, count * count * sizeof *machine.routes);
    tonn_emu_machine_free(&machine);
    return digest;
}
