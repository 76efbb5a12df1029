/* The faults that the options ask for. */
#include "faults.h"

#include "config/emulation.h"
#include "device.h"
#include "peers.h"
#include "text/sizes.h"
#include "util/numbers.h"

#include <inttypes.h>
#include <stdlib.h>

typedef enum {
    LOSS,
    TAKING,
    CORRUPTION,
    KIND_COUNT
} fault_kind;

static const struct {
    const char *key;
    tonn_fault_parser *parse;
} kinds[KIND_COUNT] = {[LOSS] = {"emu.lose_device", tonn_parse_loss},
                       [TAKING] = {"emu.take_memory", tonn_parse_taking},
                       [CORRUPTION] = {"emu.corrupt_link", tonn_parse_corruption}};

typedef struct {
    fault_kind kind;
    uint64_t device;
    uint64_t operation_count;
    uint64_t peer;
    uint64_t bytes;
} fault;

/* Immutable once loaded. */
struct tonn_emu_faults {
    size_t count;
    fault items[];
};

/* Empty if the option is off. */
static tonn_span list_of(const tonn_backend_host *host, fault_kind kind)
{
    const char *text = host->option(host, kinds[kind].key);
    tonn_span list = tonn_span_of(text ? text : "");
    return tonn_span_is(list, "off") ? tonn_span_of("") : list;
}

/* The core has checked its form; only the emulator knows the machine. */
static tonn_status read_fault(const tonn_backend_host *host, tonn_driver *driver, fault_kind kind,
                              tonn_span item, fault *out)
{
    tonn_fault given;
    size_t device_count = driver->machine.device_count;
    const char *trouble = kinds[kind].parse(item, &given);
    if (!trouble && tonn_max(given.device, given.peer) >= device_count)
        return host->fail(TONN_BAD_CONFIG,
                          "%s: %s names device %" PRIu64 ", but the last emulated "
                          "device is %zu",
                          kinds[kind].key, TONN_QUOTE(item), tonn_max(given.device, given.peer),
                          device_count - 1);
    *out = (fault){kind, given.device, given.operation_count, given.peer, 0};
    if (!trouble && kind == TAKING) {
        uint64_t total_bytes = driver->machine.models[given.device].info.total_bytes;
        trouble = tonn_parse_amount(given.amount, total_bytes, &out->bytes);
        if (!trouble && out->bytes > total_bytes)
            trouble = "takes more memory than the device has";
    }
    if (!trouble && kind == CORRUPTION) {
        tonn_link link;
        bool can_access;
        (void)tonn_emu_peer_describe(driver, given.device, given.peer, &link, &can_access);
        if (!can_access)
            trouble = "names a link that the emulated machine does not have";
    }
    return trouble ? host->fail(TONN_BAD_CONFIG, "%s: %s %s", kinds[kind].key, TONN_QUOTE(item),
                                trouble)
                   : TONN_OK;
}

tonn_status tonn_emu_faults_load(const tonn_backend_host *host, tonn_driver *driver,
                                 tonn_emu_faults **out)
{
    *out = NULL;
    size_t count = 0;
    tonn_span item;
    for (fault_kind kind = 0; kind < KIND_COUNT; kind++)
        for (tonn_span rest = list_of(host, kind); tonn_span_split(&rest, ",", &item);)
            count += item.length > 0;
    if (count == 0)
        return TONN_OK;
    tonn_emu_faults *faults = calloc(1, sizeof *faults + count * sizeof faults->items[0]);
    if (!faults)
        return tonn_emu_no_host_memory(host, "the emulated faults");
    tonn_status status = TONN_OK;
    for (fault_kind kind = 0; kind < KIND_COUNT; kind++)
        for (tonn_span rest = list_of(host, kind); tonn_span_split(&rest, ",", &item);)
            if (status == TONN_OK && item.length > 0)
                status = read_fault(host, driver, kind, item, &faults->items[faults->count++]);
    if (status == TONN_OK)
        *out = faults;
    else
        free(faults);
    return status;
}

void tonn_emu_count_operation(tonn_driver_device *device)
{
    if (device->driver->faults)
        device->operation_count++;
}

/* The first fault of a kind that has struck the device, past `after` unless that is NULL. */
static const fault *next_struck(const tonn_driver_device *device, fault_kind kind,
                                const fault *after)
{
    const tonn_emu_faults *faults = device->driver->faults;
    if (!faults)
        return NULL;
    for (const fault *each = after ? after + 1 : faults->items;
         each < faults->items + faults->count; each++)
        if (each->kind == kind && each->device == device->ordinal &&
            each->operation_count <= device->operation_count)
            return each;
    return NULL;
}

tonn_status tonn_emu_check_alive(const tonn_driver_device *device)
{
    const fault *loss = next_struck(device, LOSS, NULL);
    return loss ? device->host->fail(TONN_DEVICE_LOST,
                                     "emulated device %zu was lost after %" PRIu64
                                     " operation%s, as emu.lose_device asks",
                                     device->ordinal, loss->operation_count,
                                     loss->operation_count == 1 ? "" : "s")
                : TONN_OK;
}

uint64_t tonn_emu_taken_bytes(const tonn_driver_device *device)
{
    uint64_t bytes = 0;
    for (const fault *each = NULL; (each = next_struck(device, TAKING, each));)
        bytes += each->bytes;
    return bytes;
}

bool tonn_emu_link_corrupts(const tonn_driver_device *from, const tonn_driver_device *to)
{
    for (const fault *each = NULL; (each = next_struck(from, CORRUPTION, each));)
        if (each->peer == to->ordinal)
            return true;
    return false;
}
